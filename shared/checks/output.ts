// Reads a check's output. It picks the lines that a model is shown, and finds what the exit status does not say:
// that no test ran, that a test failed, or that the command could not start.

import { lexShell, splitCommands, wordsOf } from './lexer.ts';
import { isReadOnly } from './read-only.ts';
import { type Summary, summariesIn } from './summaries.ts';

export const OUTPUT_FACTS = ['no_test', 'hidden_failure', 'cannot_start'] as const;

export interface Reading {
  /** The last lines of the output. For a failure, the lines that explain it come first. */
  excerpt: string;
  fact: (typeof OUTPUT_FACTS)[number] | null;
}

// The excerpt

const FAILURE_CHARS = 4000;
const PASS_CHARS = 600;
const PASS_LINES = 12;
/** A failure's excerpt is split between its detail and the last lines, with room left for two "left out" marks. */
const DETAIL_CHARS = 2700;
const LAST_CHARS = 1200;
const LEAD_CHARS = 1200;
const LINE_CHARS = 500;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'm');

/**
 * Matches a line that reports a failure whose detail or name was printed just above it: `--- FAIL:` in Go, `(fail)` in
 * Bun, `E   ` in pytest and `not ok 3` in TAP.
 */
const AFTER_DETAIL = /^(?: *--- FAIL: |\(fail\) |✗ |E {3}| *not ok \d(?!.*# (?:TODO|SKIP)))/;

/**
 * Matches the line at which a runner starts to explain a failure. Many runners also name the test earlier, among the
 * passes, but say nothing useful there.
 */
const FAILURE_DETAIL = anyOf(
  AFTER_DETAIL,
  /^test at .*\n✖ .*ms\)$|^ *✖ .*ms\)\n +[^\s✔✖▶﹣⚠]/, // Node: "✖ adds (2ms)" with its location or its error
  /^ {2}● (?!Console)/, // Jest: "● cart › adds"
  /^⎯+ (?:Failed|Unhandled) /, // Vitest: "⎯⎯ Failed Tests 1 ⎯⎯"
  /^ {2}\d+ failing$/, // mocha: "2 failing"
  /^={70}\n(?:FAIL|ERROR): /, // unittest: "FAIL: test_adds" under a rule
  /^---- .* stdout ----$/, // cargo: "---- adds stdout ----"
  /^panic: |^\S+\.go:\d+:\d+: /, // Go: "panic: …" or "cart.go:3:9: …"
  /^Failures:$/, // RSpec
  /^There (?:was|were) \d+ (?:failure|error)/, // PHPUnit: "There was 1 failure"
  /^.*<<< (?:FAILURE|ERROR)!/, // Maven: "adds(CartTest) <<< FAILURE!"
  /^ {2}Failed \S+ \[/, // dotnet: "Failed Cart.Adds [2 ms]"
  /^ ERRORS $/, // Deno
  /^ *\d+\/\d+ Test .*\*\*\*(?:Failed|Exception|Timeout|Not Run)/, // CTest: "1/3 Test #1: adds ...***Failed"
);

/**
 * Matches how compilers, linters and plain scripts report an error, such as "[ERROR] …", "TypeError: …" or "a.c:3:1:
 * error". It is tried only when no test runner's report is found.
 */
const ERROR_LINE = anyOf(
  /^\s?(?:\[?(?:ERROR|FAIL(?:ED|URE)?|FATAL)\b|Traceback |thread .* panicked|[✖✗✕×] )/,
  /^ *(?:[\w.]*(?:Error|Exception)|error|fatal)(?: ?\[\w+\])?:/,
  /^\S+(?::| -) (?:fatal )?error\b|^ +\d+:\d+ +error /,
);

/** Matches the line of a test that passed, such as "✔ adds", "ok 3" or "--- PASS: TestAdds". */
const PASSING = /^ *(?:[✔✓√] |ok \d|\(pass\) |--- PASS: |\d+\/\d+ Test .* Passed )/;
/**
 * Matches the line that starts a test's output, such as "=== RUN TestAdds", "___ test_adds ___" or "# Subtest: adds".
 */
const OPENS_TEST = /^=== RUN |^_+ .* _+$|^# \S|^ *# Subtest: /;

/** Matches a terminal's escape sequences, such as colours, and control characters other than tabs and line breaks. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*|[ -/]*[0-~])|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

/** Removes colours and other controls, and leaves one kind of line break. */
const plainText = (output: string): string => output.replace(ESCAPES, '').replace(/\r\n?/g, '\n');

/** Cuts the middle out of a long line, and drops any half of a character that the cut leaves. */
const shortenLine = (line: string): string =>
  line.length > LINE_CHARS
    ? `${line.slice(0, LINE_CHARS / 2)}…${line.slice(1 - LINE_CHARS / 2)}`.replace(/\p{Cs}/gu, '')
    : line;

/** Takes as many of the first lines as fit. */
function firstFitting(lines: string[], limit: number): string[] {
  let size = 0;
  const end = lines.findIndex((line) => {
    size += line.length + 1;
    return size > limit;
  });
  return end < 0 ? lines : lines.slice(0, end);
}

const lastFitting = (lines: string[], limit: number): string[] => firstFitting(lines.toReversed(), limit).reverse();

function excerptOfPass(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim());
  return lastFitting(lines.slice(-PASS_LINES).map(shortenLine), PASS_CHARS).join('\n');
}

/** Finds the lines that show the first failure. */
function firstFailure(lines: string[]): { start: number; end: number } | null {
  const text = lines.join('\n');
  const found = FAILURE_DETAIL.exec(text) ?? ERROR_LINE.exec(text);
  if (!found) return null;
  const at = text.slice(0, found.index).split('\n').length - 1;
  // Where the detail comes first, go back to the start of that test's output, or to just after the last pass.
  const lead = AFTER_DETAIL.test(found[0]) ? lastFitting(lines.slice(0, at), LEAD_CHARS) : [];
  const from = lead.findLastIndex((line) => OPENS_TEST.test(line) || PASSING.test(line));
  const skipped = PASSING.test(lead[from] ?? '') ? from + 1 : Math.max(from, 0);
  const start = at - lead.length + skipped;
  const shown = firstFitting(lines.slice(start), DETAIL_CHARS);
  const nextPass = shown.findIndex((line, index) => start + index > at && PASSING.test(line));
  return { start, end: start + (nextPass < 0 ? shown.length : nextPass) };
}

const leftOut = (count: number): string[] => (count > 0 ? [`[… ${count} line${count === 1 ? '' : 's'} left out]`] : []);

function excerptOfFailure(output: string): string {
  const whole = output.trimEnd();
  if (whole.length <= FAILURE_CHARS) return whole;
  const lines = whole.split('\n').map(shortenLine);
  const { start, end } = firstFailure(lines) ?? { start: 0, end: 0 };
  const rest = lines.slice(end);
  const room = end > 0 ? LAST_CHARS : DETAIL_CHARS + LAST_CHARS;
  const last = lastFitting(rest, room);
  return [...leftOut(start), ...lines.slice(start, end), ...leftOut(rest.length - last.length), ...last].join('\n');
}

// The facts

/** Matches how a shell starts its own messages, such as "sh: 1: " or "/bin/bash: line 1: ". */
const SHELL_PREFIX = String.raw`(?:(?:\S*\/)?(?:ba|z|da)?sh|\(eval\)):(?: eval:)?(?: ?(?:line )?\d+:)? `;
/**
 * Each matches a message that a program or script does not exist, such as "sh: 1: jest: not found", "python3: No module
 * named pytest" or "npm error Missing script: test". The last one is for Windows.
 */
const MISSING_PROGRAM = [
  new RegExp(
    String.raw`^${SHELL_PREFIX}(?:\S+: not found|command not found: \S+)$|^(?:${SHELL_PREFIX})?\S+: command not found$`,
  ),
  /^(?:.*[\\/])?python[\d.]*(?:\.exe)?: No module named \S+/,
  /^npm (?:error|ERR!) (?:[Mm]issing script: |enoent Could not read package\.json|could not determine executable)/,
  /^ ?ERR_PNPM_NO_SCRIPT |^error:? (?:Command ".*" not found|Script not found|no such (?:sub)?command)/,
  /^g?make(?:\[\d+\])?: (?:\*\*\* No (?:rule to make target [`'][^']*'\.|targets specified)|\S+: (?:No such file or directory|Command not found)$)/,
  /^(?:env|timeout): .*: No such file or directory$/,
  /' is not recognized as (?:an internal or external|(?:the|a) name of)/,
];
/** Captures the path in "bash: ./check.sh: No such file or directory", and in zsh's form of that message. */
const MISSING_PATH = new RegExp(
  String.raw`^${SHELL_PREFIX}(?:(\S+): No such file or directory|no such file or directory: (\S+))$`,
);
/** Matches what hosts, shells and script runners print around such a message, such as "Exit code 127" or "> jest". */
const WRAPPER_LINE =
  /^(?:Exit code \d+$|[>$] |npm (?:error|ERR!|warn|notice)|g?make(?:\[\d+\])?: |help: |yarn run |info |error Command failed|\s*(?:ELIFECYCLE|Command ".*" not found|\+ )|At line:|operable program|.*(?:[Cc]heck the spelling|path is correct|try again\.))/;
const MOST_OTHER_LINES = 2;
const MOST_LINES = 40;
const LONGEST_LINE = 500;

const commandsIn = (line: string): string[][] => splitCommands(lexShell(line)).map(wordsOf);

const FAILURE_WORD = /fail|assert|expect|not ok|error|✖|✗/i;

/** Whether the output says that a program or script is missing, and little else. */
function cannotStart(command: string, output: string): boolean {
  const lines = output.split('\n').filter((line) => line.trim());
  if (lines.length > MOST_LINES || lines.some((line) => line.length > LONGEST_LINE)) return false;
  const programs = new Set(commandsIn(command).map(([program]) => program));
  const saysMissing = (line: string): boolean => {
    const path = MISSING_PATH.exec(line);
    return path ? programs.has(path[1] ?? path[2] ?? '') : MISSING_PROGRAM.some((pattern) => pattern.test(line));
  };
  const others = lines.filter((line) => !saysMissing(line) && !WRAPPER_LINE.test(line));
  const isFromTest = others.some((line) => FAILURE_WORD.test(line));
  return lines.some(saysMissing) && others.length <= MOST_OTHER_LINES && !isFromTest;
}

/** Matches a count such as "12 tests passed" from a runner that summaries.ts does not know. */
const OTHER_PASSES = /^(?! ?Test (?:Files|Suites)).{0,40}\b[1-9]\d{0,9} (?:\w{1,12} )?pass(?:ed|ing)\b/m;
/** Matches a command that runs one script with no arguments, such as `node check.js` or `./smoke.sh`. */
const TEST_SCRIPT = /^(?:(?:node|tsx|python[\d.]*|ruby|bash|sh) |\.\/)[^\s-]\S*$/;

/** Whether a script of plain assertions ran beside the runner. Such a script prints no summary. */
function runsScriptToo(line: string): boolean {
  const commands = commandsIn(line).map((words) => words.join(' '));
  return commands.length > 1 && commands.some((one) => TEST_SCRIPT.test(one) && /test|check|verify|smoke/.test(one));
}

function ranNoTest(summaries: Summary[], commands: string[], output: string): boolean {
  if (summaries.length === 0 || summaries.some(({ ran, failed }) => ran > 0 || failed > 0)) return false;
  return !OTHER_PASSES.test(output) && !commands.some(runsScriptToo);
}

/** Matches the command in "> vitest run" or "$ jest", which is how package managers show the script that they run. */
const ECHOED_COMMAND = /(?<=^[>$] ).{1,2000}/gm;

/** Finds what the output shows and the exit status does not. Returns null if the status can be believed. */
function factOf(command: string, status: 'passed' | 'failed', output: string): Reading['fact'] {
  const commands = [command, ...(output.match(ECHOED_COMMAND) ?? []).slice(0, MOST_LINES)];
  // A command such as `cat test.log` may print a summary without running any test.
  const summaries = isReadOnly(command) ? [] : summariesIn(commands.join('\n'), output);
  const last = summaries.at(-1);
  if (!last) return status === 'failed' && cannotStart(command, output) ? 'cannot_start' : null;
  if (ranNoTest(summaries, commands, output)) return status === 'passed' || last.refuses ? 'no_test' : null;
  // `! npm test` is meant to have failing tests. `! grep …` says nothing about them.
  const expectsFailure = commandsIn(command).some(
    ([first, ...rest]) => first === '!' && !isReadOnly(rest[0] ?? '') && rest[0] !== 'git',
  );
  return status === 'passed' && last.failed > 0 && !expectsFailure ? 'hidden_failure' : null;
}

/** Reads a check's output. It needs all of it, because the first failure and the summaries may lie anywhere. */
export function readOutput(command: string, status: 'passed' | 'failed', output: string): Reading {
  const text = plainText(output);
  return {
    excerpt: status === 'passed' ? excerptOfPass(text) : excerptOfFailure(text),
    fact: factOf(command, status, text),
  };
}

/** Whether any one runner in the output has run no test, or has a test that failed. */
export const hasEmptyOrFailedRun = (command: string, output: string): boolean =>
  summariesIn(command, plainText(output)).some(({ ran, failed }) => ran === 0 || failed > 0);
