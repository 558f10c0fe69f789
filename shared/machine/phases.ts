// Sends each event to the rule for the run's phase.

import { readMarkers } from '../plan/markers.ts';
import { checkFinished, checkWithheld, overdue } from './checking.ts';
import type { Step } from './effects.ts';
import { answer, deny, step } from './effects.ts';
import { endShift, reconcile, turnOff } from './ending.ts';
import type { Event, EventOf } from './events.ts';
import { withEditor } from './kept-paths.ts';
import {
  compacted,
  rebriefed,
  requestFinished,
  withCall,
  withLog,
  withLook,
  withoutJob,
  withSignOfLife,
} from './observing.ts';
import {
  plannerBrokeOff,
  plannerProposed,
  plannerStopped,
  plannerUsedTool,
  promptedInPlanning,
  revise,
} from './planning.ts';
import type { Proposal } from './plans.ts';
import { proposalIn } from './plans.ts';
import { rescuerUsedTool } from './rescue.ts';
import { answeredAlone, requestTooLong, shiftBrokeOff } from './reviewing.ts';
import type { Run } from './run.ts';
import { inWorking, isActive } from './run.ts';
import {
  callOf,
  launchSucceeded,
  reroute,
  resumeByHand,
  startDue,
  startExecutor,
  stoppedBeforeLaunch,
} from './starting.ts';
import { inspected } from './verdict.ts';
import { awaitsManualSwitch, isAtWork, isDismissed, isHalted, pendingCheck } from './view.ts';
import {
  answeredWhileWaiting,
  asWaiting,
  editedWhileWaiting,
  go,
  mayGo,
  promptedWhileWaiting,
  replanned,
  turnOver,
  undone,
} from './waiting.ts';
import {
  brokeOffDuringShift,
  promptedDuringShift,
  withSkips,
  workerModelSeen,
  workerProposed,
  workerStopped,
} from './working.ts';

/** Undo must not race a model that may be writing. */
export const mayUndo = (run: Run | null): boolean => !isActive(run) || awaitsManualSwitch(run);

/** A script has one route and cannot pause, wherever the run began. The fallbacks are the other server's models too. */
function invoked(run: Run, { invocation, executor, leavesServer }: EventOf<'invoked'>): Run {
  const config: Run['config'] = {
    ...run.config,
    ...(leavesServer && { executor_provider: null, fallback_executors: [] }),
    ...{ fast: true, handoff_mode: 'swap', executor_context: 'full' },
  };
  return { ...run, invocation, shell: { ...run.shell, runner: null }, config, executor: executor ?? run.executor };
}

/** Null where the plan is not wanted. */
export function proposed(run: Run, proposal: Proposal, isCall: boolean): Step | null {
  if (run.phase === 'planning') return plannerProposed(run, proposal, isCall);
  if (run.phase === 'waiting') return run.talk.kind === 'answering' ? step(replanned(run, proposal)) : null;
  return isActive(run) && (run.shift.role === 'rescuer' || !run.plan) ? step(workerProposed(run, proposal)) : null;
}

function said(before: Run, { text, cwd, accepted }: EventOf<'said'>): Step {
  const proposal = proposalIn(text, cwd, accepted);
  const run = (proposal?.written.items.length && proposed(before, proposal, false)?.run) || before;
  if (run.phase === 'waiting') return step(replanned(run, null, readMarkers(text).skipped));
  return step(isActive(run) ? withSkips(run, text) : run);
}

function toolRequested(run: Run, { agent, searchesWeb }: EventOf<'tool_requested'>): Step {
  if ((agent === null && isHalted(run)) || isDismissed(run, agent)) return step(run, deny({ kind: 'stand_down' }));
  const forbidsWeb = run.phase === 'planning' && !run.config.allow_web_search;
  return searchesWeb && forbidsWeb ? step(run, deny({ kind: 'no_web_search' })) : step(run);
}

function toolFinished(run: Run, event: EventOf<'tool_finished'>, edits: string[]): Step {
  if (run.phase === 'planning') return plannerUsedTool(run, event, edits.length > 0);
  if (run.phase === 'waiting') return step(editedWhileWaiting(run, edits));
  if (!isActive(run)) return step(run);
  const edited = withEditor(run, edits);
  return run.shift.role === 'rescuer' ? rescuerUsedTool(edited, run.shift.item, event.at) : step(edited);
}

function turnEnded(run: Run, event: EventOf<'stopped' | 'broke_off'>): Step {
  const { agent, at } = event;
  if (isActive(run)) {
    if (event.type === 'broke_off') return brokeOffDuringShift(run, event);
    if (run.phase === 'starting') return agent === null ? stoppedBeforeLaunch(run, at) : step(run);
    return isAtWork(run, agent) && !pendingCheck(run)?.job ? workerStopped(inWorking(run), event) : step(run);
  }
  if (agent !== null) return step(run);
  if (run.phase === 'due') return step({ ...run, halted: false });
  if (run.phase === 'waiting')
    return event.type === 'stopped' ? answeredWhileWaiting(run, event) : step(turnOver(run, at));
  if (event.type === 'broke_off') return plannerBrokeOff(run, event.reason);
  return pendingCheck(run)?.job ? step(run) : plannerStopped(run, event);
}

export function onRunEvent(before: Run, event: Event, isAutomatic: boolean): Step {
  const { run, edits } = withLook(withSignOfLife(before, event), event);
  const { at } = event;
  const unchanged = step(run);
  const notNow = step(run, answer({ kind: 'not_now', command: `pw-${event.type}` }));
  const atWork = 'agent' in event && isAtWork(run, event.agent);
  switch (event.type) {
    case 'go':
      return mayGo(run, event.now) ? go(run, event) : notNow;
    case 'resume':
      return run.phase === 'waiting' || run.phase === 'due' || awaitsManualSwitch(run)
        ? resumeByHand(run, event)
        : notNow;
    case 'revise':
      return isActive(run) ? notNow : revise(run, event);
    case 'reconcile':
      return isActive(run) ? reconcile(run, event) : step(run, answer({ kind: 'no_executor' }));
    case 'off':
      return turnOff(run);
    case 'invoked':
      return isActive(run) ? unchanged : step(invoked(run, event));
    case 'undone':
      return step(undone(run, event.all));
    case 'user_prompt':
      if (run.phase === 'planning') return promptedInPlanning(run);
      return isActive(run)
        ? promptedDuringShift(run, event.text)
        : promptedWhileWaiting(asWaiting(run), event, isAutomatic);
    case 'tick':
      return overdue(run, at);
    case 'root_free':
      return run.phase === 'due' ? startDue(run, event) : unchanged;
    case 'prepared':
      return run.phase === 'due' && run.next.role === 'executor' ? startExecutor(run, run.next, event) : unchanged;
    case 'route_refused':
      return reroute(run, event);
    case 'launch_succeeded':
      return launchSucceeded(run, event);
    case 'launch_failed':
      return isActive(run) && callOf(run)?.call === event.call ? endShift(run, event.reason, at) : unchanged;
    case 'worker_gone':
      return isActive(run) && run.shift.token === event.shiftToken && !awaitsManualSwitch(run)
        ? shiftBrokeOff(run, event.reason, at)
        : unchanged;
    case 'request_too_long':
      return requestTooLong(run, event);
    case 'answered_alone':
      return answeredAlone(run, event);
    case 'model_seen':
      if (!atWork) return unchanged;
      return isActive(run)
        ? workerModelSeen(run, event)
        : step({ ...run, planner: { ...run.planner, model: event.model } });
    case 'request_finished':
      return step(requestFinished(run, event));
    case 'log_opened':
      return step(withLog(run, event.log));
    case 'said':
      return atWork ? said(run, event) : unchanged;
    case 'tool_requested':
      return toolRequested(run, event);
    case 'tool_finished':
      return atWork ? rebriefed(toolFinished(withCall(run, before, event), event, edits), event.agent) : unchanged;
    case 'check_finished':
      return checkFinished(run, event);
    case 'check_withheld':
      return checkWithheld(run, at);
    case 'job_ended':
      return step(withoutJob(run, event.job));
    case 'inspected':
      return run.phase === 'checking' && run.round.pending === null ? inspected(run, event) : unchanged;
    case 'stopped':
    case 'broke_off':
      return turnEnded(run, event);
    case 'compacted':
      return step(compacted(run, event.agent));
    case 'context_reopened':
      return rebriefed(unchanged, event.agent);
    default:
      return unchanged;
  }
}
