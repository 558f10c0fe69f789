import { expect, test } from 'vitest';
import { Machine } from '../support/machine.ts';

test('a planner that keeps editing after its first check is told once', () => {
  const edit = { type: 'tool_finished', agent: null, shell: null, read: [], edited: true };
  const machine = new Machine().arm().send(edit).shell('npm test');
  const nudged = Array.from({ length: 20 }, () => machine.send(edit).said.includes('Wrap up'));
  expect([nudged.indexOf(true), nudged.lastIndexOf(true)]).toEqual([7, 7]);
});

test('web search is refused only while planning, and only unless the preset allows it', () => {
  const search = { type: 'tool_requested', agent: null, searchesWeb: true };
  expect(new Machine().arm().send(search).said).toContain('allow_web_search');
  expect(new Machine().arm({ allow_web_search: true }).send(search).effects).toEqual([]);
  expect(new Machine().checkpoint().swapIn().send(search).effects).toEqual([]);
});

test.each(['ok', 'OK, go ahead!', 'continue', '继续'])('%j at the checkpoint never reaches the planner', (text) => {
  expect(new Machine().checkpoint().send({ type: 'user_prompt', text }).effects).toMatchObject([
    { type: 'answer', text: expect.stringContaining('pw-go') },
  ]);
});
