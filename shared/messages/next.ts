// Tells the user where a run stands, and what to type next.

import {
  awaitsManualSwitch,
  isAtCheckpoint,
  isStale,
  lastExecutorAttempt,
  nextFallback,
  waitingFor,
  whyStopped,
} from '../machine/facts/view.ts';
import { isExecutor } from '../machine/state/attempt.ts';
import type { Reason } from '../machine/state/reasons.ts';
import { type ActiveRun, isActive, type Run, type WaitingRun } from '../machine/state/run.ts';

/** Who is being spoken to. A script cannot type a session's commands, so it is told of none. */
export interface Voice {
  /** What the user types before a command's name. */
  prefix: string;
  headless: boolean;
  /** Where to watch the executor, on a host whose conversation does not show its work. */
  watchHint?: string | null;
}

const NEEDS_NO_PLANNER: Reason['kind'][] = ['error', 'no_plan', 'no_edit'];
const NO_SUCH_MODEL =
  /model_not_found|\b40[34]\b|model.{0,80}(?:not (?:supported|found|available|exist)|no access)|unknown model/i;

function inPlanning(stalled: Reason | null): string {
  if (!stalled || stalled.kind === 'question') return 'pw-status';
  if (stalled.kind === 'limit') return 'pw-go';
  return NEEDS_NO_PLANNER.includes(stalled.kind) ? 'pw-go --now' : 'pw-revise finish task 1 and send the plan';
}

/** Names another executor to try: the next fallback, or the host's alternative to a model that was refused. */
function otherExecutor(run: WaitingRun): string | null {
  const last = run.attempts.at(-1);
  if (!last || !isExecutor(last) || run.why.kind === 'checkpoint') return null;
  const { why } = run;
  const isRefused =
    why.kind === 'wrong_model' ||
    ((why.kind === 'error' || why.kind === 'launch_refused') && NO_SUCH_MODEL.test(why.text ?? ''));
  return nextFallback(run) ?? (isRefused ? last.alternative : null);
}

/** The one command that is safe to type now, without the host's prefix. */
export function nextCommand(run: Run | null): string {
  if (run === null) return 'prewalk <task>';
  if (run.phase === 'planning') return inPlanning(whyStopped(run));
  if (run.phase === 'due') return 'pw-go';
  if (run.phase === 'waiting') {
    const other = otherExecutor(run);
    return run.why.kind === 'question' ? 'pw-go <your answer>' : other ? `pw-go --into ${other}` : 'pw-go';
  }
  if (isStale(run, Date.now())) return 'pw-reconcile --confirmed-not-running <why>';
  return awaitsManualSwitch(run) ? 'pw-resume' : 'pw-status';
}

export const nextLine = (run: Run | null, { prefix, headless }: Voice, alternative = ''): string | null =>
  headless ? null : `Next: ${prefix}${nextCommand(run)}${alternative && ` (or ${prefix}${alternative})`}`;

const executorName = (run: Run): string => lastExecutorAttempt(run)?.executor.model ?? run.executor.model;

function duringAttempt(run: ActiveRun): string {
  const executor = executorName(run);
  if (isStale(run, Date.now())) return 'The executor has gone quiet, and may still be running.';
  if (waitingFor(run) === 'background') return 'The run is waiting for a background job.';
  if (run.phase === 'checking') return 'The checks are running.';
  if (run.attempt.role === 'rescuer') return `The planner is mending item ${run.attempt.item}.`;
  const { role } = run.attempt;
  if (role !== 'executor')
    return `The planner is ${role === 'reviewer' ? 'reviewing the change' : 'finishing the job'}.`;
  if (run.phase === 'working') return `${executor} is working through the plan.`;
  return run.attempt.launch.kind === 'manual-model'
    ? `Switch to ${executor} with /model.`
    : `The handoff to ${executor} is under way.`;
}

export function describeStanding(run: Run | null): string {
  if (run === null) return 'No run is active in this session.';
  if (isAtCheckpoint(run)) return 'The checkpoint is waiting for you.';
  if (waitingFor(run) === 'answer') return 'A question is waiting for your answer.';
  if (isActive(run)) return duringAttempt(run);
  if ('next' in run && run.next.role === 'reviewer') return 'The work is waiting for its review.';
  if (run.phase === 'due') return 'The run is about to go on.';
  if (run.phase === 'waiting' && ['paused', 'interrupt'].includes(run.why.kind)) return 'The run is paused.';
  if (run.phase !== 'planning') return 'The last attempt ended before the plan was done.';
  if (whyStopped(run)) return 'Planning has stalled.';
  return run.plan
    ? 'The planner has a plan, and is making its first change.'
    : 'The planner has not written its plan yet.';
}
