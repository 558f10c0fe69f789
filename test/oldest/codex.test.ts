import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { TASK } from '../rig/example.ts';
import { ARM } from '../support/codex.ts';
import { byExecutor, CODEX, expectComplete, expectReportMatchesBill, isolated, start, who } from '../support/hosts.ts';
import { BEGIN, finishing } from '../support/moves.ts';

const OLD_CODEX = { hostsIn: join(ROOT, 'test/oldest/hosts'), planner: 'gpt-5.6-sol' };

// This version tells a hook nothing of a command's exit status, so no run is verified.
isolated('Codex 0.146.0', () => {
  test('completes a run with a packet', async () => {
    const rig = await start(CODEX, { ...OLD_CODEX, plan: [BEGIN], work: finishing() });
    expect(await rig.host('--version')).toContain('0.146.0');
    const { requests } = await rig.exec(ARM);
    expect(who(rig, { requests }).replaceAll('e', '')).toBe('P' + 'PPR');
    expect(byExecutor(rig, requests)[0]).toMatchObject({
      model: 'gpt-5.6-terra',
      body: expect.stringContaining('## Full Todo List'),
    });
    await expectComplete(rig, 'unverified');
    expect((await expectReportMatchesBill(rig)).route).toBe('spawn');
  });

  test('completes a run after a switch by hand', async () => {
    const rig = await start(CODEX, OLD_CODEX);
    const { id } = await rig.exec(`$prewalk:prewalk ${TASK}`);
    await rig.exec('$prewalk:pw-resume', id, ['--model', 'gpt-5.6-terra']);
    await expectComplete(rig, 'unverified');
  });
});
