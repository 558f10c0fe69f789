// What a user does while the executor works: typing, pasting, Esc, a No, and a change of permission mode.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sleep } from '../../shared/system/wait.ts';
import { MANAGED } from '../rig/claude-rig.ts';
import { until } from '../rig/conversation.ts';
import { ASKED, DONE, EDIT_1, EDIT_2, EDIT_3, PLAN, TASK } from '../rig/example.ts';
import { hasTmux } from '../rig/isolation.ts';
import { Terminal } from '../rig/terminal.ts';
import { CLAUDE, converse, expectComplete, isolated, start, untilExecutorHangs, who } from '../support/hosts.ts';

const planAndEdit = [{ plan: PLAN }, EDIT_1];
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const exists = (rig, file) => existsSync(join(rig.box.project, file));

isolated('talking to a run in Claude Code', () => {
  test('a question with an image goes to the planner while the executor works, and the work goes on', async () => {
    const plan = [planAndEdit, { say: 'It is green.\n\nPREWALK_GO' }];
    const rig = await start(CLAUDE, { plan, work: [EDIT_2, { hang: true }] });
    const chat = await converse(rig);
    await untilExecutorHangs(rig, chat, `prewalk --fast ${TASK}`);
    rig.script.executor.push(EDIT_3, DONE);
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: PIXEL } };
    const { requests } = await chat.send([{ type: 'text', text: 'What colour is this?' }, image]);
    expect(who(rig, { requests })).toBe('PeeR');
    expect(requests[0].latest).toMatch(/What colour is this\?[\s\S]*image\/png|image\/png[\s\S]*What colour is this\?/);
    expect(chat.said).toContain('It is green.');
    await expectComplete(rig);
  });

  test("the executor's question goes to the planner, whose answer starts a new fork", async () => {
    const rig = await start(CLAUDE, {
      plan: [planAndEdit, { say: 'Use the light theme.\nPREWALK_GO' }],
      work: [{ say: 'PREWALK_QUESTION: Dark or light?' }, [EDIT_2, EDIT_3], DONE],
    });
    const run = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expect([who(rig, run), run.requests[2].latest]).toEqual(['PePeeR', expect.stringContaining('Dark or light?')]);
    await expectComplete(rig);
  });

  test("Esc ends the executor's command, and a declined prompt stops the executor too", async () => {
    const slow = {
      shell: `node -e "fs.writeFileSync('begun', ''); setTimeout(() => fs.writeFileSync('late', ''), 4000)"`,
    };
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [slow, [EDIT_2, EDIT_3], EDIT_3] });
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
    await until('the command to begin', () => exists(rig, 'begun'));
    const begunAt = Date.now();
    expect((await chat.pressEscape()).requests).toEqual([]);
    expect((await rig.status()).phase).toBe('incomplete');

    chat.declines = (_, { file_path }) => file_path?.endsWith('page.js');
    expect(who(rig, await chat.finish('pw-go'))).toBe('e');
    await until("the command's time to pass", () => Date.now() > begunAt + 5000);
    expect(['late', 'src/page.js', 'src/routes.js'].filter((file) => exists(rig, file))).toEqual([]);
    expect((await rig.status()).phase).toBe('incomplete');
  });
});

isolated.skipIf(!hasTmux())('a run in the terminal', () => {
  test('draws the work, answers a question, and closes with the summary and the result', async () => {
    const edit = { tool: 'Edit', input: { old_string: 'Home', new_string: 'Start' } };
    const rig = await start(CLAUDE, { plan: [planAndEdit, { say: 'Two are left.\nPREWALK_GO' }] });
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
    rig.script.executor.push(EDIT_3, DONE);
    await terminal.submit('How many are left?');
    const screen = await terminal.waitFor(/Two are left\.[\s\S]*That is the job\.[\s\S]*[Vv]erified[\s\S]*Cost/);
    expect(screen).not.toMatch(/PREWALK_|\[prewalk\]|"items"|agentId/);
    expect(who(rig, rig)).toBe('PeeePeeR');
    await expectComplete(rig);
  });

  test('starts in auto permission mode, and goes on with no refused call after Shift+Tab', async () => {
    const rig = await start(CLAUDE, { plan: [planAndEdit] });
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
    const rig = await start(CLAUDE, { plan: [planAndEdit], work: [{ shell: 'touch no' }, { hang: true }] });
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
    const plan = [planFile, { tool: 'ExitPlanMode', input: {} }, planAndEdit];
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
