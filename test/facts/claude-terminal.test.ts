// What only Claude Code's terminal UI has: its permission prompts and modes, and its plan mode.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sleep } from '../../shared/system/wait.ts';
import { MANAGED } from '../rig/claude-rig.ts';
import { until } from '../rig/conversation.ts';
import { ASKED, DONE, EDIT_2, EDIT_3, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { CLAUDE, expectComplete, isolated, start, who } from '../support/hosts.ts';
import { BEGIN } from '../support/moves.ts';

const exists = (rig, file) => existsSync(join(rig.box.project, file));

isolated.skipIf(!hasTmux())('a run in the terminal', () => {
  test('starts in auto permission mode, and goes on with no refused call after Shift+Tab', async () => {
    const rig = await start(CLAUDE, { plan: [BEGIN] });
    rig.changeSettings({ permissions: { allow: ['Write', 'Edit', 'Bash(node test/*)'] } });
    const terminal = new Terminal(rig, MANAGED);
    const afterShiftTab = async () => {
      terminal.press('BTab');
      await until(
        'another mode',
        () => !/auto mode on/.test(terminal.screen()),
        () => terminal.screen(),
      );
      return EDIT_3;
    };
    rig.script.executor = [EDIT_2, afterShiftTab, DONE, ASKED, DONE];
    await terminal.waitFor(/auto mode on/);
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    const screen = await terminal.waitFor(/That is the job\.[\s\S]*Cost/);
    expect(screen).not.toMatch(/verdict|denied/i);
    expect(who(rig, rig)).toBe('PPeeeR');
    await expectComplete(rig);
  });

  test('a No at a prompt and Esc each pause the run, and "go" goes on', async () => {
    const rig = await start(CLAUDE, { plan: [BEGIN], work: [{ shell: 'touch no' }, { hang: true }] });
    rig.changeSettings({ permissions: { allow: ['Write', 'Edit', 'Bash(node test/*)'] } });
    const terminal = new Terminal(rig, [...MANAGED, '--permission-mode', 'default']);
    await terminal.waitFor(/❯/);
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    const [, no] = /(\d)\. No/.exec(await terminal.waitFor(/\d\. No/));
    await sleep(1000);
    terminal.press(no);
    await terminal.waitFor(/declined|Paused/);
    await terminal.submit('go');
    await until('the executor to hang', () => rig.script.executor.length === 0);
    terminal.press('Escape');
    await terminal.waitFor(/(?:declined|Paused)[\s\S]*❯ go[\s\S]*(?:interrupted|Paused)/);
    rig.script.executor.push([EDIT_2, EDIT_3], DONE);
    await terminal.submit('go');
    const screen = await terminal.waitFor(/That is the job\.[\s\S]*Cost/);
    expect(screen).not.toMatch(/new_string|\uFFFD/);
    expect([who(rig, rig), exists(rig, 'no')]).toEqual(['PeeeeR', false]);
    await expectComplete(rig);
  });

  test('a run follows "clear context and implement" into the new session', async () => {
    const planFile = ({ body }) => ({
      tool: 'Write',
      input: {
        file_path: /\/[^ "`]*\/plans\/[\w-]+\.md/.exec(body)[0],
        content: '# Plan\n\nAdd a store, a page and a route.\n',
      },
    });
    const plan = [planFile, { tool: 'ExitPlanMode', input: {} }, BEGIN];
    const rig = await start(CLAUDE, { plan, work: [[EDIT_2, EDIT_3], DONE, ASKED, DONE] });
    rig.changeSettings({ showClearContextOnPlanAccept: true, permissions: { allow: ['Bash(node test/*)'] } });
    const terminal = new Terminal(rig, [...MANAGED, '--permission-mode', 'plan']);
    await terminal.waitFor(/❯/);
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    await terminal.waitFor(/1\. Yes, clear context/);
    await sleep(1000);
    terminal.press('1');
    await terminal.waitFor(/That is the job\.[\s\S]*Cost/);
    expect(await rig.projectPasses()).toBe(true);
    expect((await rig.status()).last_run).toMatchObject({ outcome: 'complete', evidence: 'verified' });
  });

  test('a six-file job asks twice, once the user has accepted edits and allowed the check', async () => {
    const files = [...'abcdef'].map((name) => ({ write: `src/${name}.js`, content: `export const ${name} = 1;\n` }));
    const check = { shell: 'node src/home.js' };
    const plan = files.map(({ write }, at) => `${at + 1}. [ ] Add ${write} - verify: \`${check.shell}\``).join('\n');
    const work = [files.slice(1, 3), check, files.slice(3, 5), check, files[5], DONE];
    const rig = await start(CLAUDE, { plan: [[{ plan }, files[0]]], work });
    const terminal = new Terminal(rig, [...MANAGED, '--permission-mode', 'default']);
    await terminal.waitFor(/❯/);
    await terminal.submit(`${rig.prefix}prewalk --fast ${TASK}`);
    for (const option of [/2\. Yes, .*edits/, /2\. Yes, and don.t ask again/]) {
      await terminal.waitFor(option);
      // The host ignores a key that comes just as a prompt opens.
      await sleep(1000);
      terminal.press('2');
    }
    await terminal.waitFor(/That is the job\.[\s\S]*Cost/);
    expect(files.filter(({ write }) => exists(rig, write))).toHaveLength(6);
  });
});
