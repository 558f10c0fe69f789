// Questions that can be asked of a run, such as who is at work on it. Nothing here changes the run.

import { MAX_CACHE_REFRESHES } from '../../limits.ts';
import { canonicalModel } from '../../models.ts';
import { type Attempt, agentOf, type ExecutorAttempt, isExecutor, launchOf } from '../state/attempt.ts';
import type { Evidence } from '../state/job.ts';
import type { Reason, Warning } from '../state/reasons.ts';
import { type EndedAttempt, isActive, type Run, type RunCommon } from '../state/run.ts';
import type { HandoffPoint } from '../state/settings.ts';
import { startsWithRedTest } from './items.ts';
import { checksOfItem, flawOf, verdictOn, worstOf } from './results.ts';

export type PublicPhase =
  'planning' | 'checkpoint_ready' | 'handoff_requested' | 'executor_running' | 'incomplete' | 'stale';

/**
 * When the planner hands off. Unless the user has set it, a run that is automatic or has no pause does so at the first
 * edit.
 */
export const handoffPoint = ({ config, origin }: RunCommon): HandoffPoint =>
  config.handoff_at ?? (config.fast || origin === 'auto' ? 'first-edit' : 'task-1');

/** Whether the run is following this agent's work now. A null agent is the root conversation. */
export function isAtWork(run: Run, agent: string | null): boolean {
  if (isActive(run)) return run.phase !== 'starting' && agentOf(run.attempt) === agent;
  return agent === null && run.phase !== 'due' && !isHalted(run);
}

/** Whether prewalk has cut the root's turn short, and that turn has yet to end. Its calls are denied meanwhile. */
export function isHalted(run: Run): boolean {
  if (run.phase === 'planning') return run.stage.kind === 'stalled' && run.stage.reason.kind === 'limit';
  return run.phase === 'due' ? run.halted : run.phase === 'waiting' && run.talk.kind === 'halted';
}

/** Whether this subagent made an attempt that has ended. */
export const isDismissed = (run: Run, agent: string | null): boolean =>
  agent !== null && run.attempts.some((attempt) => agentOf(attempt) === agent);

/** Whether no executor runs yet, because the user has to switch model or `prewalk run` has to copy the conversation. */
export const awaitsManualSwitch = (run: Run | null): boolean =>
  run?.phase === 'starting' && isExecutor(run.attempt) && !('agent' in run.attempt.launch);

export const allAttempts = (run: Run): (Attempt | EndedAttempt)[] =>
  isActive(run) ? [...run.attempts, run.attempt] : run.attempts;

export const executorAttempts = (run: Run): ExecutorAttempt[] => allAttempts(run).filter(isExecutor);

export const lastExecutorAttempt = (run: Run): ExecutorAttempt | undefined => executorAttempts(run).at(-1);

export const rescuedItems = (run: Run): number[] => [
  ...new Set(allAttempts(run).flatMap((attempt) => (attempt.role === 'rescuer' ? attempt.item : []))),
];

/** Why the run is not going on, if planning has stalled or an attempt has ended short of its goal. */
export function whyStopped(run: Run): Reason | null {
  if (run.phase === 'planning') return run.stage.kind === 'stalled' ? run.stage.reason : null;
  return run.phase === 'waiting' && run.why.kind !== 'checkpoint' ? run.why : null;
}

export const isAtCheckpoint = (run: Run | null): boolean =>
  run?.phase === 'due'
    ? run.attempts.length === 0 && !run.routine
    : run?.phase === 'waiting' && run.why.kind === 'checkpoint';

/** The launch that the planner has been asked to make with a call of its own. */
export function plannersLaunchOf(run: Run | null): (ExecutorAttempt['launch'] & { kind: 'call' }) | null {
  const launch = isActive(run) ? launchOf(run.attempt) : null;
  return launch?.kind === 'call' ? launch : null;
}

/** Whether the host has accepted the planner's call that starts the executor. */
export const isLaunched = (run: Run): boolean =>
  plannersLaunchOf(run) !== null && (run.phase !== 'starting' || plannersLaunchOf(run)?.accepted === true);

/**
 * Whether the planner can be called on again. It cannot after `--now`, or after the user has switched model by hand.
 */
export const hasPlanner = (run: Run): boolean =>
  run.origin !== 'now' && lastExecutorAttempt(run)?.launch.kind !== 'manual-model';

/** Whether the latest work was done on another server, in a copy of the conversation that the planner is not in. */
export function isOnOtherServer(run: Run): boolean {
  const last = allAttempts(run).at(-1);
  return last !== undefined && launchOf(last)?.kind === 'swap';
}

/** Whether the planner's cache is to be kept alive, which pays only while the planner is still to read the work. */
export const keepsCache = (run: Run | null): boolean =>
  isActive(run) &&
  launchOf(run.attempt)?.kind === 'direct' &&
  hasPlanner(run) &&
  (run.config.review || run.routine) &&
  run.cache_refreshes < MAX_CACHE_REFRESHES;

/** Whether the model at work has shown no sign of life for `stale_after_minutes`. */
export function isStale(run: Run | null, at: number): boolean {
  if (!isActive(run) || awaitsManualSwitch(run)) return false;
  return run.work.state === 'silent' || at - run.last_event_at > run.config.stale_after_minutes * 60_000;
}

/** The name of the phase that users and scripts are shown. */
export function publicPhase(run: Run, at: number): PublicPhase {
  if (isStale(run, at)) return 'stale';
  if (isAtCheckpoint(run)) return 'checkpoint_ready';
  const names = {
    planning: 'planning',
    waiting: 'incomplete',
    due: 'handoff_requested',
    starting: 'handoff_requested',
    working: 'executor_running',
    checking: 'executor_running',
  } as const;
  return names[run.phase];
}

export function waitingFor(run: Run | null): 'answer' | 'background' | null {
  if (!run) return null;
  if (whyStopped(run)?.kind === 'question') return 'answer';
  return 'work' in run && run.work.state === 'awaits_job' ? 'background' : null;
}

/** The first fallback executor that has not been tried, under either the host's name for it or the preset's. */
export function nextFallback(run: Run): string | undefined {
  const tried = executorAttempts(run).flatMap(({ executor }) => [executor.model, canonicalModel(executor.model)]);
  return run.config.fallback_executors.find((model) => !tried.includes(model));
}

/** Says why item 1 is not proven on the files as they are now, or returns null if it is. */
export function checkpointWarning(run: RunCommon): Warning | null {
  const [first] = run.plan?.items ?? [];
  if (run.plan?.excuse) return { kind: 'excused', text: run.plan.excuse };
  if (!first || (!first.ticked && first.state !== 'passed')) return { kind: 'task_1_open' };
  if (first.commands.length === 0) return { kind: 'task_1_by_hand' };
  if (run.files.git_missing) return { kind: 'no_git' };
  // A checkpoint from an older version has no tree to compare with.
  if (run.results.length === 0 && first.state === 'passed' && run.files.change_count === 0) return null;
  const verdict = worstOf(checksOfItem(run, first).map((check) => verdictOn(run, check)));
  if (verdict === 'passed') return checksOfItem(run, first).flatMap((check) => flawOf(run, check) ?? [])[0] ?? null;
  if (verdict === 'failed' && startsWithRedTest(run)) return { kind: 'task_1_red' };
  if (verdict === 'unreported') return { kind: 'no_exit_status' };
  return { kind: verdict === 'failed' ? 'task_1_failed' : 'task_1_outdated' };
}

/** Whether an unfinished run counts as verified. Only a checkpoint can, since later work has yet to pass its checks. */
export function evidenceOf(run: Run): { evidence: Evidence | null; warning: Warning | null } {
  if (run.phase === 'planning' || (!isAtCheckpoint(run) && !run.plan?.excuse)) return { evidence: null, warning: null };
  const warning = checkpointWarning(run);
  return { evidence: warning ? 'unverified' : 'verified', warning };
}

/** Whether the run has yet to hear of this row of the host's logs. */
export const isUnread = ({ read_until }: RunCommon, { key, at }: { key: string; at: number }): boolean =>
  at > (read_until[key] ?? 0);
