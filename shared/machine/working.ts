// A model at work after the handoff: its calls, which model answers, and how its turn ends.

import { LONGEST_JOB_WAIT_MS, MAX_REMINDERS, MAX_TASK_CHARS, REPEATS_TO_STOP, REPEATS_TO_WARN } from '../limits.ts';
import { matchModel } from '../models.ts';
import { readMarkers } from '../plan/markers.ts';
import { mentionsNumber } from '../plan/words.ts';
import { judge, judgeGivingUp } from './checking.ts';
import type { Step } from './effects.ts';
import { instruct, notify, step } from './effects.ts';
import { cutTurnShort, endShift, haltShift } from './ending.ts';
import type { EventOf } from './events.ts';
import { itemsOf, withSkipped, withWaived } from './items.ts';
import { withEditor } from './kept-paths.ts';
import { atStop, awaitsJob, remind } from './observing.ts';
import type { Proposal } from './plans.ts';
import { proposalIn, withPlan } from './plans.ts';
import type { Doubt } from './reasons.ts';
import { countRepeat } from './repeats.ts';
import { rescueOrEnd, rescuerUsedTool, withCorrectedChecks } from './rescue.ts';
import { allChecks, verdictOn } from './results.ts';
import { recordForReview, recordReport } from './review.ts';
import { reviewerStopped } from './reviewing.ts';
import type { ActiveRun, WorkingRun } from './run.ts';
import { inWorking, withWork } from './run.ts';
import { isExecutor, launchOf } from './shift.ts';
import { withWords } from './starting.ts';
import { callOf, isAtWork, isLaunched } from './view.ts';

/**
 * A model may drop an item or its check only in answer to the user. The run is not verified where their words do not
 * hold the item's number, unless it is their own model that says so.
 */
function withSkips<R extends ActiveRun>(run: R, message: string): R {
  const { words } = run.shift;
  if (words === null) return run;
  const { skipped, waived } = readMarkers(message);
  const numbers = itemsOf(run)
    .filter(({ number, state }) => skipped.includes(number) && state !== 'skipped')
    .map(({ number }) => number);
  const isAsked = (item: number): boolean => !isExecutor(run.shift) || mentionsNumber(words, item);
  const doubts = numbers.filter((item) => !isAsked(item)).map((item): Doubt => ({ kind: 'skip_unasked', item }));
  return { ...withWaived(withSkipped(run, numbers), waived.filter(isAsked)), doubts: [...run.doubts, ...doubts] };
}

/** An executor's plan counts only where there is none, so that its progress reports change nothing. */
export function workerProposed<R extends ActiveRun>(run: R, proposal: Proposal | null): R {
  if (run.shift.role === 'rescuer') return withCorrectedChecks(run, run.shift.item, proposal);
  return run.plan || run.shift.role === 'reviewer' ? run : withPlan(run, proposal);
}

/** The model that works in the user's own conversation reads their words there. They are kept for later briefs. */
export function wordsReachedWorker(run: ActiveRun, text: string): Step {
  const words = run.shift.words === null ? text : `${run.shift.words}\n${text}`;
  const told = inWorking(withWords({ ...run, shift: { ...run.shift, words } }, text));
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

export function workerUsedTool(before: ActiveRun, event: EventOf<'tool_finished'>, edits: string[]): Step {
  const run = recordForReview(withEditor(before, edits), event);
  if (run.shift.role === 'rescuer') return rescuerUsedTool(run, run.shift.item, event.at);
  return isExecutor(run.shift) ? stopLoop(run, event, edits) : step(run);
}

export function workerStopped(before: WorkingRun, event: EventOf<'stopped'>): Step {
  const { message, cwd, jobs, at } = event;
  const heard = workerProposed(withSkips(atStop(before, event), message), proposalIn(message, cwd));
  const last_words = (isExecutor(heard.shift) && message.slice(0, MAX_TASK_CHARS)) || heard.last_words;
  const run = {
    ...recordReport(heard, message),
    last_words,
    planner_reply: '',
    shift: { ...heard.shift, words: null },
  };
  const { end } = readMarkers(message);
  if (end?.kind === 'question') return endShift(run, { kind: 'question', text: end.text }, at);
  if (run.shift.role === 'reviewer') return reviewerStopped(run, message, at);
  // A job that it leaves running as it claims an end is not something that it waits for.
  if (end?.kind === 'complete') return judge(withWork(run, { jobs: [] }), at);
  if (end) return judgeGivingUp(withWork(run, { jobs: [] }), end.reason, at);

  const checks = allChecks(run);
  const isProven = checks.length > 0 && checks.every((check) => verdictOn(run, check) === 'passed');
  const needsAnyJob = isExecutor(run.shift) && !isProven;
  if (awaitsJob(run.work, jobs, 'check') || (needsAnyJob && awaitsJob(run.work, jobs, 'other')))
    return step(withWork(run, { state: 'awaits_job' }), { type: 'wake', at: at + LONGEST_JOB_WAIT_MS });
  // No marker is needed from the planner, from a model that has already claimed to be done, or for routine work.
  const needsNoMarker = run.work.has_claimed || !isExecutor(run.shift) || run.routine;
  if (needsNoMarker || (isProven && awaitsJob(run.work, jobs, 'other', 'server'))) return judge(run, at);
  return remind(run, 'reminders', MAX_REMINDERS, { kind: 'no_marker' }) ?? endShift(run, { kind: 'no_marker' }, at);
}

/** Checks that the model that answers is the executor that was asked for. */
export function workerModelSeen(run: ActiveRun, { model, answered, at }: EventOf<'model_seen'>): Step {
  const { shift } = run;
  if (shift.role === 'reviewer') return step({ ...run, shift: { ...shift, model_seen: model } });
  if (!isExecutor(shift) || shift.model_seen === model) return step(run);
  const seen: ActiveRun = { ...run, shift: { ...shift, model_seen: model } };
  const match = matchModel(shift.executor, model, run.planner.model);
  if (match === 'same') return step(answered ? seen : run);
  const mismatch = { seen: model, asked: shift.executor.model };
  if (match === 'other' && run.config.require_model_routing)
    return haltShift(seen, { kind: 'wrong_model', ...mismatch }, at);
  return step(seen, notify({ kind: 'other_model', ...mismatch }));
}

/** Esc always ends the work. An error of the planner's leaves a subagent running, if the planner's own call started it. */
export function brokeOffDuringShift(run: ActiveRun, { agent, reason, at }: EventOf<'broke_off'>): Step {
  const runsOnItsOwn = callOf(run) !== null && isLaunched(run) && reason.kind !== 'interrupt';
  const hasSubagent = ['direct', 'call'].includes(launchOf(run.shift)?.kind ?? '');
  const endsWithRoot = agent === null && hasSubagent && !runsOnItsOwn;
  return isAtWork(run, agent) || endsWithRoot ? endShift(run, reason, at) : step(run);
}
