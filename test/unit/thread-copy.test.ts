import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { copyThread } from '../../codex/src/headless/other-server.ts';
import { folderWith } from '../support/folder.ts';

const THREAD = '01a2af2f-3e32-70d1-a1cf-376313a6a85f';
const INSTRUCTION = 'Plan "first".\nThen edit.';
const text = (words) => ({ type: 'input_text', text: words });

test("a compacted history and a subagent's report cross over as plain items, and the original stays as it was", () => {
  const kept = { type: 'message', role: 'user', content: [text('Add a page')] };
  const history = [
    kept,
    { type: 'compaction', encrypted_content: 'secret' },
    { type: 'agent_message', content: [text('Found it'), { type: 'encrypted_content', encrypted_content: 'secret' }] },
    { type: 'custom_tool_call_output', call_id: 'c', output: [text('a'), { type: 'input_image' }, text('b')] },
  ];
  const rollout = [
    { type: 'session_meta', payload: { id: THREAD, model_provider: 'openai' } },
    { type: 'compacted', payload: { replacement_history: history } },
  ].map((row) => `${JSON.stringify(row)}\n`);
  const folder = folderWith({ [`rollout-${THREAD}.jsonl`]: rollout.join('') });
  const read = (id) => readFileSync(join(folder, `rollout-${id}.jsonl`), 'utf8');

  const id = copyThread(join(folder, `rollout-${THREAD}.jsonl`), 'local', false, [INSTRUCTION]);
  const [meta, compacted] = read(id)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).payload);
  expect(meta).toEqual({ id, model_provider: 'local' });
  expect(compacted.replacement_history).toEqual([
    kept,
    { type: 'message', role: 'user', content: [text('Found it')] },
    { type: 'function_call_output', call_id: 'c', output: 'a\nb' },
  ]);
  expect(read(THREAD)).toBe(rollout.join(''));
});

test("a plain copy drops the last model's prompts and the planning instruction, and has no developer message", () => {
  const message = (role, ...texts) => ({ type: 'message', role, content: texts.map(text) });
  const items = [
    message('developer', 'You are the planner model.'),
    message('developer', 'Use tabs.', '<tools>Deferred</tools>'),
    message('user', 'Add a page'),
    message('developer', INSTRUCTION),
    message('developer', '<model_switch>You are another.'),
    message('developer', 'A hook says hello.'),
  ];
  const rows = [
    { type: 'session_meta', payload: { base_instructions: { text: 'You are the planner model.' } } },
    { type: 'turn_context', payload: { model: 'gpt-6.3-astra' } },
    ...items.map((payload) => ({ type: 'response_item', payload })),
  ];
  const folder = folderWith({ [`rollout-${THREAD}.jsonl`]: rows.map((row) => `${JSON.stringify(row)}\n`).join('') });
  const id = copyThread(join(folder, `rollout-${THREAD}.jsonl`), 'local', true, [INSTRUCTION]);
  const copy = readFileSync(join(folder, `rollout-${id}.jsonl`), 'utf8').trim();
  expect(copy.split('\n').map((line) => JSON.parse(line).payload)).toEqual([
    { model_provider: 'local' },
    message('user', 'Use tabs.'),
    message('user', 'Add a page'),
    message('user', 'A hook says hello.'),
  ]);
});

test('a message waits for the outputs of the calls before it, but not for one that never comes', () => {
  const call = (call_id) => ({ type: 'function_call', call_id });
  const output = (call_id) => ({ type: 'function_call_output', call_id, output: '' });
  const said = (words) => ({ type: 'message', role: 'user', content: [text(words)] });
  const items = [call('cut'), said('1'), call('a'), call('b'), said('2'), output('a'), said('3'), output('b')];
  const ordered = [call('cut'), said('1'), call('a'), call('b'), output('a'), output('b'), said('2'), said('3')];
  const rows = [
    { type: 'compacted', payload: { replacement_history: items } },
    ...items.map((payload) => ({ type: 'response_item', payload })),
  ];
  const folder = folderWith({ [`${THREAD}.jsonl`]: rows.map((row) => `${JSON.stringify(row)}\n`).join('') });
  const id = copyThread(join(folder, `${THREAD}.jsonl`), 'local', true, [INSTRUCTION]);
  const copy = readFileSync(join(folder, `${id}.jsonl`), 'utf8').trim();
  expect(copy.split('\n').map((line) => JSON.parse(line).payload)).toEqual([
    { replacement_history: ordered },
    ...ordered,
  ]);
});
