// What the hosts send to other providers, and what local servers tell of themselves.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { factsAbout } from '../../claude-code/src/catalog.ts';
import { SettingsFiles } from '../../claude-code/src/settings.ts';
import { ROOT } from '../../scripts/root.ts';
import { answersAs } from '../../shared/models.ts';
import { checkServer } from '../../shared/providers/server-check.ts';
import { CONVENTION, TASK } from '../rig/example.ts';
import { Sandbox } from '../rig/sandbox.ts';
import { runArgs, typeResumeLine } from '../support/headless.ts';
import { byExecutor, CLAUDE, converse, expectComplete, isolated, onBothHosts, start } from '../support/hosts.ts';
import { emptyModel, llamaServer, serveLlama } from '../support/llama.ts';
import { QWEN, vllmWith, withLocalServer } from '../support/local-server.ts';
import { finishing } from '../support/moves.ts';

const run = (rig, ...args) => rig.prewalk(runArgs(rig, ...args, TASK));

onBothHosts('a local server', (host) => {
  test.runIf(host.name === 'codex')(
    'that lacks the model or is down is found before the planner is paid, and --resume --into leaves it',
    async () => {
      const { rig, local } = await withLocalServer(host);
      local.pages = vllmWith('Qwen/Qwen3-Coder', 65_536);
      expect(await run(rig)).toMatchObject({ code: 2, stderr: expect.stringMatching(/not list qwen3-coder.*Qwen\//) });
      expect(rig.requests).toEqual([]);

      local.pages = vllmWith(QWEN, 65_536);
      rig.script.executor = [{ read: 'package.json' }, ...Array(9).fill({ httpError: 404 })];
      const failed = await run(rig);
      expect(failed.code, failed.stderr).toBe(1);
      local.close();
      const paid = rig.requests.length;
      expect(await run(rig)).toMatchObject({ code: 2, stderr: expect.stringMatching(/does not answer.*Start it/) });
      expect(await typeResumeLine(rig, failed)).toMatchObject({ code: 2, stderr: expect.stringContaining('--into') });
      expect(rig.requests).toHaveLength(paid);

      rig.script.executor = finishing();
      const { code, stderr } = await typeResumeLine(rig, failed, `--into ${host.cheap}`);
      expect(code, stderr).toBe(0);
      expect(byExecutor(rig, rig.requests)[0]).toMatchObject({
        model: host.cheapId,
        body: expect.stringContaining(CONVENTION),
      });
      await expectComplete(rig);
    },
  );

  test.runIf(host === CLAUDE)(
    'cannot be used in a session, which points to prewalk run, nor without its key',
    async () => {
      const { rig } = await withLocalServer(host, ROOT);
      expect((await (await converse(rig)).command(`prewalk ${TASK}`)).shown).toContain('prewalk run');
      const keyless = await rig.prewalk(runArgs(rig, TASK), '', { LOCAL_KEY: '' });
      expect([keyless.code, keyless.stderr, rig.requests]).toEqual([2, expect.stringContaining('LOCAL_KEY'), []]);
    },
  );
});

isolated('a cloud provider', () => {
  test("Claude Code is known to send each model's own effort, and haiku's meaning on Foundry", async () => {
    const rig = await start(CLAUDE, { marketplace: null, plan: [], work: [] });
    const env = {
      CLAUDE_CODE_USE_FOUNDRY: '1',
      ANTHROPIC_FOUNDRY_API_KEY: 'dummy',
      ANTHROPIC_FOUNDRY_BASE_URL: rig.server.url,
      ANTHROPIC_DEFAULT_OPUS_MODEL: 'claude-opus-4-7',
    };
    rig.changeSettings({ env, modelOverrides: { 'claude-sonnet-4-6': 'team-sonnet' } });
    vi.stubEnv('CLAUDE_CONFIG_DIR', rig.configHome);
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const name of ['haiku', 'sonnet', 'opus', 'team-sonnet']) {
      const { modelUsage } = JSON.parse(await rig.host('--model', name, '--output-format', 'json', '-p', 'Hello'));
      const { model, effort = null } = rig.requests.at(-1);
      const { resolved, defaultEffort, window } = factsAbout(name, new SettingsFiles(rig.box.project));
      expect([defaultEffort, window], name).toEqual([effort, Object.values(modelUsage)[0].contextWindow]);
      expect(name === 'team-sonnet' ? resolved === 'claude-sonnet-4-6' : answersAs(resolved, model), name).toBe(true);
    }
  });
});

isolated('llama.cpp', () => {
  test('tells its models, its window and its need for a key', async ({ skip }) => {
    skip(!llamaServer(), 'llama-server is not on the PATH, and LLAMA_SERVER does not name it');
    const box = new Sandbox();
    onTestFinished(() => box.close());
    const file = join(box.project, 'tiny.gguf');
    writeFileSync(file, emptyModel());
    const ask = (url, model, headers = {}) => checkServer({ url: `${url}/v1`, headers }, [model], 32_000);
    const tooSmall = { warnings: [expect.stringMatching(/4,096 tokens.*--ctx-size/)] };

    const single = await serveLlama(box, ['--model', file, '--ctx-size', '4096', '--api-key', 'dummy']);
    expect(await ask(single, 'any-name', { authorization: 'Bearer dummy' })).toMatchObject(tooSmall);
    await expect(ask(single, 'any-name', { authorization: 'Bearer wrong' })).rejects.toThrow(/another key/);

    const router = await serveLlama(box, ['--models-dir', box.project, '--ctx-size', '4096']);
    expect(await ask(router, 'tiny')).toMatchObject(tooSmall);
    await expect(ask(router, 'tinny')).rejects.toThrow(/does not list tinny.*tiny/);
  });
});
