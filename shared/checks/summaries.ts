// Reads the closing lines of test runners, to learn how many tests ran and failed.
// Each pattern starts at a line's start and is bounded, so a search is linear.

export interface Summary {
  /** Where it starts in the output. */
  at: number;
  /** Tests that ran, whatever came of them. */
  ran: number;
  failed: number;
  /** Whether the runner exits with a failure because it found nothing to run. */
  refuses: boolean;
}

type Counts = Partial<Omit<Summary, 'at'>>;

/** Facts that a summary leaves out, and that the command or the rest of the output shows. */
interface Context {
  passesOnlyFiles: boolean;
  goSkipsAll: boolean;
  ctestSkips: number;
  asksForTests: boolean;
}

const sum = (text: string, pattern: string): number =>
  [...text.matchAll(new RegExp(pattern, 'g'))].reduce((total, [, digits]) => total + Number(digits), 0);
/** As in "3 passed". */
const before = (text: string, labels: string): number => sum(text, `\\b(\\d+) (?:${labels})\\b`);
/** As in "Failures: 3". */
const after = (text: string, labels: string): number => sum(text, `\\b(?:${labels})[:= ]+(\\d+)`);

const counted = (passed: number, failed: number): Counts => ({ ran: passed + failed, failed });

const byLabel = (text: string): Counts =>
  counted(
    before(text, 'pass|passed|passing|xfailed|xpassed|expected fail|measured'),
    before(text.replace(/\d+ expected fail/, ''), 'fail|failed|failing|errors?'),
  );

/** The count of files says nothing about tests that ran, but a file that cannot be loaded is a failure. */
function byFilesAndTests(text: string): Counts {
  const [files = '', tests = ''] = text.split('\n');
  return { ran: byLabel(tests).ran, failed: byLabel(tests).failed || byLabel(files).failed };
}

const RUNNERS: Record<string, [RegExp, (text: string, context: Context) => Counts | null]> = {
  'Node, tape': [
    /^[#ℹ] tests +\d+(?:\n[#ℹ] (?:suites|pass|fail|cancelled|skip|skipped|todo) +\d+){1,6}$/gm,
    (text, { passesOnlyFiles }) => counted(passesOnlyFiles ? 0 : after(text, 'pass'), after(text, 'fail|cancelled')),
  ],
  Jest: [/^Test Suites: .{1,100}\nTests: .{1,100} total$/gm, byFilesAndTests],
  Vitest: [/^ {1,9}Test Files {2}.{1,100}\n {1,9}Tests {2}.{1,100}$/gm, byFilesAndTests],
  'Jest, Vitest without files': [
    /^No test(?:s| files) found, exiting with code [01]$/gm,
    (text) => ({ refuses: text.endsWith('1') }),
  ],
  mocha: [/^ {2}\d+ passing \(\w+\)(?:\n {2}\d+ (?:pending|failing)){0,2}$/gm, byLabel],
  Bun: [/^ {1,9}\d+ pass(?:\n {1,9}\d+ (?:skip|todo|filtered out)){0,3}\n {1,9}\d+ fail$/gm, byLabel],
  Deno: [/^(?:ok|FAILED) \| \d+ passed .{1,150}$/gm, byLabel],
  'npm, mocha, Deno, Bun without tests': [
    /^(?:Error: no test specified$|Error: No test files found|error: No test modules found|error: 0 test files matching|No tests found!$|error: regex .{1,200} matched 0 tests)/gm,
    () => ({ refuses: true }),
  ],
  unittest: [
    /^Ran \d+ tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(?: \(.{1,150}\))?$/gm,
    (text) => ({
      // A class that is skipped as a whole counts as one skip and as no run.
      ran: Math.max(0, after(text, 'Ran') - after(text, 'skipped')),
      failed: after(text.replace('expected failures', ''), 'failures|errors|unexpected successes'),
      refuses: text.includes('NO TESTS RAN'),
    }),
  ],
  pytest: [
    /^(?:={1,200} )?(?:no tests ran|\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?)(?:, \d+ [a-z ]{1,20}){0,9}) in [\d.]+s(?: \([\d:]+\))?(?: =+)?$/gm,
    (text) => ({ ...byLabel(text), refuses: !text.includes('skipped') }),
  ],
  cargo: [/^test result: (?:ok|FAILED)\. \d+ passed; .{1,150}$/gm, byLabel],
  'cargo --no-fail-fast': [/^error: \d+ targets? failed:$/gm, () => ({ failed: 1 })],
  'Go package': [
    /^(?:ok {2}|\? {3}|)\t\S{1,300}\t(?:[\d.]+s|\(cached\)|\[no test files\]|\tcoverage: ).{0,300}$/gm,
    (text, { goSkipsAll }) => ({ ran: Number(text.startsWith('ok') && !text.includes('[no tests to') && !goSkipsAll) }),
  ],
  'Go failure': [/^FAIL\t\S.{0,300}$|^FAIL$(?<=^(?:ok {2}|\? {3}|)\t.{1,300}\nFAIL)/gm, () => ({ failed: 1 })],
  'Go benchmark': [/^Benchmark\S{0,200}\s{1,99}\d+\s{1,99}[\d.]+ ns\/op/gm, () => ({ ran: 1 })],
  RSpec: [
    /^\d+ examples?, \d+ failures?(?:, .{1,100})?$/gm,
    (text) => ({ ran: before(text, 'examples?') - before(text, 'pending'), failed: before(text, 'failures?|errors?') }),
  ],
  'PHPUnit pass': [/^OK \(\d+ tests?, \d+ assertions?\)$/gm, (text) => ({ ran: before(text, 'tests?') })],
  PHPUnit: [
    /^Tests: \d+, Assertions: \d+.{0,200}$/gm,
    (text) => ({ ran: after(text, 'Tests') - after(text, 'Skipped'), failed: after(text, 'Failures|Errors') }),
  ],
  'PHPUnit, CTest, dotnet without tests': [
    /^(?:No tests executed!|No tests were found!!!|No test (?:is available in|matches the given testcase filter) )/gm,
    () => ({}),
  ],
  Maven: [
    /^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/gm,
    (text) => ({ ran: after(text, 'run') - after(text, 'Skipped'), failed: after(text, 'Failures|Errors') }),
  ],
  // A plain build prints these too.
  'Maven without tests': [
    /^\[INFO\] (?:No tests to run|Tests are skipped)\.$/gm,
    (_, { asksForTests }) => (asksForTests ? {} : null),
  ],
  // Gradle prints no count after a pass, so each test task that it did not leave out stands for one test.
  Gradle: [
    /^> Task (?!:buildSrc:)(?::[\w.-]{1,100}){0,9}:(?:test|test\w{1,60}Test|[a-z]{1,30}Test)(?: [A-Z-]{1,20})?$/gm,
    (text) => ({ ran: Number(!/ (?:NO-SOURCE|SKIPPED)$/.test(text)), failed: Number(text.endsWith(' FAILED')) }),
  ],
  dotnet: [
    /^(?:(?:Passed|Failed|Skipped)! +- Failed:|Test summary: total:) .{1,150}/gm,
    (text) => counted(after(text, 'Passed|succeeded'), after(text, 'Failed|failed')),
  ],
  CTest: [
    /^\d+% tests passed(?:, \d+ tests failed)? out of \d+$/gm,
    (text, { ctestSkips }) => ({
      ran: Math.max(0, after(text, 'of') - ctestSkips),
      failed: before(text, 'tests failed'),
    }),
  ],
};

const NODE_FILTER = /--test-(?:name-pattern|skip-pattern|only)\b/;
const NODE_PASS = /^ {0,40}(?:✔|ok \d+ -) .{1,500}$/gm;
const NODE_FILE = /^(?:✔|ok \d+ -) (?:\S+|(?:\/|[A-Z]:).+)\.[cm]?[jt]sx?(?: \([\d.]+ms\))?$/;

/** Under a filter, Node reports each file in which no test matched as one passing test. */
function passesOnlyFiles(commands: string, output: string): boolean {
  const passes = NODE_FILTER.test(commands) ? (output.match(NODE_PASS) ?? []) : [];
  const isFile = (line: string): boolean => NODE_FILE.test(line) && /test|spec/i.test(line);
  return passes.some(isFile) && passes.every((line) => isFile(line) || line.includes(' # SKIP'));
}

/** Every summary in the plain `output` of `commands`, in order. */
export function summariesIn(commands: string, output: string): Summary[] {
  const context: Context = {
    passesOnlyFiles: passesOnlyFiles(commands, output),
    goSkipsAll: /^--- SKIP: /m.test(output) && !/^--- PASS: /m.test(output),
    ctestSkips: output.match(/^\t {0,9}\d+ - .{1,300} \(Skipped\)$/gm)?.length ?? 0,
    asksForTests: /\b(?:test|verify)\b/.test(commands),
  };
  const summaries = Object.values(RUNNERS).flatMap(([pattern, read]) =>
    [...output.matchAll(pattern)].flatMap(({ 0: text, index: at }) => {
      // The counts are searched for within the summary, which must be short for that.
      const counts = read(text.slice(0, 1000), context);
      return counts ? [{ at, ran: 0, failed: 0, refuses: false, ...counts }] : [];
    }),
  );
  return summaries.sort((a, b) => a.at - b.at);
}
