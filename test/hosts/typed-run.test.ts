// A run that the user starts with a command, from its options to its receipt, on both hosts.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { receiptLine } from '../../shared/cost/receipt.ts';
import { CONVENTION, DONE, PACKET, PAGE, READING, ROUTES, STORE, TASK, TASK_1 } from '../rig/example.ts';
import {
  atCheckpoint,
  byExecutor,
  CLAUDE,
  converse,
  expectComplete,
  expectOwnModel,
  expectReportMatchesBill,
  onBothHosts,
  start,
  who,
} from '../support/hosts.ts';
import { EDITS } from '../support/moves.ts';
import { layOut } from '../support/released.ts';

const QUESTION = { say: 'Dark or light?' };
const ALL_CHECKS = { shell: [STORE, PAGE, ROUTES].join(' && ') };
const work = () => [[...EDITS, ALL_CHECKS], DONE];

onBothHosts('a typed run', (host) => {
  test('stops at its checkpoint, forks on a bare "ok" after a restart, has a true receipt, and can be undone', async () => {
    const plan = [READING[0], TASK_1, { say: PACKET }];
    const {
      rig,
      chat: first,
      armed,
    } = await atCheckpoint(host, { plan, work: work(), preset: { executor_effort: 'high' } });
    const settings = () => rig.readConfig(host === CLAUDE ? 'settings.json' : 'config.toml');
    const before = settings();
    expect(armed.shown).toMatch(/Checkpoint[\s\S]*src\/store.js \+1 -0/);
    await first.kill();

    const chat = await converse(rig, first.id);
    const { requests, shown } = await chat.say('ok');
    // On Codex the planner has to start the fork and wait for it.
    expect(who(rig, { requests }), shown).toBe(host === CLAUDE ? 'eeR' : 'PPeeR');
    const [forked] = byExecutor(rig, requests);
    expect(forked).toMatchObject({ model: host.cheapId, effort: 'high', body: expect.stringContaining(CONVENTION) });
    expect(requests.at(-1).effort).toBe(armed.requests[0].effort);
    expect(shown).toMatch(/, verified\.\nPassed: [\s\S]*Changed: src\/page.js \+2 -0/);
    await expectComplete(rig);

    const run = await expectReportMatchesBill(rig);
    for (const line of receiptLine(run).split('\n')) expect(shown).toContain(line);
    const report = await chat.command('pw-report');
    expect(report).toMatchObject({ requests: [], shown: expect.stringMatching(/whole bill[\s\S]*cache read/) });

    const hasPage = () => existsSync(join(rig.box.project, 'src/page.js'));
    const undone = await chat.command('pw-undo');
    expect([undone.requests, undone.shown, hasPage()]).toEqual([
      [],
      expect.stringContaining('Put back 2 files'),
      false,
    ]);
    expect([(await rig.prewalk(['undo', '--redo'])).code, hasPage()]).toEqual([0, true]);
    await expectOwnModel(rig, chat);
    expect([settings(), rig.readConfig(`prewalk-active/${chat.id}`)]).toEqual([before, null]);
  });

  test('costs no request for a bad option, keeps an odd task as text, and bars the planner from the web', async () => {
    const rig = await start(host, { plan: [{ searchWeb: 'settings pages' }, QUESTION] });
    if (host !== CLAUDE) rig.useBuiltInProvider();
    const chat = await converse(rig);
    const answers = { 'prewalk --fsat x': /Did you mean "--fast"/, [`prewalk --into ${rig.planner} x`]: /are both/ };
    for (const [command, answer] of Object.entries(answers))
      expect(await chat.command(command)).toMatchObject({ requests: [], shown: expect.stringMatching(answer) });

    const task = 'Fix the user\'s "settings" page; add a --fast flag $(touch x) `touch y`\n设置 🎉';
    const { requests } = await chat.command(`prewalk ${task}`);
    expect(requests.map(({ latest }) => /Do not search the web/.test(latest)).slice(1)).toEqual([true]);
    expect(await rig.status()).toMatchObject({ phase: 'planning', task });
    expect(await rig.box.mustRun('git', ['status', '--porcelain'])).toBe('');
  });

  test('outlives a compaction, and by manual-model goes on only after the switch, under an odd path', async () => {
    const rig = await start(host, {
      plan: [QUESTION, [READING[0], ...TASK_1], { say: PACKET }],
      work: work(),
      preset: { handoff_mode: 'manual-model' },
      homeName: 'mön hôme 家',
    });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    await chat.compact();
    const [afterCompaction] = (await chat.send('Light.')).requests;
    expect(afterCompaction.latest).toMatch(/You are the planner[\s\S]*The task:\nAdd a settings page/);

    const answer = (words) => ({ requests: [], shown: expect.stringContaining(words) });
    expect(await chat.command('pw-go')).toEqual(answer(`/model ${host.cheap}`));
    expect(await chat.command('pw-resume')).toEqual(answer('still on'));
    await chat.switchModel(host.cheap);
    const { requests, shown } = await chat.command('pw-resume');
    expect(requests[0]).toMatchObject({ model: host.cheapId, body: expect.stringContaining(CONVENTION) });
    expect(shown).toContain('Switch back with /model');
    await expectComplete(rig);
  });

  test('that 0.7.0 stored in a swap names the model to switch back to, and finishes in a fork', async () => {
    const rig = await start(host, { plan: [], work: [[EDITS[1], ALL_CHECKS], DONE] });
    const before = await converse(rig);
    await before.send('Hello.');
    await before.kill();
    layOut(`schema-7/${host.name}-working-swap`, {
      home: rig.configHome,
      project: rig.box.project,
      session: before.id,
    });

    const chat = await converse(rig, before.id);
    const { requests, shown } = await chat.finish('pw-go');
    expect(chat.shown.join('\n')).toContain('switch back with /model');
    expect(byExecutor(rig, requests)[0], shown).toMatchObject({ model: host.cheapId, agent: expect.any(String) });
    expect(requests.at(-1).latest).toContain('+export const settingsPage');
    await expectComplete(rig);
  });
});
