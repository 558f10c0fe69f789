// Describes one request to a model, in the same form for both hosts.

import * as z from 'zod/mini';

const number = z.number();

/** This is far above any model's window, so a log with a larger count is damaged. */
export const MOST_TOKENS = 1e9;

/** Claude Code's fast mode, and the vendors' service tiers. */
const TIERS = ['fast', 'priority', 'ultrafast', 'flex'] as const;

export type Tier = (typeof TIERS)[number];

export const requestSchema = z.object({
  model: z.string(),
  at: number,
  /** How long the model took to answer. */
  ms: number,
  /** The tokens of the prompt that were neither read from the cache nor written to it. */
  input: number,
  /** All the tokens that were written to the cache, including those in `cache_write_1h`. */
  cache_write: number,
  cache_write_1h: number,
  cache_read: number,
  output: number,
  /** Absent at the standard price. */
  tier: z.optional(z.enum(TIERS)),
  /** Marks a model that was consulted inside another's request. It is billed, but is no part of the conversation. */
  advisor: z.optional(z.boolean()),
});

export type ModelRequest = z.infer<typeof requestSchema>;

export const promptSize = (tokens: Pick<ModelRequest, 'input' | 'cache_write' | 'cache_read'>): number =>
  tokens.input + tokens.cache_write + tokens.cache_read;

/** Estimates the number of tokens in a text of this length. The real number is usually higher. */
export const tokensFor = (chars: number): number => Math.round(chars / 4);

/** A period of time, in milliseconds since 1970. */
export interface Span {
  from: number;
  to: number;
}
