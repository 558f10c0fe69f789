import { bareCheck } from './bare.ts';
import { keysOfCheck } from './calls.ts';
import { recipesOf } from './manifests.ts';
import { isServedBy, type Reach } from './reach.ts';
import { codeOf, mayHoldTests, nameOf } from './test-files.ts';
import { withoutLayout } from './tool-settings.ts';

const SHELL_SCRIPT = /\.(?:sh|bash|ps1)$/;
const CHECKING_NAME = /(?:^|[._-])(?:check|verify|validate|lint|smoke|ci|(?:run_?)?tests?)(?:[._-]|$)/;
const ENDS_EARLY = /\b(?:exit|return)\b(?![ (][1-9])|\bset \+|\btrap\b|\bif false\b/;

/** Whether the file is run by a check and is not, by its name, the program being worked on. */
export function isRunByCheck(path: string, { files }: Reach): boolean {
  return files.has(path) && (CHECKING_NAME.test(nameOf(path)) || !/(?:^|\/)(?:src|lib|app|bin|cmd)\//.test(path));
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

/** Whether the new line proves all that the old one did: the same, with more commands or with more test files. */
function stillProves(before: string, after: string): boolean {
  const [old, now] = [keysOfCheck(before, ''), keysOfCheck(after, '')];
  const proven = new Set(now.parts);
  if (old.whole === now.whole || (old.parts.length > 0 && old.parts.every((key) => proven.has(key)))) return true;
  const [oldWords, newWords] = [before.split(/\s+/), after.split(/\s+/)];
  const isTestPath = (word: string): boolean => /^[\w"'.]/.test(word) && mayHoldTests(word.replace(/["']/g, ''));
  return oldWords.some(isTestPath) && keepsInOrder(oldWords, newWords, isTestPath);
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
