// How an executor or a reviewer is stopped on Codex, where no hook's output can end a turn.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { EDIT_2, READING } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ARM } from '../support/codex.ts';
import { byExecutor, byPlanner, CODEX, converse, expectComplete, isolated, start } from '../support/hosts.ts';
import { BEGIN, finishing } from '../support/moves.ts';

const forEver = (move) => Array(100).fill(move);

/** Whether each subagent's turn has been interrupted. */
const areInterrupted = (rig) => rig.subagentRollouts().every((rollout) => rollout.includes('"turn_aborted"'));

isolated('stopping on Codex', () => {
  test('typed words go to the planner, Esc ends the executor, and "go" finishes the job', async () => {
    const rig = await start(CODEX, { plan: [BEGIN], work: [{ hang: true }] });
    const chat = await converse(rig);
    const executorHangs = () =>
      until(
        'the planner to wait for a hanging executor',
        () => rig.script.executor.length === 0 && chat.isWaitingForSubagent,
        () => chat.shown.join('\n'),
      );
    await chat.type(ARM);
    await executorHangs();

    const beforeStatus = rig.requests.length;
    await chat.type('$prewalk:pw-status');
    await until('the planner to wait again', () => rig.requests.length > beforeStatus && chat.isWaitingForSubagent);
    expect([rig.requests.length - beforeStatus, chat.shown.at(-1)]).toEqual([
      1,
      expect.stringContaining('executor_running'),
    ]);

    rig.script.planner.push({ say: 'Will do.\nPREWALK_GO' });
    rig.script.executor.push({ hang: true });
    await chat.type('Use no classes');
    await executorHangs();
    const [first, second] = byExecutor(rig, rig.requests);
    expect(byPlanner(rig, rig.requests).some(({ latest }) => latest.includes('Use no classes'))).toBe(true);
    expect([second.agent === first.agent, second.body.includes('Use no classes')]).toEqual([false, true]);

    await chat.pressEscape();
    await until('both executors to be interrupted', () => areInterrupted(rig));
    rig.script.executor = finishing();
    await chat.say('go');
    await expectComplete(rig);
  });

  test.each(['decline', 'cancel'])(
    "answering the executor's permission prompt with %s pauses the run, and ends the turn",
    async (decision) => {
      const rig = await start(CODEX, { plan: [BEGIN], work: [{ shell: 'git status' }, EDIT_2] });
      writeFiles(rig.configHome, { 'rules/own.rules': 'prefix_rule(pattern=["git", "status"], decision="prompt")\n' });
      const chat = Object.assign(await converse(rig), { decision });
      await chat.send(ARM);
      expect([chat.permissionsAsked.length, existsSync(join(rig.box.project, EDIT_2.write))]).toEqual([1, false]);
      expect(await rig.status(chat.id)).toMatchObject({ phase: 'incomplete', next: '$prewalk:pw-go' });
    },
  );

  test('an executor changes nothing after an Esc that no hook reported', async () => {
    const rig = await start(CODEX, { plan: [BEGIN] });
    rig.disableHook('interrupt');
    const chat = await converse(rig);
    const editAfterEscape = async () => {
      await until('the planner to wait', () => chat.isWaitingForSubagent);
      await chat.pressEscape();
      return EDIT_2;
    };
    rig.script.executor = [editAfterEscape, { say: 'Stopped.' }];
    await chat.type(ARM);
    await until('the executor to hear of its edit', () => rig.script.executor.length === 0);
    expect(existsSync(join(rig.box.project, EDIT_2.write))).toBe(false);
  });

  // headless.test.ts has a loop over the app server.
  test('under codex exec, an executor that repeats a failing command whatever it is told is cut off', async () => {
    const rig = await start(CODEX, {
      plan: [BEGIN],
      work: forEver({ shell: 'false' }),
      preset: { max_rescues: 0 },
    });
    await rig.exec(ARM);
    // Eight repeats end the attempt, and the fourth denied call ends the thread's turn.
    expect(byExecutor(rig, rig.requests)).toHaveLength(12);
    expect((await rig.status()).phase).toBe('incomplete');
  });

  test('under codex exec, so is a planner that reads files without end, once it is past its limit', async () => {
    const rig = await start(CODEX, { plan: forEver(READING[0]) });
    await rig.exec(ARM.replace('--fast', '--max-cost 0.01'));
    // The first request is past the limit, and the fourth denied call ends the turn.
    expect(rig.requests).toHaveLength(5);
    expect(await rig.status()).toMatchObject({ phase: 'planning', next: '$prewalk:pw-go' });
  });
});
