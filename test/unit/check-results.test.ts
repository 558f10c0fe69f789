import { expect, test } from 'vitest';
import { commandInFolder } from '../../shared/checks/command.ts';
import {
  allChecks,
  flawOf,
  isFlaky,
  joinsChecks,
  latestResultOf,
  onlyChecks,
  resultsAfterCall,
  verdictOn,
} from '../../shared/machine/facts/results.ts';

const FILES = { root: '/p', tree: 'start', change_count: 0, changed: [], earlier: [], fault: null };
const FAILING = '# tests 2\n# pass 1\n# fail 1';
const EMPTY = '# tests 0\n# pass 0\n# fail 0';

function runWith(...commands) {
  const run = { files: FILES, results: [], config: { checks: [] }, project: '/p' };
  const items = commands.map((command, at) => ({ number: at + 1, commands: [command], state: 'open', waived: false }));
  return { ...run, plan: { items, folder: '/p' } };
}
const call = (command, status = 'passed', output = '') => ({ command, folder: '/p', status, output }) as never;
const after = (run, command, status?, output?) => ({
  ...run,
  results: resultsAfterCall(run, call(command, status, output)),
});
const edited = (run) => ({ ...run, files: { ...run.files, tree: 'edited', change_count: 1 } });
const verdicts = (run) => allChecks(run).map((check) => verdictOn(run, check));
const flaws = (run) => allChecks(run).map((check) => flawOf(run, check)?.kind);

test.each([
  ['npm test', ['passed', 'missing']],
  ['cd /p && npm test && make && make lint', ['passed', 'passed']],
  ['make && make lint && npm test', ['passed', 'passed']],
  ['make lint', ['missing', 'missing']],
  ['cd api && npm test', ['missing', 'missing']],
  ['npm test | tail', ['missing', 'missing']],
  ['npm test || true', ['missing', 'missing']],
  ['npm test; make && make lint', ['missing', 'missing']],
  ['git stash && npm test && git stash pop', ['missing', 'missing']],
])('after %j passes, the checks are %j', (line, expected) =>
  expect(verdicts(after(runWith('npm test', 'make && make lint'), line))).toEqual(expected),
);

test.each([
  ['failed', ''],
  ['passed', `${EMPTY}\n\n# tests 1\n# pass 1\n# fail 0`],
  ['passed', FAILING],
])('joined checks that have %s with the output %j prove nothing about either', (status, output) =>
  expect(verdicts(after(runWith('a', 'b'), 'a && b', status, output))).toEqual(['missing', 'missing']),
);

test('a pass is void once the files change', () => {
  expect(verdicts(edited(after(runWith('a'), 'a')))).toEqual(['missing']);
});

test('a check that passes and fails on the same files is flaky', () => {
  const failed = after(runWith('a'), 'a', 'failed');
  expect([failed, after(failed, 'a')].map((run) => isFlaky(run, allChecks(run)[0]))).toEqual([false, true]);
});

test.each([
  ['npm test', 'failed', true],
  ['npm test 2>&1 | tail -20', 'passed', true],
  ['cd /p && npm test | grep -A9 tests | head', 'passed', true],
  ['npm run other | tail', 'passed', false],
])('whether %j, which %s, shows that the check failed before the work began: %j', (line, status, expected) => {
  const run = after(edited(after(runWith('npm test'), line, status, FAILING)), 'npm test', 'failed');
  expect(latestResultOf(run, allChecks(run)[0])).toMatchObject({ failed_before: expected });
});

test('a pass that ran no test, or that printed a failure, is flawed', () => {
  const run = after(after(after(runWith('a', 'b', 'c'), 'a', 'passed', EMPTY), 'b', 'passed', FAILING), 'c');
  expect(flaws(run)).toEqual(['no_test', 'hidden_status', undefined]);
});

test('a stored check that would now be refused still runs, but its pass is flawed', () => {
  const run = after(runWith('a; b'), commandInFolder('a; b', '/p', '/q', 'posix'));
  expect([verdicts(run), flaws(run)]).toEqual([['passed'], ['hidden_status']]);
});

test('a stored check runs without its closing pipe, and a waived item has no check', () => {
  const run = runWith('a | tail', 'b');
  run.plan.items[1].waived = true;
  expect(allChecks(run)).toEqual([{ command: 'a', folder: '/p', item: 1 }]);
});

test.each([
  ['a', true, false],
  ['a && b', true, true],
  ['a 2>&1 | grep ok', true, false],
  ['a | xargs rm', false, false],
  ['a && rm x', false, false],
  ['ls', false, false],
])('%j runs only checks: %j, and joins several: %j', (line, only, joins) => {
  const checks = allChecks(runWith('a', 'b'));
  expect([onlyChecks(call(line), checks), joinsChecks(call(line), checks)]).toEqual([only, joins]);
});
