// A model at work after the handoff: its calls, which model answers, and how its turn ends.

import { LONGEST_JOB_WAIT_MS, MAX_REMINDERS, MAX_TASK_CHARS, REPEATS_TO_STOP, REPEATS_TO_WARN } from '../limits.ts';
import { matchModel } from '../models.ts';
import { readMarkers } from '../plan/markers.ts';
import type { Proposal } from '../plan/read.ts';
import { mentionsNumber } from '../plan/words.ts';
import { judgeDoneClaim, judgeGivingUp } from './checking.ts';
import type { Step } from './effects.ts';
import { instruct, notify, step } from './effects.ts';
import { cutTurnShort, endAttempt, haltAttempt } from './ending.ts';
import type { EventOf } from './events.ts';
import { itemsOf, withSkipped, withWaived } from './facts/items.ts';
import { withEditor } from './facts/kept-paths.ts';
import { atStop, awaitsJob, remindModel } from './facts/observing.ts';
import { proposalIn, withPlan } from './facts/plans.ts';
import { countRepeat } from './facts/repeats.ts';
import { allChecks, verdictOn } from './facts/results.ts';
import { recordForReview, recordReport } from './facts/review.ts';
import { isAtWork, isLaunched, plannersLaunchOf } from './facts/view.ts';
import { withWords } from './handoff.ts';
import { onRescuerCall, rescueOrEnd, withCorrectedChecks } from './rescue.ts';
import { onReviewerStop } from './reviewing.ts';
import { isExecutor, launchOf } from './state/attempt.ts';
import type { Warning } from './state/reasons.ts';
import type { ActiveRun, WorkingRun } from './state/run.ts';
import { inWorking, withWork } from './state/run.ts';

/**
 * A model may drop an item or its check only in answer to the user. The run is not verified where their words do not
 * hold the item's number, unless it is their own model that says so.
 */
function withSkips<R extends ActiveRun>(run: R, message: string): R {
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

/** An executor's plan counts only where there is none, so that its progress reports change nothing. */
export function takeWorkersPlan<R extends ActiveRun>(run: R, proposal: Proposal | null): R {
  if (run.attempt.role === 'rescuer') return withCorrectedChecks(run, run.attempt.item, proposal);
  return run.plan || run.attempt.role === 'reviewer' ? run : withPlan(run, proposal);
}

/** The model that works in the user's own conversation reads their words there. They are kept for later briefs. */
export function recordUsersWords(run: ActiveRun, text: string): Step {
  const words = run.attempt.words === null ? text : `${run.attempt.words}\n${text}`;
  const told = inWorking(withWords({ ...run, attempt: { ...run.attempt, words } }, text));
  return step(withWork(told, { has_claimed: false, state: 'active' }));
}

/** An executor that repeats a call to no effect is told so, and later stopped. A changed file starts the count afresh. */
function stopLoop(before: ActiveRun, { fingerprint, shell, at }: EventOf<'tool_finished'>, edits: string[]): Step {
  const repeats = edits.length > 0 ? {} : countRepeat(before.work.repeats, fingerprint);
  const run = withWork(before, { repeats });
  const times = repeats[fingerprint] ?? 0;
  if (times >= REPEATS_TO_STOP)
    return cutTurnShort(run, rescueOrEnd(run, { kind: 'looping', command: shell?.command ?? null }, at));
  return times === REPEATS_TO_WARN ? step(run, instruct({ kind: 'repeating' })) : step(run);
}

export function onWorkerCall(before: ActiveRun, event: EventOf<'tool_finished'>, edits: string[]): Step {
  const run = recordForReview(withEditor(before, edits), event);
  if (run.attempt.role === 'rescuer') return onRescuerCall(run, run.attempt.item, event.at);
  return isExecutor(run.attempt) ? stopLoop(run, event, edits) : step(run);
}

export function onWorkerStop(before: WorkingRun, event: EventOf<'stopped'>): Step {
  const { message, cwd, jobs, at } = event;
  const heard = takeWorkersPlan(withSkips(atStop(before, event), message), proposalIn(message, cwd));
  const last_words = (isExecutor(heard.attempt) && message.slice(0, MAX_TASK_CHARS)) || heard.last_words;
  const run = {
    ...recordReport(heard, message),
    last_words,
    planner_reply: '',
    attempt: { ...heard.attempt, words: null },
  };
  const { end } = readMarkers(message);
  if (end?.kind === 'question') return endAttempt(run, { kind: 'question', text: end.text }, at);
  if (run.attempt.role === 'reviewer') return onReviewerStop(run, message, at);
  // A job that it leaves running as it claims an end is not something that it waits for.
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

/** Checks that the model that answers is the executor that was asked for. */
export function checkWorkersModel(run: ActiveRun, { model, answered, at }: EventOf<'model_seen'>): Step {
  const { attempt } = run;
  if (attempt.role === 'reviewer') return step({ ...run, attempt: { ...attempt, model_seen: model } });
  if (!isExecutor(attempt) || attempt.model_seen === model) return step(run);
  const seen: ActiveRun = { ...run, attempt: { ...attempt, model_seen: model } };
  const match = matchModel(attempt.executor, model, run.planner.model);
  if (match === 'same') return step(answered ? seen : run);
  const mismatch = { seen: model, asked: attempt.executor.model };
  if (match === 'other' && run.config.require_model_routing)
    return haltAttempt(seen, { kind: 'wrong_model', ...mismatch }, at);
  return step(seen, notify({ kind: 'other_model', ...mismatch }));
}

/** Esc always ends the work. An error of the planner's leaves a subagent running, if the planner's own call started it. */
export function onBreakDuringAttempt(run: ActiveRun, { agent, reason, at }: EventOf<'broke_off'>): Step {
  const runsOnItsOwn = plannersLaunchOf(run) !== null && isLaunched(run) && reason.kind !== 'interrupt';
  const hasSubagent = ['direct', 'call'].includes(launchOf(run.attempt)?.kind ?? '');
  const endsWithRoot = agent === null && hasSubagent && !runsOnItsOwn;
  return isAtWork(run, agent) || endsWithRoot ? endAttempt(run, reason, at) : step(run);
}
