import type { ModelRequest } from '../../../shared/model-request.ts';
import type { Engine, Forwarded, Usage } from './api.ts';

export function requestOf(usage: Usage, askedAt: number): ModelRequest {
  return {
    model: usage.model,
    at: Date.now(),
    ms: Date.now() - askedAt,
    input: usage.input_tokens,
    cache_write: usage.cache_creation_input_tokens,
    cache_write_1h: usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens,
    output: usage.output_tokens,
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
