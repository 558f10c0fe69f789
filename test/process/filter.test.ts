import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { IDLE_SESSION } from '../../shared/machine/session.ts';
import { projectionOf } from '../../shared/runtime/projection.ts';
import { folderWith } from '../support/folder.ts';

const HOSTS = [
  {
    plugin: 'codex',
    presets: 'prewalk-presets.toml',
    web: 'web__run',
    auto: '\uFEFF[presets.a]\r\n  auto = "on"\r\n',
    other: '# auto = "on"\nhandoff_mode = "auto"\n',
  },
  {
    plugin: 'claude-code',
    presets: 'prewalk-presets.json',
    web: 'WebSearch',
    auto: '{"presets":{"a":{"auto" : true}}}',
    other: '{"handoff_mode":"auto","review":true}',
  },
];

const note = (guard, hears) => ({
  'prewalk-active/s': JSON.stringify({ ...projectionOf(IDLE_SESSION, ''), guard, hears }),
});

describe.skipIf(process.platform === 'win32').each(HOSTS)(
  'the filter of $plugin',
  ({ plugin, presets, web, auto, other }) => {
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
      ['a call in a run', 'launch', note(null, 'run'), {}, false],
      ['a launch', 'launch', {}, launch, true],
      ['a wait in a run', 'launch', note(null, 'run'), { tool_name: 'collaborationwait_agent' }, true],
      ['a web search in a run', 'launch', note(null, 'run'), { tool_name: web }, false],
      ['a web search in planning', 'launch', note('web', 'run'), { tool_name: web }, true],
      ['another call in planning', 'launch', note('web', 'run'), {}, false],
      ['a call that may be denied', 'launch', note('all', 'run'), {}, true],
      ["a call under an older version's note", 'launch', { 'prewalk-active/s': '' }, {}, true],
      ['a result in automatic mode', 'tool', note(null, 'watch'), {}, true],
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

    test("leaves the module's session to it, and no other", () => {
      const inModule = (session) => wakes('launch', note('all', 'run'), launch, { PREWALK_MODULE_SESSION: session });
      expect([inModule('s'), inModule('outer')]).toEqual([false, true]);
    });
  },
);
