import { digest } from './digest.ts';

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|rb|cs|php|swift|dart|exs?|c|cc|cpp|sh|bash|bats)$/;
export const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|\w+\.\w*tests?)\//i;
const TEST_NAME =
  /^tests?[_.-]|[._-](?:tests?|spec|cy)\.\w+$|(?:Tests?|Spec|IT)\.\w+$|^Test[A-Z]|\.bats$|^conftest\.py$/;
const NOT_TESTS = /(?:^|\/)(?:node_modules|fixtures|__fixtures__|testdata)\//;

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const isNamedAsTest = (path: string): boolean => TEST_NAME.test(nameOf(path));

/** Any Rust file may hold tests. */
export function mayHoldTests(path: string): boolean {
  if (!CODE.test(path) || NOT_TESTS.test(path)) return false;
  return path.endsWith('.rs') || TEST_FOLDER.test(path) || isNamedAsTest(path);
}

// Each of these also matches when it is never closed, which keeps the scan linear.
const string = (quote: string, stop = '\\n'): string =>
  String.raw`${quote}[^${quote}\\${stop}]*(?:\\[^][^${quote}\\${stop}]*)*${quote}?`;
const SLASH_COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|$)`;
const TRIPLE_QUOTED = `"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)`;
const REGEX_LITERAL = String.raw`/(?<=(?:[(,=:[!&|?]|=>|return)\s{0,40}/)(?:[^/\\\n]|\\.)*/?`;
const TEMPLATE = String.raw`\x60[^\x60\\$]*(?:(?:\\[^]|\$\{[^{}\n]{0,200}\}|\$)[^\x60\\$]*)*\x60?`;
/** After a letter it is an apostrophe, as in JSX text. */
const SINGLE_QUOTED = `(?<!\\w)${string("'")}`;
export const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'g');
const NOT_CODE = {
  hash: anyOf(String.raw`(?<![$\w{])#.*|\n=begin[^]*?(?:\n=end|$)`, TRIPLE_QUOTED, string('"'), string("'")),
  rust: anyOf(SLASH_COMMENT, 'r#"[^]*?(?:"#|$)', String.raw`'\\?.'`, string('"', '')),
  go: anyOf(SLASH_COMMENT, string('"'), string("'"), '`[^`]*`?'),
  slash: anyOf(SLASH_COMMENT, TRIPLE_QUOTED, string('"'), SINGLE_QUOTED, TEMPLATE, REGEX_LITERAL),
};

export const isShell = (path: string): boolean => /\.(?:sh|bash|bats)$|^[^.]+$/.test(nameOf(path));

/** The text without comments, and with a digest for each string, so that neither can pass for code. */
export function codeOf(path: string, text: string): string {
  const usesHash = isShell(path) || /\.(?:py|rb|exs?|toml|ini|cfg|ya?ml)$/.test(path);
  const pattern = NOT_CODE[usesHash ? 'hash' : path.endsWith('.rs') ? 'rust' : path.endsWith('.go') ? 'go' : 'slash'];
  return text
    .replaceAll('\r\n', '\n')
    .replace(pattern, (found) => (/^(?:\/[/*]|#|\n=)/.test(found) ? ' ' : `"_${digest(found.slice(1, -1))}"`));
}
