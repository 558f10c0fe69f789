import { clip, lines } from '../text/display.ts';
import { answer, refuse, type Step, step } from './effects.ts';
import { endAttempt, reconcile, turnOff } from './ending.ts';
import type { Event, EventOf } from './events.ts';
import { brokeOffDuringAttempt, executorModelSeen, stoppedDuringAttempt } from './execution.ts';
import { handOff, reroute, resumeByHand } from './handoff.ts';
import { executorStarted, launchRequested, launchSucceeded, withLog } from './launch.ts';
import { alreadyActive, nextLine, notNow, standing } from './next.ts';
import { arm, plannerStopped, revise } from './planning.ts';
import { awaitsManualSwitch, isActive, isWaiting, type Run } from './run.ts';
import {
  compacted,
  isAtWork,
  refresh,
  requestFinished,
  toolFinished,
  toolRequested,
  userPrompted,
} from './steering.ts';

type CommandEvent = EventOf<'arm' | 'go' | 'retry' | 'resume' | 'revise' | 'reconcile' | 'off'>;

/** A run whose executor has been silent for too long is stale, whether or not anything has recorded that yet. */
export function aged(run: Run | null, at: number): Run | null {
  if (!isActive(run) || run.phase === 'stale' || awaitsManualSwitch(run)) return run;
  return at - run.last_event_at > run.settings.stale_after_minutes * 60_000 ? { ...run, phase: 'stale' } : run;
}

function withSignOfLife(run: Run, event: Event): Run {
  if (!('agent' in event) || event.type === 'tool_requested' || !isAtWork(run, event.agent)) return run;
  return isActive(run)
    ? { ...run, phase: 'executor_running', last_event_at: event.at }
    : { ...run, last_event_at: event.at };
}

function onCommand(run: Run | null, event: CommandEvent): Step {
  const { prefix } = event;
  switch (event.type) {
    case 'arm':
      return run ? step(run, refuse(alreadyActive(run, prefix))) : arm(event);
    case 'off':
      return run ? turnOff(run) : step(null, answer(standing(null)));
    case 'go':
      if (run?.phase === 'checkpoint_ready') return handOff(run, event);
      break;
    case 'retry':
      if (run?.phase === 'incomplete') return handOff(run, event);
      break;
    case 'resume':
      if (isWaiting(run) || (isActive(run) && awaitsManualSwitch(run))) return resumeByHand(run, event);
      break;
    case 'revise':
      if (run && !isActive(run)) return revise({ ...run, last_event_at: event.at }, event);
      break;
    case 'reconcile':
      if (isActive(run)) return reconcile(run, event);
      return step(run, answer(lines(`No executor is running. ${standing(run)}`, nextLine(run, prefix))));
  }
  return step(run, refuse(notNow(run, `pw-${event.type}`, prefix)));
}

function onHappening(run: Run, event: Event): Step {
  const unchanged = step(run);
  const atWork = 'agent' in event && isAtWork(run, event.agent);
  switch (event.type) {
    case 'user_prompt':
      return userPrompted(run, event);
    case 'advance':
      return isWaiting(run) && run.advances ? handOff(run, event) : unchanged;
    case 'swap_refused':
      return isActive(run) ? reroute(run, event) : unchanged;
    case 'launch_succeeded':
      return isActive(run) ? launchSucceeded(run, event) : unchanged;
    case 'launch_failed':
      return isActive(run) && run.attempt.call_id === event.call
        ? endAttempt(run, event.reason, event.byUser, event.prefix)
        : unchanged;
    case 'executor_gone':
      return isActive(run) && run.attempt.token === event.token && !awaitsManualSwitch(run)
        ? endAttempt(run, event.reason, event.byUser, event.prefix)
        : unchanged;
    case 'model_seen':
      if (!atWork) return unchanged;
      return isActive(run)
        ? executorModelSeen(run, event)
        : step({ ...run, planner: { ...run.planner, model: event.model } });
    case 'request_finished':
      return requestFinished(run, event);
    case 'log_opened':
      return step(withLog(run, event.log));
    case 'tool_requested':
      return toolRequested(run, event);
    case 'tool_finished':
      return toolFinished(run, event);
    case 'stopped':
      if (isActive(run)) return stoppedDuringAttempt(run, event);
      return run.phase === 'planning' && atWork ? plannerStopped(run, event) : unchanged;
    case 'broke_off':
      if (isActive(run)) return brokeOffDuringAttempt(run, event);
      return atWork ? step({ ...run, last_error: clip(event.reason, 600) }) : unchanged;
    case 'compacted':
      return compacted(run, event);
    case 'context_reopened':
      return refresh(run, event.agent);
    default:
      return unchanged;
  }
}

/** The whole lifecycle. Pure: the time, the tokens and every fact about the host arrive in the event. */
export function transition(stored: Run | null, event: Event): Step {
  const run = aged(stored, event.at);
  switch (event.type) {
    case 'arm':
    case 'go':
    case 'retry':
    case 'resume':
    case 'revise':
    case 'reconcile':
    case 'off':
      return onCommand(run, event);
    case 'launch_requested':
      return launchRequested(run, event);
    case 'executor_started':
      return executorStarted(run, event);
    default:
      return run ? onHappening(withSignOfLife(run, event), event) : step(null);
  }
}
