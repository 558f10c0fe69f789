import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { folderWith } from '../support/folder.ts';

const HOSTS = [
  {
    plugin: 'codex',
    presets: 'prewalk-presets.toml',
    read: 'view_image',
    auto: '\uFEFF[presets.a]\r\n  auto = "on"\r\n',
    other: '# auto = "on"\nhandoff_mode = "auto"\n',
  },
  {
    plugin: 'claude-code',
    presets: 'prewalk-presets.json',
    read: 'Read',
    auto: '{"presets":{"a":{"auto" : true}}}',
    other: '{"handoff_mode":"auto","review":true}',
  },
];

const note = (guard, hears) => ({
  'prewalk-active/s': JSON.stringify({ guard, hears }),
});

describe.skipIf(process.platform === 'win32').each(HOSTS)(
  'the filter of $plugin',
  ({ plugin, presets, read, auto, other }) => {
    function wakes(kind, files, payload = {}, env = {}) {
      const home = folderWith({ ...files, node: '#!/bin/sh\necho woken\n' });
      chmodSync(join(home, 'node'), 0o755);
      const { stdout, stderr } = spawnSync('sh', [join(ROOT, plugin, 'hooks/filter.sh'), kind], {
        input: JSON.stringify({ session_id: 's', tool_name: 'Bash', ...payload }),
        env: { PATH: `${home}:/usr/bin:/bin`, CODEX_HOME: home, CLAUDE_CONFIG_DIR: home, ...env },
        encoding: 'utf8',
      });
      expect(stderr).toBe('');
      return stdout === 'woken\n';
    }
    const launch = { tool_input: { message: 'PREWALK_HANDOFF_TOKEN: a' } };

    test.each([
      ['a call in a run', 'launch', note(null, 'run'), {}, true],
      ['a read in a run', 'launch', note(null, 'run'), { tool_name: read }, false],
      ...[
        ['cat src/a.js b-c.md', false],
        ["sed -n '1,80p' src/a.js", false],
        ["sed -n '1,80p' -i src/a.js", true],
        ['cat a > b', true],
        ['cat a; rm b', true],
        ['cat a\nrm b', true],
        ['cat a" && rm "b', true],
        ['echo {"tool_input":{"command":"cat a"}} > b', true],
      ].map(([command, wake]) => [command, 'launch', note(null, 'run'), { tool_input: { command } }, wake]),
      ['a read that may be denied', 'launch', note('all', 'run'), { tool_name: read }, true],
      ['a call in automatic mode, before a plan', 'launch', note(null, 'writes'), {}, false],
      ['a launch', 'launch', {}, launch, true],
      ['a call of the plan tool', 'launch', {}, { tool_name: 'mcp__prewalk__plan' }, true],
      ["a call under an older version's note", 'launch', { 'prewalk-active/s': '' }, {}, true],
      ['a result in automatic mode', 'tool', note(null, 'writes'), {}, true],
      ['a result where only prompts matter', 'tool', note(null, 'prompts'), {}, false],
      ['a prompt there', 'prompt', note(null, 'prompts'), {}, true],
      ['a start with no presets', 'start', {}, {}, false],
      ['a start with presets that only mention auto', 'start', { [presets]: other }, {}, false],
      ['a start with presets that set it', 'start', { [presets]: auto }, {}, true],
    ])('%s', (_, kind, files, payload, expected) => {
      expect(wakes(kind, files, payload)).toBe(expected);
    });

    test('wakes for a fork only if its parent has a note', () => {
      const logs = folderWith({ 'rollout-f.jsonl': '{"payload":{"forked_from_id":"s"}}\n', 'rollout-n.jsonl': '{}\n' });
      const starts = (files, log) =>
        wakes('start', files, { session_id: 'f', transcript_path: join(logs, `rollout-${log}.jsonl`), source: 'fork' });
      const noted = note(null, 'run');
      expect([starts(noted, 'f'), starts({}, 'f'), starts(noted, 'n')]).toEqual([true, false, false]);
    });

    test('reads the note of the session that PREWALK_SESSION names', () => {
      const inCopy = (env) => wakes('tool', note(null, 'run'), { session_id: 'copy' }, env);
      expect([inCopy({ PREWALK_SESSION: 's' }), inCopy({})]).toEqual([true, false]);
    });

    test("leaves the module's session to it, and no other", () => {
      const inModule = (session) => wakes('launch', note('all', 'run'), launch, { PREWALK_MODULE_SESSION: session });
      expect([inModule('s'), inModule('outer')]).toEqual([false, true]);
    });
  },
);
