// Reads what a check's output says besides its exit status: that no test ran, that one failed, or that nothing started.

import { excerptOfFailure, excerptOfPass, plainText } from './excerpt.ts';
import { lexShell, splitCommands, wordsOf } from './lexer.ts';
import { isReadOnly } from './read-only.ts';
import { type Summary, summariesIn } from './summaries.ts';

export const OUTPUT_FACTS = ['no_test', 'hidden_failure', 'cannot_start'] as const;

export interface Reading {
  /** The last lines of the output. For a failure, the lines that explain it come first. */
  excerpt: string;
  fact: (typeof OUTPUT_FACTS)[number] | null;
}

const SHELL = String.raw`(?:(?:\S*\/)?(?:ba|z|da)?sh|\(eval\)):(?: eval:)?(?: ?(?:line )?\d+:)? `;
const MISSING = [
  new RegExp(String.raw`^${SHELL}(?:\S+: not found|command not found: \S+)$|^(?:${SHELL})?\S+: command not found$`),
  /^(?:.*[\\/])?python[\d.]*(?:\.exe)?: No module named \S+/,
  /^npm (?:error|ERR!) (?:[Mm]issing script: |enoent Could not read package\.json|could not determine executable)/,
  /^ ?ERR_PNPM_NO_SCRIPT |^error:? (?:Command ".*" not found|Script not found|no such (?:sub)?command)/,
  /^g?make(?:\[\d+\])?: (?:\*\*\* No (?:rule to make target [`'][^']*'\.|targets specified)|\S+: (?:No such file or directory|Command not found)$)/,
  /^(?:env|timeout): .*: No such file or directory$/,
  /' is not recognized as (?:an internal or external|(?:the|a) name of)/,
];
const MISSING_PATH = new RegExp(
  String.raw`^${SHELL}(?:(\S+): No such file or directory|no such file or directory: (\S+))$`,
);
/** What hosts, shells and script runners print around such a message. */
const FRAME =
  /^(?:Exit code \d+$|[>$] |npm (?:error|ERR!|warn|notice)|g?make(?:\[\d+\])?: |help: |yarn run |info |error Command failed|\s*(?:ELIFECYCLE|Command ".*" not found|\+ )|At line:|operable program|.*(?:[Cc]heck the spelling|path is correct|try again\.))/;
const MOST_OTHER_LINES = 2;
const MOST_LINES = 40;
const LONGEST_LINE = 500;

const commandsIn = (line: string): string[][] => splitCommands(lexShell(line)).map(wordsOf);

/** Whether the output says that a program or script is missing, and little else. */
function cannotStart(command: string, output: string): boolean {
  const lines = output.split('\n').filter((line) => line.trim());
  if (lines.length > MOST_LINES || lines.some((line) => line.length > LONGEST_LINE)) return false;
  const programs = new Set(commandsIn(command).map(([program]) => program));
  const saysMissing = (line: string): boolean => {
    const path = MISSING_PATH.exec(line);
    return path ? programs.has(path[1] ?? path[2] ?? '') : MISSING.some((pattern) => pattern.test(line));
  };
  const others = lines.filter((line) => !saysMissing(line) && !FRAME.test(line));
  const isFromTest = others.some((line) => /fail|assert|expect|not ok|error|✖|✗/i.test(line));
  return lines.some(saysMissing) && others.length <= MOST_OTHER_LINES && !isFromTest;
}

/** A count of passes from a runner that has no row of its own. */
const OTHER_PASSES = /^(?! ?Test (?:Files|Suites)).{0,40}\b[1-9]\d{0,9} (?:\w{1,12} )?pass(?:ed|ing)\b/m;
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

function factOf(command: string, status: 'passed' | 'failed', output: string): Reading['fact'] {
  // Package managers print the script that they run.
  const commands = [command, ...(output.match(/(?<=^[>$] ).{1,2000}/gm) ?? []).slice(0, MOST_LINES)];
  const summaries = isReadOnly(command) ? [] : summariesIn(commands.join('\n'), output);
  const last = summaries.at(-1);
  if (!last) return status === 'failed' && cannotStart(command, output) ? 'cannot_start' : null;
  if (ranNoTest(summaries, commands, output)) return status === 'passed' || last.refuses ? 'no_test' : null;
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
