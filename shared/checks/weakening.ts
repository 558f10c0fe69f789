// Finds the changes after which a passing check may prove less than it did: a test, its expected data or a runner's
// settings lost a line or gained a skip. This matters in a run with no review, where nobody reads the diff.

export type Weakening = 'deleted' | 'altered' | 'skipped' | 'runner_changed';

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));
const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|rb|cs|php|swift|dart|exs?|c|cc|cpp|sh|bash|bats)$/;
/** Matches a path under a folder such as `tests/`, `__tests__/` or `Shop.UnitTests/`. */
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|\w+\.\w*tests?)\//i;
/** Matches names such as `test_cart.py`, `cart.spec.ts`, `cart_test.go` and `CartTest.java`. */
const TEST_NAME = /^tests?[_.-]|(?:[._-]tests?|[._]spec|\.cy|Tests?|Spec|IT)\.\w+$|^Test[A-Z]|\.bats$|^conftest\.py$/;
/** Matches data that tests compare with, such as `__snapshots__/a.snap`, `fixtures/a.js` or `test/cart.json`. */
const EXPECTED_DATA = anyOf(
  /(?:^|\/)(?:__\w*snapshots__|(?:__)?fixtures(?:__)?|testdata|goldens?)\/|\.(?:snap|golden|expected)$/,
  /(?:^|\/)(?:tests?|__tests__)\/.*\.(?:json|txt|ya?ml|csv|xml|html|out)$/,
);

/**
 * Matches files that hold only the settings of a test runner, a type checker or a linter, such as `jest.config.js`,
 * `pytest.ini` or `tsconfig.json`.
 */
const RUNNER_SETTINGS = anyOf(
  /^(?:jest|vitest|playwright|cypress|karma|ava|eslint)\.(?:config|conf|workspace|setup)\./,
  /^\.(?:mocharc|nycrc|c8rc|eslintrc|eslintignore|coveragerc|rspec|flake8|golangci)\b/,
  /^\.?(?:pytest|tox|mypy|ruff|nextest)\.(?:ini|toml)$|^noxfile\.py$|^phpunit\.xml|\.runsettings$/,
  /^(?:tsconfig[\w.-]*|biome|pyrightconfig)\.jsonc?$|^(?:check|verify|lint)[\w-]*\.(?:sh|ps1)$/,
);
/**
 * Matches files that hold such settings among many others, such as `package.json` or `Makefile`. Only their lines about
 * tests and checks count.
 */
const MIXED_SETTINGS = anyOf(
  /^(?:package|composer|deno)\.jsonc?$|^(?:pyproject|Cargo|bunfig)\.toml$|^setup\.cfg$|^vite\.config\./,
  /^(?:GNUm|[Mm])akefile$|^\.?[Jj]ustfile$|^Rakefile$|^pom\.xml$|^build\.gradle|^CMakeLists\.txt$/,
);
/** Matches a word about tests or checks, such as "pytest" or "lint", but not "latest". */
const ABOUT_CHECKS = /(?<!la)test|jest|mocha|spec\b|lint|check|verify|coverage|\btsc\b|mypy|ruff|surefire|addopts/i;
/** Matches a dependency (`"jest": "^29.0.0"` or `"pytest>=8"`), and the test script that `npm init` writes. */
const NO_SETTING = /^"[^"]+": "[\^~>=]*\d[\w.-]*"$|^"[\w.[\]-]+ ?[<>=~]=[^"]*"$|no test specified/;

/**
 * Matches code that skips a test, expects it to fail or runs it alone. Examples, one for each pattern, are `it.only(`,
 * `xit('adds'`, `@pytest.mark.skip`, `t.Skip(` and `pending 'later'`.
 */
const SKIPS_TEST = anyOf(
  /\b(?:it|test|describe|suite|context|t|this)(?:\.\w{1,20})?\.(?:skip(?!\(\d)|skipIf|runIf|only|todo|fixme|fails|failing)\b/,
  /^(?:x(?:it|test|describe|context|specify)|fit|fdescribe)[ (]['"`]|['"`], ?\{ ?(?:skip|only|todo): ?(?! ?false)/,
  /\b(?:mark|pytest|unittest)\.(?:skip|importorskip|xfail|expectedFailure)|@(?:skip|expectedFailure)|\b[sS]kipTest|collect_ignore/,
  /\b[tb]\.Skip(?:f|Now)?\(|^\/\/go:build ignore|#\[ignore\b|@(?:Disabled|Ignore)|\[Ignore[(\]]|\bSkip ?= ?"|markTestSkipped/,
  /^(?:skip|pending)(?:[ (]['"]|$)/,
);
/**
 * Matches a setting that leaves tests out or ignores their result, such as `--deselect`, `|| true` or `exclude:
 * ['test/a']`.
 */
const LEAVES_TESTS_OUT = anyOf(
  /--ignore|--deselect|[ "']-k |testPathIgnorePatterns|passWithNoTests|skipTests|ignoreFailures|\|\| true/,
  /\bexclude.{0,200}(?:test|spec)/,
);
/** Matches `#[test]` and `assert_eq!`. Rust keeps its unit tests in the source file, so its path does not show them. */
const RUST_TEST = /^#\[(?:\w+::)?test\b|^assert(?:_eq|_ne)?!/;

/** Whether the path is test code, or data that tests compare with, such as a snapshot or a fixture. */
export const isTest = (path: string): boolean =>
  EXPECTED_DATA.test(path) || (SOURCE_FILE.test(path) && (TEST_FOLDER.test(path) || TEST_NAME.test(nameOf(path))));

const isSetting = (path: string): boolean => RUNNER_SETTINGS.test(nameOf(path)) || MIXED_SETTINGS.test(nameOf(path));

/** Whether the path is a test, a test's data, or a file that may hold a runner's settings. */
export const isTestOrSetting = (path: string): boolean => isTest(path) || isSetting(path);

/**
 * Lists the lines that the hunks remove or add, without blank ones. Indentation and a closing comma are dropped,
 * because a line gains a comma when another is added after it.
 */
const linesWith = (sign: '-' | '+', hunks: string[]): string[] =>
  hunks
    .flatMap((hunk) => hunk.split('\n'))
    .flatMap((line) => (line.startsWith(sign) && line.slice(1).trim().replace(/,$/, '')) || []);

/**
 * Lists those of `these` that `those` lacks, counting repeats. A line that was both removed and added has only moved.
 */
function linesMissingFrom(these: string[], those: string[]): string[] {
  const counts = new Map<string, number>();
  for (const line of those) counts.set(line, (counts.get(line) ?? 0) + 1);
  return these.filter((line) => {
    const count = counts.get(line) ?? 0;
    counts.set(line, count - 1);
    return count <= 0;
  });
}

/** Matches the header of a deleted file's diff, such as "+++ /dev/null". */
const DELETED_FILE = /^deleted file mode |^\+\+\+ \/dev\/null|and \/dev\/null differ$/m;
/** Matches "Binary files a/x.png and b/x.png differ", unless the file is new. */
const BINARY_CHANGE = /^Binary files (?!\/dev\/null)/m;

/**
 * Says how a file's unified diff weakens the checks, or returns null if it does not. Any file of the project may be
 * given.
 */
export function weakenedBy(path: string, patch: string): Weakening | null {
  const [header = '', ...hunks] = `\n${patch}`.split(/\n(?=@@ )/);
  const [removed, added] = [linesWith('-', hunks), linesWith('+', hunks)];
  const [lost, gained] = [linesMissingFrom(removed, added), linesMissingFrom(added, removed)];
  const isDeleted = DELETED_FILE.test(header);
  const isBinaryChange = BINARY_CHANGE.test(header) && !/^new file mode /m.test(header);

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
