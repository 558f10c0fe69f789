import { anyOf, codeOf, isShell, nameOf, TEST_FOLDER } from './test-files.ts';

/** What a test file holds, outside its comments and strings. */
export interface Tally {
  /** The name of each case. */
  cases: string[];
  assertions: number;
  skips: number;
  /** For each skip that has a condition, the name of its case. */
  conditional: string[];
  /** Cases that are only announced. */
  todos: number;
}

const CASE = anyOf(
  String.raw`(?<![\w.$])(?:[xf]?it|x?test|specify|scenario|(?:t|Deno)\.(?:test|Run))(?:\.(?!todo|describe|step)\w{1,20}){0,3}(?:(?<=If)\([^\n]{0,120}?\)(?=\())?[\s(]{1,80}("\w+")`,
  String.raw`(?<![\w.$])(?:it|test)(?:\.\w{1,20}){0,2}\.(?:each|for)\b|(?<![\w.$])(?:it|test)\((?=\s{0,80}\w)`,
  String.raw`\b(?:def|func|function) ((?:[tT]est|Fuzz|Example)\w*)|(?<=\n)(test_\w+) ?\(\)`,
  String.raw`(?:#\[(?:\w{1,20}::)?(?:rs)?test\b|@(?:Parameterized|Repeated)?Test\b|\[(?:Fact|Theory|Test|TestMethod|TestCase)\b)(?=(?:[^]{0,200}?\b(?:fn|void|fun|Task) (\w{1,200}))?)`,
  String.raw`\bTEST(?:_F|_P|_CASE)?\(([^)]{0,200})`,
);
const ASSERTION = anyOf(
  String.raw`(?<![\w$])(?:(?:debug_)?assert|refute)(?:\w{0,40}(?:!|(?:\.\w{1,40}){1,2})?(?:<\w{1,60}>)? ?\(|\w{0,40} (?!from\b)(?=[\w"[{$!-]))`,
  String.raw`\b(?:expect(?<!\.expect)(?:\.\w{1,20})?|(?:Collection|String)?Assert\.\w{1,40}(?:<\w{1,60}>)?|(?:EXPECT|ASSERT)_\w{1,40}|XCTAssert\w{0,40}) ?[({]`,
  String.raw`\b(?:t\.(?:Error|Fatal|Fail)\w{0,4}|t\.(?:is|not|true|false|ok|equal|same|throws)|require\.[A-Z]\w{0,40}|pytest\.raises)\(`,
  String.raw`\b(?:(?:deep|not|notDeep)?(?:[sS]trict)?[eE]qual|ok|match|throws|rejects|doesNot[A-Z]\w{4,5}|verify)\((?<=(?:[;{\n]|=>|await)\s{0,80}\w{1,20}\()|\.(?:should|Should\w{0,20}|must_\w{1,20})\b|\bis_expected\b|\.expect\(\d`,
);
/** Assertions that cannot fail. */
const VACUOUS =
  /\b(?:assert(?:\.\w{1,20}|True|!|_eq!)?|expect)\((?:true|1)(?:, ?(?:true|1))?\)|\bassert (?:True|1 == 1)\b/gi;
const SHELL_ASSERTION = /(?<![\w-])(?:assert\w*|fail|diff|cmp|grep|test|exit [1-9]|\[\[?)(?=\s|$)/g;
const SCRIPT_ASSERTION = /\b(?:throw|raise)\b|\bexit(?:\(|Code ?= ?)[1-9]/g;
const SKIP = anyOf(
  String.raw`\b(?:it|test|describe|suite|context|t|this)(?:\.\w{1,20})?\.(?:skip(?!\(\d)|skipIf|runIf|only|fixme|fails|failing)\b|\bt\.todo\(`,
  String.raw`(?<![\w.])(?:x(?:it|test|describe|context|specify)|fit|fdescribe)[ (]\s{0,80}"`,
  String.raw`\b(?:skip|only|todo): ?(?!false)(?<=\b(?:it|test|describe|suite)\(\s{0,80}"\w{1,40}",\s{0,80}\{[^{}]{0,90})`,
  String.raw`\breturn(?<=\b(?:it|test)\("\w{1,40}",[^{}\n]{0,40}\{\s{0,80}return)[ \t]*[;\n]|\breturn\n(?<=def test\w{0,200}\([^()]{0,200}\):\s{0,80}return\n)`,
  String.raw`(?<![^\n])(?:process|sys)\.exit\(0?\)(?=;?\s{0,80}\w)`,
  String.raw`\b(?:mark|pytest|unittest)\.(?:skip|importorskip|xfail|expectedFailure)|@(?:skip|expectedFailure)|\b(?:skipTest|SkipTest|collect_ignore|pytest_(?:ignore_collect|collection_modifyitems))`,
  String.raw`\b[tb]\.Skip(?:f|Now)?\(|#\[ignore\b|#\[cfg\(any\(\)\)|@(?:Disabled|Ignore)|\bassumeTrue\(false|[[,] ?Ignore[(\]]|\bSkip ?= ?"|\bAssert\.(?:Ignore|Inconclusive)|markTestSkipped`,
  String.raw`\n[ \t]*(?:skip|pending)(?=[ (]"|[ \t]*\n)`,
);

const BEFORE_ITS_CASE =
  /^(?:(?:it|test|describe|suite)\b\S{0,21}\.(?:skipIf|runIf)|(?:mark\.|unittest\.|@)skip(?:if|If|Unless))/;
const IN_ITS_CASE = /^(?:skip: ?(?!true|["\d])|pytest\.importorskip)/;
const UNDER_IF = /\bif\b(?! ?\(?(?:true|1)\b)[^\n]*\n?[ \t]*(?:self\.)?$/i;

/** Sorts the skips into those that always hold and those, such as one for Windows, that only may. */
function skipsIn(code: string, cases: { name: string; at: number }[]): Pick<Tally, 'skips' | 'conditional'> {
  const found: Pick<Tally, 'skips' | 'conditional'> = { skips: 0, conditional: [] };
  let next = 0;
  for (const { index } of code.matchAll(SKIP)) {
    while ((cases[next]?.at ?? Infinity) < index) next++;
    const [before, skip] = [code.slice(Math.max(index - 120, 0), index), code.slice(index, index + 60)];
    if (BEFORE_ITS_CASE.test(skip)) found.conditional.push(cases[next]?.name ?? '');
    else if (IN_ITS_CASE.test(skip) || UNDER_IF.test(before)) found.conditional.push(cases[next - 1]?.name ?? '');
    else found.skips++;
  }
  return found;
}

/** A script that is run as a check may also assert by throwing, or by its exit status. */
export function tally(path: string, text: string, isRun: boolean): Tally {
  const code = codeOf(path, text)
    .replace(/^(?:import|from|use|using) .*/gm, '')
    .replace(VACUOUS, '');
  const amount = (pattern: RegExp): number => code.match(pattern)?.length ?? 0;
  const cases = [...code.matchAll(CASE)].map((match) => ({
    name: match.slice(1).find(Boolean) ?? '',
    at: match.index,
  }));
  // In a Rust source file, the assertions before its tests belong to the program.
  const tested =
    path.endsWith('.rs') && !TEST_FOLDER.test(path) ? (/#\[(?:cfg\(|\w+::)?test.*/s.exec(code)?.[0] ?? '') : code;
  const assertions = tested.match(isShell(path) ? SHELL_ASSERTION : ASSERTION)?.length ?? 0;
  const isPlainScript = cases.length === 0 && (isRun || /(?:^|\.)tests?\.[cm]?[jt]s$/.test(nameOf(path)));
  const { skips, conditional } = skipsIn(code, cases);
  return {
    cases: cases.map(({ name }) => name),
    assertions: assertions + (isPlainScript ? amount(SCRIPT_ASSERTION) : 0),
    skips: skips + (/^\/\/go:build ignore/m.test(text) ? 1 : 0),
    conditional,
    todos: amount(/\b(?:it|test)\.todo\b/g),
  };
}
