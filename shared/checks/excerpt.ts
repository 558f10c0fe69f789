// The part of a check's output that a model is shown.

const FAILURE_CHARS = 4000;
const PASS_CHARS = 600;
const PASS_LINES = 12;
/** The shares of a failure's excerpt. The rest is for the two marks of what is left out. */
const DETAIL_CHARS = 2700;
const LAST_CHARS = 1200;
const LEAD_CHARS = 1200;
const LINE_CHARS = 500;

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'm');

/** Lines that come after some of a failure's detail, or after its name: Go, Bun, pytest and TAP. */
const AFTER_DETAIL = /^(?: *--- FAIL: |\(fail\) |✗ |E {3}| *not ok \d(?!.*# (?:TODO|SKIP)))/;

/** Where a runner explains a failure. Many name it earlier, among the passes, and explain it only here. */
const DETAIL = anyOf(
  AFTER_DETAIL,
  /^test at .*\n✖ .*ms\)$|^ *✖ .*ms\)\n +[^\s✔✖▶﹣⚠]/, // Node
  /^ {2}● (?!Console)/, // Jest
  /^⎯+ (?:Failed|Unhandled) /, // Vitest
  /^ {2}\d+ failing$/, // mocha
  /^={70}\n(?:FAIL|ERROR): /, // unittest
  /^---- .* stdout ----$/, // cargo
  /^panic: |^\S+\.go:\d+:\d+: /, // Go
  /^Failures:$/, // RSpec
  /^There (?:was|were) \d+ (?:failure|error)/, // PHPUnit
  /^.*<<< (?:FAILURE|ERROR)!/, // Maven
  /^ {2}Failed \S+ \[/, // dotnet
  /^ ERRORS $/, // Deno
  /^ *\d+\/\d+ Test .*\*\*\*(?:Failed|Exception|Timeout|Not Run)/, // CTest
);

/** How compilers, linters and plain scripts report, tried when no runner's report is found. */
const COMPLAINT = anyOf(
  /^\s?(?:\[?(?:ERROR|FAIL(?:ED|URE)?|FATAL)\b|Traceback |thread .* panicked|[✖✗✕×] )/,
  /^ *(?:[\w.]*(?:Error|Exception)|error|fatal)(?: ?\[\w+\])?:/,
  /^\S+(?::| -) (?:fatal )?error\b|^ +\d+:\d+ +error /,
);

const PASSING = /^ *(?:[✔✓√] |ok \d|\(pass\) |--- PASS: |\d+\/\d+ Test .* Passed )/;
const OPENS_TEST = /^=== RUN |^_+ .* _+$|^# \S|^ *# Subtest: /;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*|[ -/]*[0-~])|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;

/** Without colours and other controls, and with one kind of line break. */
export const plainText = (output: string): string => output.replace(ESCAPES, '').replace(/\r\n?/g, '\n');

const cut = (line: string): string =>
  line.length > LINE_CHARS
    ? `${line.slice(0, LINE_CHARS / 2)}…${line.slice(1 - LINE_CHARS / 2)}`.replace(/\p{Cs}/gu, '')
    : line;

/** As many of the first lines as fit. */
function fitting(lines: string[], limit: number): string[] {
  let size = 0;
  const end = lines.findIndex((line) => {
    size += line.length + 1;
    return size > limit;
  });
  return end < 0 ? lines : lines.slice(0, end);
}

const lastFitting = (lines: string[], limit: number): string[] => fitting(lines.toReversed(), limit).reverse();

export function excerptOfPass(output: string): string {
  const lines = output.split('\n').filter((line) => line.trim());
  return lastFitting(lines.slice(-PASS_LINES).map(cut), PASS_CHARS).join('\n');
}

/** The range of lines that show the first failure. */
function firstFailure(lines: string[]): { start: number; end: number } | null {
  const text = lines.join('\n');
  const found = DETAIL.exec(text) ?? COMPLAINT.exec(text);
  if (!found) return null;
  const at = text.slice(0, found.index).split('\n').length - 1;
  const lead = AFTER_DETAIL.test(found[0]) ? lastFitting(lines.slice(0, at), LEAD_CHARS) : [];
  const from = lead.findLastIndex((line) => OPENS_TEST.test(line) || PASSING.test(line));
  const start = at - lead.length + (PASSING.test(lead[from] ?? '') ? from + 1 : Math.max(from, 0));
  const shown = fitting(lines.slice(start), DETAIL_CHARS);
  const nextPass = shown.findIndex((line, index) => start + index > at && PASSING.test(line));
  return { start, end: start + (nextPass < 0 ? shown.length : nextPass) };
}

const leftOut = (count: number): string[] => (count > 0 ? [`[… ${count} line${count === 1 ? '' : 's'} left out]`] : []);

export function excerptOfFailure(output: string): string {
  const whole = output.trimEnd();
  if (whole.length <= FAILURE_CHARS) return whole;
  const lines = whole.split('\n').map(cut);
  const { start, end } = firstFailure(lines) ?? { start: 0, end: 0 };
  const rest = lines.slice(end);
  const room = end > 0 ? LAST_CHARS : DETAIL_CHARS + LAST_CHARS;
  const last = lastFitting(rest, room);
  return [...leftOut(start), ...lines.slice(start, end), ...leftOut(rest.length - last.length), ...last].join('\n');
}
