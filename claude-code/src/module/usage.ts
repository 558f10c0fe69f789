import type { ModelRequest } from '../../../shared/model-request.ts';
import { iterationsOf, tokensOf } from '../logs/usage-iterations.ts';
import type { Engine, Forwarded, Usage } from './api.ts';

export function requestOf(usage: Usage, askedAt: number): ModelRequest {
  return {
    model: usage.model,
    at: Date.now(),
    ms: Date.now() - askedAt,
    ...tokensOf(iterationsOf(usage).answer),
    ...(usage.speed === 'fast' && { tier: 'fast' }),
  };
}

/** An older host does not tell. */
export async function cacheLife($: Engine): Promise<Forwarded['cacheLife']> {
  try {
    return (await $.session.usage()).promptCache?.ttl;
  } catch {
    return undefined;
  }
}
