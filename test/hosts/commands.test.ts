import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASKED, DONE, EDIT_2, EDIT_3, PACKET, READING, TASK, TASK_1, TASK_2 } from '../rig/example.ts';
import { atCheckpoint, byExecutor, converse, expectComplete, onBothHosts, start } from '../support/hosts.ts';

onBothHosts('typed commands', (host) => {
  test('help and bad options cost no request, a hostile task stays text, and a run with no plan gives way', async () => {
    const rig = await start(host, { plan: [{ say: 'Which page do you mean?' }] });
    const chat = await converse(rig);
    const answers = {
      'prewalk --preset nope x': /Unknown preset "nope"/,
      'prewalk --fsat x': /Did you mean "--fast"/,
      prewalk: /Give a task/,
      'prewalk --help': /--check/,
      [`prewalk --into ${rig.planner} x`]: /Planner and executor are both/,
      'pw-go': /No run is active.*\nNext: .*pw-go --now/,
    };
    for (const [command, answer] of Object.entries(answers)) {
      expect(await chat.command(command)).toMatchObject({ requests: [], shown: expect.stringMatching(answer) });
    }
    const task = 'Fix the user\'s "settings" page; add a --fast flag $(touch x) `touch y`\n设置 🎉';
    expect((await chat.command(`prewalk ${task}`)).requests).toHaveLength(1);
    expect(await rig.status()).toMatchObject({ phase: 'planning', task });
    expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('');
    await chat.command('prewalk Another task');
    expect(await rig.status()).toMatchObject({ phase: 'planning', task: 'Another task' });
  });

  test('diff, undo and a clean retry cost no request, and leave what the user did', async () => {
    const damage = [
      EDIT_2,
      { shell: 'rm src/home.js && echo junk > junk.txt' },
      { say: 'PREWALK_INCOMPLETE: the sandbox refused a write' },
    ];
    const { rig, chat } = await atCheckpoint(host, { flags: '--rescues 0', work: damage });
    const changes = () => rig.box.mustRun('git', ['status', '--porcelain']);
    expect(await chat.command('pw-diff')).toMatchObject({
      requests: [],
      shown: expect.stringContaining('+export const withDefaults'),
    });
    await chat.finish('pw-go');
    expect((await chat.command('pw-diff')).shown).toMatch(
      /3 files changed since the handoff[\s\S]*-export const homePage/,
    );
    writeFileSync(join(rig.box.project, 'junk.txt'), 'mine now');
    expect(await chat.command('pw-undo')).toMatchObject({
      requests: [],
      shown: expect.stringMatching(/Put back 2 files[\s\S]*Left alone.*junk.txt/),
    });
    expect(await changes()).toBe('?? junk.txt\n?? src/store.js\n');
    expect((await rig.prewalk(['undo', '--redo', '--host', host.name, '--session', chat.id])).code).toBe(0);
    expect(await changes()).toContain(' D src/home.js');

    rig.script.executor.push([EDIT_2, EDIT_3], DONE, ASKED);
    const { requests, shown } = await chat.finish('pw-retry --clean use tabs');
    expect(shown).toMatch(/Last blocker: .*sandbox refused[\s\S]*Handing off/);
    expect(requests[0].latest).toMatch(/sandbox refused[\s\S]*You are the executor[\s\S]*use tabs/);
    await expectComplete(rig);
    expect(readFileSync(join(rig.box.project, 'junk.txt'), 'utf8')).toBe('mine now');
    expect((await rig.prewalk(['diff', '--all'])).stdout).toMatch(/changed in this run[\s\S]*src\/store.js \+1 -0/);
  });

  test('with one item left the planner finishes the job itself', async () => {
    const short = { say: PACKET.replace(/^3\. .*\n/m, '') };
    const rig = await start(host, { plan: [...TASK_1, short, ...TASK_2, { say: 'Done.' }] });
    const { shown, requests } = await (await converse(rig)).command(`prewalk ${TASK}`);
    expect(shown).toMatch(/planner finishes the job itself[\s\S]*in 6 requests/);
    expect(byExecutor(rig, requests)).toEqual([]);
    expect((await rig.status()).last_run.outcome).toBe('finished_by_planner');
  });

  test('a long-winded planner is told once to wrap up and may not search the web, and the checkpoint warns of a poor executor', async () => {
    const wandering = Array.from({ length: 12 }, (_, turn) => ({ shell: `echo ${turn}` }));
    const plan = [{ searchWeb: 'settings pages' }, ...wandering, READING, ...TASK_1, { say: PACKET }];
    const executor = host.name === 'claude' ? 'fable' : 'gpt-6-astra';
    const rig = await start(host, { plan, preset: { executor } });
    if (host.name === 'codex') rig.useBuiltInProvider();
    const { requests, shown } = await (await converse(rig)).command(`prewalk ${TASK}`);
    expect(requests[1].latest).toContain('No web search while planning');
    expect(requests.flatMap(({ latest }, turn) => (latest.includes('Wrap up') ? turn : []))).toEqual([
      expect.toBeOneOf([13, 14, 15]),
    ]);
    expect(shown).toContain(`${executor} is no cheaper`);
  });
});
