export type ShellToken = { word: string } | { operator: string };

const OPERATOR = /&&|\|\||\|&|;;|[|&;()\n]/y;
const REDIRECTION = /(?:\d{0,2}(?:<<<|<<-?|>>|>&|<&|>\||[<>])|&>>?)(?!\()/y;
const PLAIN_RUN = /[^\s|&;()<>'"`\\$]+/y;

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

/** One word with its quotes removed. Substitutions stay as text: nothing here is ever expanded. */
function readWord(source: string, from: number): { word: string; end: number } {
  let word = '';
  let at = from;
  while (at < source.length) {
    const character = source.charAt(at);
    const plain = matchAt(PLAIN_RUN, source, at);
    let end = at + 1;
    if (plain) {
      word += plain;
      end = at + plain.length;
    } else if (character === "'" || character === '"') {
      end = closingQuote(source, at + 1, character) + 1;
      const quoted = source.slice(at + 1, end - 1);
      word += character === '"' ? quoted.replace(/\\(["\\$`])/g, '$1') : quoted;
    } else if (character === '`' || ('$<>'.includes(character) && source[at + 1] === '(')) {
      end = (character === '`' ? closingQuote(source, at + 1, '`') : closingParenthesis(source, at + 2)) + 1;
      word += source.slice(at, end);
    } else if (character === '\\') {
      if (source[at + 1] !== '\n') word += source.charAt(at + 1);
      end = at + 2;
    } else if (character === '$') word += character;
    else break;
    at = end;
  }
  return { word, end: at };
}

function endOfLine(source: string, from: number): number {
  const end = source.indexOf('\n', from);
  return end < 0 ? source.length : end;
}

function afterHeredoc(source: string, from: number, delimiter: string): number {
  let at = from;
  while (at < source.length) {
    const end = endOfLine(source, at);
    const isLast = source.slice(at, end).trim() === delimiter;
    at = end + 1;
    if (isLast) break;
  }
  return at;
}

/** Words and control operators. Comments, redirections and here-document bodies are left out. */
export function lexShell(source: string): ShellToken[] {
  const tokens: ShellToken[] = [];
  const heredocs: string[] = [];
  let redirection: string | undefined;
  let at = 0;
  while (at < source.length) {
    const redirects = matchAt(REDIRECTION, source, at);
    const operator = matchAt(OPERATOR, source, at);
    if (redirects) {
      redirection = redirects;
      at += redirects.length;
    } else if (operator) {
      tokens.push({ operator });
      at += operator.length;
      if (operator === '\n') for (const delimiter of heredocs.splice(0)) at = afterHeredoc(source, at, delimiter);
    } else if (source.startsWith('\\\n', at)) at += 2;
    else if (/\s/.test(source.charAt(at))) at++;
    else if (source[at] === '#') at = endOfLine(source, at);
    else {
      const { word, end } = readWord(source, at);
      if (!redirection) tokens.push({ word });
      else if (/^\d*<<-?$/.test(redirection)) heredocs.push(word);
      redirection = undefined;
      at = Math.max(end, at + 1);
    }
  }
  return tokens;
}
