import { barred, judgeTaskOne } from './checkpoint.ts';
import { judge } from './completion.ts';
import { type Step, step } from './effects.ts';
import { endShift } from './ending.ts';
import type { EventOf } from './events.ts';
import { awaitsCheck, checkFinished, withGate } from './gate.ts';
import { isActive, type Run } from './run.ts';

export function afterCheck(before: Run, event: EventOf<'check_finished'>): Step {
  if (!before.gate.pending) return step(before);
  const run = checkFinished(before, event);
  if (run.gate.pending) return step(run, { type: 'wake', at: run.gate.pending.deadline });
  if (run.phase === 'planning') return judgeTaskOne(run, event.at);
  return isActive(run) ? judge(run, event.at) : step(run);
}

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
