import { expect, test } from 'vitest';
import yargs from 'yargs';
import { optionsIn, PARSING, RUN_FLAGS, withChecks } from '../../scripts/cli/run-options.ts';

function parsed(build, argv) {
  let seen = null;
  yargs(['go', '--host', 'codex', ...argv])
    .parserConfiguration(PARSING)
    .strictOptions()
    .command('go', '', build, (args) => {
      seen = args;
    })
    .fail(false)
    .parseSync();
  return seen;
}

const ofRun = (...argv) => parsed((command) => withChecks(command).options(RUN_FLAGS), argv);

test('every --check of a run counts, and of any other flag the last', () => {
  const args = ofRun(
    ...['--check', 'npm test', '--into', 'a', '--check', 'make', 'Add', 'a page', '--into', 'b'],
    ...['--at', 'task-1', '--rescues', '0', '--', '--x', '--y'],
  );
  expect(optionsIn(args)).toEqual({ checks: ['npm test', 'make'], into: 'b', at: 'task-1', rescues: 0 });
  expect(args).toMatchObject({ _: ['go', 'Add', 'a page'], '--': ['--x', '--y'] });
});

test("a comparison's judge is not among the run's checks", () => {
  const args = parsed((command) => command.options({ ...RUN_FLAGS, check: { type: 'string' } }), ['--check', 'judge']);
  expect(optionsIn(args)).toEqual({});
});

test.each([
  ['--at', 'later', /Unknown handoff point/],
  ['--rescues', 'two', /whole number/],
  ['--check', ' ', /a command on one line/],
])('%s %j is refused', (flag, value, message) => {
  expect(() => optionsIn(ofRun(flag, value))).toThrow(message);
});
