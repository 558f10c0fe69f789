// Tests the facts that the adapter reads from Codex's rollouts.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { requestsAmong } from '../../codex/src/hooks/progress.ts';
import { CodexHost } from '../../codex/src/host.ts';
import { commandAsWritten, executionOf, refusalsAmong } from '../../codex/src/logs/commands.ts';
import { proposedPlan, threadThatProposed } from '../../codex/src/logs/plans.ts';
import { hasAnswer } from '../../codex/src/logs/rollout.ts';
import { rowsOfTurn } from '../../codex/src/logs/rows.ts';
import { folderWith } from '../support/folder.ts';

/** Row N is written at millisecond N. */
const linesOf = (rows) =>
  rows
    .map(([type, payload], at) => JSON.stringify({ timestamp: new Date(at).toISOString(), type, payload }))
    .join('\n');
const rollout = (...rows) => join(folderWith({ log: linesOf(rows) }), 'log');

const item = (payload) => ['response_item', payload];
const says = (text, role = 'assistant') => item({ type: 'message', role, content: [{ text }] });
const script = (input) => item({ type: 'custom_tool_call', call_id: 'c', input });
const output = (text) => item({ type: 'custom_tool_call_output', output: [{ text }] });
const execution = (line, status) => [
  'event_msg',
  { type: 'item_completed', item: { id: line, command: ['bash', '-lc', line], cwd: 'file:///my%20app', status } },
];
const usage = (input_tokens) => ['token_usage_record', { model: 'm', usage: { input_tokens } }];
const total = (input_tokens) => ['event_msg', { type: 'token_count', info: { total_token_usage: { input_tokens } } }];
const TURN = ['event_msg', { type: 'task_started' }];

test("a turn's requests leave out earlier turns and a compaction's summary", () => {
  const compaction = [says('summary'), usage(3), total(6), ['compacted', { message: '' }]];
  const log = rollout(
    says('old'),
    usage(1),
    TURN,
    says('typed', 'user'),
    says('plan'),
    usage(2),
    output(''),
    total(3),
    ...compaction,
    says('later'),
    usage(4),
  );
  expect(requestsAmong(rowsOfTurn(log, 0), 'other').map(({ model, input }) => [model, input])).toEqual([
    ['m', 2],
    ['m', 4],
  ]);
});

test('a rollout with running totals alone counts each once, for the model of the turn', () => {
  const requests = requestsAmong(rowsOfTurn(rollout(TURN, total(5), total(5), total(12)), 0), 'm');
  expect(requests.map(({ model, input }) => [model, input])).toEqual([
    ['m', 5],
    ['m', 7],
  ]);
});

test.each([
  ['paginated', 'failed'],
  ['legacy', 'unreported'],
])('in a %s rollout, a command with no row is %s', (history_mode, status) => {
  expect(executionOf(rollout(['session_meta', { history_mode }]), 'call', '/app').status).toBe(status);
});

test('a declined command is a refusal, and output that quotes a refusal is none', () => {
  const quoted = output('log: exec_command failed: Rejected(\\"`ls` rejected: no');
  const log = rollout(TURN, execution('b', 'declined'), execution('a', 'completed'), quoted);
  expect(refusalsAmong(rowsOfTurn(log, 0), '/')).toMatchObject([{ command: 'b', folder: '/my app' }]);
});

test.each([
  [`/bin/bash -lc 'git grep -q "a note" x && ls'`, 'git grep -q "a note" x && ls'],
  [`/bin/zsh -c "echo 'a' \\"b\\""`, `echo 'a' "b"`],
])('the forbidden command in %s is reported as the model wrote it', (wrapped, command) => {
  const message = `Rejected(${JSON.stringify(`\`${wrapped}\` rejected: policy forbids it`)})`;
  const error = output(`Script error:\nexec_command failed: CreateProcess { message: ${JSON.stringify(message)} }`);
  expect(refusalsAmong(rowsOfTurn(rollout(TURN, error), 0), '/')).toMatchObject([{ command, byUser: false }]);
});

const call = (cmd) => script(`await tools.exec_command({ cmd: ${cmd} })`);

test.each([
  ['rtk vitest run', [call('"npx vitest"')], 'npx vitest'],
  ['rtk vitest run', [item({ type: 'function_call', arguments: '{"cmd":"npx vitest"}' })], 'npx vitest'],
  ['npx vitest | tail', [call('"npx vitest"')], null],
  ['echo blocked', [call('"npx vitest"')], null],
  ['echo test', [call('"npm test" + x')], null],
  ['yarn test', [call('"npm test"'), call('"yarn test"')], null],
  ['yarn test', [call('"yarn test"'), output('still running'), call('"npm test"')], null],
])('%s is replaced by the written line only if the two clearly match (%#)', (ran, rows, written) => {
  expect(commandAsWritten(rollout(TURN, ...rows), ran, 2)).toBe(written ?? ran);
});

test('a tool call counts as an answer, and a prompt does not', () => {
  expect([hasAnswer(rollout(says('"assistant"', 'user'))), hasAnswer(rollout(script('')))]).toEqual([false, true]);
});

test('a fresh thread finds the one whose last message proposed its plan', () => {
  const proposes = (plan) => says(`So:\n<proposed_plan>\n${plan}\n</proposed_plan>`);
  expect(proposedPlan(rollout(proposes('Do A'), says('On second thought, no.')))).toBeNull();
  const [a, b, inactive] = ['a', 'b', 'c'].map((letter) => letter.repeat(36));
  const home = folderWith({
    [`sessions/2026/rollout-${a}.jsonl`]: linesOf([proposes('Do A')]),
    [`sessions/2026/rollout-${b}.jsonl`]: linesOf([proposes('Do B')]),
    [`sessions/2026/rollout-${inactive}.jsonl`]: linesOf([proposes('Do C')]),
    [`prewalk-active/${a}`]: '',
    [`prewalk-active/${b}`]: '',
  });
  expect(['Do A\n', 'Do C\n'].map((text) => threadThatProposed(home, text))).toEqual([a, null]);
});

test("a receipt waits for the tokens of a rollout's last answer", async () => {
  const count = ['token_usage_record', { usage: {} }];
  const log = rollout(count, ['response_item', { type: 'message', role: 'assistant' }]);
  const isWritten = new CodexHost({ project: '/app' })
    .logWritten({ logs: [log] })
    .then(() => readFileSync(log, 'utf8').endsWith('{"usage":{}}}'));
  await setImmediate();
  appendFileSync(log, `\n${linesOf([count])}`);
  expect(await isWritten).toBe(true);
});

const RECORDED = readFileSync(join(import.meta.dirname, '../fixtures/codex-events/rollout-lines.jsonl'), 'utf8');

test.skipIf(process.platform === 'win32').each([
  ['/home/user/project/src/a.js', false],
  ['/home/user/project/secret/key', true],
  ['/home/user/project/secrets.js', false],
  ['/home/user/project/.env', true],
  ['/home/user/extra/deep/prod.env', true],
  ['/etc/prod.env', false],
])('under the recorded permission profile, whether %s is denied is %s', async (path, isDenied) => {
  const log = join(folderWith({ log: RECORDED }), 'log');
  expect(await new CodexHost({ project: '/app', log }).deniedToModels([path])).toEqual(isDenied ? [path] : []);
});

test.skipIf(process.platform === 'win32')('the nearest entry decides, and a path with none is denied', async () => {
  const entry = (path, access) => ({ path: { type: 'path', path }, access });
  const entries = [entry('/app', 'write'), entry('/app/keys', 'deny'), entry('/app/keys/public', 'read')];
  const denied = (permission_profile) =>
    new CodexHost({
      project: '/app',
      log: rollout(['turn_context', { cwd: '/app', permission_profile }]),
    }).deniedToModels(['/app/a', '/app/keys/b', '/app/keys/public/c', '/elsewhere']);
  expect(await denied({ file_system: { entries } })).toEqual(['/app/keys/b', '/elsewhere']);
  expect(await denied({ type: 'disabled' })).toEqual([]);
});

test.skipIf(process.platform === 'win32')('a folder from --add-dir is added, and a writable cache is not', () => {
  vi.stubEnv('CODEX_HOME', folderWith({ 'config.toml': 'sandbox_workspace_write.writable_roots = ["/cache/"]' }));
  const log = rollout(['session_meta', { cwd: '/app', runtime_workspace_roots: ['/app', '/lib', '/cache'] }]);
  expect(new CodexHost({ project: '/app', log }).addedFolders()).toEqual(['/lib']);
});

test.skipIf(process.platform === 'win32')(
  "only a rule file that the planner did not read is the executor's own",
  () => {
    const reads = (...paths) => [
      'event_msg',
      { type: 'item_completed', item: { cwd: '/app', parsed_cmd: paths.map((path) => ({ type: 'read', path })) } },
    ];
    const logs = [rollout(reads('a/AGENTS.md')), rollout(reads('a/AGENTS.md', 'b/AGENTS.md', 'b/code.js'))];
    expect(new CodexHost({ project: '/app' }).executorRuleFiles({ logs })).toEqual(['/app/b/AGENTS.md']);
  },
);
