import { expect, test } from 'vitest';
import { ASKED, DONE, TASK_2, TASK_3 } from '../rig/example.ts';
import { byExecutor, converse, expectComplete, expectOwnModel, onBothHosts, start } from '../support/hosts.ts';
import { layOut } from '../support/released.ts';

onBothHosts('after an upgrade from 0.7.0', (host) => {
  /** Resumes a conversation in which 0.7.0 had stored the fixture. */
  async function resumeWith(name, work) {
    const rig = await start(host, { plan: [], work: [...work, DONE, ASKED] });
    const before = await converse(rig);
    await before.send('Hello.');
    await before.kill();
    layOut(`schema-7/${host.name}-${name}`, { home: rig.configHome, project: rig.box.project, session: before.id });
    return { rig, status: await rig.status(before.id), chat: await converse(rig, before.id) };
  }

  async function expectToFinish(rig, chat) {
    const { requests, shown } = await chat.finish('pw-go');
    expect(byExecutor(rig, requests)[0], shown).toMatchObject({
      model: host.cheapId,
      agent: expect.any(String),
      body: expect.stringContaining('Add the route'),
    });
    await expectComplete(rig);
    const review = requests.find((request) => rig.script.isReview(request));
    for (const name of ['settingsPage', 'routes']) expect(review.latest).toContain(`+export const ${name}`);
    expect((await rig.prewalk(['diff', '--all'])).stdout).toMatch(/src\/routes.js \+3 -0[\s\S]*src\/store.js \+1 -0/);
    await expectOwnModel(rig, chat);
  }

  test('pw-go finishes a run that was stored at its checkpoint', async () => {
    const { rig, status, chat } = await resumeWith('checkpoint', [...TASK_2, ...TASK_3]);
    expect(status).toMatchObject({ phase: 'checkpoint_ready', evidence: 'verified', next: `${rig.prefix}pw-go` });
    await expectToFinish(rig, chat);
  });

  test('a run that was stored in a swap names the model to switch back to, and pw-go finishes it in a fork', async () => {
    const { rig, status, chat } = await resumeWith('working-swap', TASK_3);
    expect(status).toMatchObject({ phase: 'incomplete', route: 'swap', next: `${rig.prefix}pw-go` });
    await chat.command('pw-status');
    expect(chat.shown.join('\n')).toContain(`switch back with /model ${status.planner}`);
    await expectToFinish(rig, chat);
  });
});
