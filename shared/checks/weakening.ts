// In a run with no review, nobody reads the diff. This file finds the changes after which a passing check may prove
// less than it did: a test, a snapshot or a runner's setting that lost a line or gained a skip.

export type Weakening = 'deleted' | 'altered' | 'skipped' | 'runner_changed';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));
const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

const CODE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|rb|cs|php|swift|dart|exs?|c|cc|cpp|sh|bash|bats)$/;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|\w+\.\w*tests?)\//i;
const TEST_NAME = /^tests?[_.-]|(?:[._-]tests?|[._]spec|\.cy|Tests?|Spec|IT)\.\w+$|^Test[A-Z]|\.bats$|^conftest\.py$/;
const EXPECTED_DATA = anyOf(
  /(?:^|\/)(?:__\w*snapshots__|(?:__)?fixtures(?:__)?|testdata|goldens?)\/|\.(?:snap|golden|expected)$/,
  /(?:^|\/)(?:tests?|__tests__)\/.*\.(?:json|txt|ya?ml|csv|xml|html|out)$/,
);

/** Files that hold only the settings of a test runner, a type checker or a linter. */
const RUNNER_SETTINGS = anyOf(
  /^(?:jest|vitest|playwright|cypress|karma|ava|eslint)\.(?:config|conf|workspace|setup)\./,
  /^\.(?:mocharc|nycrc|c8rc|eslintrc|eslintignore|coveragerc|rspec|flake8|golangci)\b/,
  /^\.?(?:pytest|tox|mypy|ruff|nextest)\.(?:ini|toml)$|^noxfile\.py$|^phpunit\.xml|\.runsettings$/,
  /^(?:tsconfig[\w.-]*|biome|pyrightconfig)\.jsonc?$|^(?:check|verify|lint)[\w-]*\.(?:sh|ps1)$/,
);
/** Files that hold such settings among many others. Only their lines about tests and checks count. */
const MIXED_SETTINGS = anyOf(
  /^(?:package|composer|deno)\.jsonc?$|^(?:pyproject|Cargo|bunfig)\.toml$|^setup\.cfg$|^vite\.config\./,
  /^(?:GNUm|[Mm])akefile$|^\.?[Jj]ustfile$|^Rakefile$|^pom\.xml$|^build\.gradle|^CMakeLists\.txt$/,
);
const ABOUT_CHECKS = /(?<!la)test|jest|mocha|spec\b|lint|check|verify|coverage|\btsc\b|mypy|ruff|surefire|addopts/i;
/** A dependency's version, or the test script that `npm init` writes. */
const NO_SETTING = /^"[^"]+": "[\^~>=]*\d[\w.-]*"$|^"[\w.[\]-]+ ?[<>=~]=[^"]*"$|no test specified/;

const SKIPS_TEST = anyOf(
  /\b(?:it|test|describe|suite|context|t|this)(?:\.\w{1,20})?\.(?:skip(?!\(\d)|skipIf|runIf|only|todo|fixme|fails|failing)\b/,
  /^(?:x(?:it|test|describe|context|specify)|fit|fdescribe)[ (]['"`]|['"`], ?\{ ?(?:skip|only|todo): ?(?! ?false)/,
  /\b(?:mark|pytest|unittest)\.(?:skip|importorskip|xfail|expectedFailure)|@(?:skip|expectedFailure)|\b[sS]kipTest|collect_ignore/,
  /\b[tb]\.Skip(?:f|Now)?\(|^\/\/go:build ignore|#\[ignore\b|@(?:Disabled|Ignore)|\[Ignore[(\]]|\bSkip ?= ?"|markTestSkipped/,
  /^(?:skip|pending)(?:[ (]['"]|$)/,
);
const LEAVES_TESTS_OUT = anyOf(
  /--ignore|--deselect|[ "']-k |testPathIgnorePatterns|passWithNoTests|skipTests|ignoreFailures|\|\| true/,
  /\bexclude.{0,200}(?:test|spec)/,
);
/** Rust keeps its unit tests in the source file. */
const RUST_TEST = /^#\[(?:\w+::)?test\b|^assert(?:_eq|_ne)?!/;

/** Whether the path is test code, or data that tests compare with, such as a snapshot or a fixture. */
export const isTest = (path: string): boolean =>
  EXPECTED_DATA.test(path) || (CODE.test(path) && (TEST_FOLDER.test(path) || TEST_NAME.test(nameOf(path))));

const isSetting = (path: string): boolean => RUNNER_SETTINGS.test(nameOf(path)) || MIXED_SETTINGS.test(nameOf(path));

/** Whether the path is a test, a test's data, or a file that may hold a runner's settings. */
export const isTestOrSetting = (path: string): boolean => isTest(path) || isSetting(path);

/** The lines that hunks remove or add, without indentation, or the comma that a line gains when another follows it. */
const linesWith = (sign: '-' | '+', hunks: string[]): string[] =>
  hunks
    .flatMap((hunk) => hunk.split('\n'))
    .flatMap((line) => (line.startsWith(sign) && line.slice(1).trim().replace(/,$/, '')) || []);

/** The lines of one list that the other does not also have. A line that is in both has only moved. */
function linesBeyond(these: string[], those: string[]): string[] {
  const counts = new Map<string, number>();
  for (const line of those) counts.set(line, (counts.get(line) ?? 0) + 1);
  return these.filter((line) => {
    const count = counts.get(line) ?? 0;
    counts.set(line, count - 1);
    return count <= 0;
  });
}

/** Says how a file's unified diff weakens the checks, or returns null if it does not. It takes any project file. */
export function weakenedBy(path: string, patch: string): Weakening | null {
  const [header = '', ...hunks] = `\n${patch}`.split(/\n(?=@@ )/);
  const [removed, added] = [linesWith('-', hunks), linesWith('+', hunks)];
  const [lost, gained] = [linesBeyond(removed, added), linesBeyond(added, removed)];
  const isDeleted = /^deleted file mode |^\+\+\+ \/dev\/null|and \/dev\/null differ$/m.test(header);
  const isBinaryChange = /^Binary files (?!\/dev\/null)/m.test(header) && !/^new file mode /m.test(header);

  if (isTest(path) || path.endsWith('.rs')) {
    if (!EXPECTED_DATA.test(path) && gained.some((line) => SKIPS_TEST.test(line))) return 'skipped';
    const hasLost = isTest(path) ? lost.length > 0 || isBinaryChange : lost.some((line) => RUST_TEST.test(line));
    return hasLost ? (isDeleted ? 'deleted' : 'altered') : null;
  }
  if (!isSetting(path)) return null;
  if (gained.some((line) => LEAVES_TESTS_OUT.test(line))) return 'runner_changed';
  if (RUNNER_SETTINGS.test(nameOf(path))) return lost.length > 0 ? 'runner_changed' : null;
  // A line of JSON names what it sets. In the other formats the name may stand on a line nearby.
  const nearChecks = new Set(
    linesWith('-', path.endsWith('.json') ? [] : hunks.filter((hunk) => ABOUT_CHECKS.test(hunk))),
  );
  const isRunnerLine = (line: string): boolean =>
    (ABOUT_CHECKS.test(line) || nearChecks.has(line)) && !NO_SETTING.test(line);
  return lost.some(isRunnerLine) ? 'runner_changed' : null;
}
