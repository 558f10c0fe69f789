// Works out what a host must know without starting Node.

import { PLANNER_TURN_BUDGET } from '../limits.ts';
import { autoMode } from '../machine/automatic.ts';
import { countsFiles } from '../machine/missed.ts';
import type { Run } from '../machine/run.ts';
import { isActive } from '../machine/run.ts';
import type { Session } from '../machine/session.ts';
import { agentOf, isExecutor, launchOf } from '../machine/shift.ts';
import { isHalted, lastExecutorShift } from '../machine/view.ts';
import { statusLine } from '../messages/status-line.ts';
import type { Projection } from '../store/note.ts';

function pinOf(run: Run | null): Projection['pin'] {
  if (!isActive(run) || !isExecutor(run.shift)) return null;
  const { launch, token, effort, model_seen, window, executor } = run.shift;
  const agent = agentOf(run.shift);
  return launch.kind === 'swap' || agent !== null
    ? { model: executor.model, effort, token, agent, confirmed: model_seen, window }
    : null;
}

function guardOf({ run, watch }: Session): Projection['guard'] {
  if (!run) return watch && !watch.kept && watch.files.base === null ? 'writes' : null;
  // The adapter stops a subagent of its own. One that the planner started may go on after its shift.
  const mayLinger = run.shifts.some(
    (shift) =>
      launchOf(shift)?.kind === 'call' && ['wrong_model', 'confirmed', 'gone', 'interrupt'].includes(shift.reason.kind),
  );
  // After a switch by hand, only the first answer shows which model it was to.
  const isUnproven =
    run.phase === 'working' && launchOf(run.shift)?.kind === 'manual-model' && !lastExecutorShift(run)?.model_seen;
  if (mayLinger || isUnproven || isHalted(run)) return 'all';
  return run.phase === 'planning' && !run.config.allow_web_search ? 'web' : null;
}

/** A rescue is capped, a planner is told when to wrap up, and lost instructions are given back: none waits for an edit. */
function quietRequests(run: Run | null): number | null {
  if (!run || !('work' in run)) return null;
  if (run.work.needs_brief || (isActive(run) && run.shift.role === 'rescuer')) return 0;
  return run.phase === 'planning' && !run.work.told_to_end ? PLANNER_TURN_BUDGET + 1 - run.work.requests : null;
}

/** Whether the executor is at work with nothing to be told, so that none of its tool calls can get an answer. */
function isRoutine(run: Run | null): boolean {
  if (run?.phase !== 'working' || !run.plan || run.work.needs_brief || !isExecutor(run.shift)) return false;
  return run.shift.model_seen !== null && run.shift.words === null;
}

export function projectionOf(session: Session, prefix: string): Projection {
  const { run, watch } = session;
  return {
    guard: guardOf(session),
    hears: run ? 'run' : watch ? 'watch' : 'prompts',
    status: statusLine(session, prefix),
    pin: pinOf(run),
    counts_files: watch !== null && countsFiles(watch),
    takes_plan: run !== null || autoMode(session) !== 'off',
    quiet_requests: quietRequests(run),
    routine: isRoutine(run),
  };
}
