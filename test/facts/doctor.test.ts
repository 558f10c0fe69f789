// What the doctor can learn of a broken set-up from each host.
import { mkdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { COMMAND_LINE } from '../rig/rig.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { doctor } from '../support/doctor.ts';
import { CLAUDE, CODEX, converse, isolated, onBothHosts, start } from '../support/hosts.ts';

/** A program that only prints a version. */
async function pretender(rig, name, version) {
  const folder = join(rig.box.root, 'old');
  writeFiles(folder, { [name]: `#!/bin/sh\necho ${version}\n` });
  await rig.box.mustRun('chmod', ['+x', join(folder, name)]);
  return folder;
}

onBothHosts('doctor', (host) => {
  test.runIf(host.name === 'codex')(
    "each value is traced to a flag, the project's file, the user's, or what is built in",
    async () => {
      const rig = await start(host, { preset: { max_todos: 7, max_rescues: 5, review: true } });
      const file = host === CLAUDE ? '.claude/prewalk-presets.json' : '.codex/prewalk-presets.toml';
      const write = (key, value) =>
        writeFiles(rig.box.project, { [file]: host === CLAUDE ? `{ "${key}": ${value} }` : `${key} = ${value}` });
      write('max_todos', 9);
      const { shown } = await (await converse(rig)).command('pw-doctor');
      expect(shown).toContain(`from the project file ${join(rig.box.project, file)}: max_todos=9`);
      const { presets } = await doctor(rig, '/no/such/host', {}, ['--rescues', '0', '--check', 'a', '--check', 'b']);
      expect(presets.split('\n').slice(1)).toEqual([
        'from flags: max_rescues=0, checks=["a","b"]',
        expect.stringMatching(/^from the project file .*: max_todos=9$/),
        expect.stringMatching(/^from the user file .*: review=true$/),
        expect.stringMatching(/^built in: executor=.*auto=off/),
      ]);
      write('auto', '"on"');
      expect((await doctor(rig, '/no/such/host')).presets).toContain(
        `fail: ${join(rig.box.project, file)}, line 1, auto`,
      );
    },
  );

  test.runIf(host.name === 'codex')('each shared check fails when its subject is broken', async () => {
    const rig = await start(host);
    const inHome = (name) => join(rig.configHome, name);
    expect((await doctor(rig, rig.program, { PATH: await pretender(rig, 'node', 'v18.0.0') })).node).toMatch(
      /^fail: 18/,
    );
    expect(await doctor(rig, rig.program, { PATH: '/nowhere' })).toMatchObject({
      node: expect.stringMatching(/^fail: not on the PATH/),
      git: expect.stringMatching(/^fail: .*not installed/),
    });
    expect((await doctor(rig, join(await pretender(rig, 'host', '0.1.0'), 'host')))[host.name]).toMatch(
      /^fail: 0.1.0 is too old/,
    );
    expect((await doctor(rig, join(await pretender(rig, 'host', '99.0.0'), 'host')))[host.name]).toMatch(
      /^warn: 99.0.0 is newer than any that prewalk was tested on/,
    );
    expect(await doctor(rig, '/no/such/host')).toMatchObject({
      [host.name]: expect.stringMatching(/^fail/),
      [host.name === 'claude' ? 'plugin' : 'hooks trusted']: expect.stringMatching(/^unchecked/),
    });

    rig.writePreset({ executor: 'my-own-model' });
    expect((await doctor(rig)).executor).toMatch(/^unchecked/);
    rig.writePreset({ handoff_mode: 'spwan' });
    writeFiles(rig.configHome, {
      'prewalk-state.json': '{"cut',
      'prewalk-prices.json': '{"x": {"input": "free"}}',
      'prewalk-errors.jsonl': `${JSON.stringify({ at: Date.now(), session: null, message: 'boom' })}\n`,
      'prewalk-hooks-seen': '',
    });
    utimesSync(inHome('prewalk-hooks-seen'), 0, 0);
    expect(await doctor(rig)).toMatchObject({
      presets: expect.stringMatching(/^fail.*"spawn"/),
      executor: expect.stringMatching(/^unchecked/),
      prices: expect.stringMatching(/^fail.*x\.input/),
      'state readable': expect.stringMatching(/^fail.*damaged/),
      'hook errors': expect.stringMatching(/^fail.*boom/),
      'hooks seen': expect.stringMatching(/^warn/),
    });
    expect(rig.readConfig('prewalk-state.json')).toBe('{"cut');

    rmSync(inHome('prewalk-state.json'));
    mkdirSync(inHome('prewalk-state.json'));
    expect((await doctor(rig))['state readable']).toMatch(/^fail: Cannot read/);
    const full = await rig.box.run('sh', [
      '-c',
      'ulimit -f 1; exec "$@"',
      'sh',
      process.execPath,
      COMMAND_LINE,
      'doctor',
      '--host',
      host.name,
      '--bin',
      '/no/such/host',
    ]);
    expect(full.stdout).toMatch(/fail +state writable: .*size limit/);
  });
});

isolated('doctor', () => {
  test("Claude Code's own checks", async () => {
    const rig = await start(CLAUDE, { marketplace: null });
    expect((await doctor(rig)).plugin).toMatch(/^warn: not installed/);
    await rig.install(ROOT);
    await rig.host('plugin', 'disable', 'prewalk@prewalk');
    rig.changeSettings({
      disableAllHooks: true,
      availableModels: ['opus'],
      env: { CLAUDE_CODE_SUBAGENT_MODEL: 'opus' },
    });
    rig.writePreset({ handoff_mode: 'spawn' });
    expect(await doctor(rig, rig.program, { CLAUDE_CODE_SUBAGENT_MODEL_FORCE: '1' })).toMatchObject({
      plugin: 'fail: disabled',
      'hooks enabled': expect.stringMatching(/^fail: disableAllHooks/),
      executor: expect.stringMatching(/^fail: availableModels/),
      overrides: expect.stringMatching(/^warn: CLAUDE_CODE_SUBAGENT_MODEL=opus .*settings.json/),
      'route spawn': expect.stringMatching(/^fail/),
    });
  });

  test('with one Codex hook off, nothing is armed and pw-doctor fails', async () => {
    const rig = await start(CODEX);
    const header = 'hooks.json:stop:0:0"]\n';
    writeFiles(rig.configHome, {
      'config.toml': rig.readConfig('config.toml').replace(header, `${header}enabled = false\n`),
    });
    const chat = await converse(rig);
    expect(await chat.command('prewalk Add a page')).toMatchObject({
      requests: [],
      shown: expect.stringMatching(/hooks for Stop, so nothing was armed.*\/hooks/),
    });
    expect((await chat.command('pw-doctor')).shown).toMatch(/fail +hooks enabled: 1 of \d+ are off/);
  });

  test('it fails where there is no shell for the hooks', async () => {
    const rig = await start(CLAUDE, { marketplace: null });
    const withoutShell = ['-rm', 'sh', '-c', 'mount --bind /dev/null /bin/sh && exec "$@"', 'sh'];
    const doctor = [process.execPath, COMMAND_LINE, 'doctor', '--host', 'claude', '--bin', '/no/such/host'];
    expect((await rig.box.run('unshare', [...withoutShell, ...doctor])).stdout).toMatch(
      /fail +hook shell: .*\n +Fix: Install/,
    );
  });

  test("Codex's own checks", async () => {
    const rig = await start(CODEX, { marketplace: null });
    expect(await doctor(rig)).toMatchObject({
      plugin: expect.stringMatching(/^warn: not installed/),
    });
    await rig.addPlugin(ROOT);
    expect((await doctor(rig))['hooks trusted']).toMatch(/^fail/);
    rig.useBuiltInProvider();
    rig.changeConfig({
      features: { hooks: false },
      agents: { enabled: false },
      plugins: { 'prewalk@prewalk-marketplace': { enabled: false } },
    });
    expect((await doctor(rig))['route spawn']).toMatch(/^warn: agents.enabled/);
    rig.writePreset({ executor: 'gpt-6-lunna' });
    expect(await doctor(rig)).toMatchObject({
      plugin: 'fail: disabled',
      'hooks enabled': expect.stringMatching(/^fail/),
      executor: expect.stringMatching(/^fail.*gpt-6-luna/),
    });
  });
});
