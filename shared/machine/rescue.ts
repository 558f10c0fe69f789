// The planner takes the one item that the executor cannot do, and hands back.

import { RESCUE_REQUESTS, RESCUE_REQUESTS_AT_MOST } from '../limits.ts';
import { mentionsNumber } from '../plan/words.ts';
import type { Step } from './effects.ts';
import { instruct, notify, step } from './effects.ts';
import { afterShift, endShift, executorGoesOn, haltShift } from './ending.ts';
import { failuresOfItem } from './gate.ts';
import { allTouched, itemsLeft, itemsOf, planFrom, withItems } from './items.ts';
import type { Item } from './ledger.ts';
import type { Proposal } from './plans.ts';
import type { Reason } from './reasons.ts';
import type { ActiveRun, RunCommon } from './run.ts';
import { inDue, withWork } from './run.ts';
import { isExecutor } from './shift.ts';
import { hasPlanner, nextFallback, rescuedItems } from './view.ts';

/** Fallback executors come before a rescue. Routine work has none, since the planner takes all of it back. */
export function isRescuable(run: ActiveRun): boolean {
  const { shift, config } = run;
  const hasRescues = !config.executor_provider && !run.routine && rescuedItems(run).length < config.max_rescues;
  return isExecutor(shift) && hasPlanner(run) && !nextFallback(run) && hasRescues;
}

/** Item 1 may be the planner's own work, which nobody has checked yet and nobody has blamed. */
function stuckAtGivingUp(run: ActiveRun, text: string): Item | undefined {
  const [first, second] = itemsLeft(run).filter(({ state }) => state !== 'by_hand');
  const isOnlyUnchecked = first && first === itemsOf(run)[0] && first.state === 'open' && allTouched(run, [first]);
  return isOnlyUnchecked && second && !mentionsNumber(text, first.number) ? second : first;
}

function stuckItem(run: ActiveRun, reason: Reason): Item | undefined {
  if (reason.kind !== 'checks_failed') return stuckAtGivingUp(run, reason.kind === 'gave_up' ? reason.text : '');
  return itemsOf(run).find(({ number }) => reason.failures.some(({ item }) => item === number));
}

/** Null where the planner cannot be had for it. */
export function rescue(run: ActiveRun, reason: Reason, at: number): Step | null {
  const item = isRescuable(run) ? stuckItem(run, reason)?.number : undefined;
  if (item === undefined || rescuedItems(run).includes(item)) return null;
  return step(
    inDue(afterShift(run, reason, at), { role: 'rescuer', words: null, item }),
    notify({ kind: 'rescuing', item, reason }),
  );
}

export const rescueOrEnd = (run: ActiveRun, reason: Reason, at: number): Step =>
  rescue(run, reason, at) ?? endShift(run, reason, at);

export const othersAreLeft = (run: ActiveRun, item: number): boolean =>
  itemsLeft(run).some(({ number }) => number !== item);

export const isMended = (run: ActiveRun, item: number): boolean =>
  itemsOf(run).some(({ number, state }) => number === item && state === 'passed');

export function handBack(run: ActiveRun, mended: number, at: number): Step {
  const rescued = withItems(run, (item) =>
    item.number === mended && item.state !== 'failed' ? { ...item, ticked: true } : item,
  );
  return step(inDue(afterShift(rescued, { kind: 'done' }, at), executorGoesOn(run)));
}

/** After a rescuer's tool call: one word when its requests are nearly spent, and the end when it goes on regardless. */
export function rescuerUsedTool(run: ActiveRun, item: number, at: number): Step {
  const { requests, told_to_end } = run.work;
  if (requests >= RESCUE_REQUESTS_AT_MOST)
    return isMended(run, item)
      ? handBack(run, item, at)
      : haltShift(run, { kind: 'rescue_failed', item, text: null }, at);
  if (requests < RESCUE_REQUESTS - 1 || told_to_end) return step(run);
  return step(withWork(run, { told_to_end: true }), instruct({ kind: 'rescue_ends' }));
}

/** The other items whose checks were seen not to start. One wrong command is often in them all. */
export const itemsThatCannotStart = (run: RunCommon, rescued: number): Item[] =>
  itemsOf(run).filter(
    (item) => item.number !== rescued && failuresOfItem(run, item).some(({ cannot_start }) => cannot_start),
  );

function withCheckOf<R extends ActiveRun>(run: R, old: Item, corrected: Item | undefined): R {
  if (!corrected?.commands.length || corrected.commands.join('\n') === old.commands.join('\n')) return run;
  const { check, commands } = corrected;
  const next = withItems(run, (item) => (item === old ? { ...item, check, commands, state: 'open' } : item));
  const others = run.doubts.filter((doubt) => doubt.kind !== 'check_corrected' || doubt.item !== old.number);
  return { ...next, doubts: [...others, { kind: 'check_corrected', item: old.number }] };
}

/** The rescuer may write its item again with another check, and so each item whose check cannot start. */
export function withCorrectedChecks<R extends ActiveRun>(run: R, rescued: number, proposal: Proposal | null): R {
  const written = proposal ? planFrom(proposal.written, '', '', null).items : [];
  const correctionOf = (old: Item): Item | undefined => {
    const isAnother = ({ text }: Item): boolean => itemsOf(run).some((item) => item !== old && item.text === text);
    // An item that stands alone may have lost its number.
    const standsAlone = written.length === 1 && old.number === rescued;
    return written.find((item) => (standsAlone || item.number === old.number) && !isAnother(item));
  };
  return [...itemsOf(run).filter(({ number }) => number === rescued), ...itemsThatCannotStart(run, rescued)].reduce(
    (sofar, old) => withCheckOf(sofar, old, correctionOf(old)),
    run,
  );
}
