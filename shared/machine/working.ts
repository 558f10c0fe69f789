// The `working` phase. A run is here while a model makes an attempt: the executor, or the planner as rescuer, reviewer
// or finisher. That model is called the worker. The run also stays here while the worker's checks run.
//
// From here a run goes to:
//   checking   when the worker says that it is done, and every check has passed (checking.ts)
//   due        when another model is to take over, as for a rescue (rescue.ts), rework (reviewing.ts) or a fallback
//   waiting    when the attempt ends short of its goal, as with a question, a limit or an interrupt (ending.ts)
//
// Routine work that changed no file ends the run here.

import { LONGEST_JOB_WAIT_MS, MAX_REMINDERS, MAX_TASK_CHARS, REPEATS_TO_STOP, REPEATS_TO_WARN } from '../limits.ts';
import { matchModel } from '../models.ts';
import { readMarkers } from '../plan/markers.ts';
import type { Proposal } from '../plan/read.ts';
import { mentionsNumber } from '../plan/words.ts';
import { judgeDoneClaim, judgeGivingUp } from './checking.ts';
import { instruct, notify, type Step, step } from './effects.ts';
import { cutTurnShort, endAttempt, haltAttempt } from './ending.ts';
import type { EventOf } from './events.ts';
import { itemsOf, withSkipped, withWaived } from './facts/items.ts';
import { recordWhoEdited } from './facts/kept-paths.ts';
import { awaitsJob, recordStop, remindModel } from './facts/observing.ts';
import { proposalIn, withPlan } from './facts/plans.ts';
import { countRepeat } from './facts/repeats.ts';
import { allChecks, verdictOn } from './facts/results.ts';
import { recordForReview, recordReport } from './facts/review.ts';
import { isAtWork, isLaunched, plannersLaunchOf } from './facts/view.ts';
import { rememberWords } from './handoff.ts';
import { onRescuerCall, rescueOrEnd, withCorrectedChecks } from './rescue.ts';
import { onReviewerStop } from './reviewing.ts';
import { isExecutor, launchOf } from './state/attempt.ts';
import type { Warning } from './state/reasons.ts';
import { type ActiveRun, inWorking, type WorkingRun, withWork } from './state/run.ts';

/**
 * Applies the markers with which a model skips an item or waives its check. They count only in answer to the user. If
 * the user's words do not hold the item's number, an executor's skip raises a warning and its waiver is ignored.
 */
function applySkipMarkers<R extends ActiveRun>(run: R, message: string): R {
  const { words } = run.attempt;
  if (words === null) return run;
  const { skipped, waived } = readMarkers(message);
  const numbers = itemsOf(run)
    .filter(({ number, state }) => skipped.includes(number) && state !== 'skipped')
    .map(({ number }) => number);
  const isAsked = (item: number): boolean => !isExecutor(run.attempt) || mentionsNumber(words, item);
  const warnings = numbers.filter((item) => !isAsked(item)).map((item): Warning => ({ kind: 'skip_unasked', item }));
  return { ...withWaived(withSkipped(run, numbers), waived.filter(isAsked)), warnings: [...run.warnings, ...warnings] };
}

/**
 * Takes a plan from a worker. A rescuer's plan may correct checks. An executor's or a finisher's counts only if the run
 * has none, so that a progress report cannot change the plan.
 */
export function takeWorkersPlan<R extends ActiveRun>(run: R, proposal: Proposal | null): R {
  if (run.attempt.role === 'rescuer') return withCorrectedChecks(run, run.attempt.item, proposal);
  return run.plan || run.attempt.role === 'reviewer' ? run : withPlan(run, proposal);
}

/** Keeps what the user has typed for later briefs. The worker is in their conversation, so it has read the words. */
export function recordUsersWords(run: ActiveRun, text: string): Step {
  const words = run.attempt.words === null ? text : `${run.attempt.words}\n${text}`;
  const told = inWorking(rememberWords({ ...run, attempt: { ...run.attempt, words } }, text));
  return step(withWork(told, { has_claimed: false, state: 'active' }));
}

/** Warns an executor that repeats a call with the same result, and later stops it. An edit restarts the count. */
function stopIfLooping(before: ActiveRun, { fingerprint, shell, at }: EventOf<'tool_finished'>, edits: string[]): Step {
  const repeats = edits.length > 0 ? {} : countRepeat(before.work.repeats, fingerprint);
  const run = withWork(before, { repeats });
  const times = repeats[fingerprint] ?? 0;
  if (times >= REPEATS_TO_STOP)
    return cutTurnShort(run, rescueOrEnd(run, { kind: 'looping', command: shell?.command ?? null }, at));
  return times === REPEATS_TO_WARN ? step(run, instruct({ kind: 'repeating' })) : step(run);
}

export function onWorkerCall(before: ActiveRun, event: EventOf<'tool_finished'>, edits: string[]): Step {
  const run = recordForReview(recordWhoEdited(before, edits), event);
  if (run.attempt.role === 'rescuer') return onRescuerCall(run, run.attempt.item, event.at);
  return isExecutor(run.attempt) ? stopIfLooping(run, event, edits) : step(run);
}

/** Decides what follows when the worker ends its turn, mostly by the marker in its last message. */
export function onWorkerStop(before: WorkingRun, event: EventOf<'stopped'>): Step {
  const { message, cwd, jobs, at } = event;
  const stopped = takeWorkersPlan(applySkipMarkers(recordStop(before, event), message), proposalIn(message, cwd));
  const last_words = (isExecutor(stopped.attempt) && message.slice(0, MAX_TASK_CHARS)) || stopped.last_words;
  const run = {
    ...recordReport(stopped, message),
    last_words,
    planner_reply: '',
    attempt: { ...stopped.attempt, words: null },
  };
  const { end } = readMarkers(message);
  if (end?.kind === 'question') return endAttempt(run, { kind: 'question', text: end.text }, at);
  if (run.attempt.role === 'reviewer') return onReviewerStop(run, message, at);
  // A model that gives an end marker is not waiting for any job that it has left running.
  if (end?.kind === 'complete') return judgeDoneClaim(withWork(run, { jobs: [] }), at);
  if (end) return judgeGivingUp(withWork(run, { jobs: [] }), end.reason, at);

  const checks = allChecks(run);
  const isProven = checks.length > 0 && checks.every((check) => verdictOn(run, check) === 'passed');
  const needsAnyJob = isExecutor(run.attempt) && !isProven;
  if (awaitsJob(run.work, jobs, 'check') || (needsAnyJob && awaitsJob(run.work, jobs, 'other')))
    return step(withWork(run, { state: 'awaits_job' }), { type: 'wake', at: at + LONGEST_JOB_WAIT_MS });
  // No marker is needed from the planner, from a model that has already claimed to be done, or for routine work.
  const needsNoMarker = run.work.has_claimed || !isExecutor(run.attempt) || run.routine;
  if (needsNoMarker || (isProven && awaitsJob(run.work, jobs, 'other', 'server'))) return judgeDoneClaim(run, at);
  return (
    remindModel(run, 'reminders', MAX_REMINDERS, { kind: 'no_marker' }) ?? endAttempt(run, { kind: 'no_marker' }, at)
  );
}

/** Notes which model answers. If it is not the executor that was asked for, the user is told or the attempt ends. */
export function checkWorkersModel(run: ActiveRun, event: EventOf<'model_chosen' | 'request_finished'>): Step {
  const { model, at } = event;
  const { attempt } = run;
  if (attempt.role === 'reviewer') return step({ ...run, attempt: { ...attempt, model_seen: model } });
  if (!isExecutor(attempt) || attempt.model_seen === model) return step(run);
  const seen: ActiveRun = { ...run, attempt: { ...attempt, model_seen: model } };
  const match = matchModel(attempt.executor, model, run.planner.model);
  if (match === 'same') return step(event.type === 'request_finished' ? seen : run);
  const mismatch = { seen: model, asked: attempt.executor.model };
  if (match === 'other' && run.config.require_model_routing)
    return haltAttempt(seen, { kind: 'wrong_model', ...mismatch }, at);
  return step(seen, notify({ kind: 'other_model', ...mismatch }));
}

/**
 * Ends the attempt if the worker's turn has broken off. A break in the root's turn ends a subagent's attempt too, with
 * one exception: a subagent that the planner's own call started outlives anything but Esc.
 */
export function onBreakDuringAttempt(run: ActiveRun, { agent, reason, at }: EventOf<'broke_off'>): Step {
  const runsOnItsOwn = plannersLaunchOf(run) !== null && isLaunched(run) && reason.kind !== 'interrupt';
  const hasSubagent = ['direct', 'call'].includes(launchOf(run.attempt)?.kind ?? '');
  const endsWithRoot = agent === null && hasSubagent && !runsOnItsOwn;
  return isAtWork(run, agent) || endsWithRoot ? endAttempt(run, reason, at) : step(run);
}
