// How the hosts take the arguments, settings and input that `prewalk run` starts them with.
import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EDIT_1, TASK } from '../rig/example.ts';
import { COMMAND_LINE } from '../rig/rig.ts';
import { exitOf, writeFiles } from '../rig/sandbox.ts';
import { bare, runArgs } from '../support/headless.ts';
import { CLAUDE, CODEX, isolated, onBothHosts } from '../support/hosts.ts';
import { BEGIN } from '../support/moves.ts';

onBothHosts('prewalk run', (host) => {
  test('exits 2 for a set-up that cannot work, and grants no permission by itself', async () => {
    const rig = await bare(host, { plan: Array(20).fill({ httpError: 404 }) });
    const cases = [
      [['run', '--host', host.name, '--bin', '/no/such/host', TASK], /Cannot run/],
      [runArgs(rig, '--timeout', 'soon', TASK), /--timeout takes minutes/],
      [runArgs(rig, '--resume', 'nobody'), /Cannot resume/],
      [runArgs(rig, TASK), /404|selected model/],
    ];
    for (const [args, message] of cases)
      expect(await rig.prewalk(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect((await rig.status()).phase).toBe('idle');

    rig.script.planner = [BEGIN, ...Array(3).fill({ say: 'I was not allowed.' })];
    if (host.name === 'codex') rig.changeConfig({ sandbox_mode: 'read-only' });
    const { code, stderr } = await rig.prewalk(['run', '--host', host.name, '--bin', rig.program, TASK]);
    expect([code, await rig.box.mustRun('git', ['status', '--porcelain'])], stderr).toEqual([3, '']);
  });
});

isolated('prewalk run', () => {
  test('stops a model that works with no run, because a setting keeps the plugin from loading', async () => {
    const rig = await bare(CLAUDE, { plan: [{ shell: 'node -e "setTimeout(() => {}, 59999)"' }, EDIT_1] });
    rig.changeSettings({ disableAllHooks: true });
    const { code, stderr } = await rig.prewalk(runArgs(rig, TASK));
    expect([code, rig.requests.length], stderr).toEqual([2, 1]);
    expect(stderr).toContain('prewalk doctor --host claude');
  });

  test("gives Codex's app server the profile and the added folders, and keeps the rest of the sandbox", async () => {
    const rig = await bare(CODEX);
    const folders = ['added', 'configured', 'other'].map((name) => join(rig.box.root, name));
    for (const folder of folders) mkdirSync(folder);
    rig.changeConfig({ sandbox_workspace_write: { writable_roots: [folders[1]] } });
    writeFiles(rig.configHome, { 'ci.config.toml': 'developer_instructions = "Use tabs."' });
    rig.script.planner = [folders.map((folder) => ({ shell: `touch ${folder}/file` })), { say: 'Done.' }];
    await rig.prewalk([...runArgs(rig, TASK), '--profile', 'ci', '--add-dir', folders[0]]);
    expect(rig.requests[0].body).toContain('Use tabs.');
    expect(folders.map((folder) => readdirSync(folder))).toEqual([['file'], ['file'], []]);
  });

  test('says why it waits for an input that stays silent, and then uses all of it', async () => {
    const rig = await bare(CODEX, { plan: [{ say: 'It is a missing route.' }] });
    const command = rig.box.start(process.execPath, [COMMAND_LINE, ...runArgs(rig, 'Why does this fail?')]);
    expect(String((await once(command.stderr, 'data'))[0])).toContain('Waiting for standard input');
    command.stdin.end('GET /settings 404');
    expect(await exitOf(command)).toMatchObject({ code: 3 });
    expect(rig.requests[0].latest).toContain('GET /settings 404');
  });
});
