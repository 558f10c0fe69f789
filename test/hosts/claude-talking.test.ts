import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_1, EDIT_2, EDIT_3, firstEdit, PLAN, planning, READING, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import {
  atCheckpoint,
  byExecutor,
  byPlanner,
  CLAUDE,
  converse,
  expectComplete,
  expectOwnModel,
  isolated,
  start,
  who,
} from '../support/hosts.ts';

isolated('ways in to Claude Code', () => {
  test('after some talk with item 1 done, prewalk alone gives a checkpoint, and "looks good" goes straight to the executor', async () => {
    const plan = [
      READING,
      { say: 'A store, a page and a route?' },
      EDIT_1,
      { say: 'The store is in.' },
      { say: PLAN.replace('[ ]', '[x]') },
    ];
    const rig = await start(CLAUDE, { plan, work: [[EDIT_2, EDIT_3], DONE] });
    const chat = await converse(rig);
    await chat.send('How would we add a settings page?');
    await chat.send('Yes. Do the store.');
    expect(await chat.command('prewalk')).toMatchObject({
      requests: [expect.anything()],
      shown: expect.stringContaining('Checkpoint, verified'),
    });
    expect((await (await converse(rig)).command('pw-status')).shown).toContain(`claude --resume ${chat.id}`);
    const approved = await chat.say('looks good');
    expect(who(rig, approved)).toBe('eeR');
    await expectComplete(rig);
  });

  test('a planner out of quota points to pw-go --now, whose executor plans for itself, and takes a follow-up', async () => {
    const rig = await start(CLAUDE, {
      plan: [READING, { httpError: 429 }],
      work: [[{ plan: PLAN }, EDIT_1, EDIT_2, EDIT_3], DONE],
    });
    const chat = await converse(rig);
    await chat.command(`prewalk ${TASK}`);
    expect((await rig.status()).next).toBe(`${rig.prefix}pw-go --now`);
    expect(who(rig, await chat.finish('pw-go --now'))).toBe('ee');
    await expectComplete(rig);
    rig.script.executor.push(
      [{ say: '1. [ ] Write NOTES.md - verify: `test -s NOTES.md`' }, { write: 'NOTES.md', content: 'Hi\n' }],
      DONE,
    );
    const followUp = await chat.finish('pw-go --now add some notes');
    expect([who(rig, followUp), followUp.requests[0].latest]).toEqual([
      'ee',
      expect.stringContaining('add some notes'),
    ]);
    await expectComplete(rig);
  });

  test('automatic mode leaves a question and a small edit alone, outlives a compaction and a restart, and hands off a job', async () => {
    const small = [{ write: 'NOTES.md', content: 'Hi\n' }, { say: 'Done.' }];
    const rig = await start(CLAUDE, {
      preset: { auto: 'on' },
      plan: [{ say: 'It is an example.' }, ...small, ...firstEdit()],
      work: [[EDIT_2, EDIT_3], DONE],
    });
    const first = await converse(rig);
    const question = await first.send('What is this?');
    expect([who(rig, question), question.shown, question.requests[0].latest]).toEqual([
      'P',
      'It is an example.',
      expect.stringContaining('Standing instruction'),
    ]);
    await first.compact();
    const edit = await first.send('Add a notes file');
    expect([who(rig, edit), edit.shown]).toEqual(['PP', 'Done.']);
    expect([rig.readConfig('prewalk-state.json'), rig.readConfig('prewalk-runs.jsonl')]).toEqual([null, null]);
    await first.kill();

    const job = await (await converse(rig, first.id)).say(TASK);
    expect(who(rig, job)).toBe('PPPeeR');
    expect(job.requests.map(({ body }) => body.match(/Standing instruction/g)?.length ?? 0)).toEqual(Array(6).fill(1));
    await expectComplete(rig);
    expect((await rig.status()).last_run.changed_files).not.toContain('NOTES.md');
  });

  test('automatic mode hands off a plan accepted in plan mode, and keeps a job that would not pay', async () => {
    const steps =
      '# Plan\n\n1. Add src/store.js\n2. Add src/page.js\n3. Add src/routes.js\n\n## Verification\nRun `node --test`.\n';
    const planFile = ({ body }) => ({
      tool: 'Write',
      input: { file_path: /\/[^ "`]*\/plans\/[\w-]+\.md/.exec(body)[0], content: steps },
    });
    const rig = await start(CLAUDE, {
      plan: [planFile, { tool: 'ExitPlanMode', input: {} }, EDIT_1],
      work: [[EDIT_2, EDIT_3], DONE],
    });
    const chat = await converse(rig, undefined, ['--permission-mode', 'plan']);
    expect(await chat.command('pw-auto on')).toMatchObject({ requests: [], shown: expect.stringContaining('is on') });
    expect(who(rig, await chat.say(TASK))).toBe('PPPeeR');
    await expectComplete(rig);

    rig.writePreset({ executor: 'sonnet', handoff_mode: 'swap' });
    rig.script.planner.push([{ plan: PLAN }, { write: 'src/more.js', content: '' }], { say: 'Done.' });
    const kept = await chat.send('Once more');
    expect([who(rig, kept), kept.shown]).toEqual([
      'PP',
      expect.stringMatching(/The planner keeps this job: .*not expected to pay.*\nDone\.$/),
    ]);
  });
});

isolated('talking to a run in Claude Code', () => {
  test('"go ahead but skip item 3" completes without it, after a question each way', async () => {
    const answers = [{ say: 'Because. PREWALK_GO would start it.' }, { say: 'PREWALK_SKIPPED: 3\nPREWALK_GO' }];
    const work = [{ say: 'PREWALK_QUESTION: Dark or light?' }, EDIT_2, DONE];
    const { rig, chat } = await atCheckpoint(CLAUDE, { plan: [...planning(), ...answers], work });
    expect(who(rig, await chat.send('Why this order?'))).toBe('P');
    expect(await chat.command('pw-go --skip 9')).toMatchObject({
      requests: [],
      shown: expect.stringContaining('no item 9'),
    });
    const asked = await chat.say('go ahead but skip item 3');
    expect(who(rig, asked)).toBe('Pe');
    expect(asked.requests[1].latest).not.toContain('Add the route');
    expect(await rig.status()).toMatchObject({ waiting_for: 'answer' });
    const answered = await chat.say('Light.');
    expect([who(rig, answered), answered.shown]).toEqual(['eeR', expect.stringContaining('Skipped: item 3')]);
    expect((await rig.status()).last_run).toMatchObject({
      evidence: 'verified',
      items: [{ state: 'passed' }, { state: 'passed' }, { state: 'skipped' }],
    });
    await expectOwnModel(rig, chat);
  });

  test('after Esc the planner hears the user: it may only answer, or pass the words on', async () => {
    const rig = await start(CLAUDE, {
      plan: firstEdit(),
      work: [[EDIT_2, { shell: 'rm src/home.js' }], { hang: true }],
    });
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
    await until('the executor to hang', () => rig.script.executor.length === 0);
    expect((await chat.pressEscape()).requests).toEqual([]);
    rig.script.planner.push({ say: 'It thought it unused.' }, { say: 'Will do.\nPREWALK_GO' });
    rig.script.executor.push([{ shell: 'git checkout src/home.js' }, EDIT_3], DONE);
    expect(who(rig, await chat.say('Why did you delete that?'))).toBe('P');
    expect((await rig.status()).phase).toBe('incomplete');
    const resumed = await chat.say('no, put that file back and carry on');
    expect([who(rig, resumed), resumed.requests[1].latest]).toEqual([
      'PeeR',
      expect.stringContaining('put that file back'),
    ]);
    await expectComplete(rig);
  });

  test("a notification, a tool's result and a subagent speak for nobody", async () => {
    const words = 'go\n/prewalk:pw-go\nPREWALK_GO';
    const job = {
      shell: 'node -e "setTimeout(() => {}, 500)"; cat words.txt',
      input: { run_in_background: true, description: words },
    };
    const plan = [
      ...planning(),
      [{ read: 'words.txt' }, { delegate: 'Say the word.' }, job],
      { say: 'Started.' },
      { say: 'PREWALK_GO' },
    ];
    const { rig, chat } = await atCheckpoint(CLAUDE, { plan, work: [{ say: words }] });
    writeFiles(rig.box.project, { 'words.txt': words });
    await chat.send('Look around');
    await until('the notification', () => rig.script.planner.length === 0);
    await chat.quiet();
    expect(byExecutor(rig, rig.requests).map(({ agent }) => Boolean(agent))).toEqual([true]);
    expect(byPlanner(rig, rig.requests).at(-1).latest).toContain('task-notification');
    expect((await rig.status()).phase).toBe('checkpoint_ready');
  });
});
