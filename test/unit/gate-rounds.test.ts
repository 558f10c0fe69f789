// How checks come to be run, how long they are awaited, and how often a model is asked for them.
import { expect, test } from 'vitest';
import { MAX_ROUNDS_OF_CHECKS } from '../../shared/limits.ts';
import { evidenceOf } from '../../shared/machine/facts/view.ts';
import { ALL, DONE, ITEMS, Machine, PAGE, PLAN, planOf, STORE, STUCK } from '../support/machine.ts';

const start = (traits = {}, settings = {}) => new Machine(traits).handedOff({ max_rescues: 0, ...settings });
const stops = (machine, times, message = DONE) =>
  Array.from({ length: times }, () => machine.stop(message).prompts.join() || machine.result);
const MINUTE = 60_000;

test('the host runs only the missing checks, with no word to the model', () => {
  const machine = start().work().shell(PAGE).stop(DONE);
  expect([machine.result, machine.ran, machine.toModel]).toEqual(['verified', [STORE, ALL], '']);
  expect(machine.effects).toContainEqual({ type: 'run_checks', lines: [STORE, ALL], timeoutMs: 570_000 });
});

test("a pass from before the executor's changes does not count", () => {
  const machine = new Machine({ runner: false });
  machine.project.checks = {};
  machine.arm().edit().shell(STORE).shell(PAGE).shell(ALL).stop(PLAN).go().work().stop(DONE);
  expect(machine.effects).toEqual([{ type: 'instruct', prompt: { kind: 'run_checks', lines: [STORE, PAGE, ALL] } }]);
});

test('a pass counts again once the files are as they were', () => {
  const machine = start().work().shell(STORE).shell(PAGE).shell(ALL);
  machine.edit('src/page.js', 'broken').edit('src/page.js').stop(DONE);
  expect([machine.result, machine.ran]).toEqual(['verified', []]);
});

test("a check starts in the plan's folder, wherever the shell has gone", () => {
  expect(start().work().stop(DONE, { cwd: '/project/src' }).ran[0]).toMatch(/^cd '?\/project'? && node --test/);
});

test('a model is asked once for the same files, and only so often in all', () => {
  expect(stops(start({ runner: false }).work(), 2)).toEqual(['run_checks', 'incomplete: checks_not_run']);
  const fidgeting = start({ runner: false }).work();
  const asks = Array.from({ length: MAX_ROUNDS_OF_CHECKS + 1 }, (_, at) =>
    fidgeting.edit('notes.md', `${at}`).stop(DONE).prompts.join(),
  );
  expect([asks.lastIndexOf('run_checks'), fidgeting.result]).toEqual([
    MAX_ROUNDS_OF_CHECKS - 1,
    'incomplete: checks_not_run',
  ]);
});

test('a failure goes to the model with its output, twice at most', () => {
  const machine = start().edit('src/page.js');
  expect(machine.stop(DONE).toModel).toContain(`Item 3's check failed: ${ALL}\n\`\`\`\noutput of ${ALL}`);
  expect(stops(machine, 2)).toEqual(['checks_failed', 'incomplete: checks_failed']);
  expect([machine.states, evidenceOf(machine.run).evidence]).toEqual([['passed', 'passed', 'failed'], null]);
});

test('an executor is reminded twice of its marker, and twice that it has changed nothing', () => {
  expect(stops(start().work(), 3, 'Done.')).toEqual(['no_marker', 'no_marker', 'incomplete: no_marker']);
  expect(stops(start(), 3)).toEqual(['no_change', 'no_change', 'incomplete: no_change']);
});

test('a check that was green already does not close an item while nothing has changed', () => {
  const plan = planOf(
    ...['Add the store', 'Add the page', 'Add the route'].map((text) => `${text} - verify: \`${STORE}\``),
  );
  const machine = new Machine().handedOff({}, plan).shell(STORE).stop(DONE);
  expect(machine.states).toEqual(['passed', 'open', 'open']);
});

test('a marker in a fence counts only at the end', () => {
  const fence = '```\nPREWALK_COMPLETE\n```';
  expect(start().work().stop(`I will end with\n${fence}\nlater.`).prompts).toEqual(['no_marker']);
  expect(start().work().stop(`Done.\n${fence}`).result).toBe('verified');
});

test('a model that can no longer hear is not told, and its word is not taken', () => {
  const machine = start({ runner: false }).work().stop(DONE, { isLast: true });
  expect([machine.result, machine.toModel]).toEqual(['incomplete: checks_not_run', '']);
});

test('a host that gives no exit status proves nothing', () => {
  expect(
    start({ outcomes: { [ALL]: 'unreported' } })
      .work()
      .stop(DONE).result,
  ).toBe('unverified: no_exit_status');
});

test('a check is run again when the files come back to a state in which it was asked for before', () => {
  const machine = start().edit('src/page.js').stop(DONE);
  machine.edit('src/routes.js', 'broken').shell(STORE).shell(PAGE).shell(ALL).edit('src/routes.js', null);
  expect(machine.stop(DONE).prompts).toEqual(['checks_failed']);
});

test('a pass does not count for an edit that another call made while the check ran', () => {
  const machine = start().work();
  const shell = { command: ALL, folder: '/project', status: 'passed', output: '' };
  machine.call({ shell }, () => void machine.edit('src/routes.js', 'broken'));
  expect(machine.finish().result).toBe('incomplete: checks_failed');
});

const withEndlessCheck = (longestTimeoutMs = 0) =>
  start({ outcomes: { [ALL]: null } }, { max_rescues: 2 })
    .work()
    .stop(DONE, { longestTimeoutMs });

test.each([
  [2, 2],
  [10, 9.5],
  [30, 30],
])('where the host allows a command %d minutes, a check first gets %d', (longest, first) => {
  const { effects } = withEndlessCheck(longest * MINUTE);
  expect(effects.find(({ type }) => type === 'run_checks')).toMatchObject({ timeoutMs: first * MINUTE });
});

test.each([
  [1, 3, 2, 'executor_running'],
  [1, 3, 3, 'incomplete: check_timeout'],
  [10, 9, 9, 'executor_running'],
  [10, 10, 4, 'executor_running'],
  [10, 10, 5, 'incomplete: check_timeout'],
  [30, 31, 29, 'executor_running'],
  [30, 31, 30, 'incomplete: check_timeout'],
  [10, 59, 0, 'executor_running'],
  [10, 60, 0, 'incomplete: check_timeout'],
])(
  'with a timeout of %d minutes, a check that has run for %d and been silent for %d leaves the run %s',
  (longest, ran, quiet, result) => {
    const running = { type: 'check_running', command: ALL, ranMs: ran * MINUTE, quietMs: quiet * MINUTE };
    expect(withEndlessCheck(longest * MINUTE).send(running).result).toBe(result);
  },
);

test('an API error between checks ends the attempt, and a late result changes nothing', () => {
  const machine = withEndlessCheck();
  const { agent } = machine;
  const shell = { command: ALL, folder: '/project', status: 'passed', output: '' };
  expect(machine.breakOff('error').call({ agent, shell }).stop(DONE, { agent, canRunChecks: true }).result).toBe(
    'incomplete: error',
  );
});

test("the user's checks gate the executor, whatever it skips", () => {
  const machine = new Machine();
  machine.project.checks['make lint'] = (files) => 'lint.js' in files;
  machine
    .checkpoint({ checks: ['make lint'] })
    .go({ skip: [3] })
    .work();
  expect(machine.stop(DONE).toModel).toContain("The user's check failed: make lint");
  expect(
    machine
      .edit('lint.js')
      .stop(DONE)
      .ending.summary.checks.map(({ command }) => command),
  ).toEqual([STORE, PAGE, 'make lint']);
});

test.each([
  [[], 'broken', 'finished_by_planner'],
  [[STORE], 'works', 'finished_by_planner, verified'],
  [[STORE], 'broken', 'incomplete: checks_failed'],
])('with the checks %j, a planner that finishes a store which is %s ends %s', (checks, content, result) => {
  const machine = new Machine().arm({ checks }).edit('src/store.js', content).stop(DONE);
  expect((machine.run ? machine.finish() : machine).result).toBe(result);
});

test('a planner that could not check task 1 hands off, and the check still runs at the end', () => {
  const excused = (content) =>
    new Machine()
      .arm()
      .edit('src/store.js', content)
      .stop(`${planOf(ITEMS[0], ITEMS[1], 'Add src/routes.js - verify: `make routes`')}\nUNVERIFIED: no database`);
  expect(evidenceOf(excused('works').run).evidence).toBe('unverified');
  expect(excused('works').go().work().finish().result).toBe('verified');
  expect(excused('broken').go().work().finish().result).toBe('unverified: excused');
});

test('a checkpoint is no longer verified once the user has broken task 1', () => {
  const machine = new Machine().checkpoint();
  expect(evidenceOf(machine.run).evidence).toBe('verified');
  machine.byHand({ 'src/store.js': 'broken' }).send({ type: 'snapshot_taken' });
  expect(evidenceOf(machine.run)).toEqual({ evidence: 'unverified', warning: { kind: 'task_1_outdated' } });
});

test('what an undo took back is open again', () => {
  const undone = (all) => start().work().shell(PAGE).stop(STUCK).send({ type: 'undone', all }).states;
  expect([undone(false), undone(true)]).toEqual([
    ['passed', 'open', 'open'],
    ['open', 'open', 'open'],
  ]);
});
