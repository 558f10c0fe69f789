import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { ASKED, DONE, PACKET, TASK, TASK_2, TASK_3 } from '../rig/example.ts';
import {
  byExecutor,
  CLAUDE,
  converse,
  expectComplete,
  expectReportMatchesBill,
  isolated,
  start,
} from '../support/hosts.ts';

const hostsIn = join(ROOT, 'test/oldest/hosts');

isolated('Claude Code 2.1.145', () => {
  test('spawn, with a reminder', async () => {
    const rig = await start(CLAUDE, {
      hostsIn,
      work: [...TASK_2, { say: 'Tired.' }, ...TASK_3, DONE, ASKED],
      preset: { executor_effort: 'low' },
    });
    expect(await rig.host('--version')).toContain('2.1.145');
    const { requests } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expect(byExecutor(rig, requests)[0]).toMatchObject({
      model: expect.stringContaining('haiku'),
      latest: expect.stringContaining(PACKET),
    });
    await expectComplete(rig);
    expect((await expectReportMatchesBill(rig)).route).toBe('spawn');
  });

  test('manual-model', async () => {
    const rig = await start(CLAUDE, { hostsIn, preset: { handoff_mode: 'manual-model' } });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    await chat.kill();
    await (await rig.open(chat.id, ['--model', 'haiku'])).send('/prewalk:pw-resume');
    await expectComplete(rig);
    expect((await rig.status()).last_run).toMatchObject({
      route: 'manual-model',
      models_seen: [expect.stringContaining('haiku')],
    });
  });
});

isolated('an executor on another server', () => {
  test("is refused on Claude Code 2.1.145, which would pass the planner's reasoning on", async () => {
    const rig = await start(CLAUDE, { hostsIn, marketplace: null });
    rig.writePreset({ executor: 'qwen3-coder', executor_provider: { base_url: (await rig.secondServer()).url } });
    const { code, stderr } = await rig.prewalk(['run', '--host', 'claude', '--bin', rig.program, TASK]);
    expect([code, stderr, rig.requests]).toEqual([2, expect.stringContaining('needs Claude Code 2.1.358'), []]);
  });
});
