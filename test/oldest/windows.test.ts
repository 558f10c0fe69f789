import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, packetWith, ROUTES, STORE, TASK } from '../rig/example.ts';
import { CLAUDE, converse, expectComplete, isolated, start } from '../support/hosts.ts';
import { installWindowsHooks, ONLY_POWERSHELL, PWSH, strip, withPowerShell } from '../support/windows.ts';

/** `run` gives the model's call that runs a command. The plan has few checks, since PowerShell is slow to start. */
async function wholeRun(run, prepare) {
  const rig = await start(CLAUDE, {
    hostsIn: join(ROOT, 'test/oldest/hosts'),
    marketplace: null,
    plan: [EDIT_1, run(STORE), { say: packetWith(STORE, ROUTES, ROUTES) }],
    work: [[EDIT_2, EDIT_3], [run(STORE), run(ROUTES)], DONE],
  });
  await prepare(rig);
  const chat = await converse(rig);
  await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
  // The whole run is one turn, in which PowerShell starts some thirty times.
  await expect.poll(() => chat.shown.join('\n'), { timeout: 150_000 }).toContain('Complete on');
  await expectComplete(rig);
}

isolated('the oldest Claude Code, where command hooks do the work, finishes a run', () => {
  test('with no sh on the PATH and no HOME', () =>
    wholeRun(
      (shell) => ({ shell }),
      async (rig) => {
        await rig.install(ROOT);
        strip(rig);
      },
    ));

  withPowerShell('with PowerShell as the shell of its hooks and of its model', () =>
    wholeRun(
      (command) => ({ tool: 'PowerShell', input: { command } }),
      async (rig) => {
        await installWindowsHooks(rig);
        rig.changeSettings(ONLY_POWERSHELL);
        strip(rig, { shell: PWSH });
      },
    ),
  );
});
