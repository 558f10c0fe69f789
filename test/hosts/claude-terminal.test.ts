import { join } from 'node:path';
import { expect, test } from 'vitest';
import { MANAGED } from '../rig/claude-rig.ts';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_2, EDIT_3, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { CLAUDE, expectComplete, isolated, start, who } from '../support/hosts.ts';
import { WIDE_FILE } from '../support/long-diff.ts';
import { BEGIN } from '../support/moves.ts';

isolated.skipIf(!hasTmux())('a run in the terminal', () => {
  test('draws the work, answers a question, closes with the summary and the result, and shows a whole diff', async () => {
    const edit = { tool: 'Edit', input: { old_string: 'Home', new_string: 'Start' } };
    const rig = await start(CLAUDE, { plan: [BEGIN, { say: 'Two are left.\nPREWALK_GO' }] });
    edit.input.file_path = join(rig.box.project, 'src/home.js');
    rig.script.executor = [
      [{ say: 'Now the page.' }, EDIT_2, { read: 'src/home.js' }],
      [edit, { shell: 'node -p 6*7' }],
      { hang: true },
    ];
    const terminal = new Terminal(rig, [...MANAGED, ...rig.permissions]);
    await terminal.waitFor(/❯/);
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    await terminal.waitFor(
      /Now the page\.[\s\S]*\+.*export const settingsPage[\s\S]*-.*Home[\s\S]*6\*7\)\s+42[\s\S]*3\. Add the route/,
    );
    await until('the executor to hang', () => rig.script.executor.length === 0);
    rig.script.executor.push([EDIT_3, WIDE_FILE], DONE);
    await terminal.submit('How many are left?');
    const screen = await terminal.waitFor(/Two are left\.[\s\S]*That is the job\.[\s\S]*[Vv]erified[\s\S]*Cost/);
    expect(screen).not.toMatch(/PREWALK_|\[prewalk\]|"items"|agentId/);
    expect(who(rig, rig)).toBe('PeeePeeR');
    await expectComplete(rig);
    await terminal.submit(`${rig.prefix}pw-diff`);
    const diff = await terminal.waitFor(/4 files changed since the handoff[\s\S]*\+export const value99 /);
    expect(diff.slice(diff.indexOf('4 files changed since')).match(/\+export const value\d+ /g)).toHaveLength(100);
  });
});
