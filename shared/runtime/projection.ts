import { PLANNER_TURN_BUDGET } from '../limits.ts';
import { autoMode } from '../machine/auto.ts';
import { isRoutine, readsMayProve } from '../machine/routine.ts';
import { isActive, type Run } from '../machine/run.ts';
import type { Session } from '../machine/session.ts';
import { statusLine } from '../messages/status-line.ts';
import type { Projection } from '../store/note.ts';

function pinOf(run: Run | null): Projection['pin'] {
  if (!isActive(run) || !run.shift.executor) return null;
  const { route, token, agent_id, effort, model_seen, window, executor } = run.shift;
  const pins = route === 'swap' || (route === 'spawn' && agent_id !== null);
  return pins ? { model: executor.model, effort, token, agent: agent_id, confirmed: model_seen, window } : null;
}

function guardOf(run: Run | null): Projection['guard'] {
  if (!run) return null;
  const hasDismissed = run.shifts.some(
    ({ agent_id, reason }) =>
      agent_id !== null && ['wrong_model', 'confirmed', 'gone', 'interrupt'].includes(reason.kind),
  );
  // After a switch by hand, only the first answer shows which model it was to.
  const isUnproven = run.phase === 'working' && run.shift.route === 'manual-model' && run.shift.model_seen === null;
  if (hasDismissed || isUnproven || (run.phase === 'blocked' && run.halted)) return 'all';
  return run.phase === 'planning' && !run.config.allow_web_search ? 'web' : null;
}

/** A rescue is capped, a planner is told when to wrap up, and lost instructions are given back: none waits for an edit. */
function quietRequests(run: Run): number | null {
  if (run.needs_refresher || (isActive(run) && run.shift.role === 'rescuer')) return 0;
  return run.phase === 'planning' && !run.nudged ? PLANNER_TURN_BUDGET + 1 - run.requests : null;
}

export function projectionOf(session: Session, prefix: string): Projection {
  const { run, watch } = session;
  return {
    guard: guardOf(run),
    hears: run ? 'run' : watch && !watch.kept ? 'watch' : 'prompts',
    status: statusLine(session, prefix),
    pin: pinOf(run),
    takes_plan: run !== null || autoMode(session) !== 'off',
    check_job: run?.gate.pending?.job ?? null,
    quiet_requests: run && quietRequests(run),
    routine: isRoutine(run),
    skips_reads: run !== null && isRoutine(run) && !readsMayProve(run),
  };
}
