// How `prewalk benchmark compare` treats a check that cannot start or will not end.
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { EDIT_1 } from '../rig/example.ts';
import { exitOf } from '../rig/sandbox.ts';
import { compare, resultsOf, worktreesOf } from '../support/compare.ts';
import { bare, expectNothingLeft, processesOf, startCommand } from '../support/headless.ts';
import { CLAUDE, isolated } from '../support/hosts.ts';

isolated("benchmark compare's check", () => {
  test('stops it before the paid runs if it cannot start, and is ended at once by SIGTERM', async () => {
    const rig = await bare(CLAUDE, { plan: [EDIT_1, { say: 'Done.' }] });
    const broken = {
      'no-such-runner --all': /cannot start.*no-such-runner/,
      './package.json': /cannot start/,
      'echo "x': /not a shell command/,
    };
    for (const [check, message] of Object.entries(broken))
      expect(await rig.prewalk(compare(rig, check, '--yes'))).toMatchObject({
        code: 2,
        stderr: expect.stringMatching(message),
      });
    expect(rig.requests).toEqual([]);

    const stubborn = `test -f src/store.js && node -e "process.on('SIGINT', () => {}); setInterval(() => {}, 999)"`;
    const child = startCommand(rig, compare(rig, stubborn, '--yes'));
    await until('the check', () => processesOf(rig).some((line) => line.startsWith('node -e')));
    child.kill('SIGTERM');
    expect((await exitOf(child)).code).toBe(130);
    await expectNothingLeft(rig);
    expect([rig.requests.length, existsSync(resultsOf(rig)), (await worktreesOf(rig)).length]).toEqual([2, false, 1]);
  });
});
