import type { PlannerCache } from '../machine/events.ts';

const MINUTE_MS = 60_000;

/** Anthropic looks back only 20 positions for a cached prompt, and a swap puts more than that after it. */
export const anthropicCache = (oneHour: boolean): PlannerCache => ({
  lifeMs: (oneHour ? 60 : 5) * MINUTE_MS,
  outlastsSwap: false,
});

/** OpenAI promises its cache for 30 minutes, and finds it again after another model's turns. */
export const OPENAI_CACHE: PlannerCache = { lifeMs: 30 * MINUTE_MS, outlastsSwap: true };
