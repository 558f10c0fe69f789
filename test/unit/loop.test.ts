// What the loop makes of the machine's effects, as the host sees it.
import { expect, test } from 'vitest';
import { awaiting, settled } from '../../shared/runtime/world.ts';
import { Machine } from '../support/machine.ts';

test('a refused swap is not announced as a handoff, and the next route is taken', () => {
  const machine = new Machine({ refusesSwaps: 'no such thread', holdsShifts: true }).handedOff();
  expect([machine.route, machine.model, machine.replies.at(-1).begins]).toEqual(['spawn', 'strong', false]);
  expect(machine.toUser).toContain('no such thread');
  expect(machine.toUser.match(/Handing off/g)).toHaveLength(1);
});

test('a refused swap with no subagent to be had is left to the user', () => {
  const machine = new Machine({ refusesSwaps: 'no such thread', offered: { spawn: { unavailable: 'not here' } } });
  expect([machine.handedOff().route, machine.model]).toEqual(['manual-model', 'strong']);
  expect(machine.toUser.match(/Handing off[^(\n]*/g)).toEqual([expect.stringContaining('by manual-model')]);
});

test.each([
  ['a web search in planning', (m) => m.arm().send({ type: 'tool_requested', agent: null, searchesWeb: true })],
  ['a launch with no token', (m) => m.send({ type: 'launch_requested', launchToken: null, call: 'c', agent: null })],
])('the denial of %s reaches the host', (_what, act) => {
  expect(act(new Machine()).replies.at(-1).denial).toMatch(/\w/);
});

test('the wrong model is denied its call and halted', () => {
  const [reply] = new Machine().handedOff().request('strong').replies;
  expect(reply).toMatchObject({ denial: expect.any(String), halts: true });
});

test('a promise that fails is thrown where the work waits for it', async () => {
  function* work() {
    try {
      return yield* settled(Promise.reject(new Error('refused')));
    } catch (error) {
      return `caught: ${error.message}`;
    }
  }
  expect(await awaiting(work())).toBe('caught: refused');
});
