// The module loads this too, so it needs no schema.
import type { ModelRequest } from '../../../shared/model-request.ts';

type Count = number | null | undefined;

interface Counts {
  input_tokens?: Count;
  output_tokens?: Count;
  cache_creation_input_tokens?: Count;
  cache_read_input_tokens?: Count;
  cache_creation?: { ephemeral_1h_input_tokens?: Count } | null;
}

export interface IteratedUsage extends Counts {
  iterations?: (Counts & { type: string; model?: string | null })[] | null;
}

export function tokensOf(counts: Counts): Omit<ModelRequest, 'model' | 'at' | 'ms'> {
  const cache_write = counts.cache_creation_input_tokens ?? 0;
  return {
    input: counts.input_tokens ?? 0,
    cache_write,
    cache_write_1h: Math.min(cache_write, counts.cache_creation?.ephemeral_1h_input_tokens ?? 0),
    cache_read: counts.cache_read_input_tokens ?? 0,
    output: counts.output_tokens ?? 0,
  };
}

/**
 * One request can sample several times. Its top-level counts add up the `message` iterations, so they overstate the
 * context, and they leave out an advisor's and a compaction's. `before` is all that was billed besides the answer.
 */
export function iterationsOf(usage: IteratedUsage): {
  answer: Counts;
  before: NonNullable<IteratedUsage['iterations']>;
} {
  const all = usage.iterations ?? [];
  const messages = all.filter(({ type }) => type === 'message');
  const last = messages.length > 1 && all.at(-1)?.type === 'message' ? all.at(-1) : undefined;
  const apart = ['advisor_message', 'compaction', ...(last ? ['message'] : [])];
  return { answer: last ?? usage, before: all.filter((each) => each !== last && apart.includes(each.type)) };
}
