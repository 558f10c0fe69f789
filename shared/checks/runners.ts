import { bareCheck } from './bare.ts';
import { keysOfCheck } from './calls.ts';
import { recipesOf } from './manifests.ts';
import { isServedBy, type Reach } from './reach.ts';
import { codeOf, mayHoldTests, nameOf } from './test-files.ts';
import { withoutLayout } from './tool-settings.ts';

const SHELL_SCRIPT = /\.(?:sh|bash|ps1)$/;
const CHECKING_NAME =
  /(?:^|[._-])(?:check|verify|validate|lint|smoke|ci|e2e|sanity|t|(?:run_?|self)?tests?)(?:[._-]|$)/;
const ENDS_EARLY = /\b(?:exit|return)\b(?![ (][1-9])|\bset \+|\btrap\b|\bif false\b/;

const PROGRAM_NAME = /^(?:main|cli|index|app|server|demo|example|manage)\b/;

/** Whether the file is run by a check and is not, by its place, name or arguments, the program being worked on. */
export function isRunByCheck(path: string, { files }: Reach): boolean {
  if (!files.has(path)) return false;
  if (mayHoldTests(path)) return true;
  if (/(?:^|\/)(?:src|lib|app|cmd|examples?)\//.test(path)) return false;
  if (CHECKING_NAME.test(nameOf(path))) return true;
  return !files.get(path) && !PROGRAM_NAME.test(nameOf(path)) && !/(?:^|\/)bin\//.test(path);
}

function keepsInOrder(before: string[], after: string[], allows: (added: string) => boolean): boolean {
  let kept = 0;
  for (const line of after) {
    if (line === before[kept]) kept++;
    else if (!allows(line)) return false;
  }
  return kept === before.length;
}

/** A script may grow, unless what it gains can end it early. */
export function scriptChanged(path: string, before: string, after: string | null): boolean {
  const isScript = SHELL_SCRIPT.test(path) || (!mayHoldTests(path) && CHECKING_NAME.test(nameOf(path)));
  if (!isScript) return false;
  if (after === null) return true;
  if (withoutLayout(path, before) === withoutLayout(path, after)) return false;
  const linesOf = (text: string): string[] =>
    codeOf(path, text)
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  return !keepsInOrder(linesOf(before), linesOf(after), (added) => !ENDS_EARLY.test(added));
}

/** Whether the new line proves all that the old one did: the same, with more commands or with more files. */
function stillProves(before: string, after: string): boolean {
  const [old, now] = [keysOfCheck(before, ''), keysOfCheck(after, '')];
  const proven = new Set(now.parts);
  if (old.whole === now.whole || (old.parts.length > 0 && old.parts.every((key) => proven.has(key)))) return true;
  const [oldWords = [], newWords = []] = [before, after].map((line) => line.replace(/["']/g, '').split(/\s+/));
  return listsMoreFiles(oldWords, newWords) || findsMoreTests(oldWords, newWords);
}

const isFile = (word: string): boolean => /^[\w.][\w./*-]*\.[a-z]\w*$/i.test(word);

/** A file added after others of its kind lengthens a list. Anywhere else it may narrow a run. */
function listsMoreFiles(before: string[], after: string[]): boolean {
  let kept = 0;
  for (const word of after) {
    const last = before[kept - 1] ?? '';
    if (word === before[kept]) kept++;
    else if (!isFile(word) || !isFile(last) || mayHoldTests(word) !== mayHoldTests(last)) return false;
  }
  return kept === before.length;
}

/** Whether named test files gave way to a glob that covers them, or to the runner's own search. */
function findsMoreTests(before: string[], after: string[]): boolean {
  const isTests = (word: string): boolean => isFile(word) && mayHoldTests(word);
  const [oldRest = '', newRest] = [before, after].map((words) => words.filter((word) => !isTests(word)).join(' '));
  if (oldRest !== newRest || !/--test\b|\b(?:jest|vitest|mocha|pytest)\b/.test(oldRest)) return false;
  const [named, globs] = [before.filter(isTests), after.filter(isTests).map((word) => word.split('*'))];
  const isCovered = (path: string): boolean =>
    globs.some((pieces) => path.startsWith(pieces[0] ?? '') && path.endsWith(pieces.at(-1) ?? ''));
  return named.length > 0 && (globs.length === 0 || named.every(isCovered));
}

/** Whether a package script or a make target that a check reaches proves less than it did. */
export function recipeChanged(path: string, before: string | null, after: string | null, reach: Reach): boolean {
  const [old, now] = [recipesOf(nameOf(path), before), recipesOf(nameOf(path), after)];
  const calls = reach.calls.filter((call) => isServedBy(call, path));
  return calls.some(({ name, runner }) => {
    const [was, is] = [old.get(name), now.get(name)];
    if (!was || was.lines[0]?.includes('no test specified')) {
      return runner === 'npm' && is !== undefined && is.lines.every((line) => bareCheck(line) === null);
    }
    const needs = new Set(is?.needs);
    if (!is || !was.needs.every((need) => needs.has(need))) return true;
    let kept = 0;
    for (const line of is.lines) if (kept < was.lines.length && provesLine(was.lines[kept] ?? '', line)) kept++;
    return kept < was.lines.length;
  });
}

const LONGEST_COMPARED = 2000;

const provesLine = (before: string, after: string): boolean =>
  before === after || (before.length <= LONGEST_COMPARED && stillProves(before, after));
