// Reads code of any common language just well enough to tell a change of layout from a change of meaning.
import { digest } from './digest.ts';
import { isShell } from './test-files.ts';

export const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'g');

// Each of these also matches when it is never closed, which keeps the scan linear.
const string = (quote: string, stop = '\\n'): string =>
  String.raw`${quote}[^${quote}\\${stop}]*(?:\\[^][^${quote}\\${stop}]*)*${quote}?`;
const COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const TRIPLE_QUOTED = `"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)`;
const REGEX = String.raw`/(?<=(?:[(,=:[!&|?]|=>|return)\s{0,40}/)(?:[^/\\\n]|\\.)*/?`;
const TEMPLATE = String.raw`\x60[^\x60\\$]*(?:(?:\\[^]|\$\{[^{}\n]{0,200}\}|\$)[^\x60\\$]*)*\x60?`;
const NOT_CODE = {
  hash: anyOf(String.raw`(?<![$\w{])#.*|\n=begin[^]*?(?:\n=end|$)`, TRIPLE_QUOTED, string('"'), string("'")),
  rust: anyOf(COMMENT, 'r#"[^]*?(?:"#|$)', String.raw`'\\?.'`, string('"', '')),
  go: anyOf(COMMENT, string('"'), string("'"), '`[^`]*`?'),
  slash: anyOf(COMMENT, TRIPLE_QUOTED, string('"'), `(?<!\\w)${string("'")}`, TEMPLATE, REGEX),
};

/** The text without comments, and with a digest for each string, so that neither can pass for code. */
export function codeOf(path: string, text: string): string {
  const usesHash = isShell(path) || /\.(?:py|rb|exs?|toml|ini|cfg|ya?ml)$/.test(path);
  const pattern = NOT_CODE[usesHash ? 'hash' : path.endsWith('.rs') ? 'rust' : path.endsWith('.go') ? 'go' : 'slash'];
  const quoted = (found: string): string => `"_${digest(found.slice(1, -1).replace(/\\(?=["'])/g, ''))}"`;
  return text
    .replaceAll('\r\n', '\n')
    .replace(pattern, (found) => (/^(?:\/[/*]|#|\n=)/.test(found) ? ' ' : quoted(found)));
}

export const withoutLayout = (code: string): string => code.replace(/\s+/g, '').replace(/,(?=[)\]}]|$)|[();]/g, '');

const BROKEN_LINE = /\\\n|(?<=[=+&|?]|=>)\n|\n(?=[.?+&|{])/g;
const ASSERTS = /\b(?:assert|expect|should|want|require\.)|equal/i;
const OPENS_VALUE = /(?:[^\s)>|]|[^\w>") |] |\b(?:return|default|import|type|const|let|var|in) )$/;
const IMPORT_OR_DOCSTRING = /^\s*(?:(?:import|from|use|using|package|require\w*) |"\w+"\s*$)|= ?require\("\w+"\)\s*$/;

/** A statement runs to the end of its line or its brackets. Each one in a block, and each row of a table, stands alone. */
export function statementsOf(code: string): string[] {
  const flat = code.replace(/\s+/g, (space) => (space.includes('\n') ? '\n' : ' ')).replace(BROKEN_LINE, ' ');
  const found: string[] = [];
  const open: string[] = [];
  let [start, isInRow] = [0, false];
  for (const { 0: mark, index } of `${flat}\n`.matchAll(/[()[\]{};\n]/g)) {
    const inside = open.at(-1) ?? 'block';
    let ends = inside === 'block' || (inside === 'row' && ')]}'.includes(mark));
    if ('([{'.includes(mark)) {
      const before = flat.slice(Math.max(index - 8, 0), index).replaceAll('\n', ' ');
      const isAsserted = inside !== 'block' && ASSERTS.test(flat.slice(start, Math.min(index, start + 80)));
      const isBlock = mark === '{' && !OPENS_VALUE.test(before) && (!isAsserted || /[)>] ?$/.test(before));
      const isRow: boolean = !isInRow && !isAsserted && '[{'.includes(inside) && /[[{,] ?$/.test(before);
      open.push(isBlock ? 'block' : isRow ? 'row' : mark);
      isInRow ||= isRow;
      ends = isBlock || isRow;
    } else if (')]}'.includes(mark) && open.pop() === 'row') isInRow = false;
    if (!ends) continue;
    found.push(flat.slice(start, index));
    start = index + 1;
  }
  return [...found, flat.slice(start)]
    .filter((one) => /\w/.test(one) && !IMPORT_OR_DOCSTRING.test(one))
    .map(withoutLayout);
}
