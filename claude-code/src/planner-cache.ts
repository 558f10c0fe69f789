import { anthropicCache } from '../../shared/cost/cache.ts';
import type { PlannerCache } from '../../shared/machine/events.ts';

/** For a planner that is asked outside the conversation, in place of the host's own. */
export const REVIEWER_SYSTEM_PROMPT = "You review another model's change to the user's code.";

export const plannerCache = (life: '5m' | '1h' = '5m'): PlannerCache => anthropicCache(life === '1h');
