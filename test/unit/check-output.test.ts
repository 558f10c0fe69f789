import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { readOutput } from '../../shared/checks/output.ts';

// Recorded from the real programs. A run of like lines is stored once, with the number of times that it came.
const FOLDER = join(ROOT, 'test/fixtures/check-output');
const expanded = (line) => (line.times ? Array(line.times).fill(line.lines).flat() : line);
const RECORDED = readdirSync(FOLDER).flatMap((file) =>
  Object.entries<{ command; exit; lines }>(JSON.parse(readFileSync(join(FOLDER, file), 'utf8'))).map(
    ([scene, { command, exit, lines }]) => ({
      name: `${file.replace('.json', '')} ${scene}`,
      scene,
      command,
      status: exit === 0 ? ('passed' as const) : ('failed' as const),
      output: lines.flatMap(expanded).join('\n'),
    }),
  ),
);
const outputOf = (wanted) => RECORDED.find(({ name }) => name === wanted).output;
const inScenes = (...scenes) => RECORDED.filter(({ scene }) => scenes.includes(scene));
const factOf = (command, output, status: 'passed' | 'failed' = 'passed') => readOutput(command, status, output).fact;

/** Go counts skips only with -v, and PHPUnit 9 counts its own warning as a test. */
const NOT_TOLD = ['go-quiet skipped', 'go-cover skipped', 'phpunit empty'];
/** What is missing here is a file of the project, which the work may yet add. */
const STARTS = ['import', 'node-file', 'python-file', 'prerequisite'];

function expectedOf({ name, scene }) {
  if (name.startsWith('start ')) return STARTS.includes(scene) ? null : 'cannot_start';
  if (scene === 'hidden') return 'hidden_failure';
  return NOT_TOLD.includes(name) || /^(?:pass|fail|long|broken|script|matched)$/.test(scene) ? null : 'no_test';
}

test.each(RECORDED)('the fact of $name, also in colour and with CRLF', (run) => {
  const coloured = run.output.replace(/^.+$/gm, '\x1b[1;32m$&\x1b[0m').replaceAll('\n', '\r\n');
  for (const output of [run.output, `${run.status === 'failed' ? 'Exit code 1\n' : ''}${coloured}`]) {
    expect(factOf(run.command, output, run.status)).toBe(expectedOf(run));
  }
});

test.each(inScenes('fail', 'long'))('$name is a hidden failure when the check passes', ({ output }) => {
  expect(factOf('npm test', output)).toBe('hidden_failure');
});

test.each(inScenes('long'))('the excerpt of $name shows the one failure and the end', ({ command, output }) => {
  const chatter = 'cleaning up after the error tests, none of which fail\n'.repeat(2400);
  const { excerpt } = readOutput(command, 'failed', `${output}\n${chatter}the end\n`);
  expect(excerpt).toMatch(/adds/i);
  expect(excerpt).toMatch(/31337.*\n\[… \d+ lines left out\]\ncleaning.*\nthe end$/s);
  expect(excerpt).not.toContain('not yet');
  expect(excerpt.length).toBeLessThanOrEqual(4000);
});

test.each(inScenes('pass'))('one test in $name is enough, before or after a run of none', ({ output }) => {
  const none = outputOf('pytest empty');
  expect([factOf('make test', `${output}\n${none}`), factOf('make test', `${none}\n${output}`)]).toEqual([null, null]);
});

test.each([
  ['npm run build && node --test', 'no_test'],
  ['cat test.log', null],
  ['node --test && node test/plain.js', null],
])('an empty summary under %j is %j', (command, fact) =>
  expect(factOf(command, outputOf('node-tap empty'))).toBe(fact),
);

test('an empty summary is no fact beside a count from another runner, or when something else failed', () => {
  expect(factOf('npm test', `${outputOf('node-tap empty')}\n  3 tests passed`)).toBeNull();
  expect(factOf('node --test && eslint .', `${outputOf('node-tap empty')}\n1 problem`, 'failed')).toBeNull();
  expect(factOf('mvn package', outputOf('maven empty'))).toBeNull();
  expect(factOf('go test -bench .', `BenchmarkA-2 \t 100\t 1.5 ns/op\n${outputOf('go filter')}`)).toBeNull();
});

test('a suite that is named after a file is not taken for an empty file', () => {
  const output = '▶ a.test.js\n  ✔ adds (1ms)\n✔ a.test.js (2ms)\nℹ tests 1\nℹ suites 1\nℹ pass 1\nℹ fail 0\n';
  expect(factOf('node --test --test-name-pattern=adds', output)).toBeNull();
});

test.each([
  ['! npm test', null],
  ['! grep -q old a.js && npm test', 'hidden_failure'],
  ['grep -q adds a.js && npm test', 'hidden_failure'],
])('a failing summary under %j is %j', (command, fact) => expect(factOf(command, outputOf('npm hidden'))).toBe(fact));

test('only the last summary counts, so a second try may pass', () => {
  expect(factOf('npm test', `${outputOf('jest fail')}\n${outputOf('jest pass')}`)).toBeNull();
});

// These were not recorded.
test.each([
  ['> Task :compileTestJava NO-SOURCE\n> Task :testClasses UP-TO-DATE\n> Task :test NO-SOURCE', 'no_test'],
  ['> Task :compileTestJava\n> Task :app:test SKIPPED', 'no_test'],
  ['> Task :app:javaPreCompileDebugUnitTest\n> Task :app:testDebugUnitTest NO-SOURCE', 'no_test'],
  ['> Task :api:test NO-SOURCE\n> Task :app:test', null],
  ['> Task :processTestResources NO-SOURCE\n> Task :test UP-TO-DATE', null],
  ['> Task :buildSrc:test NO-SOURCE\n> Task :compileJava', null],
])('Gradle: %j is %j', (tasks, fact) =>
  expect(factOf('./gradlew test', `${tasks}\n\nBUILD SUCCESSFUL in 1s`)).toBe(fact),
);

test.each([
  ['Passed!  - Failed:     0, Passed:     2, Skipped:     0, Total:     2, Duration: 5 ms - a.dll (net8.0)', null],
  ['Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3, Duration: 5 ms - a.dll', 'hidden_failure'],
  ['Test summary: total: 1, failed: 0, succeeded: 0, skipped: 1, duration: 0.8s', 'no_test'],
  ['No test matches the given testcase filter `zzz` in a.dll', 'no_test'],
])('dotnet: %j is %j', (output, fact) => expect(factOf('dotnet test', output)).toBe(fact));

test.each([
  ['(eval):1: command not found: pytest', 'cannot_start'],
  ['/bin/bash: line 1: pytest: command not found', 'cannot_start'],
  ["'pytest' is not recognized as an internal or external command,\r\noperable program or batch file.", 'cannot_start'],
  [
    "pytest : The term 'pytest' is not recognized as the name of a cmdlet, function, script file, or operable program. Check\nthe spelling of the name, or if a path was included, verify that the path is correct and try again.\nAt line:1 char:1\n+ pytest\n+ ~~~~~~\n    + CategoryInfo          : ObjectNotFound: (pytest:String) [], CommandNotFoundException\n    + FullyQualifiedErrorId : CommandNotFoundException",
    'cannot_start',
  ],
  ['FAIL: runs the helper\nsh: 1: helper: not found', null],
  ['one\ntwo\nthree\nsh: 1: helper: not found', null],
  ['bash: line 1: input.txt: No such file or directory', null],
  ["Error: No such command 'export'.", null],
  ['user: not found', null],
])('a failure that says %j is %j', (output, fact) => expect(factOf('pytest', output, 'failed')).toBe(fact));

test('a pass that mentions a missing program has started', () => {
  expect(factOf('make', outputOf('start bash'))).toBeNull();
});

test('a short failure is shown whole, without controls', () => {
  const output = '\x1b]8;;file:a\x07a\x1b]8;;\x1b\\\r\n\n\x1b[31mb\x1b[2K\x00\n';
  expect(readOutput('a', 'failed', output).excerpt).toBe('a\n\nb');
});

test("a compiler's first error is found among other lines", () => {
  const noise = 'compiled src/error-handler.ts\n'.repeat(3000);
  const { excerpt } = readOutput('tsc', 'failed', `${noise}a.ts(1,2): error TS2322: wrong\n${noise}`);
  expect(excerpt).toMatch(/^\[… 3000 lines left out\]\na\.ts\(1,2\): error TS2322/);
});

test('a pass shows its last twelve lines', () => {
  const lines = Array.from({ length: 20 }, (_, at) => `line ${at}`);
  expect(readOutput('a', 'passed', `${lines.join('\n\n')}\n`).excerpt).toBe(lines.slice(-12).join('\n'));
});

test.each(['x', '😀', 'Error: x\n', `${'y'.repeat(300)}\n`])('an excerpt of %j repeated keeps its limits', (unit) => {
  const [failure, pass] = (['failed', 'passed'] as const).map(
    (status) => readOutput('a', status, unit.repeat(9000)).excerpt,
  );
  expect([failure.length <= 4000, pass.length <= 600, pass.length > 0]).toEqual([true, true, true]);
  expect(failure + pass).not.toMatch(/\p{Cs}/u);
});
