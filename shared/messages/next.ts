// Where a run stands, and what to type.
import type { Reason } from '../machine/causes.ts';
import type { ActiveRun, PlanningRun, Run } from '../machine/run.ts';
import { awaitsManualSwitch, isStale, lastExecutorShift, nextFallback } from '../machine/view.ts';

/** Who is being spoken to. A script cannot type a session's commands, so it is told of none. */
export interface Voice {
  /** What the user types before a command's name. */
  prefix: string;
  headless: boolean;
}

const NEEDS_NO_PLANNER: Reason['kind'][] = ['error', 'no_plan', 'no_edit'];

function inPlanning({ stalled }: PlanningRun): string {
  if (!stalled || stalled.kind === 'question') return 'pw-status';
  return NEEDS_NO_PLANNER.includes(stalled.kind) ? 'pw-go --now' : 'pw-revise finish task 1 and send the plan';
}

/** The one command that is safe to type now, without the host's prefix. */
export function nextCommand(run: Run | null): string {
  if (run === null) return 'prewalk <task>';
  if (run.phase === 'planning') return inPlanning(run);
  if (run.phase === 'ready') return 'pw-go';
  if (run.phase === 'blocked') {
    if (run.reason.kind === 'question') return 'pw-retry <your answer>';
    const fallback = run.shifts.at(-1)?.role === 'executor' && nextFallback(run);
    return fallback ? `pw-retry --into ${fallback}` : 'pw-retry';
  }
  if (isStale(run, Date.now())) return 'pw-reconcile --confirmed-not-running <why>';
  return awaitsManualSwitch(run) ? 'pw-resume' : 'pw-status';
}

export const nextLine = (run: Run | null, { prefix, headless }: Voice, aside = ''): string | null =>
  headless ? null : `Next: ${prefix}${nextCommand(run)}${aside && ` (or ${prefix}${aside})`}`;

const executorName = (run: Run): string => lastExecutorShift(run)?.executor?.model ?? run.executor.model;

function duringShift(run: ActiveRun): string {
  const executor = executorName(run);
  if (isStale(run, Date.now())) return 'The executor has gone quiet, and may still be running.';
  if (run.gate.waiting) return 'The run is waiting for a background job.';
  const { role, item } = run.shift;
  if (role === 'rescuer') return `The planner is mending item ${item}.`;
  if (role !== 'executor')
    return `The planner is ${role === 'reviewer' ? 'reviewing the change' : 'finishing the job'}.`;
  if (run.phase === 'working') return `${executor} is working through the plan.`;
  return awaitsManualSwitch(run) ? `Switch to ${executor} with /model.` : `The handoff to ${executor} is under way.`;
}

export function standing(run: Run | null): string {
  if (run === null) return 'No run is active in this session.';
  if (run.phase === 'ready') return 'The checkpoint is waiting for you.';
  const reason = run.phase === 'blocked' ? run.reason : run.phase === 'planning' && run.stalled;
  if (reason && reason.kind === 'question') return 'A question is waiting for your answer.';
  if (run.phase === 'blocked') return 'The last attempt ended before the plan was done.';
  if (run.phase !== 'planning') return duringShift(run);
  if (run.stalled) return 'Planning has stalled.';
  return run.plan
    ? 'The planner has a plan, and is making its first change.'
    : 'The planner has not written its plan yet.';
}
