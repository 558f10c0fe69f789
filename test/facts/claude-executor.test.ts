// What Claude Code does around a working executor: its time limits, hooks, background jobs, cache and compaction.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { sleep } from '../../shared/system/wait.ts';
import { until } from '../rig/conversation.ts';
import { DONE, EDIT_2, EDIT_3, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { oneShot } from '../support/claude.ts';
import { processesOf } from '../support/headless.ts';
import { CLAUDE, converse, expectComplete, expectReportMatchesBill, isolated, start, who } from '../support/hosts.ts';
import { BEGIN, EDITS, planWith } from '../support/moves.ts';

const LOUD = `console.log('not ok 1 - the early one');
for (let at = 0; at < 3000; at++) console.log(('ok ' + at).padEnd(39, '.'));
console.log('1 failed in all');
process.exitCode = 1;`;

isolated('a run in Claude Code', () => {
  test("a one-shot run outlasts the host's limit of 40 seconds for a hook, and says why it is incomplete after a 429", async () => {
    const rig = await start(CLAUDE, {
      plan: [BEGIN],
      work: [async () => (await sleep(42_000)) ?? EDIT_2, { httpError: 429 }],
    });
    const { stdout } = await oneShot(rig);
    expect([who(rig, rig), stdout]).toEqual(['Pee', expect.stringMatching(/incomplete[\s\S]*429/i)]);
    expect((await rig.status()).phase).toBe('incomplete');
  });

  test("a SubagentStop hook sends the executor back to work, and the executor's own subagent is on its model", async () => {
    const notes = { write: 'NOTES.md', content: 'Hi\n' };
    const rig = await start(CLAUDE, { plan: [BEGIN] });
    const command = 'grep -q general-purpose || test -f NOTES.md || { echo "Write the notes" >&2; exit 2; }';
    rig.changeSettings({ hooks: { SubagentStop: [{ hooks: [{ type: 'command', command }] }] } });
    rig.script.executor = [{ delegate: 'Count the pages.' }, { say: 'One.' }, EDITS, DONE, notes, DONE];
    const run = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    const others = run.requests.filter(({ agent }) => agent);
    expect(new Set(others.map(({ agent }) => agent)).size).toBe(2);
    expect(new Set(others.map(({ model }) => model))).toEqual(new Set([CLAUDE.cheapId]));
    await expectComplete(rig);
    expect(lastEntry(rig.configHome, null).changed_files).toContain('NOTES.md');
  });

  test("the executor's background job and a check that outlasts its timeout are awaited, and its server is not", async () => {
    const server = { shell: 'node -e "setTimeout(() => {}, 180000)" dev', input: { run_in_background: true } };
    const job = { shell: 'node -e "setTimeout(() => {}, 2500)"', input: { run_in_background: true } };
    const rig = await start(CLAUDE, {
      plan: [BEGIN],
      work: [[...EDITS, job, server], { say: 'Waiting for the build.' }, DONE],
    });
    Object.assign(rig.box.env, { BASH_DEFAULT_TIMEOUT_MS: '3000', BASH_MAX_TIMEOUT_MS: '3000' });
    writeFiles(rig.box.project, {
      'slow.js': 'setInterval(() => console.log("."), 300).unref();\nsetTimeout(() => {}, 4500);\n',
    });
    const run = await (await converse(rig)).finish(`prewalk --fast --check "node slow.js" ${TASK}`);
    expect(who(rig, run), run.shown).toBe('PeeeR');
    await expectComplete(rig);
  });

  test('a failed check loses the end of a long output, and one in watch mode is given up and ended', async () => {
    const mend = { write: 'loud.js', content: 'setInterval(() => {}, 999);\n' };
    const rig = await start(CLAUDE, {
      plan: [planWith('node loud.js')],
      work: [EDITS, DONE, { read: 'loud.js' }, mend, DONE],
    });
    Object.assign(rig.box.env, { BASH_DEFAULT_TIMEOUT_MS: '3000', BASH_MAX_TIMEOUT_MS: '3000' });
    writeFiles(rig.box.project, { 'loud.js': LOUD });
    const { requests, shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);

    const told = requests.map(({ latest }) => latest).find((text) => text.includes('check failed'));
    const whole = readFileSync(/The whole output.* is in (\/\S*\w)/.exec(told)[1], 'utf8');
    // The host keeps about 30,000 characters of a failed command, and no file with the rest.
    expect(whole).toMatch(/not ok 1 - the early one\n[\s\S]*\nok 700\./);
    expect([told.includes('not ok 1 - the early one'), whole.includes('1 failed in all')]).toEqual([true, false]);

    expect([who(rig, { requests }), shown]).toEqual(['Peeeee', expect.stringContaining('timed out')]);
    await expect
      .poll(() => processesOf(rig).filter((line) => line.startsWith('node loud.js')), { timeout: 10_000 })
      .toEqual([]);
  });

  test("the reviewer has the user's earlier rule and request, from its cache, after the executor outlasts that cache", async () => {
    const refreshes = () => rig.requests.filter(({ kind, bill }) => kind === 'refresh' && bill).length;
    // By the server's clock this takes 400 seconds, and a refresh falls in the middle.
    const slowly = async () => {
      const before = refreshes();
      rig.server.clock.advance(200_000);
      await until('a refresh', () => refreshes() > before);
      rig.server.clock.advance(200_000);
      return EDITS;
    };
    const plan = [{ say: 'Understood.' }, { say: 'Shall I?' }, BEGIN];
    const rig = await start(CLAUDE, { plan, preset: { auto: 'on' }, work: [slowly, DONE] });
    rig.box.env.PREWALK_CACHE_LIFE_MS = '8000';
    // The executor's own cache does lapse in so long a request.
    rig.server.expectedMisses = ['it had expired'];
    const chat = await converse(rig);
    await chat.send('Never use default exports.');
    await chat.send(TASK);
    const { requests } = await chat.say('yes, go ahead');
    const review = requests.at(-1);
    expect(review.body).toMatch(new RegExp(`Never use default exports.*${TASK}`));
    expect([rig.script.isReview(review), review.bill.missed]).toEqual([true, undefined]);
    await expectComplete(rig);
    await expectReportMatchesBill(rig, requests);
  });

  test.each([true, false])(
    "an executor whose context overflows keeps the user's rules (managed: %s)",
    async (isManaged) => {
      const rig = await start(CLAUDE, { plan: [{ say: 'Understood.' }, BEGIN] });
      rig.isManaged = isManaged;
      const fillsWindow = () => Object.assign(rig.server, { extraPromptTokens: 180_000 }) && EDIT_2;
      rig.server.expectedMisses = ['the history was changed'];
      rig.server.onAnswer = ({ agent }) => agent && Object.assign(rig.server, { extraPromptTokens: 0 });
      rig.script.executor = [{ read: 'src/home.js' }, { read: 'package.json' }, fillsWindow, EDIT_3, DONE];
      const chat = await converse(rig);
      await chat.send('Never use default exports.');
      const { requests } = await chat.finish(`prewalk --fast --into claude-haiku-4-5 ${TASK}`);
      const { body } = requests.at(-3);
      expect(body).not.toContain('Understood.');
      for (const kept of ['Never use default exports.', '3. Add the route', '+export const settingsPage'])
        expect(body).toContain(kept);
      await expectComplete(rig);
    },
  );
});
