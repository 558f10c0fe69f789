// Whose change it is, where only a real host can tell when its calls ran.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { lastEntry } from '../../shared/store/history.ts';
import { until } from '../rig/conversation.ts';
import { ASKED, DONE, EDIT_1, EDIT_2, EDIT_3, EXAMPLE_FILES, firstEdit, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { STOPS } from '../support/codex.ts';
import { bare, CHECKS, runArgs, startCommand, throughShell } from '../support/headless.ts';
import { CLAUDE, CODEX, converse, expectComplete, isolated, onBothHosts, start } from '../support/hosts.ts';

const fileIn = (rig, path) =>
  existsSync(join(rig.box.project, path)) ? readFileSync(join(rig.box.project, path), 'utf8') : null;
const handingOff = (host) => [...firstEdit(), ...(host === CODEX ? [STOPS] : [])];
const WRECK = {
  shell: `node -e "fs.rmSync('draft.txt'); fs.writeFileSync('src/home.js', 'junk'); setTimeout(() => {}, 20000)"`,
};

/** The user saves files while the model thinks, and then the model answers. */
const meanwhile = (rig, files, answer) => async () => {
  await sleep(1000);
  writeFiles(rig.box.project, files);
  await sleep(1000);
  return answer;
};

async function untilWrecked(rig) {
  await until('the command', () => fileIn(rig, 'src/home.js') === 'junk');
  await sleep(500);
}

const untilIncomplete = (rig) =>
  expect.poll(async () => (await rig.status()).phase, { timeout: 20_000 }).toBe('incomplete');

function expectWreckUndone(rig, shown) {
  expect([fileIn(rig, 'draft.txt'), fileIn(rig, 'src/home.js')], shown).toEqual(['mine', EXAMPLE_FILES['src/home.js']]);
}

onBothHosts('undo', (host) => {
  test.each(['a resumed session', 'the command line', 'Esc'])(
    'takes back a command that was cut off: %s',
    async (way) => {
      const rig = await start(host, { plan: handingOff(host), work: [WRECK] });
      writeFiles(rig.box.project, { 'draft.txt': 'mine' });
      const chat = await converse(rig);
      await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
      await untilWrecked(rig);
      await (way === 'Esc' ? chat.pressEscape() : chat.kill());
      if (way !== 'Esc') await untilIncomplete(rig);
      const next = way === 'a resumed session' ? await converse(rig, chat.id) : chat;
      const result = way === 'the command line' ? await rig.prewalk(['undo']) : (await next.command('pw-undo')).shown;
      expectWreckUndone(rig, JSON.stringify(result));
    },
  );

  test('takes back a command that `prewalk run` was killed in', async () => {
    const rig = await bare(host, { work: [WRECK] });
    writeFiles(rig.box.project, { 'draft.txt': 'mine' });
    const child = startCommand(rig, runArgs(rig, '--planner', rig.planner, TASK));
    child.stdin.end();
    await untilWrecked(rig);
    await rig.box.kill(child);
    await untilIncomplete(rig);
    expectWreckUndone(rig, JSON.stringify(await rig.prewalk(['undo'])));
  });

  test.each(['a session', 'prewalk run'])(
    "leaves an editor's changes between calls alone, and out of the review, in %s",
    async (way) => {
      const rig = way === 'a session' ? await start(host, { plan: handingOff(host) }) : await bare(host);
      const mine = { 'CONVENTIONS.md': 'My own words.\n', 'mine.txt': 'mine' };
      rig.script.executor = [EDIT_2, meanwhile(rig, mine, throughShell(EDIT_3)), CHECKS, DONE, ASKED];
      if (way === 'a session') await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
      else await rig.prewalk(runArgs(rig, '--planner', rig.planner, TASK));
      await expectComplete(rig);
      const review = rig.requests.find((request) => rig.script.isReview(request)).latest;
      expect([review.includes('+export const routes'), review.includes('My own words')]).toEqual([true, false]);
      const { stdout } = await rig.prewalk(['undo']);
      expect(stdout).toContain('Left alone, not changed by this run: CONVENTIONS.md, mine.txt');
      expect(['CONVENTIONS.md', 'mine.txt', 'src/routes.js'].map((path) => fileIn(rig, path))).toEqual([
        ...Object.values(mine),
        null,
      ]);
    },
  );

  test('stores nothing of questions in automatic mode, and can still take back the first edit of a plan', async () => {
    const rig = await start(host, { preset: { auto: 'on' }, work: [[EDIT_2, EDIT_3], CHECKS, DONE, ASKED] });
    writeFiles(rig.box.project, { '.env.local': 'SECRET=hunter2' });
    const chat = await converse(rig);
    for (const turn of [1, 2, 3]) {
      writeFiles(rig.box.project, { 'data.bin': String(turn).repeat(15e6) });
      rig.script.planner = [{ read: 'src/home.js' }, { shell: 'node -e "1"' }, { say: 'It is a page.' }];
      await chat.send(`What is the zebra ${turn}?`);
    }
    const ours = readdirSync(rig.configHome, { recursive: true })
      .filter((name) => /^prewalk-(?!cache)/.test(name) && statSync(join(rig.configHome, name)).isFile())
      .map((name) => `${name} ${rig.readConfig(name)}`);
    expect(ours.join('\n')).toContain('"mode":"on"');
    expect(ours.join('\n')).not.toMatch(/prewalk-snapshots|zebra|hunter2|home\.js|\.env|data\.bin/);

    rig.script.planner = handingOff(host);
    await chat.say(TASK);
    await expectComplete(rig);
    expect(lastEntry(rig.configHome, null).task).toBe(TASK);
    const { shown } = await chat.command('pw-undo --all');
    expect([fileIn(rig, EDIT_1.write), fileIn(rig, '.env.local')], shown).toEqual([null, 'SECRET=hunter2']);
    expect(shown).not.toContain('Partly');
  });

  test("shows a long patch itself, and finds the project's last run from a new session", async () => {
    const content = Array.from({ length: 1000 }, (_, at) => `export const value${at} = ${at};\n`).join('');
    const work = [[EDIT_2, EDIT_3, { write: 'src/values.js', content }], CHECKS, DONE, ASKED];
    const rig = await start(host, { plan: handingOff(host), work });
    const first = await converse(rig);
    await first.finish(`prewalk --fast ${TASK}`);
    if (host === CLAUDE) await first.send('/clear');
    const chat = host === CLAUDE ? first : await converse(rig);
    expect((await chat.command('pw-diff')).shown.match(/^\+export const value\d+ /gm)).toHaveLength(1000);
    expect((await chat.command('pw-undo --dry-run')).shown).toContain('Would put back 3 files');
    expect(fileIn(rig, 'src/values.js')).toBe(content);
    expect((await chat.command('pw-undo')).shown).toContain("this project's last run");
    expect(fileIn(rig, 'src/values.js')).toBeNull();
  });
});

isolated('undo on Claude Code', () => {
  test('leaves alone what the user saved at a permission prompt', async () => {
    const rig = await start(CLAUDE, { plan: firstEdit(), work: [EDIT_2, throughShell(EDIT_3), CHECKS, DONE] });
    const chat = await converse(rig);
    chat.atPermissionPrompt = async ({ command }) => {
      if (command?.includes('atob')) await meanwhile(rig, { 'mine.txt': 'mine' })();
    };
    await chat.finish(`prewalk --fast ${TASK}`);
    const { shown } = await chat.command('pw-undo');
    expect([fileIn(rig, 'mine.txt'), fileIn(rig, 'src/routes.js')], shown).toEqual(['mine', null]);
  });
});
