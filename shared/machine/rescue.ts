// A rescue: the planner does the one item that the executor is stuck on, and then hands the rest back.
//
// It starts when the executor's checks keep failing, or when it gives up or loops. The run goes through `due` to
// `working`, with the planner as rescuer. From there it goes to:
//   due        for the executor, once the item's check has passed and other items are left
//   checking   if that was the last item, and every check has passed
//   waiting    if the rescuer fails too, or uses up its requests

import { RESCUE_REQUESTS, RESCUE_REQUESTS_AT_MOST } from '../limits.ts';
import type { Proposal } from '../plan/read.ts';
import { mentionsNumber } from '../plan/words.ts';
import { instruct, notify, type Step, step } from './effects.ts';
import { continueExecutor, endAttempt, haltAttempt, recordEndedAttempt } from './ending.ts';
import { failuresOfItem } from './facts/gate.ts';
import { allTouched, itemsLeft, itemsOf, planFrom, withItems } from './facts/items.ts';
import { hasPlanner, nextFallback, rescuedItems } from './facts/view.ts';
import { isExecutor } from './state/attempt.ts';
import type { Item } from './state/job.ts';
import type { Reason } from './state/reasons.ts';
import { type ActiveRun, inDue, type RunCommon, withWork } from './state/run.ts';

/**
 * Whether the planner may rescue this attempt. Fallback executors are tried first. Routine work is never rescued, since
 * the planner takes all of it back.
 */
export function isRescuable(run: ActiveRun): boolean {
  const { attempt, config } = run;
  const hasRescues = !config.executor_provider && !run.routine && rescuedItems(run).length < config.max_rescues;
  return isExecutor(attempt) && hasPlanner(run) && !nextFallback(run) && hasRescues;
}

/**
 * The item that an executor was stuck on when it gave up, which is usually the first one left. Item 1 is passed over if
 * its files have changed, it only lacks a check, and the executor's message does not name it.
 */
function itemGivenUpOn(run: ActiveRun, text: string): Item | undefined {
  const [first, second] = itemsLeft(run).filter(({ state }) => state !== 'by_hand');
  const isOnlyUnchecked = first && first === itemsOf(run)[0] && first.state === 'open' && allTouched(run, [first]);
  return isOnlyUnchecked && second && !mentionsNumber(text, first.number) ? second : first;
}

function stuckItem(run: ActiveRun, reason: Reason): Item | undefined {
  if (reason.kind !== 'checks_failed') return itemGivenUpOn(run, reason.kind === 'gave_up' ? reason.text : '');
  return itemsOf(run).find(({ number }) => reason.failures.some(({ item }) => item === number));
}

/** Makes a rescue due. Returns null if none is possible, or if the item has had its one rescue. */
export function startRescue(run: ActiveRun, reason: Reason, at: number): Step | null {
  const item = isRescuable(run) ? stuckItem(run, reason)?.number : undefined;
  if (item === undefined || rescuedItems(run).includes(item)) return null;
  return step(
    inDue(recordEndedAttempt(run, reason, at), { role: 'rescuer', words: null, item }),
    notify({ kind: 'rescuing', item, reason }),
  );
}

export const rescueOrEnd = (run: ActiveRun, reason: Reason, at: number): Step =>
  startRescue(run, reason, at) ?? endAttempt(run, reason, at);

export const othersAreLeft = (run: ActiveRun, item: number): boolean =>
  itemsLeft(run).some(({ number }) => number !== item);

export const hasItemPassed = (run: ActiveRun, item: number): boolean =>
  itemsOf(run).some(({ number, state }) => number === item && state === 'passed');

/** Ends a rescue, and makes the executor due again. */
export function handBack(run: ActiveRun, mended: number, at: number): Step {
  const rescued = withItems(run, (item) =>
    item.number === mended && item.state !== 'failed' ? { ...item, ticked: true } : item,
  );
  return step(inDue(recordEndedAttempt(rescued, { kind: 'done' }, at), continueExecutor(run)));
}

/** Tells a rescuer once when its requests are nearly used up, and ends the rescue if it goes on regardless. */
export function onRescuerCall(run: ActiveRun, item: number, at: number): Step {
  const { requests, told_to_end } = run.work;
  if (requests >= RESCUE_REQUESTS_AT_MOST)
    return hasItemPassed(run, item)
      ? handBack(run, item, at)
      : haltAttempt(run, { kind: 'rescue_failed', item, text: null }, at);
  if (requests < RESCUE_REQUESTS - 1 || told_to_end) return step(run);
  return step(withWork(run, { told_to_end: true }), instruct({ kind: 'rescue_ends' }));
}

/** The other items whose checks could not start. One wrong command is often in all of them. */
export const itemsThatCannotStart = (run: RunCommon, rescued: number): Item[] =>
  itemsOf(run).filter(
    (item) => item.number !== rescued && failuresOfItem(run, item).some(({ cannot_start }) => cannot_start),
  );

/** Gives an item its corrected check, with a warning so that the user hears of the change. */
function withCheckOf<R extends ActiveRun>(run: R, old: Item, corrected: Item | undefined): R {
  if (!corrected?.commands.length || corrected.commands.join('\n') === old.commands.join('\n')) return run;
  const { check, commands } = corrected;
  const next = withItems(run, (item) => (item === old ? { ...item, check, commands, state: 'open' } : item));
  const others = run.warnings.filter((warning) => warning.kind !== 'check_corrected' || warning.item !== old.number);
  return { ...next, warnings: [...others, { kind: 'check_corrected', item: old.number }] };
}

/** Takes new checks from a rescuer's plan. It may correct its own item's check, and any check that cannot start. */
export function withCorrectedChecks<R extends ActiveRun>(run: R, rescued: number, proposal: Proposal | null): R {
  const written = proposal ? planFrom(proposal.written, '', '', null).items : [];
  const correctionOf = (old: Item): Item | undefined => {
    const isAnother = ({ text }: Item): boolean => itemsOf(run).some((item) => item !== old && item.text === text);
    // A plan of one item is about the rescued item, whatever number it has been given.
    const standsAlone = written.length === 1 && old.number === rescued;
    return written.find((item) => (standsAlone || item.number === old.number) && !isAnother(item));
  };
  const correctable = [
    ...itemsOf(run).filter(({ number }) => number === rescued),
    ...itemsThatCannotStart(run, rescued),
  ];
  return correctable.reduce((next, old) => withCheckOf(next, old, correctionOf(old)), run);
}
