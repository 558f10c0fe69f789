// The plugin as a whole in Claude Code, and the command hooks that serve a session without the module.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { until } from '../rig/conversation.ts';
import { executing, planning, TASK, TASK_2 } from '../rig/example.ts';
import {
  byExecutor,
  byPlanner,
  CLAUDE,
  converse,
  expectComplete,
  expectReportMatchesBill,
  isolated,
  start,
} from '../support/hosts.ts';
import { copyOfPlugins } from '../support/marketplace.ts';

/** The host refuses a module that hooks an event which it lacks, as an older one does with prewalk's. */
async function startWithoutModule(options = {}) {
  const rig = await start(CLAUDE, { marketplace: null, ...options });
  const module = "export function register(on) {\n  on('no.such', ($, e, next) => next(e));\n}\n";
  await rig.install(copyOfPlugins(rig, { 'claude-code/dist/module.js': module }));
  return rig;
}

isolated('Claude Code', () => {
  test('the marketplace and the plugin validate strictly', async () => {
    const rig = await start(CLAUDE, { marketplace: null });
    for (const folder of [ROOT, join(ROOT, 'claude-code')]) {
      expect(await rig.host('plugin', 'validate', '--strict', folder)).toContain('Validation passed');
    }
  });

  test.each([true, false])(
    'the command hooks complete a run (subagent in the background: %s)',
    async (run_in_background) => {
      const rig = await startWithoutModule();
      rig.script.launch = (call) => ({ ...call, input: { ...call.input, run_in_background } });
      const chat = await converse(rig);
      await chat.command(`prewalk ${TASK}`);
      expect(await chat.command('pw-status')).toMatchObject({
        requests: [],
        shown: expect.stringContaining('checkpoint'),
      });
      const { requests } = await chat.finish('pw-go');
      expect(byExecutor(rig, requests)[0]).toMatchObject({ model: CLAUDE.cheapId, agent: expect.any(String) });
      // A background subagent's notification has a turn of its own, or rides on the planner's second request.
      expect(byPlanner(rig, requests).length).toBeOneOf(run_in_background ? [2, 3] : [2]);
      await expectComplete(rig);
      const { models } = await expectReportMatchesBill(rig);
      for (const { model, cost_usd } of models) expect(cost_usd).toBeCloseTo(chat.modelUsage[model].costUSD, 8);
    },
  );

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
    expect((await chat.command('pw-reconcile')).shown).toContain('The run is paused.');
  });

  test('with hooks disabled, the skill tells the model what to tell the user', async () => {
    const rig = await start(CLAUDE, { plan: [] });
    rig.changeSettings({ disableAllHooks: true });
    const [request] = (await (await converse(rig)).command(`prewalk ${TASK}`)).requests;
    expect(request.latest).toContain('Remove disableAllHooks');
    expect(request.latest).not.toContain('You are the planner');
  });

  test('automatic mode outlives a compaction and /clear, and opusplan names Opus as the planner', async () => {
    const rig = await start(CLAUDE, { plan: [] });
    rig.changeSettings({ model: 'opusplan' });
    const chat = await converse(rig, undefined, ['--permission-mode', 'plan']);
    const { shown, requests } = await chat.command(`prewalk ${TASK}`);
    expect([shown, requests[0].model]).toEqual([expect.stringMatching(/opus\S* will plan/i), 'claude-opus-5-6']);
    await chat.command('pw-off');
    chat.setPermissionMode('default');
    await chat.command('pw-auto ask');
    const instructionsIn = async (words) => (await chat.send(words)).requests[0].body.match(/Standing instruction/g);
    expect(await instructionsIn('Hello')).toHaveLength(1);
    await chat.compact();
    expect(await instructionsIn('Hello again')).toHaveLength(1);
    await chat.send('/clear');
    expect(await instructionsIn('Once more')).toHaveLength(1);
  });
});
