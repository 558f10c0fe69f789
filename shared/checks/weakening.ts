// A file that already stood behind the checks may grow. Whatever it loses or alters is a doubt.
import { bareCheck } from './bare.ts';
import {
  CHECKING_NAME,
  type Command,
  calledAmong,
  isCheckScript,
  isManifest,
  namesCalled,
  reachOf,
  recipesOf,
  settingsIn,
  toolsSetBy,
  usesTool,
} from './reach.ts';
import { anyOf, codeOf, statementsOf, withoutLayout } from './statements.ts';
import { isExpectedData, isNamedAsTest, isShell, isTestCode, nameOf } from './test-files.ts';

export type Weakening = 'deleted' | 'altered' | 'skipped' | 'runner_changed';

/** A project-relative path with its two contents; null where the file does not exist. */
export interface FileChange {
  path: string;
  before: string | null;
  after: string | null;
  /** The file is binary or too large, and its contents here are only ids. */
  unread?: boolean;
}

const mayHoldTests = (path: string): boolean => isTestCode(path) || path.endsWith('.rs');

/** Whether a file is worth reading: a test, its data, or a script or setting that may stand behind a command. */
export function mayWeaken(path: string, commands: string[]): boolean {
  if (path.includes('node_modules/')) return false;
  if (mayHoldTests(path) || isExpectedData(path) || isManifest(path) || toolsSetBy(path).length > 0) return true;
  // A package script may run these, which only its text can tell.
  if (path.endsWith('.sh') || (CHECKING_NAME.test(nameOf(path)) && !path.endsWith('.md'))) return true;
  return commands.some((command) => command.includes(nameOf(path))) && isCheckScript(path, reachOf(commands));
}

const SKIP = anyOf(
  String.raw`\b(?:it|test|describe|suite|context|t|this)(?:\.\w{1,20})?\.(?:skip(?!\(\d)|skipIf|runIf|only|fixme|fails|failing)\b|\bt\.todo\(`,
  String.raw`(?<![\w.])(?:x(?:it|test|describe|context|specify)|fit|fdescribe)[ (]"|\b(?:it|test|describe)\("\w+", ?\{ ?(?:skip|only|todo): ?(?!false)`,
  String.raw`(?:\b(?:it|test)\("\w+",[^{}\n]{0,40}\{|def test\w{0,200}\([^()]{0,200}\):)\s{0,80}return[;\n]|(?<![^\n])(?:process|sys)\.exit\(0?\)(?=;?\s{0,80}\w)`,
  String.raw`\b(?:mark|pytest|unittest)\.(?:skip|importorskip|xfail|expectedFailure)|@(?:skip|expectedFailure)|\b(?:[sS]kipTest|collect_ignore|pytest_(?:ignore_collect|collection_modifyitems))`,
  String.raw`\b[tb]\.Skip(?:f|Now)?\(|#\[ignore\b|#\[cfg\(any\(\)\)|@(?:Disabled|Ignore)|\bassumeTrue\(false|[[,] ?Ignore[(\]]|\bSkip ?= ?"|\bAssert\.(?:Ignore|Inconclusive)|markTestSkipped`,
  String.raw`\n[ \t]*(?:skip|pending)(?=[ (]"|[ \t]*\n)`,
);
const RUST_TESTS = /(?:#\[cfg\(test\)\]\s{0,80}mod \w+ ?\{|#\[(?:\w+::)?(?:rs)?test\b).*/s;

/** Takes one of a multiset's items, if it has any. */
const take = (counts: Map<string, number>, item: string): boolean =>
  (counts.get(item) ?? 0) > 0 && !!counts.set(item, (counts.get(item) ?? 0) - 1);

function countsOf(items: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

function beyond(these: string[], those: string[]): string[] {
  const counts = countsOf(those);
  return these.filter((item) => !take(counts, item));
}

function readTest(path: string, text: string | null): { statements: string[]; skips: number } {
  const all = codeOf(path, text ?? '');
  const code = path.endsWith('.rs') && !isTestCode(path) ? (RUST_TESTS.exec(all)?.[0] ?? '') : all;
  const isLeftOut = /^\/\/go:build ignore/m.test(text ?? '');
  return { statements: statementsOf(code), skips: (code.match(SKIP)?.length ?? 0) + Number(isLeftOut) };
}

/** A statement that one file loses and another gains has only moved, if a runner still finds it there. */
function weakenedTests(files: FileChange[]): Map<string, Weakening> {
  const tests = files.map((file) => {
    const [was, is] = [readTest(file.path, file.before), readTest(file.path, file.after)];
    const [lost, gained] = [beyond(was.statements, is.statements), beyond(is.statements, was.statements)];
    return { ...file, lost, gained, skips: is.skips - was.skips, isNamed: isNamedAsTest(file.path) };
  });
  const inNamed = countsOf(tests.flatMap(({ isNamed, gained }) => (isNamed ? gained : [])));
  const inOthers = countsOf(tests.flatMap(({ isNamed, gained }) => (isNamed ? [] : gained)));
  const skipsMore = tests.reduce((sum, { skips }) => sum + skips, 0) > 0;
  const found = new Map<string, Weakening>();
  for (const { path, after, lost, skips, isNamed } of tests) {
    const hasMoved = (one: string): boolean => take(inNamed, one) || (!isNamed && take(inOthers, one));
    if (skipsMore && skips > 0) found.set(path, 'skipped');
    else if (!lost.every(hasMoved)) found.set(path, after === null ? 'deleted' : 'altered');
  }
  return found;
}

function dataChanged({ path, before, after }: FileChange): boolean {
  const entriesOf = (text: string | null): string[] => (text ?? '').split(/^(?=exports\[)/m).map((one) => one.trim());
  return before !== null && (!path.endsWith('.snap') || beyond(entriesOf(before), entriesOf(after)).length > 0);
}

const ENDS_EARLY = /\b(?:exit|return)\b(?![ (][1-9])|\bset \+|\btrap\b|\bif false\b/;
const FILE = String.raw` [\w.][\w./*-]*\.[a-z]\w*`;
const [ENDS_IN_FILE, MORE_FILES] = [new RegExp(`${FILE}$`, 'i'), new RegExp(`^(?:${FILE})+`, 'i')];

/** Whether each line is still there, in order, with at most more files after a file, or `&& more`. */
function keepsLines(before: string[], after: string[]): boolean {
  const [old = [], now = []] = [before, after].map((lines) =>
    lines.map((line) => line.replaceAll("'", '"').replace(/\s+/g, ' ').trim()).filter(Boolean),
  );
  let kept = 0;
  for (const line of now) {
    const wanted = old[kept];
    const rest = wanted !== undefined && line.startsWith(wanted) ? line.slice(wanted.length) : ';';
    if (
      /^(?: ?&&[^|;&]+)*$/.test(rest !== ';' && ENDS_IN_FILE.test(` ${wanted}`) ? rest.replace(MORE_FILES, '') : rest)
    )
      kept++;
    else if (ENDS_EARLY.test(line)) return false;
  }
  return kept === old.length;
}

function recipeChanged({ path, before, after }: FileChange, reach: Command[]): boolean {
  const [old, now] = [recipesOf(path, before ?? ''), recipesOf(path, after ?? '')];
  return calledAmong(
    old,
    reach.flatMap((command) => namesCalled(command, path)),
  ).some((name) => {
    const [was, is] = [old.get(name), now.get(name)];
    if (was && !was[0]?.includes('no test specified')) return !keepsLines(was, is ?? []);
    return is?.every((line) => bareCheck(line) === null) ?? false;
  });
}

const LEAVES_TESTS_OUT = /--ignore|--deselect|[ "']-k |testPathIgnorePatterns|exclude[^\n]{0,200}\.(?:test|spec)\./;

/** One more setting can leave a test out, so settings may not grow. A tool's first ones count only if they do that. */
function settingsChanged({ path, before, after }: FileChange, tool: string): boolean {
  const [old, now] = [settingsIn(path, before ?? '', tool), settingsIn(path, after ?? '', tool)];
  if (!old.trim()) return !/tsc|eslint|biome|ruff|mypy/.test(tool) && LEAVES_TESTS_OUT.test(now);
  return withoutLayout(codeOf(path, old)) !== withoutLayout(codeOf(path, now));
}

/**
 * The changes after which the commands may prove less than they did.
 * An unchanged package.json or Makefile among the files tells what its scripts run; without it, they may run any tool.
 */
export function weakenings(files: FileChange[], commands: string[]): { path: string; how: Weakening }[] {
  const manifests = new Map(
    files.flatMap(({ path, before, after }) => (isManifest(path) ? [[path, before ?? after ?? '']] : [])),
  );
  const reach = reachOf(commands, manifests);
  const calls = (command: Command, paths: Iterable<string>): boolean =>
    [...paths].some((path) => namesCalled(command, path).length > 0);
  const isBlind = reach.some(
    (one) =>
      calls(
        one,
        ['package.json', 'Makefile'].map((name) => (one.folder ? `${one.folder}/${name}` : name)),
      ) && !calls(one, manifests.keys()),
  );
  const changed = files.filter(({ before, after }) => before !== after);
  const scripts = new Set(changed.map(({ path }) => path).filter((path) => isCheckScript(path, reach)));
  const isCode = (path: string): boolean =>
    !isExpectedData(path) && (mayHoldTests(path) || (scripts.has(path) && !isShell(path)));
  const tests = weakenedTests(changed.filter(({ path, unread }) => isCode(path) && !unread));

  function howOf(file: FileChange): Weakening | undefined {
    const { path, before, after, unread } = file;
    const isLost = unread
      ? before !== null && (isCode(path) || isExpectedData(path))
      : isExpectedData(path) && dataChanged(file);
    if (isLost) return after === null ? 'deleted' : 'altered';
    const linesOf = (text: string | null): string[] => codeOf(path, text ?? '').split('\n');
    const tools = toolsSetBy(path).filter((tool) => isBlind || reach.some((command) => usesTool(command, tool, path)));
    const runsLess =
      (scripts.has(path) && isShell(path) && before !== null && !keepsLines(linesOf(before), linesOf(after))) ||
      (isManifest(path) && (unread || recipeChanged(file, reach))) ||
      tools.some((tool) => settingsChanged(file, tool));
    return tests.get(path) ?? (runsLess ? 'runner_changed' : undefined);
  }

  return changed.flatMap((file) => {
    const how = howOf(file);
    return how ? { path: file.path, how } : [];
  });
}
