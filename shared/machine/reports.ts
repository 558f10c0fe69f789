// Sends each of the host's reports to the rule for the run's phase.

import { isApproval } from '../plan/words.ts';
import { afterCheck, overdue, withoutJob, withoutRunner } from './awaiting.ts';
import { promptedWhileBlocked } from './blocked.ts';
import { plannerStopped } from './checkpoint.ts';
import { compacted, refreshed } from './compaction.ts';
import { answer, deny, instruct, notify, type Step, step } from './effects.ts';
import { endShift } from './ending.ts';
import type { Answer, Event, EventOf, Report } from './events.ts';
import { awaitsCheck, withGate } from './gate.ts';
import { launchSucceeded, stoppedBeforeLaunch, withLog } from './launch.ts';
import { requestFinished, withCall, withLook, withSignOfLife } from './observing.ts';
import { plannerSaid, plannerUsedTool } from './planning.ts';
import { answeredAtCheckpoint, promptedAtCheckpoint, saidAtCheckpoint } from './ready.ts';
import { rescuerUsedTool } from './rescue.ts';
import { isActive, isWaiting, type Run } from './run.ts';
import { reroute, startDue, startExecutor } from './starting.ts';
import { inspected } from './verdict.ts';
import { awaitsManualSwitch, hasExecuted, isAtWork, isDismissed } from './view.ts';
import { brokeOffDuringShift, promptedDuringShift, workerModelSeen, workerSaid, workerStopped } from './working.ts';

export type RunReport = Event & { type: (Report | Answer)['type'] };

function userPrompted(run: Run, event: EventOf<'user_prompt'>): Step {
  if (run.phase === 'planning')
    return refreshed(step({ ...run, rejections: 0, stalled: null, stop_requested: false }), null);
  if (run.phase === 'ready') return promptedAtCheckpoint(run, event);
  if (run.phase === 'blocked') return promptedWhileBlocked(run, event);
  if (!awaitsManualSwitch(run)) return promptedDuringShift(run, event.text);
  if (isApproval(event.text)) return step(run, answer({ kind: 'standing' }));
  return step(run, notify({ kind: 'standing' }), instruct({ kind: 'hold' }));
}

function said(run: Run, event: EventOf<'said'>): Run {
  const { text, cwd } = event;
  if (run.phase === 'planning') return plannerSaid(run, event);
  if (run.phase === 'ready') return saidAtCheckpoint(run, text, cwd);
  return isActive(run) ? workerSaid(run, text, cwd) : run;
}

function toolRequested(run: Run, { agent, searchesWeb }: EventOf<'tool_requested'>): Step {
  const isHalted = run.phase === 'blocked' && run.halted && agent === null;
  if (isHalted || isDismissed(run, agent)) return step(run, deny({ kind: 'stand_down' }));
  const forbidsWeb = run.phase === 'planning' && !run.config.allow_web_search;
  return searchesWeb && forbidsWeb ? step(run, deny({ kind: 'no_web_search' })) : step(run);
}

function toolFinished(run: Run, event: EventOf<'tool_finished'>, edited: boolean): Step {
  if (run.phase === 'planning') return plannerUsedTool(run, event, edited);
  return isActive(run) && run.shift.role === 'rescuer' ? rescuerUsedTool(run, event.at) : step(run);
}

function stopped(run: Run, event: EventOf<'stopped'>): Step {
  const isRoot = event.agent === null;
  if (run.phase === 'blocked') return step(isRoot ? { ...run, halted: false } : run);
  if (run.phase === 'starting') return isRoot ? stoppedBeforeLaunch(run, event) : step(run);
  if (!isAtWork(run, event.agent)) return step(run);
  if (run.phase === 'planning') return awaitsCheck(run) ? step(run) : plannerStopped(run, event);
  return run.phase === 'ready' ? answeredAtCheckpoint(run, event) : workerStopped(run, event);
}

function brokeOff(run: Run, event: EventOf<'broke_off'>): Step {
  if (isActive(run)) return brokeOffDuringShift(run, event);
  if (event.agent !== null) return step(run);
  if (run.phase === 'blocked') return step({ ...run, halted: false });
  if (run.phase === 'ready') return step({ ...run, heard: null });
  const stalled = withGate({ ...run, stalled: event.reason, stop_requested: false }, { pending: null, waiting: false });
  return event.reason.kind === 'error'
    ? step(stalled, notify({ kind: 'stalled', reason: event.reason }))
    : step(stalled);
}

export function onReport(before: Run, event: RunReport): Step {
  const { run, edited } = withLook(withSignOfLife(before, event), event);
  const unchanged = step(run);
  const atWork = 'agent' in event && isAtWork(run, event.agent);
  switch (event.type) {
    case 'tick':
      return overdue(run, event.at);
    case 'user_prompt':
      return userPrompted(run, event);
    case 'root_free':
      return startDue(run, event);
    case 'prepared':
      return isWaiting(run) && run.due?.executor ? startExecutor(run, run.due, event) : unchanged;
    case 'route_refused':
      return isActive(run) ? reroute(run, event) : unchanged;
    case 'launch_succeeded':
      return isActive(run) ? launchSucceeded(run, event) : unchanged;
    case 'launch_failed':
      return isActive(run) && run.shift.call_id === event.call ? endShift(run, event.reason, event.at) : unchanged;
    case 'worker_gone':
      return isActive(run) && run.shift.token === event.shiftToken && !awaitsManualSwitch(run)
        ? endShift(run, event.reason, event.at)
        : unchanged;
    case 'model_seen':
      if (!atWork) return unchanged;
      if (isActive(run)) return workerModelSeen(run, event);
      return hasExecuted(run, event.model)
        ? unchanged
        : step({ ...run, planner: { ...run.planner, model: event.model } });
    case 'request_finished':
      return step(requestFinished(run, event));
    case 'log_opened':
      return step(withLog(run, event.log));
    case 'said':
      return atWork ? step(said(run, event)) : unchanged;
    case 'tool_requested':
      return toolRequested(run, event);
    case 'tool_finished':
      return atWork ? refreshed(toolFinished(withCall(run, before, event), event, edited), event.agent) : unchanged;
    case 'check_finished':
      return afterCheck(run, event);
    case 'check_withheld':
      return withoutRunner(run, event.at);
    case 'job_ended':
      return step(withoutJob(run, event.job));
    case 'inspected':
      return run.phase === 'working' ? inspected(run, event) : unchanged;
    case 'stopped':
      return stopped(run, event);
    case 'broke_off':
      return brokeOff(run, event);
    case 'compacted':
      return step(compacted(run, event.agent));
    case 'context_reopened':
      return refreshed(unchanged, event.agent);
    case 'glance':
    case 'rewound':
    case 'run_arrived':
    case 'run_left':
    case 'plan_called':
    case 'session_started':
    case 'launch_requested':
    case 'shift_started':
    case 'model_settled':
    case 'restored':
    case 'receipt_settled':
    case 'auto_considered':
    case 'auto_failed':
      return unchanged;
  }
}
