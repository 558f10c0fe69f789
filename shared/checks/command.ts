// A check is one exact command line. This file says which lines can be checks, and recognises them in a shell call.
// Claude Code's module loads it too, so it uses no Node API.

import { clip } from '../text/display.ts';
import { digest } from './digest.ts';
import { lexShell, splitCommands, type Token, type Word, wordsOf } from './lexer.ts';

const isOperator = (token: Token | undefined, ...texts: string[]): boolean =>
  token?.kind === 'operator' && texts.includes(token.text);
const isPipe = (token: Token): boolean => isOperator(token, '|', '|&');
const mergesErrors = (token: Token | undefined): boolean =>
  token?.kind === 'redirection' && token.operator === '2>&' && token.target === '1';

/** Programs that only shorten or copy output. The last two are PowerShell's. */
const PASSES_OUTPUT_ON = /^(?:tail|head|tee|select-object|tee-object)$/i;
const ALWAYS_SUCCEEDS = /^(?:(?:true|:|echo|printf|cd|sleep|write-output|write-host)(?: |$)|exit 0$)/i;
const SHELL = /(?:^|[\\/])(?:(?:ba|z|da)?sh|pwsh|powershell)(?:\.exe)?$/i;

const HOW_IT_HIDES: Record<string, string> = {
  '\n': 'it has several lines, and only the last one gives the exit status',
  ';': 'with ";" or a loop, only the last command gives the exit status',
  '||': 'the command after "||" replaces a failing exit status',
  '|': 'a pipe has only the exit status of its last command',
  '&': 'nothing waits for a command that "&" puts in the background',
};

/** Drops a closing semicolon, and any `2>&1 | tail`, `| head` or `| tee` at the end. */
function withoutEnding(all: Token[]): Token[] {
  let end = all.findLastIndex((token) => !isOperator(token, ';', '\n')) + 1;
  for (let at = end - 1; at > 0; at--) {
    const [token, next] = [all[at] as Token, all[at + 1]];
    if (token.kind !== 'operator') continue;
    if (!isPipe(token) || next?.kind !== 'word' || !PASSES_OUTPUT_ON.test(next.text)) break;
    end = mergesErrors(all[at - 1]) ? at - 1 : at;
  }
  return all.slice(0, end);
}

/** The line that a command such as `bash -c '…'` runs. It is the only quoted text that counts as syntax. */
function scriptOf(words: string[]): string | undefined {
  const shell = words.findIndex((word) => SHELL.test(word));
  const flag = words.findIndex((word, at) => at > shell && /^-(?:[eilux]*c|command)$/i.test(word));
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

/** Returns the command line that a check stands for, or a sentence that says why it is refused and what to write. */
export function readCheck(line: string): { command: string } | { fault: string } {
  if (/[^\P{Cc}\t\r\n]/u.test(line)) return { fault: 'The check holds a control character. Write it as plain text.' };
  const text = line.replace(/\r\n?/g, '\n').trim();
  const tokens = withoutEnding(lexShell(text));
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

const WINDOWS_PATH = /^(?:[a-z]:(?:[\\/]|$)|\\\\|\/\/[^/])/i;
/** PowerShell ends a quotation at a curly quote too. */
const POWERSHELL_QUOTE = /['‘’‚‛]/g;
const POWERSHELL_MOVE = /^Set-Location -LiteralPath '((?:[^']|'')*)' -ErrorAction Stop; /;

/** Gives one spelling of `path` as seen from `base`. A Windows path gets forward slashes and small letters. */
function resolveFolder(base: string, path: string): string {
  const isWindows = WINDOWS_PATH.test(path) || WINDOWS_PATH.test(base);
  const spelled = (text: string): string => (isWindows ? text.toLowerCase() : text).replaceAll('\\', '/');
  const target = isWindows ? spelled(path).replace(/^\/([a-z])(?=\/|$)/, '$1:') : spelled(path);
  const whole = target.startsWith('/') || WINDOWS_PATH.test(target) || !base ? target : `${spelled(base)}/${target}`;
  const segments: string[] = [];
  for (const segment of whole.split('/')) {
    if (segment === '..' && (segments.at(-1) ?? '..') !== '..') segments.pop();
    else if (segment && segment !== '.') segments.push(segment);
  }
  const root = isWindows && whole.startsWith('//') ? '//' : whole.startsWith('/') ? '/' : '';
  return root + segments.join('/');
}

/** Quotes text as one word for a POSIX shell. */
export const quoteForShell = (text: string): string =>
  /^[\w/.:+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** Whether a line may leave a shell that outlives it in another folder. */
export const mayChangeFolder = (command: string): boolean => /\b(?:cd|pushd|Set-Location)\b/.test(command);

/** Writes the line that runs a check of `folder` from `cwd`. No part of the check runs if the folder is gone. */
export function inFolder(command: string, folder: string, cwd: string, shell: 'posix' | 'powershell'): string {
  if (resolveFolder(cwd, folder) === resolveFolder('', cwd)) return command;
  if (shell === 'powershell')
    return `Set-Location -LiteralPath '${folder.replace(POWERSHELL_QUOTE, '$&$&')}' -ErrorAction Stop; ${command}`;
  // A check that an earlier version stored may hold `;` or `||`.
  const guarded = howFailureHides(lexShell(command)) ? `(\n${command}\n)` : command;
  return `cd ${quoteForShell(folder.replace(/^[-~]/, './$&'))} && ${guarded}`;
}

// Recognising a line

const LONGEST_KEY = 160;
const shortened = (text: string): string => (text.length > LONGEST_KEY ? `#${digest(text)}` : text);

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

/**
 * Names each command that a line joins with `&&`, together with the folder in which it runs. Two lines are the same
 * check when these names are equal. Only the spaces between words, a comment and `2>&1` make no difference.
 */
export function commandsOf(line: string, start: string): string[] {
  const whole = line.replaceAll('\r\n', '\n').trim();
  const [move = '', movedTo] = POWERSHELL_MOVE.exec(whole) ?? [];
  const text = whole.slice(move.length);
  let folder = resolveFolder(start.replaceAll('\r\n', '\n'), movedTo?.replace(/(['‘’‚‛])\1/g, '$1') ?? '.');
  const pieces = splitAtAnd(lexShell(text).filter((token) => !mergesErrors(token)));
  return pieces.flatMap((tokens, at) => {
    const isLast = at === pieces.length - 1;
    const next = isLast ? null : folderAfter(tokens, folder);
    if (next !== null) {
      folder = next;
      return [];
    }
    const words = tokens.map((token) => text.slice(token.start, token.end));
    const isGuarded = isLast && words[0] === '(' && words[1] === '\n' && words.at(-1) === ')';
    if (isGuarded && !text.includes('(\n', tokens[1]?.end))
      return commandsOf(text.slice(tokens[1]?.end, tokens.at(-1)?.start), folder);
    const name = shortened(`${JSON.stringify([folder])} ${words.join(' ')}`);
    // After a move that only the shell can work out, the folder equals no other.
    if (/^(?:cd|pushd|popd|Set-Location)$/.test(words[0] ?? '')) folder = `?${digest(name)}`;
    return name;
  });
}

/** The key under which the result of a line is stored. */
export const keyOfCommands = (commands: string[]): string => shortened(commands.join(' && '));
