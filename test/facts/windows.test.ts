import { expect, test } from 'vitest';
import { DONE, EDIT_2, EDIT_3, TASK } from '../rig/example.ts';
import { byExecutor, CLAUDE, CODEX, converse, expectComplete, isolated, start } from '../support/hosts.ts';
import { BEGIN, CHECK, EDITS, planWith } from '../support/moves.ts';
import { installWindowsHooks, ONLY_POWERSHELL, PWSH, strip, withPowerShell } from '../support/windows.ts';

isolated('with no sh on the PATH and no HOME', () => {
  test('Claude Code finishes a run, and no hook complains', async () => {
    const rig = await start(CLAUDE, { plan: [BEGIN], work: [EDITS, DONE] });
    strip(rig, { names: [] });
    const chat = await converse(rig);
    await chat.finish(`prewalk --fast ${TASK}`);
    await expectComplete(rig);
    expect(chat.shown[0]).toContain('will plan this job');
    expect(chat.shown.join('\n')).not.toMatch(/not found|ENOENT|No such file|cannot create/i);
  });

  withPowerShell("Claude Code's PowerShell tool runs the checks, and hides no error", async () => {
    const check = 'node --test && ./lint.ps1';
    const work = [
      [EDIT_2, EDIT_3],
      { tool: 'PowerShell', input: { command: 'Set-Location src' } },
      DONE,
      { write: 'lint.ps1', content: 'exit 0\n' },
      DONE,
    ];
    const rig = await start(CLAUDE, { plan: [planWith(check)], work });
    rig.changeSettings(ONLY_POWERSHELL);
    strip(rig, { shell: PWSH });
    const { requests } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    await expectComplete(rig);
    expect(byExecutor(rig, requests).at(-2).latest).toMatch(/is not recognized.*Mend the cause/s);
  });

  withPowerShell('Codex finishes a run with PowerShell as the shell of its hooks and of its model', async () => {
    const plan = [BEGIN];
    const asked = {};
    const runCheck = () => {
      asked.shell = Object.values(JSON.parse(rig.readConfig('prewalk-state.json')))[0].shell;
      return [{ shell: 'Write-Output $PSEdition' }, CHECK];
    };
    const rig = await start(CODEX, {
      plan,
      work: [EDITS, DONE, runCheck, DONE],
      marketplace: null,
    });
    await installWindowsHooks(rig);
    strip(rig, { shell: PWSH });
    const { requests } = await rig.exec(`$prewalk:prewalk --fast ${TASK}`);
    await expectComplete(rig);
    expect(asked.shell.kind).toBe('powershell');
    expect(byExecutor(rig, requests).at(-1).latest).toContain('Core');
  });
});
