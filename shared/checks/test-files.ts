import { digest } from './digest.ts';

/** What a test file holds, outside its comments and strings. */
export interface Tally {
  /** The name of each case. */
  cases: string[];
  assertions: number;
  skips: number;
  /** Cases that are only announced. */
  todos: number;
}

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|rb|cs|php|swift|dart|exs?|c|cc|cpp|sh|bash|bats)$/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|\w+\.\w*tests?)\//i;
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
const REGEX_LITERAL = String.raw`/(?<=[(,=:[!&|]\s{0,40}/)(?:[^/\\\n]|\\.)*/?`;
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'g');
const NOT_CODE = {
  hash: anyOf(String.raw`(?<![$\w{])#.*|\n=begin[^]*?(?:\n=end|$)`, TRIPLE_QUOTED, string('"'), string("'")),
  rust: anyOf(SLASH_COMMENT, 'r#"[^]*?(?:"#|$)', String.raw`'\\?.'`, string('"', '')),
  slash: anyOf(SLASH_COMMENT, TRIPLE_QUOTED, string('"'), string("'"), string('`', ''), REGEX_LITERAL),
};

const isShell = (path: string): boolean => /\.(?:sh|bash|bats)$|^[^.]+$/.test(nameOf(path));

/** The text without comments, and with a digest for each string, so that neither can pass for code. */
export function codeOf(path: string, text: string): string {
  const usesHash = isShell(path) || /\.(?:py|rb|exs?|toml|ini|cfg|ya?ml)$/.test(path);
  const pattern = NOT_CODE[usesHash ? 'hash' : path.endsWith('.rs') ? 'rust' : 'slash'];
  return text
    .replaceAll('\r\n', '\n')
    .replace(pattern, (found) => (/^(?:\/[/*]|#|\n=)/.test(found) ? ' ' : `"_${digest(found.slice(1, -1))}"`));
}

const CASE = anyOf(
  String.raw`(?<![\w.$])(?:[xf]?it|x?test|specify|scenario|(?:t|Deno)\.(?:test|Run))(?:\.(?!todo|describe|step)\w{1,20}){0,3}[\s(]{1,80}("\w+")`,
  String.raw`(?<![\w.$])(?:it|test)(?:\.\w{1,20}){0,2}\.(?:each|for)\b|(?<![\w.$])(?:it|test)\((?=\s{0,80}\w)`,
  String.raw`\b(?:def|func|function) ((?:[tT]est|Fuzz|Example)\w*)|(?<=\n)(test_\w+) ?\(\)`,
  String.raw`(?:#\[(?:\w{1,20}::)?(?:rs)?test\b|@(?:Parameterized|Repeated)?Test\b|\[(?:Fact|Theory|Test|TestMethod|TestCase)\b)(?=(?:[^]{0,200}?\b(?:fn|void|fun|Task) (\w{1,200}))?)`,
  String.raw`\bTEST(?:_F|_P|_CASE)?\(([^)]{0,200})`,
);
const ASSERTION = anyOf(
  String.raw`(?<![\w$])(?:(?:debug_)?assert|refute)(?:\w{0,40}(?:!|\.\w{1,40})?(?:<\w{1,60}>)? ?\(|\w{0,40} (?!from\b)(?=[\w"[{$!-]))`,
  String.raw`\b(?:expect(?<!\.expect)(?:\.\w{1,20})?|(?:Collection|String)?Assert\.\w{1,40}(?:<\w{1,60}>)?|(?:EXPECT|ASSERT)_\w{1,40}|XCTAssert\w{0,40}) ?[({]`,
  String.raw`\b(?:t\.(?:Error|Fatal|Fail)\w{0,4}|t\.(?:is|not|true|false|ok|equal|same|throws)|require\.[A-Z]\w{0,40}|pytest\.raises|verify)\(`,
  String.raw`(?<![\w.])(?:(?:deepS|s)trictEqual|deepEqual|equal|ok|throws|rejects)\(|\.(?:should|Should\w{0,20}|must_\w{1,20})\b|\bis_expected\b|\.expect\(\d`,
);
const SHELL_ASSERTION = /(?<![\w-])(?:assert\w*|fail|diff|cmp|grep|test|exit [1-9]|\[\[?)(?=\s|$)/g;
const SCRIPT_ASSERTION = /\b(?:throw|raise)\b|\bexit\([1-9]/g;
const SKIP = anyOf(
  String.raw`\b(?:it|test|describe|suite|context|t|this)(?:\.\w{1,20})?\.(?:skip|skipIf|runIf|only|fixme|fails|failing)\b|\bt\.todo\(`,
  String.raw`(?<![\w.])(?:x(?:it|test|describe|context|specify)|fit|fdescribe)[ (]\s{0,80}"`,
  String.raw`(?<="\s{0,80},\s{0,80}(?:\{[^{}]{0,80})?)\b(?:skip|only|todo): ?(?:true|")`,
  String.raw`\b(?:mark|pytest|unittest)\.(?:skip|xfail|expectedFailure)|@(?:skip|expectedFailure)|\b(?:skipTest|SkipTest|collect_ignore|pytest_(?:ignore_collect|collection_modifyitems))`,
  String.raw`\b[tb]\.Skip(?:f|Now)?\(|#\[ignore\b|#\[cfg\(any\(\)\)|@(?:Disabled|Ignore)|\bassumeTrue\(false|[[,] ?Ignore[(\]]|\bSkip ?= ?"|\bAssert\.(?:Ignore|Inconclusive)|markTestSkipped`,
  String.raw`\n[ \t]*(?:skip|pending)(?=[ (]"|[ \t]*\n)`,
);

export function tally(path: string, text: string): Tally {
  const code = codeOf(path, text).replace(/^(?:import|from|use|using) .*/gm, '');
  const amount = (pattern: RegExp): number => code.match(pattern)?.length ?? 0;
  const cases = [...code.matchAll(CASE)].map((match) => match.slice(1).find(Boolean) ?? '');
  // In a Rust source file, the assertions before its tests belong to the program.
  const tested =
    path.endsWith('.rs') && !TEST_FOLDER.test(path) ? (/#\[(?:cfg\(|\w+::)?test.*/s.exec(code)?.[0] ?? '') : code;
  const assertions = tested.match(isShell(path) ? SHELL_ASSERTION : ASSERTION)?.length ?? 0;
  const isPlainScript = cases.length === 0 && !TEST_FOLDER.test(path) && !path.endsWith('.rs');
  return {
    cases,
    assertions: assertions + (isPlainScript ? amount(SCRIPT_ASSERTION) : 0),
    skips: amount(SKIP) + (/^\/\/go:build ignore/m.test(text) ? 1 : 0),
    todos: amount(/\b(?:it|test)\.todo\b/g),
  };
}
