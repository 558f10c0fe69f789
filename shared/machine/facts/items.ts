// The items of a run's plan: how they are made from a written plan, which are left, and which seem to have been done.

import { readCheck } from '../../checks/command.ts';
import { isTest } from '../../checks/weakening.ts';
import { filesNamedIn, isDocument, isNamedIn } from '../../plan/named-files.ts';
import type { WrittenPlan } from '../../plan/read.ts';
import { oncePerObject } from '../../system/once.ts';
import type { Files, Item, Plan, RunCommon } from '../state/run.ts';
import { changedPaths, countsTowardsJob, planNames } from './files.ts';
import { ownChanges } from './ownership.ts';
import { checksOfItem, isFlaky, latestResultOf, verdictOn, worstOf } from './results.ts';

export const itemsOf = ({ plan }: Pick<RunCommon, 'plan'>): Item[] => plan?.items ?? [];

/** Whether the item is still someone's to do. */
export const isLeft = ({ state, ticked }: Item): boolean =>
  state === 'failed' || (!ticked && (state === 'open' || state === 'by_hand'));

export const itemsLeft = (run: Pick<RunCommon, 'plan'>): Item[] => itemsOf(run).filter(isLeft);

export function withItems<R extends RunCommon>(run: R, change: (item: Item, at: number) => Item): R {
  const { plan } = run;
  if (!plan) return run;
  const items = plan.items.map(change);
  // An unchanged plan stays the same object, so that whatever has been cached for it still applies.
  return items.every((item, at) => item === plan.items[at]) ? run : { ...run, plan: { ...plan, items } };
}

/**
 * The folder that a plan's checks run in, which is usually the one that the planner's shell is in. But a planner that
 * is in `src` and still writes `src/a.js` is giving paths from the project's root, so its checks run there.
 */
export function folderFor({ items }: WrittenPlan, cwd: string, root: string | null): string {
  const inside = root !== null && cwd.startsWith(root) ? /^[\\/](.+)/.exec(cwd.slice(root.length))?.[1] : undefined;
  if (root === null || !inside) return cwd;
  const prefix = `${inside.replaceAll('\\', '/')}/`;
  const namesFromRoot = items.some(({ text }) => filesNamedIn(text).some((path) => path.startsWith(prefix)));
  const checksHoldPaths = items.some(({ commands }) => commands.some((command) => /\scd |^cd |\w\/\w/.test(command)));
  return namesFromRoot && checksHoldPaths ? root : cwd;
}

/** Makes the run's plan from a written one. What the user has skipped or waived in an `earlier` plan stays so. */
export function planFrom(written: WrittenPlan, message: string, folder: string, earlier: Plan | null): Plan {
  const items = written.items.map(({ number, text, check, ticked, manual, commands: lines }): Item => {
    const commands = lines.map((line) => readCheck(line)).flatMap((read) => ('command' in read ? read.command : []));
    const waived = earlier?.items.some((item) => item.waived && item.check === check) ?? false;
    const wasSkipped = earlier?.items.some((item) => item.state === 'skipped' && item.text === text);
    const state = commands.length > 0 ? 'open' : 'by_hand';
    return { number, text, check, commands, ticked, manual, waived, state: wasSkipped ? 'skipped' : state };
  });
  // A list that starts past 1 has left out the items that are done. They are kept, since their checks must still pass.
  const done = earlier?.items.filter((item) => !isLeft(item) && item.number < (items[0]?.number ?? 0)) ?? [];
  const packet = written.packet ? message : null;
  return {
    items: [...done, ...items],
    notes: written.notes || (earlier?.notes ?? ''),
    folder,
    packet,
    excuse: written.excuse,
    in_context: true,
  };
}

const changedIn = oncePerObject((files: Files) => new Set(changedPaths(files)));

/** Whether the item names a changed file. Most items give the full path, so that is tried before the slower search. */
function namesChangedFile({ files }: RunCommon, { text }: Item): boolean {
  const changed = changedIn(files);
  return filesNamedIn(text).some((path) => changed.has(path)) || [...changed].some((path) => isNamedIn(text, path));
}

/** Whether the item names files of which none has changed, and no check has been seen to turn from red to green. */
export function isUntouched(run: RunCommon, item: Item): boolean {
  if (item.state === 'skipped' || filesNamedIn(item.text).length === 0) return false;
  if (namesChangedFile(run, item)) return false;
  // A run that starts in mid-conversation cannot see what was done, and perhaps committed, before it.
  if (item.ticked && (run.origin === 'conversation' || run.origin === 'auto')) return false;
  const hasTurned = checksOfItem(run, item).some(
    (check) => verdictOn(run, check) === 'passed' && !isFlaky(run, check) && latestResultOf(run, check)?.has_failed,
  );
  return !hasTurned;
}

const ASKS_FOR_RED = /\b(?:add|write)\b.*\b(?:failing|red|fails?)\b/i;

/** Whether item 1 is a test that comes before its code, and so is meant to fail. */
export function startsWithRedTest(run: RunCommon): boolean {
  const [first] = itemsOf(run);
  const changed = changedPaths(run.files);
  const onlyTests = changed.every((path) => isTest(path));
  return (
    first !== undefined &&
    changed.length > 0 &&
    (onlyTests || (ASKS_FOR_RED.test(first.text) && /test/i.test(first.text)))
  );
}

/** Whether each of these items names a file that has changed. */
export const allTouched = (run: RunCommon, items: Item[]): boolean =>
  items.every((item) => namesChangedFile(run, item));

const inState = (item: Item, state: Item['state']): Item => (item.state === state ? item : { ...item, state });

/**
 * Brings the items' states up to date with the results of their checks. An item that nobody has begun is left as it is,
 * because a check that it shares with another item says nothing about it.
 */
export function withStates<R extends RunCommon>(run: R): R {
  return withItems(run, (item, at) => {
    const isBegun = item.ticked || at === 0 || run.handed_off_at !== null;
    if (!isBegun || item.state === 'skipped' || item.state === 'by_hand' || item.waived) return item;
    const verdict = worstOf(checksOfItem(run, item).map((check) => verdictOn(run, check)));
    if (verdict === 'failed') return inState(item, 'failed');
    if (verdict !== 'passed') return item;
    const isDone = item.ticked || ((at === 0 || run.files.changed_since_handoff) && !isUntouched(run, item));
    return inState(item, isDone ? 'passed' : 'open');
  });
}

export const withSkipped = <R extends RunCommon>(run: R, numbers: number[]): R =>
  withItems(run, (item) => (numbers.includes(item.number) ? { ...item, state: 'skipped' } : item));

/** Waives the checks of these items. A waived item is still to be done, but its check need not pass. */
export const withWaived = <R extends RunCommon>(run: R, numbers: number[]): R =>
  withItems(run, (item) =>
    numbers.includes(item.number) && item.commands.length > 0 && item.state !== 'skipped'
      ? { ...item, waived: true, state: item.state === 'failed' ? 'open' : item.state }
      : item,
  );

export const namesFiles = (items: Pick<Item, 'text'>[]): boolean =>
  items.some(({ text }) => filesNamedIn(text).length > 0);

/**
 * Whether the run has changed a file that an item names. If the items name none, any file but a document counts, so
 * that saving the plan to a file does not start the handoff.
 */
export function hasFirstEdit(run: RunCommon): boolean {
  const isNamed = namesFiles(itemsOf(run));
  return ownChanges(run.files).some((path) =>
    isNamed ? planNames(run.plan, path) : countsTowardsJob(path) && !isDocument(path),
  );
}

/** Whether the planner has changed the files of every open item, with at least one edit for each item. */
export function plannerHasDoneAll(run: RunCommon): boolean {
  const open = itemsLeft(run).filter(({ manual }) => !manual);
  const changed = ownChanges(run.files);
  const hasChanged = (name: string): boolean => changed.some((path) => isNamedIn(`\`${name}\``, path));
  return run.edits >= open.length && open.every(({ text }) => filesNamedIn(text).every(hasChanged));
}
