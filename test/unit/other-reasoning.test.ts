import { expect, test } from 'vitest';
import { withoutThinking } from '../../claude-code/src/headless/reasoning.ts';

const row = (uuid, parentUuid, at, ...types) =>
  JSON.stringify({ uuid, parentUuid, timestamp: new Date(at), message: { content: types.map((type) => ({ type })) } });

test("another server's thinking leaves a transcript, whose other rows stay linked", () => {
  const planner = [row('a', null, 1, 'thinking'), 'not JSON'];
  const executor = [row('b', 'a', 5, 'thinking'), row('c', 'b', 5, 'redacted_thinking')];
  const before = [...planner, ...executor, row('d', 'c', 6, 'thinking', 'text'), row('e', 'd', 9, 'thinking'), ''];
  const after = [...planner, row('d', 'a', 6, 'text'), row('e', 'd', 9, 'thinking'), ''];
  expect(withoutThinking(before.join('\n'), [{ from: 4, to: 7 }])).toBe(after.join('\n'));
});
