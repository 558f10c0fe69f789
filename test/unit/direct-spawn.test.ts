import { expect, test } from 'vitest';
import { DIRECT, DONE, Machine, OFFER, PLAN } from '../support/machine.ts';

const forking = (offered = {}, traits = {}) => new Machine({ offered: { spawn: DIRECT, ...offered }, ...traits });

test.each([
  ['auto', DIRECT, 'spawn'],
  ['spawn', DIRECT, 'spawn'],
  ['swap', DIRECT, 'swap'],
  ['manual-model', DIRECT, 'manual-model'],
  ['auto', OFFER, 'swap'],
])('handoff_mode %s, with the spawn %j, goes by %s', (handoff_mode, spawn, route) => {
  expect(forking({ spawn }).handedOff({ handoff_mode }).route).toBe(route);
});

test("a fork asks nothing of the root, whose model stays the user's", () => {
  const machine = forking().handedOff();
  expect([machine.has('start_agent'), machine.prompts, machine.has('request_launch')]).toEqual([true, [], false]);
  expect([machine.phase, machine.model, machine.session.loan]).toEqual(['executor_running', 'strong', null]);
  expect(machine.work().finish().result).toBe('verified');
});

test('a stop of the root before the fork has started is no failed launch', () => {
  const machine = forking({}, { holdsShifts: true }).handedOff();
  expect([machine.stop().phase, machine.prompts]).toEqual(['handoff_requested', []]);
});

test('the answer to a question goes to a new fork, and the old one is shut out', () => {
  const machine = forking().handedOff();
  const { agent } = machine;
  machine.stop('PREWALK_QUESTION: Tabs?').type('Yes');
  expect([machine.has('start_agent'), machine.agent === agent]).toEqual([true, false]);
  expect(machine.send({ type: 'tool_requested', agent, searchesWeb: false }).has('deny')).toBe(true);
  expect(machine.work().finish().result).toBe('verified');
});

test.each([
  [DIRECT, 800, 'full'],
  [DIRECT, 801, 'packet'],
  [OFFER, 801, 'full'],
])('with the spawn %j and a window of 1000, a context of %i is handed on as: %s', (spawn, contextTokens, context) => {
  const machine = forking({ spawn, contextWindow: 1000 }).checkpoint({}, PLAN);
  machine.send({ type: 'request_finished', agent: null, request: 'last', contextTokens, usd: 0 });
  expect(machine.go().run.shift.context).toBe(context);
});

test.each([
  ['auto', OFFER, 'swap'],
  ['spawn', OFFER, 'swap'],
  ['auto', { unavailable: 'not here' }, 'manual-model'],
])('under %s a refused fork, with the swap %j, goes on by %s', (handoff_mode, swap, route) => {
  const machine = forking({ swap }, { refusesAgents: 'Agent is denied' }).handedOff({ handoff_mode });
  expect([machine.route, machine.run.shift.attempt]).toEqual([route, 1]);
  expect(machine.toUser).toContain('Agent is denied');
});

test.each([
  [DIRECT, 'incomplete: interrupt'],
  [OFFER, 'executor_running'],
])('an interrupt at the root, with the spawn %j, leaves the run %s', (spawn, result) => {
  const machine = forking({ spawn }).handedOff({ handoff_mode: 'spawn' });
  machine.send({ type: 'broke_off', agent: null, reason: { kind: 'interrupt', text: 'Esc' } });
  expect(machine.result).toBe(result);
});

test.each([
  [DIRECT, false],
  [OFFER, true],
])('turning off, with the spawn %j, warns of a running subagent: %s', (spawn, warns) => {
  const machine = forking({ spawn }).handedOff({ handoff_mode: 'spawn' }).command({ type: 'off' });
  expect(/subagent/.test(machine.toUser)).toBe(warns);
});

test("the host runs a fork's checks", () => {
  const machine = forking().handedOff().work().stop(DONE);
  expect([machine.result, machine.ran.length > 0]).toEqual(['verified', true]);
});
