// Rows as the hosts write them, and the estimate over a folder of them.
import { vi } from 'vitest';
import { estimate } from '../../scripts/cli/estimate.ts';
import { folderWith } from '../support/folder.ts';

export const PROJECT = '/home/me/shop';
let ticks = 0;
const now = () => new Date(Date.parse('2026-03-10T12:00:00Z') + 2000 * ticks++).toISOString();

export const log = (...rows) =>
  `${rows
    .flat(9)
    .map((row) => JSON.stringify(row))
    .join('\n')}\n`;

const claudeRow = (type, message, more) => ({
  parentUuid: null,
  type,
  message,
  timestamp: now(),
  cwd: PROJECT,
  ...more,
});

export const claude = {
  prompt: (content, more = {}) => claudeRow('user', { role: 'user', content }, more),
  answer: ({ write = 0, read = 0, hour = 0, model = 'claude-opus-5-5', speed = 'standard', ...more }, ...calls) =>
    claudeRow(
      'assistant',
      {
        id: `msg_${ticks}`,
        model,
        content: calls.map(([name, input], index) => ({ type: 'tool_use', id: `call_${ticks}_${index}`, name, input })),
        usage: {
          input_tokens: 0,
          cache_creation_input_tokens: write,
          cache_read_input_tokens: read,
          cache_creation: { ephemeral_1h_input_tokens: hour * write },
          output_tokens: 1000,
          speed,
        },
      },
      more,
    ),
  edit: (file_path = `${PROJECT}/a.js`) => ['Edit', { file_path }],
  /** Three edits. The prompts are 20,000, 21,000, 22,000 and 23,000 tokens long. */
  job: (settings = {}, edit = claude.edit()) => [
    claude.prompt('A secret task', settings),
    claude.answer({ ...settings, write: 20_000 }, edit),
    claude.answer({ ...settings, read: 20_000, write: 1000 }, edit),
    claude.answer({ ...settings, read: 21_000, write: 1000 }, edit),
    claude.answer({ ...settings, read: 22_000, write: 1000 }),
  ],
};

const codexRow = (type, payload) => ({ timestamp: now(), type, payload });
const usage = (input_tokens, cached_input_tokens, output_tokens) => ({
  input_tokens,
  cached_input_tokens,
  output_tokens,
});

export const codex = {
  row: codexRow,
  start: (id, more = {}) => [
    codexRow('session_meta', { id, cwd: PROJECT, ...more }),
    codexRow('turn_context', { model: 'gpt-6.3-astra' }),
  ],
  prompt: () => codexRow('event_msg', { type: 'user_message', message: 'A secret task' }),
  patch: (...files) =>
    codexRow('response_item', {
      type: 'custom_tool_call',
      name: 'apply_patch',
      input: files.map((file) => `*** Update File: ${file}\n`).join(''),
    }),
  total: (...counts) => codexRow('event_msg', { type: 'token_count', info: { total_token_usage: usage(...counts) } }),
  record: (...counts) => codexRow('token_usage_record', { response_id: `resp_${ticks}`, usage: usage(...counts) }),
  tier: (service_tier) => codexRow('event_msg', { type: 'thread_settings_applied', thread_settings: { service_tier } }),
};

/** Gives the JSON, with the printed form as `text`. */
export async function estimateOver(files, args = {}) {
  const home = folderWith(files);
  vi.stubEnv('CLAUDE_CONFIG_DIR', `${home}/claude`).stubEnv('CODEX_HOME', `${home}/codex`);
  const [printed, errors] = ['log', 'error'].map((stream) => vi.spyOn(console, stream).mockImplementation(() => {}));
  try {
    await estimate({ ...args, json: true });
    await estimate(args);
    const [json, text] = printed.mock.calls.flat();
    return { ...JSON.parse(json), text, home, progress: errors.mock.calls.flat() };
  } finally {
    for (const spy of [printed, errors]) spy.mockRestore();
    vi.unstubAllEnvs();
  }
}

export const overClaude = (rows, args = {}) => estimateOver({ 'claude/projects/shop/s.jsonl': log(rows) }, args);
