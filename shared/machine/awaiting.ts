import { barred, judgeTaskOne } from './checkpoint.ts';
import { judge } from './completion.ts';
import { type Step, step } from './effects.ts';
import { endShift } from './ending.ts';
import type { EventOf } from './events.ts';
import { awaitsCheck, checkFinished, withGate } from './gate.ts';
import { isActive, type Run } from './run.ts';

function judgeAgain(run: Run, at: number): Step {
  if (run.phase === 'planning') return judgeTaskOne(run, at);
  return isActive(run) ? judge(run, at) : step(run);
}

export function afterCheck(before: Run, event: EventOf<'check_finished'>): Step {
  if (!before.gate.pending) return step(before);
  const run = checkFinished(before, event);
  if (run.gate.pending) return step(run, { type: 'wake', at: run.gate.pending.deadline });
  return judgeAgain(run, event.at);
}

/** For the rest of this round, the model is asked for the checks. */
export const withoutRunner = (run: Run, at: number): Step =>
  run.gate.pending && !awaitsCheck(run) ? judgeAgain(withGate(run, { runner: null, pending: null }), at) : step(run);

/** A check that the host moved to the background is awaited, but not for ever. */
export function overdue(run: Run, at: number): Step {
  const { pending } = run.gate;
  if (!pending || !awaitsCheck(run) || at < pending.deadline) return step(run);
  const reason = { kind: 'check_timeout', command: pending.command } as const;
  if (run.phase === 'planning') return barred(run, reason);
  return isActive(run) ? endShift(run, reason, at) : step(run);
}

export function withoutJob(run: Run, ended: string): Run {
  const { jobs } = run.gate;
  return jobs.includes(ended)
    ? withGate(run, { waiting: awaitsCheck(run), jobs: jobs.filter((job) => job !== ended) })
    : run;
}
