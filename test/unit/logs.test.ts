import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requestsIn } from '../../claude-code/src/logs/usage.ts';
import { appendLine, linesOf, recentLinesOf } from '../../shared/store/json-lines.ts';
import { folderWith } from '../support/folder.ts';

const texts = (lines) => Array.from(lines, String);

test('lines are read whole across chunks, in both directions, past one that is too long', () => {
  const rows = ['a', 'é'.repeat(300_000), '', 'b'.repeat(262_144), 'last'];
  const folder = folderWith({ plain: rows.join('\n'), huge: `a\n${'x'.repeat(17 << 20)}\nb\n` });
  expect(texts(linesOf(join(folder, 'plain')))).toEqual(rows);
  expect(texts(recentLinesOf(join(folder, 'plain')))).toEqual(rows.toReversed());
  expect(texts(linesOf(join(folder, 'huge')))).toEqual(['a', 'b']);
  expect(texts(linesOf(join(folder, 'missing')))).toEqual([]);
});

test('a line is never appended onto a cut one', () => {
  const file = join(folderWith({ log: '{"cut' }), 'log');
  appendLine(file, 1);
  expect(texts(linesOf(file))).toEqual(['{"cut', '1']);
});

test("Claude Code's repeated rows count once, at their fullest, and only inside the span", () => {
  const row = (id, at, output_tokens, model = 'm') =>
    JSON.stringify({
      type: 'assistant',
      message: { id, model, content: [], usage: { input_tokens: 1, output_tokens } },
      timestamp: new Date(at).toISOString(),
    });
  const folder = folderWith({
    's.jsonl': [
      row('early', 5, 1),
      row('a', 20, 1),
      row('a', 21, 9),
      '{"broken',
      row('e', 22, 0, '<synthetic>'),
      row('late', 99, 1),
    ].join('\n'),
    's/subagents/agent-x.jsonl': [row('a', 23, 2), row('b', 30, 4)].join('\n'),
  });
  expect(requestsIn([join(folder, 's.jsonl')], { from: 10, to: 50 }).map(({ output }) => output)).toEqual([9, 4]);
});
