import * as z from 'zod/mini';

const number = z.number();

/** `input` excludes cached tokens; `cache_write` includes `cache_write_1h`; `ms` is the wait for the model. */
export const requestSchema = z.object({
  model: z.string(),
  at: number,
  ms: number,
  input: number,
  cache_write: number,
  cache_write_1h: number,
  cache_read: number,
  output: number,
  /** Claude Code's fast mode, or the priority tier. Absent at the standard price. */
  tier: z.optional(z.enum(['fast', 'priority'])),
  advisor: z.optional(z.literal(true)),
});

export type ModelRequest = z.infer<typeof requestSchema>;

export const promptSize = (tokens: Pick<ModelRequest, 'input' | 'cache_write' | 'cache_read'>): number =>
  tokens.input + tokens.cache_write + tokens.cache_read;

/** Text of this length holds at least about so many. */
export const tokensFor = (chars: number): number => Math.round(chars / 4);

export interface Span {
  from: number;
  to: number;
}
