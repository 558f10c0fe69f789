import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { HOOK_HOSTS, hookCommand, toolPayload } from '../../scripts/bench/hook-commands.ts';
import { Sandbox, writeFiles } from '../../scripts/rig/sandbox.ts';
import { isolated } from '../support/hosts.ts';
import { Machine } from '../support/machine.ts';

const SESSION = 'session-1';

isolated.each(HOOK_HOSTS)('the hook commands of $name', (host) => {
  function setUp(run = { ...new Machine().arm().run, last_event_at: Date.now() }) {
    const box = new Sandbox();
    onTestFinished(() => box.close());
    const home = join(box.home, host.folder);
    writeFiles(home, { 'prewalk-state.json': { [SESSION]: run }, [`prewalk-active/${SESSION}`]: '' });
    const hook = (payload, wrapper = []) => {
      const { argv, env } = hookCommand(host, payload.hook_event_name ?? 'Stop');
      const [program, ...args] = [...wrapper, ...argv];
      return box.run(
        program,
        args,
        typeof payload === 'string' ? payload : JSON.stringify({ session_id: SESSION, cwd: box.project, ...payload }),
        env,
      );
    };
    const command = (name) =>
      host.name === 'claude'
        ? { hook_event_name: 'UserPromptExpansion', command_name: `prewalk:${name}` }
        : { hook_event_name: 'UserPromptSubmit', prompt: `$prewalk:${name}` };
    return { box, home, hook, command, file: (name) => readFileSync(join(home, name), 'utf8') };
  }

  /** Runs a hook with the host's folder on a small file system of its own, after `spoil` has had its way with it. */
  const onOwnDisk = (home, spoil) => [
    ...['unshare', '-rm', 'sh', '-c'],
    `cp -r "$0" "$0.copy" && mount -t tmpfs -o size=64k none "$0" && cp -r "$0.copy"/. "$0" && rm -r "$0.copy" && { ${spoil}; } 2>/dev/null; "$@"; cat "$0/prewalk-state.json" >&2`,
    home,
  ];

  test('a session with no run never starts Node, even while another has one', async () => {
    const { box, hook } = setUp();
    rmSync(join(box.root, 'bin/node'));
    writeFiles(box.root, { 'bin/node': '#!/bin/sh\necho started\n' });
    await box.mustRun('chmod', ['+x', join(box.root, 'bin/node')]);
    expect(await hook(toolPayload('idle', box.project, 'x'.repeat(300_000)))).toEqual({
      code: 0,
      stdout: '',
      stderr: '',
    });
    expect((await hook(toolPayload(SESSION, box.project))).stdout).toBe('started\n');
  });

  test('a 10 MB tool result is observed; garbage and a payload past the limit are recorded and harm nothing', async () => {
    const { box, hook, file } = setUp();
    expect(await hook(toolPayload(SESSION, box.project, 'x'.repeat(10 << 20)))).toEqual({
      code: 0,
      stdout: '',
      stderr: '',
    });
    expect(file('prewalk-state.json')).toContain('"command":"npm test"');
    for (const payload of ['{"cut', '[]', toolPayload(SESSION, box.project, 'x'.repeat(65 << 20))]) {
      expect(await hook(payload)).toEqual({ code: 0, stdout: '', stderr: '' });
    }
    expect(file('prewalk-errors.jsonl').trim().split('\n')).toHaveLength(3);
    expect(file('prewalk-errors.jsonl')).toContain('over 64 MiB');
  });

  test('compiled code is kept for the installed build alone, and a spoilt cache changes nothing', async () => {
    const { box, home, hook, file } = setUp();
    writeFiles(home, { 'prewalk-cache/earlier-build/tool': '' });
    await hook(toolPayload(SESSION, box.project));
    const [build, ...others] = readdirSync(join(home, 'prewalk-cache'));
    const cache = `prewalk-cache/${build}/tool`;
    const { ino } = statSync(join(home, cache));
    await hook(toolPayload(SESSION, box.project));
    expect([others, statSync(join(home, cache)).ino]).toEqual([[], ino]);

    truncateSync(join(home, cache), 5000);
    await hook({ ...toolPayload(SESSION, box.project), tool_input: { command: 'make check' } });
    expect(file('prewalk-state.json')).toContain('"command":"make check"');
    expect(statSync(join(home, cache)).size).toBeGreaterThan(5000);
  });

  test('a session id never reaches a path', async () => {
    const { box, hook, command } = setUp();
    expect((await hook({ ...command('pw-status'), session_id: '../../escape' })).stdout).toContain(
      'A session id has only',
    );
    expect(existsSync(join(box.home, 'escape'))).toBe(false);
  });

  test.each([
    ['full', 'cat /dev/zero > "$0/filler"', 'the disk is full'],
    ['read-only', 'mount -o remount,bind,ro "$0"', 'read-only'],
  ])('on a %s disk a command says so, status still answers, and nothing is lost', async (_, spoil, cause) => {
    const { home, hook, command, file } = setUp(new Machine().checkpoint().run);
    const off = await hook(command('pw-off'), onOwnDisk(home, spoil));
    expect(off).toMatchObject({ stdout: expect.stringContaining(cause), stderr: file('prewalk-state.json') });
    expect((await hook(command('pw-status'), onOwnDisk(home, spoil))).stdout).toContain('checkpoint_ready');
  });

  test('when the state cannot be used, only a token-bearing launch is denied, and the fault is said once', async () => {
    const { box, hook } = setUp({ schema_version: 99 });
    const call = (text) => ({
      hook_event_name: 'PreToolUse',
      tool_name: host.name === 'claude' ? 'Agent' : 'spawn_agent',
      tool_input: { prompt: text, message: text },
    });
    expect((await hook(call('Look around'))).stdout).toMatch(/^\{"systemMessage":"[^"]*newer prewalk[^"]*"\}$/);
    expect((await hook(toolPayload(SESSION, box.project))).stdout).toBe('');
    expect((await hook(call('PREWALK_HANDOFF_TOKEN: abc'))).stdout).toContain('"permissionDecision":"deny"');
  });
});
