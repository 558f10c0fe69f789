// What can be told of a run without changing it.
import { answersAs, canonicalModel, matchModel } from '../models.ts';
import type { Doubt } from './causes.ts';
import { checksOfItem, verdictOn, worstOf } from './results.ts';
import {
  type ActiveRun,
  type EndedShift,
  type Evidence,
  isActive,
  type Run,
  type RunCommon,
  type Shift,
} from './run.ts';
import type { HandoffPoint } from './settings.ts';

export type PublicPhase =
  'planning' | 'checkpoint_ready' | 'handoff_requested' | 'executor_running' | 'incomplete' | 'stale';

export const handoffPoint = ({ config, origin }: RunCommon): HandoffPoint =>
  config.handoff_at ?? (config.fast || origin === 'auto' ? 'first-edit' : 'task-1');

/** Whether `agent` (null is the root conversation) is the shift's own model. */
export const isWorker = (run: ActiveRun, agent: string | null): boolean =>
  run.phase === 'working' && run.shift.agent_id === agent;

/** Whether `agent` is the one whose work the run is waiting for. */
export const isAtWork = (run: Run, agent: string | null): boolean =>
  isActive(run) ? isWorker(run, agent) : run.phase !== 'blocked' && agent === null;

export const isDismissed = (run: Run, agent: string | null): boolean =>
  agent !== null && run.shifts.some((shift) => shift.agent_id === agent);

/** Whether the adapter runs the shift's subagent itself. No model makes that call, so the token stands in for its id. */
export const isDirect = ({ call_id, token }: Shift): boolean => call_id === token;

/** A manual handoff has no executor until the user switches model, so there is nothing to lose track of. */
export const awaitsManualSwitch = (run: Run | null): boolean =>
  run?.phase === 'starting' && run.shift.route === 'manual-model' && run.shift.role === 'executor';

/** Whether the root conversation is, or is about to be, on a model that prewalk put it on. */
export const borrowsRoot = ({ role, route }: Shift): boolean => role === 'executor' && route === 'swap';

export const allShifts = (run: Run): (Shift | EndedShift)[] =>
  isActive(run) ? [...run.shifts, run.shift] : run.shifts;

export const lastExecutorShift = (run: Run): Shift | undefined =>
  allShifts(run).findLast(({ role }) => role === 'executor');

/** Whether a model has been this run's executor. Such a one is never taken for the planner. */
export function hasExecuted(run: Run, model: string): boolean {
  if (run.planner.model !== null && answersAs(run.planner.model, model)) return false;
  return allShifts(run).some(
    ({ executor, model_seen }) => executor && (model_seen === model || matchModel(executor, model, null) === 'same'),
  );
}

export function isStale(run: Run | null, at: number): boolean {
  if (!isActive(run) || awaitsManualSwitch(run)) return false;
  return run.shift.silent || at - run.last_event_at > run.config.stale_after_minutes * 60_000;
}

export function publicPhase(run: Run, at: number): PublicPhase {
  if (isStale(run, at)) return 'stale';
  if (run.phase === 'blocked') return run.due && run.reason.kind !== 'error' ? 'handoff_requested' : 'incomplete';
  const names = {
    planning: 'planning',
    ready: 'checkpoint_ready',
    starting: 'handoff_requested',
    working: 'executor_running',
  } as const;
  return names[run.phase];
}

export function waitingFor(run: Run | null): 'answer' | 'background' | null {
  if (!run) return null;
  if (run.phase === 'blocked') return run.reason.kind === 'question' ? 'answer' : null;
  if (run.phase === 'planning' && run.stalled?.kind === 'question') return 'answer';
  return run.gate.waiting ? 'background' : null;
}

/** A host may know a model by a longer name than the preset's. */
export function nextFallback(run: Run): string | undefined {
  const tried = allShifts(run).flatMap(({ executor }) =>
    executor ? [executor.model, canonicalModel(executor.model)] : [],
  );
  return run.config.fallback_executors.find((model) => !tried.includes(model));
}

/** Why task 1 is not proven on the files as they are now; null when it is. */
export function checkpointDoubt(run: RunCommon): Doubt | null {
  const [first] = run.plan?.items ?? [];
  if (run.plan?.excuse) return { kind: 'excused', text: run.plan.excuse };
  if (!first || (!first.ticked && first.state !== 'passed')) return { kind: 'task_1_open' };
  if (first.commands.length === 0) return { kind: 'task_1_by_hand' };
  if (run.files.git_missing) return { kind: 'no_git' };
  // A checkpoint from an older version has no tree to compare with.
  if (run.results.length === 0 && first.state === 'passed' && run.files.edition === 0) return null;
  const verdict = worstOf(checksOfItem(run, first).map((check) => verdictOn(run, check)));
  if (verdict === 'passed') return null;
  if (verdict === 'unreported') return { kind: 'no_exit_status' };
  return { kind: verdict === 'failed' ? 'task_1_failed' : 'task_1_outdated' };
}

/** Only a checkpoint has evidence of its own. Past it, nothing is verified until the gate says so. */
export function evidenceOf(run: Run): { evidence: Evidence | null; doubt: Doubt | null } {
  if (run.phase === 'planning' || (run.phase !== 'ready' && !run.plan?.excuse)) return { evidence: null, doubt: null };
  const doubt = checkpointDoubt(run);
  return { evidence: doubt ? 'unverified' : 'verified', doubt };
}
