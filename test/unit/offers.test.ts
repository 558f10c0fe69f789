import { afterEach, expect, test, vi } from 'vitest';
import { ClaudeHost } from '../../claude-code/src/host.ts';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { folderWith } from '../support/folder.ts';

afterEach(() => vi.unstubAllEnvs());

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
])('Claude Code: %s under %j', async (model, settings, expected) => {
  const offer = await claude(settings).offer({ model, effort: null }, DEFAULT_SETTINGS);
  expect([offer.executor.resolved, offer.defaultEffort, offer.contextWindow]).toEqual(expected);
  expect(offer.warnings).toEqual([]);
});

test.each([
  ['2.1.308', 'haiku', { unavailable: expect.stringContaining('2.1.309') }],
  ['2.1.308', 'claude-haiku-4-5', { inherits: true }],
  ['2.1.309', 'haiku', { inherits: true }],
])('whether Claude Code %s can swap to %s', async (version, model, swap) => {
  const host = claude({}, { version, hasModule: true });
  expect((await host.offer({ model, effort: null }, DEFAULT_SETTINGS)).swap).toMatchObject(swap);
});

test.each([
  ['2.1.358', true, true],
  ['2.1.357', true, false],
  ['2.1.358', false, false],
  ['2.1.358', null, false],
])('whether Claude Code %s (module: %s) offers a fork: %s', async (version, hasModule, forks) => {
  const { spawn } = await claude({}, { version, hasModule }).offer({ model: 'haiku', effort: null }, DEFAULT_SETTINGS);
  expect([spawn.direct === true, spawn.inherits]).toEqual([forks, forks]);
});

test.each([
  [true, null],
  [false, expect.stringContaining('sends every subagent to opus')],
])('a forced subagent model, with the module: %s', async (hasModule, unpinned) => {
  const env = { CLAUDE_CODE_SUBAGENT_MODEL: 'opus', CLAUDE_CODE_SUBAGENT_MODEL_FORCE: '1' };
  const { spawn } = await claude({ env }, { hasModule }).offer({ model: 'haiku', effort: null }, DEFAULT_SETTINGS);
  expect(spawn).toMatchObject({ unpinned });
});

test('a model on another server has no effort of its own', async () => {
  const settings = { ...DEFAULT_SETTINGS, executor_provider: { base_url: 'http://localhost', api_key_env: null } };
  expect(await claude({}).offer({ model: 'qwen3', effort: null }, settings)).toMatchObject({ defaultEffort: null });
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
