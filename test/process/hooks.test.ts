import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Sandbox, writeFiles } from '../rig/sandbox.ts';
import {
  HOOK_HOSTS,
  hookCommand,
  planningRun,
  toolPayload,
  waitingRun,
  writeLogOfCall,
} from '../support/hook-process.ts';
import { isolated } from '../support/hosts.ts';
import { PWSH, withPowerShell } from '../support/windows.ts';

const SESSION = 'session-1';
const SILENCE = { code: 0, stdout: '', stderr: '' };

isolated.each(HOOK_HOSTS)('the hook commands of $name', (host) => {
  function setUp(run = planningRun(SESSION, 'log.jsonl')) {
    const box = new Sandbox("it's $a home");
    onTestFinished(() => box.close());
    const home = join(box.home, host.folder);
    writeFiles(home, { 'prewalk-state.json': { [SESSION]: run }, [`prewalk-active/${SESSION}`]: '' });
    writeLogOfCall(host, join(box.project, 'log.jsonl'));
    // As on Windows, the PATH has no system tool and the home is not in HOME.
    Object.assign(box.env, { PATH: join(box.root, 'bin'), HOME: undefined, USERPROFILE: box.home });
    const hook = (payload, { wrapper = [], powerShell, env } = {}) => {
      const command = hookCommand(host, payload.hook_event_name ?? 'Stop', powerShell);
      const [program, ...args] = [...wrapper, ...command.argv];
      const input =
        typeof payload === 'string' ? payload : JSON.stringify({ session_id: SESSION, cwd: box.project, ...payload });
      return box.run(program, args, input, { ...command.env, ...env });
    };
    const command = (name, words = '') =>
      host.name === 'claude'
        ? { hook_event_name: 'UserPromptExpansion', command_name: `prewalk:${name}`, command_args: words }
        : { hook_event_name: 'UserPromptSubmit', prompt: `$prewalk:${name} ${words}` };
    return { box, home, hook, command, file: (name) => readFileSync(join(home, name), 'utf8') };
  }

  /** Runs a hook with the host's folder on a small file system of its own, after `spoil` has had its way with it. */
  const onOwnDisk = (home, spoil) => ({
    env: { PATH: process.env.PATH },
    wrapper: [
      ...['unshare', '-rm', 'sh', '-c'],
      `cp -r "$0" "$0.copy" && mount -t tmpfs -o size=64k none "$0" && cp -r "$0.copy"/. "$0" && rm -r "$0.copy" && { ${spoil}; } 2>/dev/null; "$@"; cat "$0/prewalk-state.json" >&2`,
      home,
    ],
  });

  test('Node is not started for a session with no run, nor where the module is at work', async () => {
    const { box, hook } = setUp();
    rmSync(join(box.root, 'bin/node'));
    writeFileSync(join(box.root, 'bin/node'), '#!/bin/sh\necho started\n', { mode: 0o755 });
    const launch = { hook_event_name: 'PreToolUse', tool_input: { prompt: 'PREWALK_HANDOFF_TOKEN: abc' } };
    expect(await hook(toolPayload('idle', box.project, 'x'.repeat(300_000)))).toEqual(SILENCE);
    expect(await hook(launch, { env: { PREWALK_MODULE_SESSION: SESSION } })).toEqual(SILENCE);
    expect((await hook(launch)).stdout).toBe('started\n');
    for (const env of [{}, { OS: 'Windows_NT', HOME: box.root }, { HOME: box.home, USERPROFILE: box.root }])
      expect((await hook(toolPayload(SESSION, box.project), { env })).stdout).toBe('started\n');
  });

  test('a 10 MB tool result is observed; garbage and a payload past the limit are recorded and harm nothing', async () => {
    const { box, hook, file } = setUp();
    expect(await hook(toolPayload(SESSION, box.project, 'x'.repeat(10 << 20)))).toEqual(SILENCE);
    expect(file('prewalk-state.json')).toContain('npm test');
    for (const payload of ['', '{"cut', '[]', toolPayload(SESSION, box.project, 'x'.repeat(65 << 20))])
      expect(await hook(payload)).toEqual(SILENCE);
    expect(file('prewalk-errors.jsonl').trim().split('\n')).toHaveLength(3);
    expect(file('prewalk-errors.jsonl')).toContain('over 64 MiB');
  });

  test('of a long result the failure is kept, with the rest in a file, and a long command whole', async () => {
    const { box, hook, file } = setUp();
    const command = `touch ${'é'.repeat(40_000)} && make the-end`;
    const output = `${'ok "ü" \\ ✓\n'.repeat(200_000)}FAILED: the last “line”`;
    const item = { id: 'call-1', exit_code: 1, cwd: box.project };
    if (host.name === 'codex') writeFiles(box.project, { 'log.jsonl': `${JSON.stringify({ payload: { item } })}\n` });
    const result = host.name === 'codex' ? output : { stdout: output, returnCodeInterpretation: 'No matches' };
    const payload = { ...toolPayload(SESSION, box.project, result), tool_input: { command } };
    expect(await hook(payload)).toEqual(SILENCE);
    const [kept] = JSON.parse(file('prewalk-state.json'))[SESSION].results;
    expect(kept).toMatchObject({
      key: expect.stringContaining('make the-end'),
      status: 'failed',
      output: '[… 200000 lines left out]\nFAILED: the last “line”',
    });
    expect(readFileSync(kept.output_file, 'utf8').trimEnd() === output).toBe(true);
  });

  test('compiled code is kept for the installed build alone, and a damaged cache is replaced unnoticed', async () => {
    const { box, home, hook, file } = setUp();
    writeFiles(home, { 'prewalk-cache/earlier-build/tool': '' });
    await hook(toolPayload(SESSION, box.project));
    const [build, ...others] = readdirSync(join(home, 'prewalk-cache'));
    const cache = join(home, `prewalk-cache/${build}/tool`);
    const { ino } = statSync(cache);
    await hook(toolPayload(SESSION, box.project));
    expect([others, statSync(cache).ino]).toEqual([[], ino]);

    const damages = {
      zeroed: (bytes) => bytes.fill(0, 8192),
      holed: (bytes) => bytes.fill(0xff, 8192, 12_288),
      cut: (bytes) => bytes.subarray(0, 5000),
      emptied: () => Buffer.of(),
    };
    for (const [name, damage] of Object.entries(damages)) {
      const damaged = damage(readFileSync(cache));
      writeFileSync(cache, damaged);
      expect(await hook({ ...toolPayload(SESSION, box.project), tool_input: { command: `make ${name}` } })).toEqual(
        SILENCE,
      );
      expect(file('prewalk-state.json')).toContain(`make ${name}`);
      expect(readFileSync(cache).equals(damaged)).toBe(false);
    }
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
    const { home, hook, command, file } = setUp(waitingRun(SESSION, 'log.jsonl'));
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

  test('a Node that is too old arms nothing, and says so', async () => {
    const { box, hook, command, file } = setUp();
    writeFiles(box.root, { 'old.cjs': "Object.defineProperty(process.versions, 'node', { value: '20.9.0' });" });
    const env = { NODE_OPTIONS: `--require ${box.root}/old.cjs` };
    const { stdout } = await hook({ ...command('prewalk', 'a task'), session_id: 'new' }, { env });
    expect(stdout).toContain('needs Node.js 20.19 or later, and its hooks found 20.9.0');
    expect(Object.keys(JSON.parse(file('prewalk-state.json')))).toEqual([SESSION]);
  });

  withPowerShell('in PowerShell they answer, observe and stay silent, and name a missing Node', async () => {
    const { box, home, hook, command, file } = setUp();
    // PowerShell would write its own caches to the real account's home.
    const options = { powerShell: PWSH, env: { HOME: box.home } };
    const idle = toolPayload('idle', box.project, 'x'.repeat(300_000));
    expect(await hook(idle, options)).toEqual(SILENCE);
    const call = { ...toolPayload(SESSION, box.project), tool_input: { command: 'make größe' } };
    expect(await hook(call, { ...options, env: { ...options.env, PREWALK_SESSION: 'idle' } })).toEqual(SILENCE);
    expect(file('prewalk-state.json')).not.toContain('größe');
    expect(await hook(call, options)).toEqual(SILENCE);
    expect(file('prewalk-state.json')).toContain('größe');
    expect(JSON.stringify(JSON.parse((await hook(command('pw-auto', '日本'), options)).stdout))).toContain('日本');
    expect(existsSync(join(home, 'prewalk-hooks-seen'))).toBe(true);

    rmSync(join(box.root, 'bin/node'));
    expect(await hook(idle, options)).toEqual(SILENCE);
    const answer = await hook(command('prewalk', 'a task'), options);
    expect([answer.code, answer.stderr]).toEqual([0, '']);
    expect(JSON.stringify(JSON.parse(answer.stdout))).toContain('node is not on the PATH');
  });
});
