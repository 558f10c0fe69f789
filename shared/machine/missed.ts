// In automatic mode, a job that is staying on the planner: the one reminder, and the count of such jobs.

import type { Step } from './effects.ts';
import { type Effect, instruct, step } from './effects.ts';
import type { Event, EventOf } from './events.ts';
import { isOfAJob } from './files.ts';
import type { Run } from './run.ts';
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

/** A turn about another job while a run waits gets the same reminder, and the same count. */
export function besideWaitingRun(before: Run, { run, effects }: Step, event: Event): Step {
  if (before.phase !== 'waiting' || before.talk.kind !== 'answering' || run?.phase !== 'waiting')
    return { run, effects };
  const { others: earlier, edited, replanned } = before.talk;
  const { talk } = run;
  if (edited || replanned || (talk.kind === 'answering' && talk.edited)) return { run, effects };
  if (talk.kind !== 'answering')
    return earlier.length < FILES_OF_A_JOB
      ? { run, effects }
      : step(run, ...effects, { type: 'count_stayed', reason: 'no_plan' });
  const changes =
    event.type === 'tool_finished' && event.agent === null && event.look && 'sinceLast' in event.look
      ? event.look.sinceLast
      : [];
  const others = [...new Set([...earlier, ...changes.map(({ path }) => path).filter(isOfAJob)])].slice(
    0,
    FILES_OF_A_JOB,
  );
  const isDue = earlier.length < FILES_FOR_A_REMINDER && others.length >= FILES_FOR_A_REMINDER;
  return step(
    { ...run, talk: { ...talk, others } },
    ...effects,
    ...(isDue ? [instruct({ kind: 'plan_missing' })] : []),
  );
}
