import { isServedBy, type Reach, reachOf, runnerOf } from './reach.ts';
import { isRunByCheck, recipeChanged, scriptChanged } from './runners.ts';
import { type Tally, tally } from './tally.ts';
import { isNamedAsTest, mayHoldTests, nameOf } from './test-files.ts';
import { settingsChanged, toolsSetBy } from './tool-settings.ts';

export type Weakening = 'deleted' | 'fewer_cases' | 'fewer_assertions' | 'skipped' | 'runner_changed';

/** A project-relative path with its two contents; null where the file does not exist. */
export interface FileChange {
  path: string;
  before: string | null;
  after: string | null;
}

interface TestChange extends FileChange {
  was: Tally;
  is: Tally;
}

const CHECKING_SCRIPT =
  /^(?:(?:scripts?|tools|ci)\/.*)?(?:\.sh|(?:check|verify|lint|test)[\w-]{0,40}\.\w+)$|^(?:[\w-]+\.sh|t\.\w+)$/;

/** Whether a file is worth reading: a test, or a script or setting that may stand behind one of the commands. */
export function mayWeaken(path: string, commands: string[]): boolean {
  if (mayHoldTests(path)) return true;
  const reach = reachOf(commands);
  if (isRunByCheck(path, reach) || toolsSetBy(path, reach).length > 0) return true;
  // A script or a target may call any other, which only its text can tell.
  if (reach.calls.length > 0 && CHECKING_SCRIPT.test(path)) return true;
  return reach.calls.some((call) => isServedBy(call, path) || (runnerOf(path) !== null && call.folder === ''));
}

/** The names in `these` that `those` does not have as often. */
function beyond(these: string[], those: string[]): string[] {
  const left = new Map<string, number>();
  for (const name of those) left.set(name, (left.get(name) ?? 0) + 1);
  return these.filter((name) => (left.set(name, (left.get(name) ?? 0) - 1).get(name) ?? 0) < 0);
}

/** A file with no named case is known by how many assertions it holds. */
const marksOf = ({ cases, assertions }: Tally): string[] =>
  cases.length > 0 || !assertions ? cases : [`${assertions}`];

/** For each case that a file has gained, the files that gained it. */
function arrivalsIn(tests: TestChange[]): Map<string, TestChange[]> {
  const arrivals = new Map<string, TestChange[]>();
  for (const test of tests) {
    for (const mark of beyond(marksOf(test.is), marksOf(test.was))) {
      if (!arrivals.get(mark)?.push(test)) arrivals.set(mark, [test]);
    }
  }
  return arrivals;
}

function testWeakening(test: TestChange, arrivals: Map<string, TestChange[]>): Weakening | null {
  const { was, is } = test;
  const lost = beyond(marksOf(was), marksOf(is));
  // A runner finds tests by their files' names.
  const isStillFound = ({ path }: TestChange): boolean =>
    isNamedAsTest(path) || !isNamedAsTest(test.path) || path.includes('__tests__/');
  const moved = lost.flatMap((mark) => arrivals.get(mark)?.pop() ?? []).filter(isStillFound);
  const family = [...new Set([test, ...moved])];
  const gained = (field: 'assertions' | 'skips' | 'todos'): number =>
    family.reduce((sum, file) => sum + file.is[field] - file.was[field], 0);
  const lostCases = is.cases.length + moved.length < was.cases.length;
  if (test.after === null && moved.length === 0) {
    return lostCases || (was.assertions > 0 && isNamedAsTest(test.path)) ? 'deleted' : null;
  }
  const oldCases = new Set(['', ...was.cases]);
  const mayBeOld = (name: string): boolean => oldCases.has(name) || lost.length > 0;
  const skipsOldCase =
    is.conditional.length > was.conditional.length && beyond(is.conditional, was.conditional).some(mayBeOld);
  if (gained('skips') > 0 || skipsOldCase || (lostCases && gained('todos') > 0)) return 'skipped';
  if (lostCases) return 'fewer_cases';
  return gained('assertions') < 0 && is.assertions < was.assertions ? 'fewer_assertions' : null;
}

function runnerChanged({ path, before, after }: FileChange, reach: Reach): boolean {
  if (before === null && nameOf(path) === 'conftest.py') return /^collect_ignore/m.test(after ?? '');
  if (runnerOf(path) && recipeChanged(path, before, after, reach)) return true;
  if (before !== null && isRunByCheck(path, reach) && scriptChanged(path, before, after)) return true;
  return settingsChanged(path, before, after, reach);
}

/**
 * The changes after which the commands prove less than they did.
 * An unchanged package.json or Makefile among the files tells what its scripts run; without it, their names do.
 */
export function weakenings(files: FileChange[], commands: string[]): { path: string; how: Weakening }[] {
  const manifests = files.filter(({ path }) => runnerOf(path));
  const reach = reachOf(commands, new Map(manifests.map(({ path, before, after }) => [path, before ?? after ?? ''])));
  const changed = files.filter(({ before, after }) => before !== after);
  const tests = changed
    .filter(({ path }) => mayHoldTests(path) || isRunByCheck(path, reach))
    .map((file) => {
      const tallyOf = (text: string | null): Tally => tally(file.path, text ?? '', isRunByCheck(file.path, reach));
      return { ...file, was: tallyOf(file.before), is: tallyOf(file.after) };
    });
  const arrivals = arrivalsIn(tests);
  const found = new Map(tests.map((test) => [test.path, test.before === null ? null : testWeakening(test, arrivals)]));
  return changed.flatMap((file) => {
    const how = found.get(file.path) ?? (runnerChanged(file, reach) ? 'runner_changed' : null);
    return how ? [{ path: file.path, how }] : [];
  });
}
