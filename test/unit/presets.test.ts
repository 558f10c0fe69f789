import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseToml } from '../../codex/src/config.ts';
import { ROOT } from '../../scripts/root.ts';
import { parseJsonc } from '../../shared/config/document.ts';
import { configure } from '../../shared/config/presets.ts';
import { folderWith } from '../support/folder.ts';

function load(format, text, options = {}) {
  const name = `presets.${format}`;
  const presetFile = join(folderWith(text === null ? {} : { [name]: text }), name);
  return configure(
    {
      presetFile,
      projectPresetFile: null,
      presetParser: async () => (format === 'json' ? parseJsonc : parseToml),
      defaultExecutor: async () => 'built-in',
    },
    options,
  );
}

const JSON_FILE =
  '{\n"default": "v1.5",\n"presets": {\n"a": {},\n"v1.5": {\n"executor": "m",\n"max_todos": 5,\n"handoff_mode": "spawn"\n}\n}\n}\n';
const TOML_FILE =
  'default_preset = "v1.5"\n[presets.a]\n[presets."v1.5"]\nexecutor = "m"\nmax_todos = 5\nhandoff_mode = "spawn"\n';

test.each([
  ['json', JSON_FILE],
  ['json', `\uFEFF${JSON_FILE.replaceAll('\n', '\r\n')}`],
  [
    'json',
    JSON_FILE.replace('"spawn"', '"spawn", // why\n/* so */').replace(
      '"a": {}',
      '"_comment": "x", "a": { "_comment": [] }',
    ),
  ],
  ['json', JSON_FILE.replace(': 5', ': "5"').replace('"spawn"', '" Spawn "')],
  ['toml', TOML_FILE],
  ['toml', `\uFEFF${TOML_FILE.replaceAll('\n', '\r\n')}`],
  ['toml', TOML_FILE.replaceAll('"', "'")],
  ['toml', TOML_FILE.replace('."v1.5"', '.v1.5')],
])('%s %j reads as the clean file does', async (format, text) => {
  expect((await load(format, text)).settings).toMatchObject({
    preset: 'v1.5',
    executor: { model: 'm' },
    max_todos: 5,
    handoff_mode: 'spawn',
    require_model_routing: true,
  });
});

test.each([
  [
    'json',
    JSON_FILE.replace('"executor"', '"executer"'),
    /presets.json, line 6, presets.v1.5.executer: .*Did you mean "executor"/,
  ],
  ['toml', TOML_FILE.replace('[presets.a]', '[preset.b]'), /presets.toml, line 2, preset: .*Did you mean "presets"/],
  ['toml', TOML_FILE.replace('spawn', 'spwan'), /line 6, .*handoff_mode: .*Did you mean "spawn"/],
  ['toml', TOML_FILE.replace('= 5', '= = 5'), /presets.toml, line 5: Invalid TOML/],
  ['toml', TOML_FILE.replace('"m"', '“m”'), /line 4: .*curly quotes/],
  ['json', JSON_FILE.replace('5,', '5'), /presets.json, line 8: .*comma expected/],
  ['json', JSON_FILE.replace('"default": "v1.5"', '"default": "v15"'), /line 2, default: .*Did you mean "v1.5"/],
  ['json', JSON_FILE.replace('"max_todos"', '"executor"'), /line 7: .*"executor" appears twice/],
  ['json', JSON_FILE.replace(': 5', ': 0'), /max_todos: Expected a whole number/],
  ['json', JSON_FILE.replace('"m"', '""'), /executor: Expected a model name/],
  [
    'json',
    JSON_FILE.replace('"a": {}', '"a": { "executor_provider": { "base_url": "localhost:1" } }'),
    /base_url.*http/,
  ],
  ['json', [...JSON_FILE].join('\0'), /UTF-16/],
  ['json', ['```json', JSON_FILE, '```'].join('\n'), /line 1: .*Markdown fence/],
  ['toml', ['```toml', TOML_FILE, '```'].join('\n'), /line 1: .*Markdown fence/],
  ['toml', 'checks = [".\\test.cmd"]', /line 1, checks.0: .*write a backslash as \\\\/],
  ['toml', 'max_requests = 0', /line 1, max_requests: Expected a whole number above 0/],
  ['toml', 'max_requests = 2.5', /max_requests: Expected a whole number/],
  ['toml', 'max_cost_usd = 0', /max_cost_usd: Expected an amount of US dollars/],
  ['toml', 'max_cost_usd = inf', /max_cost_usd: Expected an amount of US dollars/],
  ['json', '{ "max_cost_usd": "1,50" }', /max_cost_usd: Expected an amount of US dollars/],
  ['json', '{ "delegate": "sometimes" }', /delegate: Expected true or false/],
  ['toml', '\nchecks = ["make", "lint; test"]', /line 2, checks.1: .*could hide a failure.*&&/],
  ['toml', 'handoff_mode = "swap"', /line 1, handoff_mode: Unknown value "swap".*Valid: auto, spawn, manual-model/],
  ['json', '[]', /Expected keys with values/],
])('%s with a fault names the file, the place and the fix (%#)', async (format, text, message) => {
  await expect(load(format, text)).rejects.toThrow(message);
});

test('flags beat the preset, --into implies --fast, and no file means the built-in executor', async () => {
  const { settings } = await load('json', JSON_FILE, { into: 'x', effort: 'low', maxTodos: 3 });
  expect(settings).toMatchObject({ executor: { model: 'x', effort: 'low' }, max_todos: 3, fast: true });
  expect((await load('json', null)).settings).toMatchObject({
    preset: null,
    executor: { model: 'built-in' },
    fast: false,
  });
  await expect(load('json', JSON_FILE, { preset: 'nope' })).rejects.toThrow(/Valid: a, v1.5/);
});

test('a quoted fraction is a number, and a pasted command has plain spaces', async () => {
  const { settings } = await load('toml', 'stale_after_minutes = "1.5"\nchecks = ["npm\u00A0test"]');
  expect(settings).toMatchObject({ stale_after_minutes: 1.5, checks: ['npm test'] });
});

test("a check's trailing pipe to tail is dropped", async () => {
  expect((await load('toml', 'checks = "npm test | tail -20"')).settings.checks).toEqual(['npm test']);
});

test('the limits have defaults, a preset sets them, and --max-cost beats the preset', async () => {
  expect((await load('json', null)).settings).toMatchObject({ max_requests: 200, max_cost_usd: null, delegate: true });
  const file = 'max_requests = 5000\nmax_cost_usd = "$2.50"\ndelegate = false';
  expect((await load('toml', file)).settings).toMatchObject({ max_requests: 5000, max_cost_usd: 2.5, delegate: false });
  expect((await load('toml', file, { maxCost: 9 })).settings.max_cost_usd).toBe(9);
});

test("the Python plugin's keys still work", async () => {
  const old = {
    description: null,
    planner: 'opus',
    planner_thinking: 'high',
    executor: 'haiku',
    executor_thinking: 'low',
    executor_effort: '',
  };
  const { settings, warnings } = await load('json', JSON.stringify({ _comment: 'c', presets: { old } }));
  expect(settings.executor).toMatchObject({ model: 'haiku', effort: 'low' });
  expect(warnings).toEqual([expect.stringContaining('planner and planner_thinking will be ignored')]);
});

test.each([
  ['json', 'claude-code', 'haiku'],
  ['toml', 'codex', 'gpt-6.1-terra'],
])('the example %s file loads', async (format, plugin, model) => {
  const example = readFileSync(join(ROOT, plugin, `presets.example.${format}`), 'utf8');
  expect(await load(format, example)).toMatchObject({ settings: { executor: { model } }, warnings: [] });
});
