import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { finishing, planning, TASK } from '../rig/example.ts';
import { bare, runArgs } from '../support/headless.ts';
import { CLAUDE, CODEX, expectComplete, expectReportMatchesBill, isolated } from '../support/hosts.ts';

const hostsIn = join(ROOT, 'test/oldest/hosts');

isolated.each([
  { host: CLAUDE, options: {}, code: 0, evidence: 'verified' },
  // This version tells a hook nothing of a command's exit status.
  {
    host: CODEX,
    options: { planner: 'gpt-5.6-sol', preset: { executor: 'gpt-5.6-terra' } },
    code: 3,
    evidence: 'unverified',
  },
])('prewalk run on the oldest $host.name', ({ host, options, code: expected, evidence }) => {
  test('completes with a packet, and with no plugin installed', async () => {
    const rig = await bare(host, { hostsIn, plan: planning(), work: finishing(), ...options });
    const { code, stdout, stderr } = await rig.prewalk(runArgs(rig, '--at', 'task-1', TASK));
    expect([code, stdout], stderr).toEqual([expected, 'That is the job.\n']);
    await expectComplete(rig, evidence);
    await expectReportMatchesBill(rig);
  });
});
