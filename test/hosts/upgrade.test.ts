import { expect, test } from 'vitest';
import { ASKED, DONE, TASK_2, TASK_3 } from '../rig/example.ts';
import { byExecutor, converse, expectComplete, expectOwnModel, onBothHosts, start } from '../support/hosts.ts';
import { layOut } from '../support/released.ts';

onBothHosts('after an upgrade from 0.6.0', (host) => {
  test.each([
    ['checkpoint', 'checkpoint_ready', 'pw-go', [...TASK_2, ...TASK_3]],
    ['working-swap', 'incomplete', 'pw-go', TASK_3],
  ])('a run stored as %s is %s, and %s finishes it', async (name, phase, command, work) => {
    const rig = await start(host, { plan: [], work: [...work, DONE, ASKED] });
    const before = await converse(rig);
    await before.send('Hello.');
    await before.kill();
    layOut(`schema-6/${host.name}-${name}`, { home: rig.configHome, project: rig.box.project, session: before.id });
    expect(await rig.status(before.id)).toMatchObject({ phase, next: `${rig.prefix}${command}` });

    const chat = await converse(rig, before.id);
    const [first] = byExecutor(rig, (await chat.finish(command)).requests);
    expect(first).toMatchObject({ model: host.cheapId, body: expect.stringContaining('Add the route') });
    await expectComplete(rig);
    expect((await rig.prewalk(['diff', '--all'])).stdout).toMatch(/src\/routes.js \+3 -0[\s\S]*src\/store.js \+1 -0/);
    await expectOwnModel(rig, chat);
  });
});
