// A check is one exact command line. This file says which lines can be checks, and recognises them in a shell call.
// Claude Code's module loads it too, so it uses no Node API.

import { clip } from '../text/display.ts';
import { digest } from './digest.ts';
import { lexShell, splitCommands, type Token, type Word, wordsOf } from './lexer.ts';

const isOperator = (token: Token | undefined, ...texts: string[]): boolean =>
  token?.kind === 'operator' && texts.includes(token.text);
const isPipe = (token: Token): boolean => isOperator(token, '|', '|&');
/** Whether the token is `2>&1`. */
const mergesErrors = (token: Token | undefined): boolean =>
  token?.kind === 'redirection' && token.operator === '2>&' && token.target === '1';

/** Matches the programs that only shorten or copy output. The last two are PowerShell's. */
const PASSES_OUTPUT_ON = /^(?:tail|head|tee|select-object|tee-object)$/i;
/** Matches commands that test nothing, such as `echo done` and `exit 0`. */
const ALWAYS_SUCCEEDS = /^(?:(?:true|:|echo|printf|cd|sleep|write-output|write-host)(?: |$)|exit 0$)/i;
/** Matches a shell's name or path, such as `sh`, `/bin/bash` or `pwsh.exe`. */
const SHELL = /(?:^|[\\/])(?:(?:ba|z|da)?sh|pwsh|powershell)(?:\.exe)?$/i;

const HOW_IT_HIDES: Record<string, string> = {
  '\n': 'it has several lines, and only the last one gives the exit status',
  ';': 'with ";" or a loop, only the last command gives the exit status',
  '||': 'the command after "||" replaces a failing exit status',
  '|': 'a pipe has only the exit status of its last command',
  '&': 'nothing waits for a command that "&" puts in the background',
};

/** Drops a closing semicolon, and any `2>&1 | tail`, `| head` or `| tee` at the end. */
function withoutOutputFilters(all: Token[]): Token[] {
  let end = all.findLastIndex((token) => !isOperator(token, ';', '\n')) + 1;
  for (let at = end - 1; at > 0; at--) {
    const [token, next] = [all[at] as Token, all[at + 1]];
    if (token.kind !== 'operator') continue;
    if (!isPipe(token) || next?.kind !== 'word' || !PASSES_OUTPUT_ON.test(next.text)) break;
    end = mergesErrors(all[at - 1]) ? at - 1 : at;
  }
  return all.slice(0, end);
}

/** Matches the flag that gives a shell its script, such as `-c`, `-lc` or `-Command`. */
const SCRIPT_FLAG = /^-(?:[eilux]*c|command)$/i;

/** Returns the script in a command such as `bash -c '…'`. No other quoted text is read as shell syntax. */
function scriptOf(words: string[]): string | undefined {
  const shell = words.findIndex((word) => SHELL.test(word));
  const flag = words.findIndex((word, at) => at > shell && SCRIPT_FLAG.test(word));
  return shell < 0 || flag < 0 ? undefined : words[flag + 1];
}

/** Says how the line could succeed although one of its commands fails, or returns null if it cannot. */
function howFailureHides(tokens: Token[]): string | null {
  for (const [at, token] of tokens.entries()) {
    if (token.kind !== 'operator' || isOperator(token, '&&', '(', ')')) continue;
    // Before a command, "&" is PowerShell's way to call a program by its path.
    if (token.text === '&' && (at === 0 || isOperator(tokens[at - 1], '&&'))) continue;
    return HOW_IT_HIDES[token.text] ?? HOW_IT_HIDES[token.text.charAt(0)] ?? null;
  }
  const scripts = splitCommands(tokens).flatMap((command) => scriptOf(wordsOf(command)) ?? []);
  return scripts.map((script) => howFailureHides(lexShell(script.replace(/[;\s]$/, '').trim()))).find(Boolean) ?? null;
}

/** Matches any control character except a tab or a line break. */
const CONTROL_CHARACTER = /[^\P{Cc}\t\r\n]/u;

/** Returns the command line that a check stands for, or a sentence that says why it is refused and what to write. */
export function readCheck(line: string): { command: string } | { fault: string } {
  if (CONTROL_CHARACTER.test(line)) return { fault: 'The check holds a control character. Write it as plain text.' };
  const text = line.replace(/\r\n?/g, '\n').trim();
  const tokens = withoutOutputFilters(lexShell(text));
  const refuse = (why: string): { fault: string } => ({ fault: `The check \`${clip(text, 200)}\` ${why}` });
  if (tokens.length === 0) return { fault: 'The check is empty. Give a command that exits 0 once the work is right.' };
  const how = howFailureHides(tokens);
  if (how) return refuse(`could hide a failure: ${how}. Join commands with &&, or put them in a script and run that.`);
  if (isOperator(tokens[0], '&&') || isOperator(tokens.at(-1), '&&')) return refuse('lacks a command beside its &&.');
  if (splitCommands(tokens).every((command) => ALWAYS_SUCCEEDS.test(wordsOf(command).join(' '))))
    return refuse('tests nothing. Give a command that fails while the work is wrong.');
  return { command: text.slice(0, tokens.at(-1)?.end) };
}

/** Splits a line such as `npm test | grep fail` at its first pipe. Returns null for a line that does not end in pipes. */
export function splitAtPipe(line: string): { command: string; filters: string } | null {
  const tokens = lexShell(line.trimEnd());
  const at = tokens.findIndex(isPipe);
  const pipe = tokens[at];
  if (!pipe || tokens.slice(at).some((token) => token.kind === 'operator' && !isPipe(token))) return null;
  return { command: line.slice(0, pipe.start), filters: line.slice(pipe.end) };
}

// Folders

/** Matches the start of `C:\app`, `\\server\share` and `//server/share`. */
const WINDOWS_PATH = /^(?:[a-z]:(?:[\\/]|$)|\\\\|\/\/[^/])/i;
/** Matches a single quote, straight or curly. PowerShell ends a quotation at either kind. */
const POWERSHELL_QUOTE = /['‘’‚‛]/g;
/** Matches the start that `commandInFolder` gives a line for PowerShell, and captures the folder. */
const POWERSHELL_CD = /^Set-Location -LiteralPath '((?:[^']|'')*)' -ErrorAction Stop; /;
/** Matches the `/c` in `/c/app`, which is how Git Bash writes `C:`. */
const GIT_BASH_DRIVE = /^\/([a-z])(?=\/|$)/;

/**
 * Resolves `path` against `base` to one spelling, so that folders can be compared. A Windows path gets forward slashes
 * and lower case.
 */
function resolveFolder(base: string, path: string): string {
  const isWindows = WINDOWS_PATH.test(path) || WINDOWS_PATH.test(base);
  const normalise = (text: string): string => (isWindows ? text.toLowerCase() : text).replaceAll('\\', '/');
  const target = isWindows ? normalise(path).replace(GIT_BASH_DRIVE, '$1:') : normalise(path);
  const whole = target.startsWith('/') || WINDOWS_PATH.test(target) || !base ? target : `${normalise(base)}/${target}`;
  const segments: string[] = [];
  for (const segment of whole.split('/')) {
    if (segment === '..' && (segments.at(-1) ?? '..') !== '..') segments.pop();
    else if (segment && segment !== '.') segments.push(segment);
  }
  const root = isWindows && whole.startsWith('//') ? '//' : whole.startsWith('/') ? '/' : '';
  return root + segments.join('/');
}

const NEEDS_NO_QUOTES = /^[\w/.:+-]+$/;

/** Quotes text as one word for a POSIX shell. */
export const quoteForShell = (text: string): string =>
  NEEDS_NO_QUOTES.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** Whether a line may change the current folder, which matters where the host keeps one shell for all calls. */
export const mayChangeFolder = (command: string): boolean => /\b(?:cd|pushd|Set-Location)\b/.test(command);

/** Writes the line that runs a check of `folder` from `cwd`. No part of the check runs if the folder is gone. */
export function commandInFolder(command: string, folder: string, cwd: string, shell: 'posix' | 'powershell'): string {
  if (resolveFolder(cwd, folder) === resolveFolder('', cwd)) return command;
  if (shell === 'powershell')
    return `Set-Location -LiteralPath '${folder.replace(POWERSHELL_QUOTE, '$&$&')}' -ErrorAction Stop; ${command}`;
  // A check that an earlier version stored may hold `;` or `||`. A subshell keeps all of it behind the `cd`.
  const guarded = howFailureHides(lexShell(command)) ? `(\n${command}\n)` : command;
  return `cd ${quoteForShell(folder.replace(/^[-~]/, './$&'))} && ${guarded}`;
}

// Recognising a line

const LONGEST_KEY = 160;

const hashIfLong = (text: string): string => (text.length > LONGEST_KEY ? `#${digest(text)}` : text);

/** Splits at each `&&` outside brackets. From the first other operator on, the rest of the line is one piece. */
function splitAtAnd(tokens: Token[]): Token[][] {
  const pieces: Token[][] = [[]];
  let depth = 0;
  let isChain = true;
  for (const token of tokens) {
    if (isOperator(token, '(', ')')) depth += isOperator(token, '(') ? 1 : -1;
    else if (token.kind === 'operator' && depth === 0) isChain &&= token.text === '&&';
    if (isChain && depth === 0 && token.kind === 'operator' && token.text === '&&') pieces.push([]);
    else pieces.at(-1)?.push(token);
  }
  return pieces;
}

/** The folder that a plain `cd folder` moves to, or null if the command is any other. */
function folderAfter([program, target, ...more]: Token[], folder: string): string | null {
  const isLiteral = (token?: Token): token is Word => token?.kind === 'word' && !token.expands;
  const isMove = isLiteral(program) && program.text === 'cd' && isLiteral(target) && more.length === 0;
  return isMove && !/^[-~]/.test(target.text) ? resolveFolder(folder, target.text) : null;
}

/** Matches a doubled quote, which is how PowerShell writes one inside a quotation. */
const DOUBLED_QUOTE = /(['‘’‚‛])\1/g;
const CHANGES_FOLDER = /^(?:cd|pushd|popd|Set-Location)$/;

/**
 * Names each command that a line joins with `&&`, together with the folder in which it runs. For example, `cd api &&
 * npm test` from `/app` gives `["/app/api"] npm test`. Two lines are the same check if their names are equal. The
 * spaces between words, comments and `2>&1` make no difference, and everything else does.
 */
export function commandsOf(line: string, start: string): string[] {
  const whole = line.replaceAll('\r\n', '\n').trim();
  const [move = '', movedTo] = POWERSHELL_CD.exec(whole) ?? [];
  const text = whole.slice(move.length);
  let folder = resolveFolder(start.replaceAll('\r\n', '\n'), movedTo?.replace(DOUBLED_QUOTE, '$1') ?? '.');
  const pieces = splitAtAnd(lexShell(text).filter((token) => !mergesErrors(token)));
  return pieces.flatMap((tokens, at) => {
    const isLast = at === pieces.length - 1;
    const next = isLast ? null : folderAfter(tokens, folder);
    if (next !== null) {
      folder = next;
      return [];
    }
    const words = tokens.map((token) => text.slice(token.start, token.end));
    // Unwrap the subshell in which `commandInFolder` puts an old check.
    const isInSubshell = isLast && words[0] === '(' && words[1] === '\n' && words.at(-1) === ')';
    if (isInSubshell && !text.includes('(\n', tokens[1]?.end))
      return commandsOf(text.slice(tokens[1]?.end, tokens.at(-1)?.start), folder);
    const name = hashIfLong(`${JSON.stringify([folder])} ${words.join(' ')}`);
    // After a command such as `cd $DIR` the folder is unknown, so it gets a name that equals no other.
    if (CHANGES_FOLDER.test(words[0] ?? '')) folder = `?${digest(name)}`;
    return name;
  });
}

/** The key under which the result of a line is stored. */
export const keyOfCommands = (commands: string[]): string => hashIfLong(commands.join(' && '));
