import * as z from 'zod/mini';

const number = z.number();

/** Far above any model's window, so a larger count in a log is damage. */
export const MOST_TOKENS = 1e9;

/** Claude Code's fast mode, and the vendors' service tiers. */
const TIERS = ['fast', 'priority', 'ultrafast', 'flex'] as const;

export type Tier = (typeof TIERS)[number];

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
  /** Absent at the standard price. */
  tier: z.optional(z.enum(TIERS)),
  /** Another model was consulted inside a request. It is billed, but did not answer and holds no context. */
  advisor: z.optional(z.boolean()),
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
