import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import * as claude from '../../claude-code/src/logs/calls.ts';
import { toolCallOf } from '../../claude-code/src/tool-calls.ts';
import * as codex from '../../codex/src/logs/calls.ts';
import { NO_FILES } from '../../shared/machine/ledger.ts';
import { folderWith } from '../support/folder.ts';

const LOOKED_AT = 100_000;

function logOf(rows) {
  const file = join(folderWith(), 'log.jsonl');
  const stamped = rows.map(([at, row]) => JSON.stringify({ timestamp: new Date(at).toISOString(), ...row }));
  writeFileSync(file, `${stamped.join('\n')}\n`);
  return file;
}

const runOf = (rows) => ({ logs: [logOf(rows)], created_at: 0, files: { ...NO_FILES, last_at: LOOKED_AT } });

describe("Claude Code's transcript", () => {
  const call = (input, name = 'Bash') => ({
    type: 'assistant',
    message: { content: [{ type: 'tool_use', id: 'a', name, input }] },
  });
  const result = (content, is_error = true, row = {}) => ({
    type: 'user',
    ...row,
    message: { content: [{ type: 'tool_result', tool_use_id: 'a', content, is_error }] },
  });
  const RM = call({ command: 'rm a' });
  const ESC = "The user doesn't want to proceed with this tool use.";

  test.each([
    ['an open command, until its timeout', [[90_000, RM]], [90_000, 210_000]],
    ['its own timeout', [[101_000, call({ command: 'rm a', timeout: 5000 })]], [101_000, 106_000]],
    ['an open edit, briefly', [[101_000, call({ file_path: '/a' }, 'Write')]], [101_000, 103_000]],
    [
      'one that ended after the last look',
      [
        [101_000, RM],
        [102_000, result('', false)],
      ],
      [101_000, 102_000],
    ],
    [
      'one that a resume has closed',
      [
        [90_000, RM],
        [900_000, result('[Tool result missing]')],
      ],
      [90_000, 210_000],
    ],
    [
      'one that Esc has ended',
      [
        [90_000, RM],
        [105_000, result(ESC)],
      ],
      [90_000, 105_000],
    ],
    [
      'none that was refused at its prompt',
      [
        [101_000, RM],
        [105_000, result(ESC, true, { toolDenialBeforeRun: true })],
      ],
      [],
    ],
    [
      'none that the last look followed',
      [
        [90_000, RM],
        [100_010, result('Exit code 1\nmissing')],
      ],
      [],
    ],
    ['none that only reads', [[101_000, call({ command: 'cat a' })]], []],
  ])('tells of %s', (_what, rows, times) => {
    expect(claude.unreportedCalls(runOf(rows), false).flatMap(({ from, to }) => [from, to])).toEqual(times);
  });

  test('leaves Esc to the module, which knows when the command began', () => {
    expect(
      claude.unreportedCalls(
        runOf([
          [90_000, RM],
          [105_000, result(ESC)],
        ]),
        true,
      ),
    ).toEqual([]);
  });

  test("holds the user's last words and what was read", () => {
    const said = (content) => ({ type: 'user', message: { content } });
    const rows = [said('first'), said('Add a page'), call({ file_path: '/p/a.js' }, 'Read'), result('text', false)];
    expect(claude.recallTurn(logOf(rows.map((row, at) => [at, row])))).toEqual({
      prompt: 'Add a page',
      read: ['/p/a.js'],
    });
  });

  test("a call's start reaches the machine", () => {
    expect(toolCallOf({ name: 'Bash', input: {}, result: {}, error: null, cwd: '', startedAt: 5 }).startedAt).toBe(5);
  });
});

describe("Codex's rollout", () => {
  const row = (payload) => ({ type: 'response_item', payload });
  const call = (call_id, input) => row({ type: 'custom_tool_call', call_id, name: 'exec', input });
  const output = (call_id, text) => row({ type: 'custom_tool_call_output', call_id, output: [{ text }] });
  const RM = call('a', 'await tools.exec_command({"cmd":"rm a"})');
  const declined = row({ type: 'item_completed', item: { status: 'declined' } });

  test.each([
    ['an open call, for as long as it waits', [[95_000, RM]], [95_000, 106_000]],
    [
      'one that waits longer',
      [[95_000, call('a', 'tools.exec_command({cmd: "rm a", yield_time_ms: 30000})')]],
      [95_000, 126_000],
    ],
    [
      'one that left its command running',
      [
        [95_000, RM],
        [105_000, output('a', '{"session_id":7}')],
      ],
      [95_000, 105_000],
    ],
    [
      'none that was declined',
      [
        [95_000, RM],
        [104_000, declined],
        [105_000, output('a', 'aborted')],
      ],
      [],
    ],
    [
      'none that the last look followed',
      [
        [95_000, RM],
        [100_010, output('a', '{"exit_code":0}')],
      ],
      [],
    ],
  ])('tells of %s', (_what, rows, times) => {
    expect(codex.unreportedCalls(runOf(rows)).flatMap(({ from, to }) => [from, to])).toEqual(times);
  });

  const POLL = call('c', 'await tools.write_stdin({"session_id":7})');

  test.each([
    ['from its call, since the stamp is late', [[1800, RM]], 1800],
    ['without its approval prompt', [[0, RM]], 1000],
    [
      'in full while the model only waits for it',
      [
        [1800, RM],
        [20_000, POLL],
      ],
      1800,
    ],
    [
      'not while the model does other work',
      [
        [1800, RM],
        [15_000, call('b', 'tools.apply_patch("")')],
        [20_000, POLL],
      ],
      20_000,
    ],
  ])('a command counts %s', (_how, rows, start) => {
    expect(codex.foregroundSince(logOf(rows), 2000)).toBe(start);
  });
});
