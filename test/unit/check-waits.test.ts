import { expect, test } from 'vitest';
import { waitOn } from '../../shared/headless/supervisor.ts';
import { ALL, DONE, Machine } from '../support/machine.ts';

const MINUTE = 60_000;
const effectOf = (machine, type) => machine.effects.find((effect) => effect.type === type);

const checking = (timeout_ms) =>
  new Machine({ outcomes: { [ALL]: null } }).handedOff().work().stop(DONE, { runner: { timeout_ms } });

function quiet(machine, minutes, at = machine.at) {
  const report = { type: 'check_finished', status: 'running', output: '', job: 'job', cwd: '' };
  return Object.assign(machine, { at }).send({ ...report, quietMs: minutes * MINUTE });
}

test.each([
  [2, 2],
  [10, 9.5],
  [30, 30],
])('under a longest timeout of %d minutes a check first gets %d', (longest, first) => {
  expect(effectOf(checking(longest * MINUTE), 'run_check').timeoutMs).toBe(first * MINUTE);
});

test.each([
  [2, 5],
  [10, 5],
  [30, 30],
])('under a longest timeout of %d minutes it may be silent for %d', (longest, allowed) => {
  const machine = quiet(checking(longest * MINUTE), allowed - 1);
  expect(effectOf(machine, 'wake').at - machine.at).toBe(MINUTE);
  expect(quiet(machine, allowed).result).toBe('incomplete: check_timeout');
});

test('a check that keeps printing is awaited until its deadline', () => {
  const machine = checking(10 * MINUTE);
  const began = machine.at;
  for (let wakes = 0; wakes < 20 && quiet(machine, 0, effectOf(machine, 'wake')?.at).has('wake'); ) wakes++;
  expect([machine.result, Math.round((machine.at - began) / MINUTE)]).toEqual(['incomplete: check_timeout', 60]);
});

test.each([
  ['a silent check', [ALL], 9.5, 5, true],
  ['a silent check beside a server', [ALL, 'npm run dev'], 9.5, 5, true],
  ['a check that has just begun', [ALL], 9, 9, false],
  ['a check that prints', [ALL], 50, 4, false],
  ['a silent check beside a build', [ALL, 'npm run build'], 50, 50, false],
])('whether `prewalk run` gives up a wait for %s', (_, commands, ran, silent, givesUp) => {
  const machine = new Machine().handedOff().work();
  for (const command of commands) machine.shell(command, { job: command });
  const { isInVain } = waitOn(machine.stop('Waiting.').run, commands);
  expect(isInVain(() => ({ runMs: ran * MINUTE, quietMs: silent * MINUTE }), 10 * MINUTE)).toBe(givesUp);
  expect(isInVain(() => null, 10 * MINUTE)).toBe(false);
});
