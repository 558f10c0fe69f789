// A shift's model at work: what it says, which model answers, and how its turn ends.
import { MAX_REMINDERS } from '../limits.ts';
import { matchModel } from '../models.ts';
import { readMarkers } from '../plan/markers.ts';
import { mentionsNumber } from '../plan/words.ts';
import type { Doubt } from './causes.ts';
import { refreshed } from './compaction.ts';
import { judge, remind } from './completion.ts';
import { instruct, notify, type Step, step } from './effects.ts';
import { afterShift, endShift, haltShift } from './ending.ts';
import type { EventOf } from './events.ts';
import { atStop, awaitsCheck, awaitsOwnJob, awaitsOwnResult, withGate } from './gate.ts';
import { itemsOf, withSkipped } from './items.ts';
import { isSpawned } from './launch.ts';
import { planIn, withPlan } from './planning.ts';
import { withCorrectedCheck } from './rescue.ts';
import type { ActiveRun } from './run.ts';
import { withWords } from './starting.ts';
import { isDirect, isWorker } from './view.ts';

/** A skip counts only in answer to the user, and proves nothing unless their words hold the item's number. */
function withSkips(run: ActiveRun, text: string): ActiveRun {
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
export function workerSaid(before: ActiveRun, text: string, cwd: string): ActiveRun {
  const run = withSkips(before, text);
  if (run.shift.role === 'rescuer') return withCorrectedCheck(run, planIn(text));
  return run.plan ? run : withPlan(run, planIn(text), text, cwd);
}

/** Words typed into the root conversation reach a model that works there. A subagent is briefed again, with them. */
export function promptedDuringShift(run: ActiveRun, text: string): Step {
  const words = run.shift.words === null ? text : `${run.shift.words}\n${text}`;
  const told = withWords({ ...run, shift: { ...run.shift, words } }, text);
  if (isWorker(run, null)) return step(withGate(told, { claim: null, pending: null, waiting: false }));
  if (run.phase !== 'working') return step(run);
  return step({ ...told, needs_refresher: true }, notify({ kind: 'passed_on' }), instruct({ kind: 'hold' }));
}

export function workerStopped(before: ActiveRun, event: EventOf<'stopped'>): Step {
  const { message, cwd, at } = event;
  if (awaitsCheck(before)) return step(before);
  const hasNotHeard = before.needs_refresher && before.shift.words !== null && event.agent !== null;
  if (hasNotHeard && !event.deaf) return refreshed(step(before), event.agent);
  const heard = workerSaid(atStop(before, event), message, cwd);
  const run = { ...heard, shift: { ...heard.shift, words: null, tentative: false } };
  const { end } = readMarkers(message);
  if (end?.kind === 'question') return endShift(run, { kind: 'question', text: end.text }, at);
  if (end) {
    // What it leaves running as it claims an end is not something that it waits for.
    return judge(
      withGate(run, { claim: end.kind === 'complete' ? 'complete' : { gave_up: end.reason }, jobs: [] }),
      at,
    );
  }
  const awaits = run.shift.role === 'executor' ? awaitsOwnJob : awaitsOwnResult;
  if (awaits(run, event)) return step(withGate(run, { waiting: true }));

  const lastReason = run.shifts.at(-1)?.reason;
  if (before.shift.tentative && run.files.edition === run.shift.edition && lastReason) {
    return step(afterShift(run, lastReason, null, at), notify({ kind: 'standing' }));
  }
  // The planner owes no marker, and a model that has claimed to be done is only answering the gate.
  if (run.gate.claim === 'complete' || run.shift.role !== 'executor')
    return judge(withGate(run, { claim: 'complete' }), at);
  return remind(run, 'reminders', MAX_REMINDERS, { kind: 'no_marker' }) ?? endShift(run, { kind: 'no_marker' }, at);
}

export function workerModelSeen(run: ActiveRun, { model, answered, at }: EventOf<'model_seen'>): Step {
  const { executor, model_seen } = run.shift;
  if (!executor || model_seen === model) return step(run);
  const seen: ActiveRun = { ...run, shift: { ...run.shift, model_seen: model } };
  const match = matchModel(executor, model, run.planner.model);
  if (match === 'same') return step(answered ? seen : run);
  const mismatch = { seen: model, asked: executor.model };
  if (match === 'other' && run.config.require_model_routing)
    return haltShift(seen, { kind: 'wrong_model', ...mismatch }, at);
  return step(seen, notify({ kind: 'other_model', ...mismatch }));
}

/** An error or interrupt at the root leaves a planner's subagent running, but not one that the root's turn waits for. */
export function brokeOffDuringShift(run: ActiveRun, { agent, reason, at }: EventOf<'broke_off'>): Step {
  const goesWithRoot = agent === null && isSpawned(run.shift) && (!run.shift.launched || isDirect(run.shift));
  return isWorker(run, agent) || goesWithRoot ? endShift(run, reason, at) : step(run);
}
