// Tests what the adapter tells the machine about an executor, for different versions and settings of Codex.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { CodexHost } from '../../codex/src/host.ts';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { folderWith } from '../support/folder.ts';

const posix = test.skipIf(process.platform === 'win32');
const TERRA = { model: 'gpt-5.6-terra', effort: null };

/** A program that answers as Codex does to `--version` and `debug models`. */
function codex(version, prefix = '', config = '') {
  const models = Object.entries({ 'gpt-5.6-sol': 'v2', 'gpt-5.6-terra': 'v2', 'gpt-5.6-luna': 'v1' }).map(
    ([name, multi_agent_version]) => ({ slug: prefix + name, multi_agent_version, supported_reasoning_levels: [] }),
  );
  const home = folderWith({
    'config.toml': config,
    codex: `#!/bin/sh\n[ "$1" = --version ] && echo ${version} || echo '${JSON.stringify({ models })}'`,
  });
  chmodSync(join(home, 'codex'), 0o755);
  vi.stubEnv('CODEX_HOME', home);
  return new CodexHost({ project: home, program: join(home, 'codex'), model: `${prefix}gpt-5.6-sol` });
}

posix.each([
  ['0.146.0', 'gpt-5.6-luna', true],
  ['0.146.0', 'gpt-5.6-terra', false],
  ['0.147.0', 'gpt-5.6-luna', false],
])('Codex %s refuses to spawn %s: %s', async (version, model, refuses) => {
  const { spawn } = await codex(version).support({ model, effort: null }, DEFAULT_SETTINGS);
  expect('unavailable' in spawn).toBe(refuses);
});

posix("a bare model name gets the prefix that Bedrock's catalog has", async () => {
  const support = await codex('0.177.3', 'openai.').support({ model: 'gpt-5.6-luna', effort: null }, DEFAULT_SETTINGS);
  expect(support).toMatchObject({ executor: { model: 'openai.gpt-5.6-luna' }, refusal: null });
});

posix.each([
  ['0.163.0', false],
  ['0.164.0', true],
])('whether a fork on Codex %s keeps what the planner read is %s', async (version, inherits) => {
  expect((await codex(version).support(TERRA, DEFAULT_SETTINGS)).spawn).toMatchObject({ inherits });
});

posix.each([
  ['agents.enabled = false', expect.stringContaining('agents.enabled')],
  ['', null],
])('the config "%s" decides whether subagents are forbidden', async (config, forbidden) => {
  expect(await codex('0.177.3', '', config).support(TERRA, DEFAULT_SETTINGS)).toMatchObject({ forbidden });
});

posix("a name on another server is not judged by Codex's catalog", async () => {
  const settings = { ...DEFAULT_SETTINGS, executor_provider: 'ollama' };
  expect(await codex('0.177.3').support({ model: 'qwen3-coder', effort: null }, settings)).toMatchObject({
    executor: { resolved: 'qwen3-coder' },
    refusal: null,
    warnings: [],
  });
});
