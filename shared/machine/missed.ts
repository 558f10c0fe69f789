// In automatic mode, a job that is staying on the planner: the one reminder, and the count of such jobs.
import { type Effect, instruct } from './effects.ts';
import type { EventOf } from './events.ts';
import type { Watch } from './session.ts';

const FILES_FOR_A_REMINDER = 2;
const FILES_OF_A_JOB = 3;

export interface WatchStep {
  watch: Watch;
  effects: Effect[];
}

/** Past the size of a job, the number changes nothing. */
export const countsFiles = ({ changed }: Watch): boolean => changed < FILES_OF_A_JOB;

export function filesCounted(before: Watch, { files }: EventOf<'changes_counted'>): WatchStep {
  const watch = { ...before, changed: Math.max(before.changed, files) };
  const isDue =
    watch.changed >= FILES_FOR_A_REMINDER && watch.stays_for === 'no_plan' && !watch.plan && !watch.reminded;
  return isDue
    ? { watch: { ...watch, reminded: true }, effects: [instruct({ kind: 'plan_missing' })] }
    : { watch, effects: [] };
}

/** A plan that is still here at the end of its turn had too little left in it. */
export function turnCounted(watch: Watch): WatchStep {
  if (watch.counted || countsFiles(watch)) return { watch, effects: [] };
  const reason = watch.plan && watch.plan_age === 0 ? 'would_not_pay' : watch.stays_for;
  return { watch: { ...watch, counted: true }, effects: [{ type: 'count_stayed', reason }] };
}
