import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { until } from '../rig/conversation.ts';
import { executing, planning, TASK, TASK_2 } from '../rig/example.ts';
import {
  atCheckpoint,
  byExecutor,
  byPlanner,
  CLAUDE,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  isolated,
  start,
  untilExecutorHangs,
} from '../support/hosts.ts';
import { copyOfPlugins } from '../support/marketplace.ts';

async function startWithoutModule(options = {}) {
  const rig = await start(CLAUDE, { marketplace: null, ...options });
  await rig.install(copyOfPlugins(rig, { 'claude-code/dist/module.js': 'export function register() {}\n' }));
  return rig;
}

isolated('Claude Code', () => {
  test('the marketplace and the plugin validate strictly', async () => {
    const rig = await start(CLAUDE, { marketplace: null });
    for (const folder of [ROOT, join(ROOT, 'claude-code')]) {
      expect(await rig.host('plugin', 'validate', '--strict', folder)).toContain('Validation passed');
    }
  });

  test.each([true, false])('without the hooks module, auto takes spawn (background: %s)', async (run_in_background) => {
    const rig = await startWithoutModule();
    rig.script.launch = (call) => ({ ...call, input: { ...call.input, run_in_background } });
    const chat = await converse(rig);
    expect((await chat.command(`prewalk ${TASK}`)).shown).toMatch(/Route: spawn .*no swap: .*module is not loaded/);
    expect(await chat.command('pw-status')).toMatchObject({
      requests: [],
      shown: expect.stringContaining('checkpoint_ready'),
    });
    const { requests } = await chat.finish('pw-go');
    expect(byExecutor(rig, requests)[0]).toMatchObject({ model: CLAUDE.cheapId, agent: expect.any(String) });
    // A background subagent's notification has a turn of its own, or rides on the planner's second request.
    expect(byPlanner(rig, requests).length).toBeOneOf(run_in_background ? [2, 3] : [2]);
    await expectComplete(rig);
    const { models } = await expectReportMatchesBill(rig);
    for (const { model, cost_usd } of models) expect(cost_usd).toBeCloseTo(chat.modelUsage[model].costUSD, 8);
  });

  test('without the module, pw-resume on the wrong model ends at its first tool call', async () => {
    const rig = await startWithoutModule({ plan: [...planning(), ...executing()] });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    expect((await chat.command('pw-resume')).requests).toHaveLength(1);
    expect(await rig.status()).toMatchObject({
      phase: 'incomplete',
      last_error: expect.stringContaining('instead of haiku'),
    });
    expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('?? src/store.js\n');
  });

  test('without the module, an interrupt is found in the transcript', async () => {
    const rig = await startWithoutModule({
      preset: { handoff_mode: 'manual-model' },
      work: [...TASK_2, { hang: true }],
    });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    await chat.switchModel('haiku');
    await chat.type('/prewalk:pw-resume');
    await until('the executor to hang', () => rig.script.executor.length === 0);
    await chat.pressEscape();
    expect((await chat.command('pw-reconcile')).shown).toContain('you interrupted the executor');
  });

  test('a session resumed after a swap that broke off is on its own model, until the user picks the executor', async () => {
    const { rig, chat } = await atCheckpoint(CLAUDE, {
      preset: { handoff_mode: 'swap' },
      work: [TASK_2[0], { hang: true }],
    });
    await untilExecutorHangs(rig, chat);
    await chat.kill();
    const resumed = await converse(rig, chat.id);
    await expectOwnModel(rig, resumed);
    await expectOwnModel(rig, resumed);
    await resumed.switchModel('sonnet');
    await resumed.switchModel('haiku');
    expect((await resumed.send('Hello')).requests[0].model).toBe(CLAUDE.cheapId);
  });

  test('a full model id is pinned on a subagent by the module', async () => {
    const { rig, chat } = await atCheckpoint(CLAUDE, {
      preset: { handoff_mode: 'spawn', executor: 'claude-haiku-4-5' },
    });
    const { requests } = await chat.finish('pw-go');
    expect(byExecutor(rig, requests).map(({ model }) => model)).toEqual(
      Array(5).fill(expect.stringContaining('claude-haiku-4-5')),
    );
    await expectComplete(rig);
  });

  test('availableModels in a settings file is said before arming', async () => {
    const rig = await start(CLAUDE);
    rig.changeSettings({ availableModels: ['opus', 'sonnet'] });
    expect(await (await converse(rig)).command(`prewalk ${TASK}`)).toMatchObject({
      requests: [],
      shown: expect.stringMatching(/availableModels in .*settings.json does not allow haiku/),
    });
  });

  test.each([true, false])(
    'a restriction that prewalk cannot read shows at the first answer (required: %s)',
    async (require_model_routing) => {
      const rig = await start(CLAUDE, { plan: [...planning(), ...executing()], preset: { require_model_routing } });
      const chat = await rig.open(undefined, ['--settings', '{"availableModels":["opus"]}']);
      const { requests, shown } = await chat.send(`/prewalk:prewalk --fast ${TASK}`);
      expect(shown).toContain('the host ran claude-opus-5-6 instead of haiku');
      expect(shown).not.toContain('saving of $0.0');
      expect(requests).toHaveLength(require_model_routing ? 6 : 11);
      const expected = require_model_routing
        ? { phase: 'incomplete' }
        : { last_run: { models_seen: ['claude-opus-5-6'] } };
      expect(await rig.status()).toMatchObject(expected);
    },
  );

  test('a forced subagent model rules spawn out before any request', async () => {
    const rig = await startWithoutModule();
    Object.assign(rig.box.env, { CLAUDE_CODE_SUBAGENT_MODEL: 'opus', CLAUDE_CODE_SUBAGENT_MODEL_FORCE: '1' });
    const { shown } = await (await converse(rig)).command(`prewalk ${TASK}`);
    expect(shown).toMatch(/Route: manual-model .*no spawn: CLAUDE_CODE_SUBAGENT_MODEL/);
  });

  test('with hooks disabled, the skill tells the model what to tell the user', async () => {
    const rig = await start(CLAUDE, { plan: [] });
    rig.changeSettings({ disableAllHooks: true });
    const [request] = (await (await converse(rig)).command(`prewalk ${TASK}`)).requests;
    expect(request.latest).toContain('Remove disableAllHooks');
    expect(request.latest).not.toContain('You are the planner');
  });

  test('pw-off during a spawned attempt leaves the subagent alone', async () => {
    const rig = await startWithoutModule({ work: [{ hang: true }] });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    await untilExecutorHangs(rig, chat);
    await chat.quiet();
    expect(await chat.command('pw-off')).toMatchObject({
      requests: [],
      shown: expect.stringContaining('may still be working'),
    });
    rmSync(join(rig.configHome, 'projects'), { recursive: true });
    await expectReportMatchesBill(rig);
  });
});
