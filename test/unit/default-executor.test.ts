import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { CodexHost } from '../../codex/src/host.ts';
import { folderWith } from '../support/folder.ts';
import { codex, estimateOver, log } from './estimate-logs.ts';

afterEach(() => vi.unstubAllEnvs());

const [LUNA, TERRA] = ['gpt-6-luna', 'gpt-6.1-terra'];

function hostWith({ files = {}, model = undefined, catalog = [LUNA, TERRA] } = {}) {
  const models = catalog.map((slug) => ({ slug, supported_reasoning_levels: [] }));
  const home = folderWith({ ...files, codex: `#!/bin/sh\necho '${JSON.stringify({ models })}'\n` });
  chmodSync(join(home, 'codex'), 0o755);
  vi.stubEnv('CODEX_HOME', home);
  return new CodexHost({ project: home, program: join(home, 'codex'), model });
}

const priced = (model, input, output) => ({ files: { 'prewalk-prices.json': { [model]: { input, output } } } });

test.each([
  ['gpt-6.3-astra', {}, TERRA],
  ['gpt-5.6-sol', {}, TERRA],
  ['gpt-6.2-sol', {}, LUNA],
  [TERRA, {}, LUNA],
  ['mine', {}, TERRA],
  [null, {}, TERRA],
  ['mine', priced('mine', 3.9, 19), LUNA],
  ['gpt-6.3-astra', priced(TERRA, 3, 15), LUNA],
  ['gpt-6.2-sol', { files: { 'prewalk-prices.json': '{' } }, LUNA],
  [null, { files: { 'config.toml': 'model = "gpt-6.2-sol"' } }, LUNA],
  [null, { files: { 'config.toml': 'model = "gpt-6.2-sol"' }, model: 'gpt-6.3-astra' }, TERRA],
  ['gpt-5.6-terra', { catalog: ['gpt-5.6-terra', 'gpt-5.6-luna'] }, 'gpt-5.6-luna'],
  ['gpt-6.2-sol', { catalog: ['gpt-5.6-terra'] }, 'gpt-5.6-terra'],
  ['gpt-6.2-sol', { catalog: [`openai.${LUNA}`] }, `openai.${LUNA}`],
])('the planner %s with %j gets %s', async (planner, setUp, executor) => {
  expect(await hostWith(setUp).defaultExecutor(planner)).toBe(executor);
});

test.each([
  [['gpt-6.2-sol', 'gpt-6.2-sol', 'gpt-6.3-astra'], LUNA],
  [['gpt-6.2-sol', 'gpt-6.3-astra', 'gpt-6.3-astra'], TERRA],
  [['gpt-6.3-astra'], TERRA],
])('the estimate of sessions on %j takes %s, whatever their subagents ran on', async (planners, executor) => {
  const session = (model, meta = {}) =>
    log(codex.row('session_meta', meta), codex.row('turn_context', { model }), codex.record(1000, 0, 1));
  const logs = [
    ...planners.map((model) => session(model)),
    ...[1, 2].map(() => session(TERRA, { source: { subagent: {} } })),
  ];
  const files = Object.fromEntries(logs.map((text, at) => [`codex/sessions/${at}.jsonl`, text]));
  expect((await estimateOver(files)).executor).toBe(executor);
});
