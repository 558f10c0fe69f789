import type { PlannerCache } from '../../shared/machine/events.ts';

/** For a planner that is asked outside the conversation, in place of the host's own. */
export const REVIEWER_SYSTEM_PROMPT = "You review another model's change to the user's code.";

/** The API looks back only 20 positions for a cached prompt, and a swap puts more than that after it. */
export const plannerCache = (life: '5m' | '1h' = '5m'): PlannerCache => ({
  lifeMs: (life === '1h' ? 60 : 5) * 60_000,
  outlastsSwap: false,
});
