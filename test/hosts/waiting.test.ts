// A run that waits: at the checkpoint, after Esc, or after a failure.
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import {
  ASKED,
  DONE,
  EDIT_1,
  EDIT_2,
  EDIT_3,
  PAGE,
  PLAN,
  planning,
  STORE,
  TASK,
  TASK_2,
  TASK_3,
} from '../rig/example.ts';
import { ACCEPT } from '../rig/script.ts';
import {
  atCheckpoint,
  byExecutor,
  converse,
  expectComplete,
  expectOwnModel,
  onBothHosts,
  start,
  untilExecutorHangs,
  who,
} from '../support/hosts.ts';

const note = (name) => ({ write: `${name}.md`, content: `About ${name}\n` });
const TOPICS = ['install', 'usage', 'faq'];
const OTHER_PLAN = TOPICS.map((name, at) => `${at + 1}. [ ] Write ${name}.md - verify: \`test -s ${name}.md\``).join(
  '\n',
);

onBothHosts('a run that waits', (host) => {
  const isClaude = host.name === 'claude';
  /** In automatic mode, Claude Code's module ends the planner's turn at its first edit. */
  const opening = (plan, edit) => [[{ plan }, edit], ...(isClaude ? [] : [{ say: 'Handing over.' }])];

  test("after Esc all words go to the user's own model, and pw-go finishes though a dev server is left running", async () => {
    const { rig, chat } = await atCheckpoint(host, { work: [...TASK_2, { hang: true }] });
    await untilExecutorHangs(rig, chat);
    await chat.pressEscape();
    expect(who(rig, await chat.say('I want opus to finish it'))).toBe('P');
    await expectOwnModel(rig, chat);
    await chat.switchModel(host.other);
    expect((await chat.say('And what day is it?')).requests).toMatchObject([
      { model: expect.stringContaining(host.other), agent: undefined },
    ]);
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', next: `${rig.prefix}pw-go` });

    const server = {
      shell: `node -e "require('http').createServer().listen(0, '127.0.0.1'); setTimeout(process.exit, 180000)"`,
      input: isClaude ? { run_in_background: true } : { yield_time_ms: 250 },
    };
    const unmarked = { say: 'The page is in, and the dev server is up.' };
    rig.script.executor.push(server, ...TASK_3, { shell: PAGE }, { shell: STORE }, unmarked);
    // Codex tells of no running job, so there the executor is reminded of the marker.
    if (!isClaude) rig.script.executor.push(DONE);
    // The model that the user has chosen since is the one to review, and is named.
    rig.script.executor.push(ACCEPT);
    const { requests, shown } = await chat.finish('pw-go');
    expect(requests.map(({ model }) => model)).toEqual([
      ...Array(isClaude ? 6 : 7).fill(host.cheapId),
      expect.stringContaining(host.other),
    ]);
    expect(shown).toContain(`reviewed by ${requests.at(-1).model}`);
    await expectComplete(rig);
    expect((await chat.send('Thanks')).requests[0].model).toContain(host.other);
  });

  test('the planner does the open items itself at the checkpoint, and pw-go ends the run as its work', async () => {
    const plan = [...planning(), EDIT_2, EDIT_3, { say: 'Both are in.' }, ASKED, ASKED, ASKED];
    const { rig, chat } = await atCheckpoint(host, { plan, work: [] });
    await chat.say('Do the rest yourself');
    const { shown } = await chat.finish('pw-go');
    expect(lastEntry(rig.configHome, null), shown).toMatchObject({
      outcome: 'finished_by_planner',
      evidence: 'verified',
    });
    expect(byExecutor(rig, rig.requests)).toEqual([]);
  });

  test('in automatic mode a job after one that was given up is a new run, and a refused model is not named again', async () => {
    const rig = await start(host, {
      plan: [...opening(PLAN, EDIT_1), ...opening(OTHER_PLAN, note('install'))],
      work: [{ say: 'PREWALK_INCOMPLETE: stuck' }],
      preset: { max_rescues: 0 },
    });
    const chat = await converse(rig);
    await chat.command('pw-auto on');
    const first = await chat.say(TASK);
    expect(await rig.status(), first.shown).toMatchObject({ phase: 'incomplete', task: TASK });

    rig.script.executor = Array(20).fill({ httpError: 404 });
    const second = await chat.say('Write the manual');
    expect(byExecutor(rig, second.requests)[0], second.shown).toMatchObject({
      model: host.cheapId,
      latest: expect.stringContaining('Write usage.md'),
    });
    expect(lastEntry(rig.configHome, null)).toMatchObject({ outcome: 'abandoned' });
    const { task, next } = await rig.status();
    expect([task, next]).toEqual(['Write the manual', expect.stringMatching(/pw-go --into \S+$/)]);

    rig.script.executor = [note('usage'), note('faq'), DONE, ASKED];
    const [retried] = byExecutor(rig, (await chat.finish(next, '')).requests);
    expect(retried.model).not.toBe(host.cheapId);
    expect(lastEntry(rig.configHome, null)).toMatchObject({ outcome: 'complete', evidence: 'verified' });
  });
});
