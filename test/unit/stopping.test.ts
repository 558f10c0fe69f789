// How a model is stopped, and how the machine learns that one has.

import { expect, test } from 'vitest';
import { BY_PLANNER, Machine } from '../support/machine.ts';

const launched = () => new Machine({ supported: { spawn: BY_PLANNER } }).handedOff();
const call = { type: 'tool_requested', call: 'c', command: null, mayWrite: false, wrote: [], searchesWeb: false };
const badLaunch = { type: 'launch_requested', agent: null, launchToken: 'wrong', call: 'c' };
const cutOffsAt = (machine, ...events) => events.flatMap((event, at) => (machine.send(event).has('cut_off') ? at : []));

test('an executor that has been stopped is cut off at its fourth denied call, and the root goes on', () => {
  const machine = launched();
  const denied = { ...call, agent: machine.agent };
  machine.command({ type: 'off' });
  expect(cutOffsAt(machine, denied, denied, { ...call, agent: null }, denied, denied)).toEqual([4]);
  expect(machine.has('halt')).toBe(false);
});

test("an allowed call or a prompt starts the count again, and the root's turn is halted too", () => {
  const three = [badLaunch, badLaunch, badLaunch];
  const events = [
    ...three,
    { ...call, agent: null },
    ...three,
    { type: 'tick', beforePrompt: true },
    ...three,
    badLaunch,
  ];
  const machine = new Machine();
  expect([cutOffsAt(machine, ...events), machine.has('halt')]).toEqual([[11], true]);
});

test('a planner is never cut off for trying to search the web', () => {
  const machine = new Machine().arm();
  const searches = Array(6).fill({ ...call, agent: null, searchesWeb: true });
  expect([cutOffsAt(machine, ...searches), machine.has('deny')]).toEqual([[], true]);
});

test('an executor is gone once the host lists its subagents without it', () => {
  const machine = launched();
  const rootStops = (facts) => machine.stop('Waiting.', { agent: null, ...facts }).result;
  expect(rootStops({ jobs: [] })).toBe('executor_running');
  expect(rootStops({ jobs: [machine.agent], listsSubagents: true })).toBe('executor_running');
  expect(rootStops({ jobs: [], listsSubagents: true })).toBe('incomplete: gone');
});
