// A shift's model at work: what it says, which model answers, and how its turn ends.

import { LONGEST_JOB_WAIT_MS, MAX_REMINDERS, MAX_TASK_CHARS } from '../limits.ts';
import { matchModel } from '../models.ts';
import { readMarkers } from '../plan/markers.ts';
import { isApproval, mentionsNumber } from '../plan/words.ts';
import { judge } from './checking.ts';
import type { Prompt, Step } from './effects.ts';
import { answer, instruct, notify, step } from './effects.ts';
import { endShift, haltShift } from './ending.ts';
import type { EventOf } from './events.ts';
import { itemsOf, withSkipped } from './items.ts';
import { atStop, awaitsJob, rebriefed } from './observing.ts';
import type { Proposal } from './plans.ts';
import { proposalIn, withPlan } from './plans.ts';
import type { Doubt } from './reasons.ts';
import { withCorrectedChecks } from './rescue.ts';
import { allChecks, verdictOn } from './results.ts';
import { reviewerStopped, shiftBrokeOff } from './reviewing.ts';
import type { ActiveRun, PlanningRun, WorkingRun } from './run.ts';
import { inWorking, withWork } from './run.ts';
import { isExecutor, launchOf, worksAlone } from './shift.ts';
import { callOf, isLaunched, withWords } from './starting.ts';
import { awaitsManualSwitch, isAtWork } from './view.ts';

/** Tells the model, unless it has been told often enough or can no longer hear. */
export function remind(
  run: PlanningRun | WorkingRun,
  count: 'reminders' | 'failures',
  cap: number,
  prompt: Prompt,
): Step | null {
  const { work } = run;
  return work.state === 'gone' || work[count] >= cap
    ? null
    : step(withWork(run, { [count]: work[count] + 1 }), instruct(prompt));
}

/** A skip counts only in answer to the user, and proves nothing unless their words hold the item's number. */
export function withSkips<R extends ActiveRun>(run: R, text: string): R {
  const { words } = run.shift;
  if (words === null) return run;
  const { skipped } = readMarkers(text);
  const numbers = itemsOf(run)
    .filter(({ number, state }) => skipped.includes(number) && state !== 'skipped')
    .map(({ number }) => number);
  const doubts = numbers
    .filter((item) => !mentionsNumber(words, item))
    .map((item): Doubt => ({ kind: 'skip_unasked', item }));
  return { ...withSkipped(run, numbers), doubts: [...run.doubts, ...doubts] };
}

/** An executor's plan counts only where there is none, so that its progress reports change nothing. */
export function workerProposed<R extends ActiveRun>(run: R, proposal: Proposal | null): R {
  if (run.shift.role === 'rescuer') return withCorrectedChecks(run, run.shift.item, proposal);
  return run.plan || run.shift.role === 'reviewer' ? run : withPlan(run, proposal);
}

/** Words typed into the root conversation reach a model that works there. A subagent is briefed again, with them. */
export function promptedDuringShift(run: ActiveRun, text: string): Step {
  if (awaitsManualSwitch(run))
    return isApproval(text)
      ? step(run, answer({ kind: 'standing' }))
      : step(run, notify({ kind: 'standing' }), instruct({ kind: 'hold' }));
  if (run.phase === 'starting') return step(run);
  const words = run.shift.words === null ? text : `${run.shift.words}\n${text}`;
  const told = inWorking(withWords({ ...run, shift: { ...run.shift, words } }, text));
  if (isAtWork(run, null)) return step(withWork(told, { has_claimed: false, state: 'active' }));
  return step(withWork(told, { needs_brief: true }), notify({ kind: 'passed_on' }), instruct({ kind: 'hold' }));
}

export function workerStopped(before: WorkingRun, event: EventOf<'stopped'>): Step {
  const { message, cwd, jobs, agent, at } = event;
  // The conversation is not where this shift's model speaks.
  if (worksAlone(before.shift)) return endShift(before, { kind: 'gone', text: 'the review was cut short' }, at);
  const hasNotHeard = before.work.needs_brief && before.shift.words !== null && agent !== null;
  if (hasNotHeard && !event.isLast) return rebriefed(step(before), agent);
  const heard = workerProposed(withSkips(atStop(before, event), message), proposalIn(message, cwd));
  const last_words = (isExecutor(heard.shift) && message.slice(0, MAX_TASK_CHARS)) || heard.last_words;
  const run = { ...heard, last_words, shift: { ...heard.shift, words: null } };
  const { end } = readMarkers(message);
  if (end?.kind === 'question') return endShift(run, { kind: 'question', text: end.text }, at);
  if (run.shift.role === 'reviewer') return reviewerStopped(run, message, at);
  // What it leaves running as it claims an end is not something that it waits for.
  if (end) return judge(withWork(run, { jobs: [] }), end.kind === 'complete' ? null : end.reason, [], at);

  const checks = allChecks(run);
  const isProven = checks.length > 0 && checks.every((check) => verdictOn(run, check) === 'passed');
  const needsAnyJob = isExecutor(run.shift) && !isProven;
  if (awaitsJob(run.work, jobs, 'check') || (needsAnyJob && awaitsJob(run.work, jobs, 'other')))
    return step(withWork(run, { state: 'awaits_job' }), { type: 'wake', at: at + LONGEST_JOB_WAIT_MS });
  // The planner owes no marker, and nor does a model that is answering the gate, or has proven all and left a job running.
  if (run.work.has_claimed || !isExecutor(run.shift) || (isProven && awaitsJob(run.work, jobs, 'other', 'server')))
    return judge(run, null, [], at);
  return remind(run, 'reminders', MAX_REMINDERS, { kind: 'no_marker' }) ?? endShift(run, { kind: 'no_marker' }, at);
}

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

/** An error or interrupt at the root leaves a planner's subagent running, but not one that the root's turn waits for. */
export function brokeOffDuringShift(run: ActiveRun, { agent, reason, at }: EventOf<'broke_off'>): Step {
  const isUnlaunched = callOf(run) !== null && !isLaunched(run);
  const goesWithRoot = agent === null && (isUnlaunched || launchOf(run.shift)?.kind === 'direct');
  return isAtWork(run, agent) || goesWithRoot ? shiftBrokeOff(run, reason, at) : step(run);
}
