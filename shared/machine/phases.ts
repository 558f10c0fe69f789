// Sends each event of a run to the rule for the run's phase. There are six phases:
//
//   planning   The planner explores, plans and makes the first edit.             planning.ts
//   waiting    No model works on the run until the user says so.                 waiting.ts
//   due        The next model is chosen, and starts when the root is free.       handoff.ts
//   starting   The executor has been asked for, and has yet to begin.            handoff.ts
//   working    The executor works, or the planner rescues, reviews or finishes.  working.ts, checking.ts, rescue.ts
//   checking   The checks have passed, and the changed files are being read.     reviewing.ts
//
// A usual run goes planning, waiting (the checkpoint), due, starting, working and checking. It then goes through due,
// working and checking once more for the review, and ends. `pw-off` ends a run in any phase.
//
// The "root" is the user's own conversation, as opposed to a subagent. state/ defines what is stored, and facts/ has
// what several phases need to record or to know.

import type { Proposal } from '../plan/read.ts';
import { clip } from '../text/display.ts';
import { addEffects, answer, deny, instruct, notify, type Prompt, type Step, step } from './effects.ts';
import { endAttempt, haltAttempt, onReconcile, turnOff } from './ending.ts';
import type { Event, EventOf } from './events.ts';
import { hasRunTooLong } from './facts/gate.ts';
import {
  countRequest,
  recordCall,
  recordCompaction,
  recordSignOfLife,
  repeatLostBrief,
  withCacheRefresh,
  withLog,
  withoutJob,
} from './facts/observing.ts';
import { recordLeftOut } from './facts/review.ts';
import { withSnapshot } from './facts/snapshots.ts';
import { awaitsManualSwitch, isAtWork, isDismissed, isHalted, plannersLaunchOf } from './facts/view.ts';
import {
  onAgentStarted,
  onLateEdits,
  onLaunchSucceeded,
  onStopBeforeLaunch,
  resumeByHand,
  startDueWork,
  startExecutor,
} from './handoff.ts';
import { limitReached } from './limits.ts';
import {
  haltPlanner,
  handOffAtFirstEdit,
  onPlannerBreak,
  onPlannerCall,
  onPlannerStop,
  onPromptInPlanning,
  onRevise,
  takePlannersPlan,
  waitForUser,
} from './planning.ts';
import { reviewOrFinish } from './reviewing.ts';
import { agentOf } from './state/attempt.ts';
import type { Reason } from './state/reasons.ts';
import { asWaiting, inWorking, isActive, type Run } from './state/run.ts';
import {
  applyNewPlan,
  askPlanner,
  endAnsweringTurn,
  mayGo,
  onGo,
  onPlannersAnswer,
  onPromptDuringAttempt,
  onPromptWhileWaiting,
  recordEditsWhileWaiting,
  reopenUndoneItems,
} from './waiting.ts';
import { checkWorkersModel, onBreakDuringAttempt, onWorkerCall, onWorkerStop, takeWorkersPlan } from './working.ts';

const MOST_HOST_WARNINGS = 10;

/** Whether undo may run now. It may not while a model could be writing to the same files. */
export const mayUndo = (run: Run | null): boolean => !isActive(run) || awaitsManualSwitch(run);

/** Adapts a stored run for `prewalk run`, which can neither pause at a checkpoint nor switch model by hand. */
function adaptForScript(run: Run, { invocation, executor, leavesServer }: EventOf<'invoked'>): Run {
  if (isActive(run)) return { ...run, invocation };
  const config: Run['config'] = {
    ...run.config,
    // The fallbacks are models of that server too, so they go with it.
    ...(leavesServer && { executor_provider: null, fallback_executors: [] }),
    fast: true,
    handoff_mode: 'auto',
  };
  return { ...run, invocation, config, executor: executor ?? run.executor };
}

/** Returns the run after a call of the plan tool, or null if the run has no use for a plan now. */
export function takePlan(run: Run, proposal: Proposal): Run | null {
  if (run.phase === 'planning') return takePlannersPlan(run, proposal);
  if (run.phase === 'waiting') {
    const next = proposal.written.startsNow ? run : applyNewPlan(run, proposal);
    return next === run ? null : next;
  }
  return isActive(run) && (run.attempt.role === 'rescuer' || !run.plan) ? takeWorkersPlan(run, proposal) : null;
}

/** Says why a call is denied, or returns null if prewalk has nothing against it. */
function denialOf(run: Run, { agent, searchesWeb }: EventOf<'tool_requested'>): Prompt | null {
  if ((agent === null && isHalted(run)) || isDismissed(run, agent)) return { kind: 'stand_down' };
  const forbidsWeb = run.phase === 'planning' && run.origin !== 'auto' && !run.config.allow_web_search;
  return searchesWeb && forbidsWeb ? { kind: 'no_web_search' } : null;
}

function haltModel(run: Run, reason: Reason, at: number): Step {
  if (run.phase === 'planning') return haltPlanner(run, reason);
  return isActive(run) ? haltAttempt(run, reason, at) : step(run);
}

/** Passes a finished call to the phase, and then applies the limits, because the model's next request follows. */
function onToolFinished(run: Run, event: EventOf<'tool_finished'>, edits: string[]): Step {
  if (run.phase === 'waiting') return step(recordEditsWhileWaiting(run, edits));
  if (run.phase === 'due') return step(run);
  const next = run.phase === 'planning' ? onPlannerCall(run, event, edits) : onWorkerCall(run, event, edits);
  // The checks that the host runs after a model's last message cost no request, so no limit stops them.
  const isRunningChecks = isActive(run) && run.work.has_claimed && run.shell.runner !== null;
  const limit = next.run && !isRunningChecks && limitReached(next.run);
  return next.run && limit ? haltModel(next.run, limit, event.at) : repeatLostBrief(next, event.agent);
}

/** Notes which model is at work. During planning that is the planner, and later it has to be the one asked for. */
function recordModel(run: Run, event: EventOf<'model_chosen' | 'request_finished'>): Step {
  if (!isAtWork(run, event.agent)) return step(run);
  if (isActive(run)) return checkWorkersModel(run, event);
  // Once the plan is made, the session may be on another model, which does not make that one the planner.
  const isPlanner = run.phase === 'planning' && run.handed_off_at === null;
  return step(isPlanner ? { ...run, planner: { ...run.planner, model: event.model } } : run);
}

/** Counts a request. It also stops a model that was at its limit already, and has gone on without making a call. */
function onRequestFinished(given: Run, event: EventOf<'request_finished'>): Step {
  const { run: before, effects } = recordModel(given, event);
  if (!before) return step(null, ...effects);
  const run = countRequest(before, event);
  const limit = run !== before && isAtWork(before, event.agent) && limitReached(before);
  const next = limit ? haltModel(run, limit, event.at) : step(run);
  return step(next.run, ...effects, ...next.effects);
}

function onTurnEnded(run: Run, event: EventOf<'stopped' | 'broke_off'>): Step {
  const { agent, at } = event;
  if (isActive(run)) {
    if (event.type === 'broke_off') return onBreakDuringAttempt(run, event);
    if (run.phase === 'starting') return agent === null ? onStopBeforeLaunch(run, at) : step(run);
    const executor = agentOf(run.attempt);
    if (agent === null && executor !== null && event.listsSubagents && !event.jobs.includes(executor))
      return endAttempt(run, { kind: 'gone', text: 'the host no longer lists the executor as running' }, at);
    return isAtWork(run, agent) ? onWorkerStop(inWorking(run), event) : step(run);
  }
  if (agent !== null) return step(run);
  const isEsc = event.type === 'broke_off' && event.reason.kind === 'interrupt';
  if (run.phase === 'due')
    return isEsc && !run.halted ? step(asWaiting(run), notify({ kind: 'standing' })) : step({ ...run, halted: false });
  if (run.phase === 'waiting')
    return event.type === 'stopped' ? onPlannersAnswer(run, event) : step(endAnsweringTurn(run, at));
  return event.type === 'stopped' ? onPlannerStop(run, event) : onPlannerBreak(run, event.reason);
}

function onRootFree(run: Run, event: EventOf<'root_free'>): Step {
  if (run.phase === 'due') return run.halted ? step(run) : startDueWork(run, event);
  if (run.phase === 'waiting') return askPlanner(run, event.at);
  return run.phase === 'planning' && run.stage.kind === 'stopping' ? handOffAtFirstEdit(run, event) : step(run);
}

/** Gives up on a check in the background that has run for too long. */
function onCheckRunning(run: Run, event: EventOf<'check_running'>): Step {
  if (!hasRunTooLong(run, event)) return step(run);
  const reason: Reason = { kind: 'check_timeout', command: event.command };
  if (run.phase === 'planning') return addEffects(waitForUser(run, reason), { type: 'halt' });
  return haltModel(run, reason, event.at);
}

function onWorkerGone(run: Run, { attemptToken, reason, beforePrompt, at }: EventOf<'worker_gone'>): Step {
  if (!isActive(run) || run.attempt.token !== attemptToken) return step(run);
  const ended = endAttempt(run, reason, at);
  // A user who paused the run, and has typed their next words already, need not be told how to go on.
  return beforePrompt && reason.kind === 'interrupt' ? step(ended.run) : ended;
}

function onHostWarning(run: Run, { text }: EventOf<'warning_raised'>): Step {
  const warning = clip(text, 1000);
  const host_warnings = [...run.host_warnings, warning].slice(-MOST_HOST_WARNINGS);
  return step({ ...run, host_warnings }, notify({ kind: 'host_warning', text: warning }));
}

/** Takes in the event's snapshot of the files, and then applies the rule for the event. */
export function onRunEvent(before: Run, event: Event, isAutomatic: boolean): Step {
  const denial = event.type === 'tool_requested' && denialOf(before, event);
  if (denial) return step(before, deny(denial));
  const { run, edits } = withSnapshot(recordSignOfLife(before, event), event);
  const { at } = event;
  const unchanged = step(run);
  const notNow = step(run, answer({ kind: 'not_now', command: `pw-${event.type}` }));
  const atWork = 'agent' in event && isAtWork(run, event.agent);
  switch (event.type) {
    case 'go':
      return mayGo(run, event.now) ? onGo(run, event) : notNow;
    case 'resume':
      return run.phase === 'waiting' || run.phase === 'due' || awaitsManualSwitch(run)
        ? resumeByHand(run, event)
        : notNow;
    case 'revise':
      return isActive(run) ? notNow : onRevise(run, event);
    case 'reconcile':
      return isActive(run) ? onReconcile(run, event) : step(run, answer({ kind: 'no_executor' }));
    case 'off':
      return turnOff(run);
    case 'invoked':
      return step(adaptForScript(run, event));
    case 'undone':
      return event.redo ? unchanged : step(reopenUndoneItems(run, event.all));
    case 'user_prompt':
      if (run.phase === 'planning') return onPromptInPlanning(run);
      return isActive(run)
        ? onPromptDuringAttempt(run, event, isAutomatic)
        : onPromptWhileWaiting(asWaiting(run), event, isAutomatic);
    case 'root_free':
      return onRootFree(run, event);
    case 'prepared':
      return run.phase === 'due' && run.next.role === 'executor' ? startExecutor(run, run.next, event) : unchanged;
    case 'launch_succeeded':
      return onLaunchSucceeded(run, event);
    case 'launch_failed':
      return isActive(run) && plannersLaunchOf(run)?.call === event.call
        ? endAttempt(run, event.reason, at)
        : unchanged;
    case 'agent_refused':
      return run.phase === 'starting' && run.attempt.token === event.attemptToken
        ? endAttempt(run, { kind: 'launch_refused', text: clip(event.text, 400) }, at)
        : unchanged;
    case 'agent_started':
      return onAgentStarted(run, event);
    case 'worker_gone':
      return onWorkerGone(run, event);
    case 'model_chosen':
      return recordModel(run, event);
    case 'request_finished':
      return onRequestFinished(run, event);
    case 'cache_refreshed':
      return step(withCacheRefresh(run, event));
    case 'log_opened':
      return step(withLog(run, event.log));
    case 'plan_written_elsewhere':
      return atWork && run.phase === 'planning' && event.source === 'plan_mode'
        ? step(run, instruct({ kind: 'restate_plan', source: event.source }))
        : unchanged;
    case 'tool_finished':
      if (run.phase === 'starting') return event.agent === null ? onLateEdits(run, edits, event) : unchanged;
      return atWork ? onToolFinished(recordCall(run, before, event), event, edits) : unchanged;
    case 'check_running':
      return onCheckRunning(run, event);
    case 'job_ended':
      return step(withoutJob(run, event.job));
    case 'warning_raised':
      return onHostWarning(run, event);
    case 'review_shown':
      return step(recordLeftOut(run, event));
    case 'inspected':
      return run.phase === 'checking' ? reviewOrFinish(run, event) : unchanged;
    case 'stopped':
    case 'broke_off':
      return onTurnEnded(run, event);
    case 'compacted':
      return step(recordCompaction(run, event.agent));
    case 'context_reopened':
      return repeatLostBrief(unchanged, event.agent);
    default:
      return unchanged;
  }
}
