// Splits a shell line into words, redirections and operators, so that quoted text is never taken for syntax.

/** Where a token stands in the line. */
interface Span {
  start: number;
  end: number;
}

export interface Word extends Span {
  kind: 'word';
  /** The word without its quotes. Variables and substitutions stay as they were written. */
  text: string;
  quoted: boolean;
  /** Whether the shell would fill in a variable or a substitution. */
  expands: boolean;
}

interface Redirection extends Span {
  kind: 'redirection';
  operator: string;
  /** The file, or the body of a here-document. */
  target: string;
  expands: boolean;
}

export type Token = Word | Redirection | (Span & { kind: 'operator'; text: string });

/** Matches what separates commands, such as `&&`, `|`, `;`, a bracket or a line break. */
const OPERATOR = /&&|\|\||\|&|;;|[|&;()\n]/y;
/** Matches `>`, `2>>`, `2>&`, `&>` or `<<` with the spaces after it, but not the substitution `<(…)`. */
const REDIRECTION = /(?:\d{0,2}(?:<<<|<<-?|<>|>>|>&|<&|>\||[<>])|&>>?)(?!\()[ \t]*/y;
/** Matches a run of characters that have no special meaning to the shell. */
const PLAIN_RUN = /[^\s|&;()<>'"`\\$]+/y;
/** Matches the start of what the shell fills in, such as `$HOME`, `${a}`, `$(date)` or a backtick. */
const EXPANSION = /\$[\w{(?@*#!]|`/;

function matchAt(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(source)?.[0];
}

/** The index of the `quote` that closes the one before `from`, or the end of the source. */
function closingQuote(source: string, from: number, quote: string): number {
  let at = from;
  while (at < source.length && source[at] !== quote) at += quote !== "'" && source[at] === '\\' ? 2 : 1;
  return at;
}

function closingParenthesis(source: string, from: number): number {
  let at = from;
  for (let depth = 1; at < source.length; at++) {
    const character = source.charAt(at);
    if (character === "'" || character === '"') at = closingQuote(source, at + 1, character);
    else if (character === '(') depth++;
    else if (character === ')' && --depth === 0) break;
  }
  return at;
}

/** Reads the word that begins at `start`. It may have several parts, as `--name="a b"$c` does. */
function readWord(source: string, start: number): Word {
  const word: Word = { kind: 'word', text: '', quoted: false, expands: false, start, end: start };
  while (word.end < source.length) {
    const at = word.end;
    const [character, next] = [source.charAt(at), source.charAt(at + 1)];
    const plain = matchAt(PLAIN_RUN, source, at);
    let end = at + 1;
    if (plain) {
      word.text += plain;
      end = at + plain.length;
    } else if (character === "'" || character === '"') {
      end = closingQuote(source, at + 1, character) + 1;
      const inside = source.slice(at + 1, end - 1);
      word.text += character === '"' ? inside.replace(/\\(["\\$`])/g, '$1') : inside;
      word.expands ||= character === '"' && EXPANSION.test(inside.replace(/\\./g, ''));
      word.quoted = true;
    } else if (character === '`' || ('$<>'.includes(character) && next === '(')) {
      end = (character === '`' ? closingQuote(source, at + 1, '`') : closingParenthesis(source, at + 2)) + 1;
      word.text += source.slice(at, end);
      word.expands = true;
    } else if (character === '\\') {
      // A backslash before a letter, a digit or a dot is kept, because it is most likely part of a Windows path.
      if (next !== '\n') word.text += /[\p{L}\p{N}_.]/u.test(next) ? character + next : next;
      word.quoted = true;
      end = at + 2;
    } else if (character === '$') {
      word.text += character;
      word.expands ||= EXPANSION.test(character + next);
    } else break;
    word.end = Math.min(end, source.length);
  }
  return word;
}

function endOfLine(source: string, from: number): number {
  const end = source.indexOf('\n', from);
  return end < 0 ? source.length : end;
}

/** Puts a here-document's body in place of its delimiter, and returns where the next line starts. */
function readHeredoc(source: string, from: number, heredoc: Redirection): number {
  const body: string[] = [];
  let at = from;
  while (at < source.length) {
    const line = source.slice(at, endOfLine(source, at));
    at += line.length + 1;
    if (line.trim() === heredoc.target) break;
    body.push(line);
  }
  heredoc.target = body.join('\n');
  heredoc.expands &&= EXPANSION.test(heredoc.target);
  return at;
}

/** Matches `<<` and `<<-`, but not `<<<`. */
const OPENS_HEREDOC = /^\d*<<-?$/;

/**
 * Splits a line into tokens, and drops its comments. The token of a line break also covers the here-documents that
 * follow it.
 */
export function lexShell(source: string): Token[] {
  const tokens: Token[] = [];
  const heredocs: Redirection[] = [];
  let at = 0;
  while (at < source.length) {
    const start = at;
    const redirects = matchAt(REDIRECTION, source, at);
    const text = matchAt(OPERATOR, source, at);
    if (redirects) {
      const { text: target, end, quoted, expands } = readWord(source, at + redirects.length);
      const token: Redirection = { kind: 'redirection', operator: redirects.trim(), target, expands, start, end };
      if (OPENS_HEREDOC.test(token.operator)) heredocs.push(Object.assign(token, { expands: !quoted }));
      tokens.push(token);
      at = end;
    } else if (text) {
      at += text.length;
      if (text === '\n') for (const heredoc of heredocs.splice(0)) at = readHeredoc(source, at, heredoc);
      tokens.push({ kind: 'operator', text, start, end: at });
    } else if (source.startsWith('\\\n', at)) at += 2;
    else if (/\s/.test(source.charAt(at))) at++;
    else if (source[at] === '#') at = endOfLine(source, at);
    else {
      const word = readWord(source, at);
      tokens.push(word);
      at = Math.max(word.end, at + 1);
    }
  }
  return tokens;
}

/** Groups the tokens between operators, which gives one list for each command. */
export function splitCommands(tokens: Token[]): Token[][] {
  const commands: Token[][] = [[]];
  for (const token of tokens) {
    if (token.kind === 'operator') commands.push([]);
    else commands.at(-1)?.push(token);
  }
  return commands.filter((command) => command.length > 0);
}

export const wordsOf = (tokens: Token[]): string[] =>
  tokens.flatMap((token) => (token.kind === 'word' ? token.text : []));
