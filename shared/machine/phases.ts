// Sends each event of a run to the rule for the run's phase.

import type { Proposal } from '../plan/read.ts';
import { clip } from '../text/display.ts';
import type { Prompt, Step } from './effects.ts';
import { addEffects, answer, deny, instruct, notify, step } from './effects.ts';
import { endAttempt, haltAttempt, onReconcile, turnOff } from './ending.ts';
import type { Event, EventOf } from './events.ts';
import { hasRunTooLong } from './facts/gate.ts';
import {
  afterCompaction,
  repeatLostBrief,
  withCacheRefresh,
  withCall,
  withLog,
  withoutJob,
  withRequest,
  withSignOfLife,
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
  startDue,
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
import type { Reason } from './state/reasons.ts';
import type { Run } from './state/run.ts';
import { asWaiting, inWorking, isActive } from './state/run.ts';
import {
  applyNewPlan,
  askPlanner,
  endAnsweringTurn,
  mayGo,
  onAnswerWhileWaiting,
  onGo,
  onPromptDuringAttempt,
  onPromptWhileWaiting,
  recordEditsWhileWaiting,
  reopenUndoneItems,
} from './waiting.ts';
import { checkWorkersModel, onBreakDuringAttempt, onWorkerCall, onWorkerStop, takeWorkersPlan } from './working.ts';

const MOST_HOST_WARNINGS = 10;

/** Undo must not race a model that may be writing. */
export const mayUndo = (run: Run | null): boolean => !isActive(run) || awaitsManualSwitch(run);

/** A script cannot pause or switch model by hand, wherever the run began. */
function takeIntoScript(run: Run, { invocation, executor, leavesServer }: EventOf<'invoked'>): Run {
  if (isActive(run)) return { ...run, invocation };
  const config: Run['config'] = {
    ...run.config,
    // The fallbacks are the other server's models too.
    ...(leavesServer && { executor_provider: null, fallback_executors: [] }),
    ...{ fast: true, handoff_mode: 'auto' },
  };
  return { ...run, invocation, config, executor: executor ?? run.executor };
}

/** The run after a call of the plan tool, or null where no plan is wanted. */
export function takePlan(run: Run, proposal: Proposal): Run | null {
  if (run.phase === 'planning') return takePlannersPlan(run, proposal);
  if (run.phase === 'waiting') {
    const next = proposal.written.startsNow ? run : applyNewPlan(run, proposal);
    return next === run ? null : next;
  }
  return isActive(run) && (run.attempt.role === 'rescuer' || !run.plan) ? takeWorkersPlan(run, proposal) : null;
}

function denialOf(run: Run, { agent, searchesWeb }: EventOf<'tool_requested'>): Prompt | null {
  if ((agent === null && isHalted(run)) || isDismissed(run, agent)) return { kind: 'stand_down' };
  const forbidsWeb = run.phase === 'planning' && run.origin !== 'auto' && !run.config.allow_web_search;
  return searchesWeb && forbidsWeb ? { kind: 'no_web_search' } : null;
}

function halt(run: Run, reason: Reason, at: number): Step {
  if (run.phase === 'planning') return haltPlanner(run, reason);
  return isActive(run) ? haltAttempt(run, reason, at) : step(run);
}

/** After a call the model would make another request, so this is where a limit stops it. */
function onToolFinished(run: Run, event: EventOf<'tool_finished'>, edits: string[]): Step {
  if (run.phase === 'waiting') return step(recordEditsWhileWaiting(run, edits));
  if (run.phase === 'due') return step(run);
  const next = run.phase === 'planning' ? onPlannerCall(run, event, edits) : onWorkerCall(run, event, edits);
  // The checks that follow a model's last message cost no request.
  const isCheckingUp = isActive(run) && run.work.has_claimed && run.shell.runner !== null;
  const limit = next.run && !isCheckingUp && limitReached(next.run);
  return next.run && limit ? halt(next.run, limit, event.at) : repeatLostBrief(next, event.agent);
}

/** A model can also go past a limit with requests that make no call. */
function onRequestFinished(before: Run, event: EventOf<'request_finished'>): Step {
  const run = withRequest(before, event);
  const limit = run !== before && isAtWork(before, event.agent) && limitReached(before);
  return limit ? halt(run, limit, event.at) : step(run);
}

function onTurnEnded(run: Run, event: EventOf<'stopped' | 'broke_off'>): Step {
  const { agent, at } = event;
  if (isActive(run)) {
    if (event.type === 'broke_off') return onBreakDuringAttempt(run, event);
    if (run.phase === 'starting') return agent === null ? onStopBeforeLaunch(run, at) : step(run);
    return isAtWork(run, agent) ? onWorkerStop(inWorking(run), event) : step(run);
  }
  if (agent !== null) return step(run);
  const isEsc = event.type === 'broke_off' && event.reason.kind === 'interrupt';
  if (run.phase === 'due')
    return isEsc && !run.halted ? step(asWaiting(run), notify({ kind: 'standing' })) : step({ ...run, halted: false });
  if (run.phase === 'waiting')
    return event.type === 'stopped' ? onAnswerWhileWaiting(run, event) : step(endAnsweringTurn(run, at));
  return event.type === 'stopped' ? onPlannerStop(run, event) : onPlannerBreak(run, event.reason);
}

function onRootFree(run: Run, event: EventOf<'root_free'>): Step {
  if (run.phase === 'due') return run.halted ? step(run) : startDue(run, event);
  if (run.phase === 'waiting') return askPlanner(run, event.at);
  return run.phase === 'planning' && run.stage.kind === 'stopping' ? handOffAtFirstEdit(run, event) : step(run);
}

function onCheckRunning(run: Run, event: EventOf<'check_running'>): Step {
  if (!hasRunTooLong(run, event)) return step(run);
  const reason: Reason = { kind: 'check_timeout', command: event.command };
  if (run.phase === 'planning') return addEffects(waitForUser(run, reason), { type: 'halt' });
  return halt(run, reason, event.at);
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

export function onRunEvent(before: Run, event: Event, isAutomatic: boolean): Step {
  const denial = event.type === 'tool_requested' && denialOf(before, event);
  if (denial) return step(before, deny(denial));
  const { run, edits } = withSnapshot(withSignOfLife(before, event), event);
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
      return step(takeIntoScript(run, event));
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
    case 'model_seen':
      if (!atWork) return unchanged;
      if (isActive(run)) return checkWorkersModel(run, event);
      // Once the plan is made, the session may be on another model, which does not make that one the planner.
      return run.phase === 'planning' && run.handed_off_at === null
        ? step({ ...run, planner: { ...run.planner, model: event.model } })
        : unchanged;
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
      return atWork ? onToolFinished(withCall(run, before, event), event, edits) : unchanged;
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
      return step(afterCompaction(run, event.agent));
    case 'context_reopened':
      return repeatLostBrief(unchanged, event.agent);
    default:
      return unchanged;
  }
}
