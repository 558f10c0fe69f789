// How Claude Code loads the plugin, and what it tells the command hooks and the module of a session.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { until } from '../rig/conversation.ts';
import { PACKET, TASK, TASK_1, TASK_2 } from '../rig/example.ts';
import { startWithoutModule } from '../support/claude.ts';
import { CLAUDE, converse, isolated, start } from '../support/hosts.ts';

isolated('Claude Code', () => {
  test('the marketplace and the plugin validate strictly', async () => {
    const rig = await start(CLAUDE, { marketplace: null });
    for (const folder of [ROOT, join(ROOT, 'claude-code')]) {
      expect(await rig.host('plugin', 'validate', '--strict', folder)).toContain('Validation passed');
    }
  });

  test('without the module, pw-resume on the wrong model ends at its first call, and an Esc is found in the transcript', async () => {
    const rig = await startWithoutModule({ plan: [TASK_1, { say: PACKET }, TASK_2], work: [{ hang: true }] });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    expect((await chat.command('pw-resume')).requests).toHaveLength(1);
    expect(await rig.status()).toMatchObject({
      phase: 'incomplete',
      last_error: expect.stringContaining('instead of haiku'),
    });
    expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('?? src/store.js\n');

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

  test('automatic mode outlives a compaction and /clear and puts Explore on the executor, and opusplan plans on Opus', async () => {
    const rig = await start(CLAUDE, { plan: [] });
    rig.changeSettings({ model: 'opusplan' });
    const chat = await converse(rig, undefined, ['--permission-mode', 'plan']);
    const { shown, requests } = await chat.command(`prewalk ${TASK}`);
    expect([shown, requests[0].model]).toEqual([expect.stringMatching(/opus\S* will plan/i), 'claude-opus-5-6']);
    await chat.command('pw-off');
    await chat.switchModel('opus');
    chat.setPermissionMode('default');
    await chat.command('pw-auto on');
    const instructionsIn = async (words) => (await chat.send(words)).requests[0].body.match(/Standing instruction/g);
    expect(await instructionsIn('Hello')).toHaveLength(1);
    await chat.compact();
    expect(await instructionsIn('Hello again')).toHaveLength(1);
    await chat.send('/clear');
    const explore = { subagent_type: 'Explore', description: 'Look', prompt: 'Find the pages.' };
    Object.assign(rig.script, { planner: [{ tool: 'Agent', input: explore }], executor: [{ say: 'There is one.' }] });
    expect(await instructionsIn('Once more')).toHaveLength(1);
    await until('the subagent', () => rig.requests.some(({ agent }) => agent));
    expect(rig.requests.find(({ agent }) => agent).model).toBe(CLAUDE.cheapId);
  });
});
