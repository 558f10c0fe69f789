import { expect, test } from 'vitest';
import { Machine, PLAN } from '../support/machine.ts';

test('a planner that keeps editing after its first check is told once', () => {
  const machine = new Machine().arm().say(PLAN).edit().shell('npm test');
  const nudged = Array.from({ length: 20 }, (_, at) => machine.edit(`src/${at}.js`).toModel.includes('Wrap up'));
  expect([nudged.indexOf(true), nudged.lastIndexOf(true)]).toEqual([7, 7]);
});

test('a planner that reads for too long is told once', () => {
  const machine = new Machine().arm();
  const nudged = Array.from({ length: 20 }, () => machine.request().shell('ls').toModel.includes('Wrap up'));
  expect([nudged.indexOf(true), nudged.lastIndexOf(true)]).toEqual([12, 12]);
});

test('web search is refused only while planning, and only unless the preset allows it', () => {
  const search = { type: 'tool_requested', agent: null, searchesWeb: true };
  expect(new Machine().arm().send(search).toModel).toContain('allow_web_search');
  expect(new Machine().arm({ allow_web_search: true }).send(search).effects).toEqual([]);
  expect(new Machine().handedOff().send(search).effects).toEqual([]);
});

test.each([
  ['planner', () => new Machine().arm().say(PLAN), /You are the planner.*the task.*src\/routes.js/s],
  ['executor', () => new Machine().handedOff(), /You are the executor.*Remaining:\n2\..*## Goal/s],
])('after a compaction, the %s gets its instructions and the list back, once', (_who, reach, words) => {
  const machine = reach().send({ type: 'compacted', agent: null });
  expect(machine.shell('ls').toModel).toMatch(words);
  expect(machine.send({ type: 'context_reopened', agent: null }).toModel).toBe('');
});
