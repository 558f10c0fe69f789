// Reads the closing lines of test runners, to learn how many tests ran and failed. Each pattern is anchored at the
// start of a line and bounded in length, so that searching a long output stays fast.

export interface Summary {
  /** Where it starts in the output. */
  at: number;
  /** How many tests ran, whether they passed or failed. */
  ran: number;
  failed: number;
  /** Whether the runner exits with a failure because it found nothing to run. */
  refuses: boolean;
}

type Counts = Partial<Omit<Summary, 'at'>>;

/** Facts that a summary leaves out, and that the command or the rest of the output shows. */
interface Context {
  /** Node's passes are all files in which the filter matched no test. */
  passesOnlyFiles: boolean;
  /** Go skipped some tests and passed none. */
  goSkipsAll: boolean;
  ctestSkips: number;
  /** The command names the goal `test` or `verify`, so it is not a plain build. */
  asksForTests: boolean;
}

const sumOfMatches = (text: string, pattern: string): number =>
  [...text.matchAll(new RegExp(pattern, 'g'))].reduce((total, [, digits]) => total + Number(digits), 0);
/** Adds up the numbers that stand before any of the labels, as in "3 passed". */
const countBefore = (text: string, labels: string): number => sumOfMatches(text, `\\b(\\d+) (?:${labels})\\b`);
/** Adds up the numbers that stand after any of the labels, as in "Failures: 3". */
const countAfter = (text: string, labels: string): number => sumOfMatches(text, `\\b(?:${labels})[:= ]+(\\d+)`);

const counted = (passed: number, failed: number): Counts => ({ ran: passed + failed, failed });

const byLabel = (text: string): Counts =>
  counted(
    countBefore(text, 'pass|passed|passing|xfailed|xpassed|expected fail|measured'),
    countBefore(text.replace(/\d+ expected fail/, ''), 'fail|failed|failing|errors?'),
  );

/** Reads a line that counts files and a line that counts tests. A file that could not be loaded counts as a failure. */
function byFilesAndTests(text: string): Counts {
  const [files = '', tests = ''] = text.split('\n');
  return { ran: byLabel(tests).ran, failed: byLabel(tests).failed || byLabel(files).failed };
}

/** For each runner, the pattern of its summary and a function that reads the counts in it. "⏎" marks a line break. */
const RUNNERS: Record<string, [RegExp, (text: string, context: Context) => Counts | null]> = {
  // # tests 3 ⏎ # pass 2 ⏎ # fail 1
  'Node, tape': [
    /^[#ℹ] tests +\d+(?:\n[#ℹ] (?:suites|pass|fail|cancelled|skip|skipped|todo) +\d+){1,6}$/gm,
    (text, { passesOnlyFiles }) =>
      counted(passesOnlyFiles ? 0 : countAfter(text, 'pass'), countAfter(text, 'fail|cancelled')),
  ],
  // Test Suites: 1 passed, 1 total ⏎ Tests: 3 passed, 3 total
  Jest: [/^Test Suites: .{1,100}\nTests: .{1,100} total$/gm, byFilesAndTests],
  // Test Files  1 passed (1) ⏎ Tests  3 passed (3)
  Vitest: [/^ {1,9}Test Files {2}.{1,100}\n {1,9}Tests {2}.{1,100}$/gm, byFilesAndTests],
  'Jest, Vitest without files': [
    /^No test(?:s| files) found, exiting with code [01]$/gm,
    (text) => ({ refuses: text.endsWith('1') }),
  ],
  // 2 passing (5ms) ⏎ 1 failing
  mocha: [/^ {2}\d+ passing \(\w+\)(?:\n {2}\d+ (?:pending|failing)){0,2}$/gm, byLabel],
  // 2 pass ⏎ 1 fail
  Bun: [/^ {1,9}\d+ pass(?:\n {1,9}\d+ (?:skip|todo|filtered out)){0,3}\n {1,9}\d+ fail$/gm, byLabel],
  // ok | 3 passed | 0 failed (5ms)
  Deno: [/^(?:ok|FAILED) \| \d+ passed .{1,150}$/gm, byLabel],
  'npm, mocha, Deno, Bun without tests': [
    /^(?:Error: no test specified$|Error: No test files found|error: No test modules found|error: 0 test files matching|No tests found!$|error: regex .{1,200} matched 0 tests)/gm,
    () => ({ refuses: true }),
  ],
  // Ran 3 tests in 0.01s ⏎ ⏎ FAILED (failures=1)
  unittest: [
    /^Ran \d+ tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(?: \(.{1,150}\))?$/gm,
    (text) => ({
      // A class that is skipped as a whole counts as one skip and as no run.
      ran: Math.max(0, countAfter(text, 'Ran') - countAfter(text, 'skipped')),
      failed: countAfter(text.replace('expected failures', ''), 'failures|errors|unexpected successes'),
      refuses: text.includes('NO TESTS RAN'),
    }),
  ],
  // ==== 1 failed, 2 passed in 0.12s ====
  pytest: [
    /^(?:={1,200} )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(?:, \d+ [a-z ]{1,20}){0,9}) in [\d.]+s(?: \([\d:]+\))?(?: =+)?$/gm,
    (text) => ({ ...byLabel(text), refuses: !text.includes('skipped') }),
  ],
  // test result: ok. 3 passed; 0 failed; 0 ignored
  cargo: [/^test result: (?:ok|FAILED)\. \d+ passed; .{1,150}$/gm, byLabel],
  'cargo --no-fail-fast': [/^error: \d+ targets? failed:$/gm, () => ({ failed: 1 })],
  // ok  example.com/cart  0.01s
  'Go package': [
    /^(?:ok {2}|\? {3}|)\t\S{1,300}\t(?:[\d.]+s|\(cached\)|\[no test files\]|\tcoverage: ).{0,300}$/gm,
    (text, { goSkipsAll }) => ({ ran: Number(text.startsWith('ok') && !text.includes('[no tests to') && !goSkipsAll) }),
  ],
  // FAIL  example.com/cart  0.01s, or a bare FAIL after the last package
  'Go failure': [/^FAIL\t\S.{0,300}$|^FAIL$(?<=^(?:ok {2}|\? {3}|)\t.{1,300}\nFAIL)/gm, () => ({ failed: 1 })],
  // BenchmarkAdd-8  1000  12.5 ns/op
  'Go benchmark': [/^Benchmark\S{0,200}\s{1,99}\d+\s{1,99}[\d.]+ ns\/op/gm, () => ({ ran: 1 })],
  // 3 examples, 1 failure, 1 pending
  RSpec: [
    /^\d+ examples?, \d+ failures?(?:, .{1,100})?$/gm,
    (text) => ({
      ran: countBefore(text, 'examples?') - countBefore(text, 'pending'),
      failed: countBefore(text, 'failures?|errors?'),
    }),
  ],
  // OK (3 tests, 5 assertions)
  'PHPUnit pass': [/^OK \(\d+ tests?, \d+ assertions?\)$/gm, (text) => ({ ran: countBefore(text, 'tests?') })],
  // Tests: 3, Assertions: 5, Failures: 1.
  PHPUnit: [
    /^Tests: \d+, Assertions: \d+.{0,200}$/gm,
    (text) => ({
      ran: countAfter(text, 'Tests') - countAfter(text, 'Skipped'),
      failed: countAfter(text, 'Failures|Errors'),
    }),
  ],
  'PHPUnit, CTest, dotnet without tests': [
    /^(?:No tests executed!|No tests were found!!!|No test (?:is available in|matches the given testcase filter) )/gm,
    () => ({}),
  ],
  // [INFO] Tests run: 3, Failures: 1, Errors: 0, Skipped: 0
  Maven: [
    /^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/gm,
    (text) => ({
      ran: countAfter(text, 'run') - countAfter(text, 'Skipped'),
      failed: countAfter(text, 'Failures|Errors'),
    }),
  ],
  // A plain build prints these lines too, so they count only if the command asks for tests.
  'Maven without tests': [
    /^\[INFO\] (?:No tests to run|Tests are skipped)\.$/gm,
    (_, { asksForTests }) => (asksForTests ? {} : null),
  ],
  // > Task :app:test FAILED
  // Gradle prints no count after a pass, so each test task that it ran is counted as one test.
  Gradle: [
    /^> Task (?!:buildSrc:)(?::[\w.-]{1,100}){0,9}:(?:test|test\w{1,60}Test|[a-z]{1,30}Test)(?: [A-Z-]{1,20})?$/gm,
    (text) => ({ ran: Number(!/ (?:NO-SOURCE|SKIPPED)$/.test(text)), failed: Number(text.endsWith(' FAILED')) }),
  ],
  // Passed!  - Failed: 0, Passed: 3, Skipped: 0, Total: 3
  dotnet: [
    /^(?:(?:Passed|Failed|Skipped)! +- Failed:|Test summary: total:) .{1,150}/gm,
    (text) => counted(countAfter(text, 'Passed|succeeded'), countAfter(text, 'Failed|failed')),
  ],
  // 67% tests passed, 1 tests failed out of 3
  CTest: [
    /^\d+% tests passed(?:, \d+ tests failed)? out of \d+$/gm,
    (text, { ctestSkips }) => ({
      ran: Math.max(0, countAfter(text, 'of') - ctestSkips),
      failed: countBefore(text, 'tests failed'),
    }),
  ],
};

/** Matches the flags with which Node runs only some tests, such as `--test-name-pattern`. */
const NODE_FILTER = /--test-(?:name-pattern|skip-pattern|only)\b/;
/** Matches "✔ adds (2ms)" and "ok 1 - adds". */
const NODE_PASS = /^ {0,40}(?:✔|ok \d+ -) .{1,500}$/gm;
/** Matches a pass that names a file and not a test, such as "✔ test/cart.test.js (40ms)". */
const NODE_FILE = /^(?:✔|ok \d+ -) (?:\S+|(?:\/|[A-Z]:).+)\.[cm]?[jt]sx?(?: \([\d.]+ms\))?$/;

/** Under a filter, Node reports each file in which no test matched as one passing test. */
function passesOnlyFiles(commands: string, output: string): boolean {
  const passes = NODE_FILTER.test(commands) ? (output.match(NODE_PASS) ?? []) : [];
  const isFile = (line: string): boolean => NODE_FILE.test(line) && /test|spec/i.test(line);
  return passes.some(isFile) && passes.every((line) => isFile(line) || line.includes(' # SKIP'));
}

/** Matches "2 - adds (Skipped)" in CTest's list of the tests that did not run. */
const CTEST_SKIP = /^\t {0,9}\d+ - .{1,300} \(Skipped\)$/gm;

/** Finds every summary in the output, in the order printed. The output must have had its colours removed. */
export function summariesIn(commands: string, output: string): Summary[] {
  const context: Context = {
    passesOnlyFiles: passesOnlyFiles(commands, output),
    goSkipsAll: /^--- SKIP: /m.test(output) && !/^--- PASS: /m.test(output),
    ctestSkips: output.match(CTEST_SKIP)?.length ?? 0,
    asksForTests: /\b(?:test|verify)\b/.test(commands),
  };
  const summaries = Object.values(RUNNERS).flatMap(([pattern, read]) =>
    [...output.matchAll(pattern)].flatMap(({ 0: text, index: at }) => {
      // The patterns for the counts are not bounded, so they are given only the start of a summary.
      const counts = read(text.slice(0, 1000), context);
      return counts ? [{ at, ran: 0, failed: 0, refuses: false, ...counts }] : [];
    }),
  );
  return summaries.sort((a, b) => a.at - b.at);
}
