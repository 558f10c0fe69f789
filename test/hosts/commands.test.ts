import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASKED, DONE, EDIT_2, EDIT_3 } from '../rig/example.ts';
import { atCheckpoint, converse, expectComplete, onBothHosts, start } from '../support/hosts.ts';

const QUESTION = { say: 'Which page do you mean?' };

onBothHosts('typed commands', (host) => {
  test('help and bad options cost no request, an odd task stays text, and the planner may not search the web', async () => {
    const rig = await start(host, { plan: [{ searchWeb: 'settings pages' }, QUESTION, QUESTION] });
    if (host.name === 'codex') rig.useBuiltInProvider();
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
    const { requests } = await chat.command(`prewalk ${task}`);
    expect(requests.map(({ latest }) => /Do not search the web/.test(latest)).slice(1)).toEqual([true]);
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
    expect(shown).toMatch(/Handing off/);
    const brief = requests.find(({ agent }) => agent).latest;
    for (const words of ['sandbox refused', 'You are the executor', 'use tabs']) expect(brief).toContain(words);
    await expectComplete(rig);
    expect(readFileSync(join(rig.box.project, 'junk.txt'), 'utf8')).toBe('mine now');
    expect((await rig.prewalk(['diff', '--all'])).stdout).toMatch(/changed in this run[\s\S]*src\/store.js \+1 -0/);
  });
});
