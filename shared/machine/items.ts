import { bareCheck } from '../checks/calls.ts';
import { isExpectedData, isTestCode } from '../checks/test-files.ts';
import { oncePerObject } from '../once.ts';
import { filesNamedIn, isNamedIn } from '../plan/named-files.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { changedPaths } from './files.ts';
import { checksOfItem, isFlaky, keyOf, resultFor, resultsOf, verdictOn, worstOf } from './results.ts';
import type { Files, Item, Plan, RunCommon } from './run.ts';

export const itemsOf = ({ plan }: Pick<RunCommon, 'plan'>): Item[] => plan?.items ?? [];

/** Whether the item is still someone's to do. */
export const isLeft = ({ state, ticked }: Item): boolean =>
  state === 'failed' || (!ticked && (state === 'open' || state === 'by_hand'));

export const itemsLeft = (run: Pick<RunCommon, 'plan'>): Item[] => itemsOf(run).filter(isLeft);

export function withItems<R extends RunCommon>(run: R, change: (item: Item, at: number) => Item): R {
  const { plan } = run;
  if (!plan) return run;
  const items = plan.items.map(change);
  // A plan that stays the same object keeps what was derived from it.
  return items.every((item, at) => item === plan.items[at]) ? run : { ...run, plan: { ...plan, items } };
}

/**
 * Where a plan's checks start: where the shell is. But a planner that has wandered into `src` and still writes
 * `src/a.js` is naming paths from the root, in its checks too.
 */
export function folderFor({ items }: WrittenPlan, cwd: string, root: string | null): string {
  const inside = root !== null && cwd.startsWith(root) ? /^[\\/](.+)/.exec(cwd.slice(root.length))?.[1] : undefined;
  if (root === null || !inside) return cwd;
  const prefix = `${inside.replaceAll('\\', '/')}/`;
  const namesFromRoot = items.some(({ text }) => filesNamedIn(text).some((path) => path.startsWith(prefix)));
  const checksHoldPaths = items.some(({ commands }) => commands.some((command) => /\scd |^cd |\w\/\w/.test(command)));
  return namesFromRoot && checksHoldPaths ? root : cwd;
}

/** A check that hides its exit status is mended here, since sending it back would cost a planner's request. */
export function planFrom(written: WrittenPlan, message: string, folder: string, earlier: Plan | null): Plan {
  const items = written.items.map(({ number, text, check, ticked, commands: raw }): Item => {
    const commands = raw.flatMap((command) => bareCheck(command, folder) ?? []);
    const wasSkipped = earlier?.items.some((item) => item.state === 'skipped' && item.text === text);
    const state = commands.length > 0 ? 'open' : 'by_hand';
    return { number, text, check, commands, ticked, state: wasSkipped ? 'skipped' : state };
  });
  // A list that starts past 1 leaves out what is done, whose checks still have to pass at the end.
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

/** An item mostly gives a path in full, which spares a search of all that has changed. */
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
    (check) =>
      verdictOn(run, check) === 'passed' &&
      !isFlaky(run, check) &&
      resultsOf(run, check).some(({ has_failed }) => has_failed),
  );
  return !hasTurned;
}

const ASKS_FOR_RED = /\b(?:add|write)\b.*\b(?:failing|red|fails?)\b/i;

/** Whether item 1 is a test that comes before its code, and so is meant to fail. */
export function startsWithRedTest(run: RunCommon): boolean {
  const [first] = itemsOf(run);
  const changed = changedPaths(run.files);
  const isTest = changed.every((path) => isTestCode(path) || isExpectedData(path));
  return (
    first !== undefined && changed.length > 0 && (isTest || (ASKS_FOR_RED.test(first.text) && /test/i.test(first.text)))
  );
}

/** Whether each of these items names a file that has changed. */
export const allTouched = (run: RunCommon, items: Item[]): boolean =>
  items.every((item) => namesChangedFile(run, item));

/** A check written without backticks is a command once the host has been seen to run that very text. */
function withProvenCommand(run: RunCommon, item: Item): Item {
  if (item.state !== 'by_hand' || !item.check || bareCheck(item.check) !== item.check) return item;
  const key = keyOf({ command: item.check, folder: run.plan?.folder ?? '' });
  return resultFor(run.results, key) ? { ...item, commands: [item.check], state: 'open' } : item;
}

const inState = (item: Item, state: Item['state']): Item => (item.state === state ? item : { ...item, state });

/** Brings the items' states up to date with the results. A shared check says nothing of an item that nobody has begun. */
export function withStates<R extends RunCommon>(run: R): R {
  return withItems(run, (written, at) => {
    const item = withProvenCommand(run, written);
    const isBegun = item.ticked || at === 0 || run.handed_off_at !== null;
    if (!isBegun || item.state === 'skipped' || item.state === 'by_hand') return item;
    const verdict = worstOf(checksOfItem(run, item).map((check) => verdictOn(run, check)));
    if (verdict === 'failed') return inState(item, 'failed');
    if (verdict !== 'passed') return item;
    const isDone = item.ticked || ((at === 0 || run.files.changed_since_handoff) && !isUntouched(run, item));
    return inState(item, isDone ? 'passed' : 'open');
  });
}

export const withSkipped = <R extends RunCommon>(run: R, numbers: number[]): R =>
  withItems(run, (item) => (numbers.includes(item.number) ? { ...item, state: 'skipped' } : item));
