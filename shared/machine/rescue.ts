// The planner takes the one item that the executor cannot do, and hands back.
import { RESCUE_REQUESTS, RESCUE_REQUESTS_AT_MOST } from '../limits.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { mentionsNumber } from '../plan/words.ts';
import type { Reason } from './causes.ts';
import { instruct, notify, type Step, step } from './effects.ts';
import { afterShift, endShift, haltShift } from './ending.ts';
import { dueFor } from './fresh.ts';
import { allTouched, itemsLeft, itemsOf, planFrom, withItems } from './items.ts';
import type { ActiveRun, Item } from './run.ts';
import { dueOf } from './starting.ts';
import { lastExecutorShift, nextFallback } from './view.ts';

const rescuedItems = ({ shifts }: ActiveRun): number[] => [...new Set(shifts.flatMap(({ item }) => item ?? []))];

/** Fallbacks come first. Elsewhere the planner is out of reach, or the user has chosen to do without it. */
export function isRescuable(run: ActiveRun): boolean {
  const { shift, config, origin } = run;
  const hasPlanner = origin !== 'now' && shift.route !== 'manual-model' && !config.executor_provider;
  return shift.role === 'executor' && hasPlanner && !nextFallback(run) && rescuedItems(run).length < config.max_rescues;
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

export function rescueOrEnd(run: ActiveRun, reason: Reason, at: number): Step {
  const item = isRescuable(run) ? stuckItem(run, reason)?.number : undefined;
  if (item === undefined || rescuedItems(run).includes(item)) return endShift(run, reason, at);
  return step(afterShift(run, reason, dueFor('rescuer', { item }), at), notify({ kind: 'rescuing', item, reason }));
}

export const othersAreLeft = (run: ActiveRun): boolean =>
  itemsLeft(run).some(({ number }) => number !== run.shift.item);

export function handBack(run: ActiveRun, at: number): Step {
  const last = lastExecutorShift(run);
  const due = last ? { ...dueOf(last), continues: true, words: null, tentative: false } : null;
  const rescued = withItems(run, (item) =>
    item.number === run.shift.item && item.state !== 'failed' ? { ...item, ticked: true } : item,
  );
  return step(afterShift(rescued, { kind: 'done' }, due, at));
}

export const hasRescueBudget = ({ requests }: ActiveRun): boolean => requests < RESCUE_REQUESTS;

/** After a rescuer's tool call: one word when its requests are nearly spent, and the end when it goes on regardless. */
export function rescuerUsedTool(run: ActiveRun, at: number): Step {
  const { item } = run.shift;
  if (item !== null && run.requests >= RESCUE_REQUESTS_AT_MOST) {
    const isMended = itemsOf(run).some(({ number, state }) => number === item && state === 'passed');
    if (!isMended) return haltShift(run, { kind: 'rescue_failed', item, text: null }, at);
    return step(run, { type: 'stop_planner' });
  }
  return run.requests < RESCUE_REQUESTS - 1 || run.nudged
    ? step(run)
    : step({ ...run, nudged: true }, instruct({ kind: 'rescue_ends' }));
}

/** The rescuer may write its item again with another check. */
export function withCorrectedCheck(run: ActiveRun, written: WrittenPlan | null): ActiveRun {
  const old = itemsOf(run).find(({ number }) => number === run.shift.item);
  const items = written ? planFrom(written, '', '', null).items : [];
  const isAnother = ({ text }: Item): boolean => itemsOf(run).some((item) => item !== old && item.text === text);
  // An item that stands alone may have lost its number.
  const corrected = items.find((item) => (items.length === 1 || item.number === old?.number) && !isAnother(item));
  if (!old || !corrected?.commands.length || corrected.commands.join('\n') === old.commands.join('\n')) return run;
  const { check, commands } = corrected;
  const next = withItems(run, (item) => (item === old ? { ...item, check, commands, state: 'open' } : item));
  const others = run.doubts.filter((doubt) => doubt.kind !== 'check_corrected' || doubt.item !== old.number);
  return { ...next, doubts: [...others, { kind: 'check_corrected', item: old.number }] };
}
