// Tests what ClaudeHost reads from the host's settings, the user's rules and the transcript.
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { ClaudeHost } from '../../claude-code/src/host.ts';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { folderWith } from '../support/folder.ts';

const ARN = 'arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/k3x9q2';
const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: '1' };

function claude(settings, facts = {}) {
  for (const name of Object.keys(process.env)) if (/^(ANTHROPIC|CLAUDE)_/.test(name)) vi.stubEnv(name, undefined);
  const home = folderWith({ 'settings.json': JSON.stringify(settings) });
  vi.stubEnv('CLAUDE_CONFIG_DIR', home);
  return new ClaudeHost({ project: home, version: '2.1.358', ...facts });
}

test.each([
  ['haiku', {}, ['haiku', 'medium', 1e6]],
  ['haiku', { env: BEDROCK }, ['claude-haiku-4-5', null, 2e5]],
  ['haiku', { env: { CLAUDE_CODE_USE_VERTEX: 'true' } }, ['claude-haiku-4-5', null, 2e5]],
  ['haiku', { env: { CLAUDE_CODE_USE_BEDROCK: '0' } }, ['haiku', 'medium', 1e6]],
  ['haiku', { env: { ...BEDROCK, ANTHROPIC_DEFAULT_HAIKU_MODEL: ARN } }, [ARN, 'high', 2e5]],
  ['haiku', { env: BEDROCK, modelOverrides: { 'claude-haiku-4-5-20251001': ARN } }, ['claude-haiku-4-5', null, 2e5]],
  ['haiku', { modelOverrides: { 'claude-haiku-5-5': 'claude-sonnet-4-6' } }, ['claude-sonnet-4-6', 'high', 2e5]],
  [ARN, { modelOverrides: { 'claude-sonnet-5': ARN } }, ['claude-sonnet-5', 'high', 1e6]],
  ['claude-sonnet-4-6[1m]', {}, ['claude-sonnet-4-6[1m]', 'high', 1e6]],
  ['sonnet', { env: { CLAUDE_CODE_DISABLE_1M_CONTEXT: '1' } }, ['sonnet', 'medium', 2e5]],
])('the model, effort and window of %s follow the settings %j', async (model, settings, expected) => {
  const support = await claude(settings).support({ model, effort: null }, DEFAULT_SETTINGS);
  expect([support.executor.resolved, support.defaultEffort, support.contextWindow]).toEqual(expected);
  expect(support.warnings).toEqual([]);
});

const HAIKU = { model: 'haiku', effort: null };

/** The host's answers to the module: `rules` gives the permission for each type of subagent, or for each file. */
const moduleWith = (rules = {}, fields = {}) => ({
  settings: {},
  addedFolders: [],
  requests: [],
  checkCalls: async (calls) =>
    calls.map(({ input }) => rules[input.subagent_type ?? input.file_path] ?? { decision: 'allow' }),
  ...fields,
});
const denied = (rule) => ({ decision: 'deny', rule });

test.each([
  [{}, true, null],
  [{ fork: denied('Agent(fork)') }, false, null],
  [{ 'prewalk:executor': denied('Agent(prewalk:executor)') }, true, null],
  [{ 'prewalk:executor': { decision: 'ask', rule: 'Agent(model:haiku)' } }, false, null],
  [{ 'prewalk:executor': denied('Agent(model:haiku)') }, false, 'your rule Agent(model:haiku) denies it'],
  [{ fork: denied('Agent'), 'prewalk:executor': denied('Agent') }, false, 'your rule Agent denies it'],
])('under the rules %j, whether the module forks is %s, and the ban is %s', async (rules, inherits, forbidden) => {
  const support = await claude({}, { module: moduleWith(rules) }).support(HAIKU, DEFAULT_SETTINGS);
  expect(support).toMatchObject({ spawn: { inherits, direct: true }, forbidden });
});

test.each([
  ['Agent(fork)', null],
  ['Agent(model:opus)', null],
  ['Agent(model:haiku)', 'your rule Agent(model:haiku) denies it'],
  ['Task', 'your rule Task denies it'],
])('with the command hooks, the deny rule %s gives the ban %s', async (rule, forbidden) => {
  const support = await claude({ permissions: { deny: [rule] } }, { module: null }).support(HAIKU, DEFAULT_SETTINGS);
  expect(support).toMatchObject({ spawn: { inherits: false }, forbidden });
});

test('the module goes by the settings that the host has loaded, and not by the files', async () => {
  const refusalWith = async (files, settings) =>
    (await claude(files, { module: moduleWith({}, { settings }) }).support(HAIKU, DEFAULT_SETTINGS)).refusal;
  expect(await refusalWith({ availableModels: ['opus'] }, {})).toBeNull();
  expect(await refusalWith({}, { availableModels: ['opus'] })).toContain('does not allow haiku');
});

test.each([
  ['Read(.env)', ['/p/.env', '/p/app/.env']],
  ['Read(./secrets/**)', ['/p/secrets/a/key']],
  ['Read(/app/*)', ['/p/app/.env']],
  ['Read(//etc/**)', ['/etc/hosts']],
  ['Read(~/.ssh/**)', ['/me/.ssh/id']],
  ['Edit(.env)', []],
])('with the command hooks, %s keeps %j from the models', async (rule, expected) => {
  vi.stubEnv('HOME', '/me');
  const paths = ['/p/.env', '/p/app/.env', '/p/secrets/a/key', '/p/a.js', '/etc/hosts', '/me/.ssh/id'];
  const host = claude({ permissions: { deny: [rule] } }, { project: '/p', module: null });
  expect(await host.deniedToModels(paths)).toEqual(expected);
});

test('with the module, a file that a rule denies or asks about is kept from the models', async () => {
  const rules = { '/a': denied('Read(a)'), '/b': { decision: 'ask', rule: 'Read(b)' }, '/c': { decision: 'ask' } };
  expect(await claude({}, { module: moduleWith(rules) }).deniedToModels(['/a', '/b', '/c', '/d'])).toEqual([
    '/a',
    '/b',
  ]);
});

const logOf = (...rows) =>
  join(folderWith({ 'log.jsonl': rows.map((row) => `${JSON.stringify(row)}\n`).join('') }), 'log.jsonl');

test("the user's prompts include words typed ahead and before a compaction, but no command and nothing rewound", () => {
  const said = (uuid, parentUuid, content) => ({ uuid, parentUuid, type: 'user', message: { content } });
  const log = logOf(
    said('1', null, 'Use tabs.'),
    said('2', '1', 'Taken back.'),
    said('3', '1', '<command-name>/prewalk:pw-go</command-name>'),
    { uuid: '4', parentUuid: null, logicalParentUuid: '3', type: 'system' },
    { ...said('5', '4', 'A summary.'), isCompactSummary: true },
    { uuid: '6', parentUuid: '5', attachment: { type: 'queued_command', commandMode: 'prompt', prompt: 'And dark.' } },
  );
  expect(claude({}, { log }).userPrompts()).toEqual(['Use tabs.', 'And dark.']);
});

test('a request that the module saw counts once, whether or not the transcript has all of it yet', () => {
  const at = Date.now();
  const seen = (input, output) => ({
    model: 'claude-opus-5-6',
    at,
    ms: 500,
    input,
    output,
    cache_read: 0,
    cache_write: 0,
    cache_write_1h: 0,
  });
  const row = (id, input_tokens, output_tokens) => ({
    type: 'assistant',
    timestamp: new Date(at - 100).toISOString(),
    message: { id, model: 'claude-opus-5-6', content: [], usage: { input_tokens, output_tokens } },
  });
  const log = logOf(row('earlier', 10, 5), row('partial', 20, 1));
  const host = claude({}, { log, module: moduleWith({}, { requests: [seen(20, 80), seen(30, 90)] }) });
  expect(host.requestsIn([log], { from: 0, to: Infinity }).map(({ output }) => output)).toEqual([5, 80, 90]);
});

test.each([
  [true, null],
  [false, expect.stringContaining('sends every subagent to opus')],
])('a forced subagent model wins only without the module (module: %s)', async (hasModule, unpinned) => {
  const env = { CLAUDE_CODE_SUBAGENT_MODEL: 'opus', CLAUDE_CODE_SUBAGENT_MODEL_FORCE: '1' };
  const module = hasModule ? moduleWith({}, { settings: { env } }) : null;
  const { spawn } = await claude({ env }, { module }).support({ model: 'haiku', effort: null }, DEFAULT_SETTINGS);
  expect(spawn).toMatchObject({ unpinned });
});

test('a model on another server has no effort of its own', async () => {
  const settings = { ...DEFAULT_SETTINGS, executor_provider: { base_url: 'http://localhost', api_key_env: null } };
  expect(await claude({}).support({ model: 'qwen3', effort: null }, settings)).toMatchObject({ defaultEffort: null });
});

test.each([
  ['opusplan', 'opusplan', false, 'sonnet'],
  ['opusplan', 'opusplan', true, 'opus'],
  ['opusplan', 'claude-sonnet-5-6', false, 'claude-sonnet-5-6'],
  ['opusplan', 'claude-sonnet-5-6', true, 'opus'],
  ['opusplan', 'claude-fable-5-2', true, 'claude-fable-5-2'],
  ['sonnet', 'claude-sonnet-5-6', true, 'claude-sonnet-5-6'],
  ['haiku', 'claude-haiku-5-5', true, 'sonnet'],
])('with %s chosen, a session on %s (plan mode: %s) is planned by %s', async (chosen, model, planMode, planner) => {
  expect((await claude({ model: chosen }, { model, planMode }).currentModel()).model).toBe(planner);
});
