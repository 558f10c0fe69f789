// A run that does not go straight through, on both hosts: a review that objects, and a host that crashes.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { ASKED, DONE, EDIT_1, EDIT_2, EXAMPLE_FILES, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ACCEPT } from '../rig/script.ts';
import { converse, expectComplete, onBothHosts, start } from '../support/hosts.ts';
import { BEGIN, CHECK, finishing } from '../support/moves.ts';

const ROWS = 24_000;
/** Makes a diff of 325,000 characters. */
const WRITE_ROWS = { shell: `awk 'BEGIN { for (i = 0; i < ${ROWS}; i++) print "// row " i }' > rows.js` };
const MEND = { write: 'src/heading.js', content: "export const HEADING = 'Settings';\n" };
const WRECK = {
  shell: `node -e "fs.rmSync('draft.txt'); fs.writeFileSync('src/home.js', 'junk'); setTimeout(() => {}, 60000)"`,
};

onBothHosts('recovery', (host) => {
  test('a review is tried again after Esc, sends the work back, gets a long diff whole, and has its mend checked', async () => {
    const rig = await start(host, {
      plan: [BEGIN, ACCEPT, ASKED, { say: 'They pass.' }],
      work: [...finishing(), WRITE_ROWS, CHECK, DONE],
    });
    rig.script.reviews = [{ hang: true }, { say: 'It has no rows.\n\nPREWALK_REWORK: add rows.js' }, MEND];
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
    await until(
      'the review',
      () => rig.script.reviews.length === 2,
      () => chat.shown.join('\n'),
    );
    await chat.pressEscape();

    const { shown, requests } = await chat.finish('pw-go');
    expect(requests.find((request) => !rig.script.isPlanner(request))?.latest, shown).toContain('add rows.js');
    const reviews = rig.requests.filter((request) => rig.script.isReview(request));
    expect(reviews.map(({ latest }) => latest.match(/^\+\/\/ row \d+$/gm)?.length ?? 0)).toEqual([0, 0, ROWS]);
    expect(shown).toMatch(/Complete.*, verified\.[\s\S]*Sent back: add rows.js[\s\S]*src\/heading.js/);
    await expectComplete(rig);
  });

  test("after a crash in mid-command, pw-retry --clean takes back the executor's work, leaves the user's, and finishes", async () => {
    const rig = await start(host, { plan: [BEGIN] });
    const { project } = rig.box;
    const read = (path) => (existsSync(join(project, path)) ? readFileSync(join(project, path), 'utf8') : null);
    writeFiles(project, { '.git/info/exclude': 'local.json\n', 'local.json': 'mine\n' });
    const whileTheUserSaves = () => {
      writeFiles(project, { 'draft.txt': 'draft', 'notes.txt': 'notes' });
      return WRECK;
    };
    rig.script.executor = [
      { read: 'local.json' },
      [{ write: 'local.json', content: 'junk\n' }, EDIT_2],
      whileTheUserSaves,
    ];
    const crashed = await converse(rig);
    await crashed.type(`${rig.prefix}prewalk --fast ${TASK}`);
    await until(
      'the command',
      () => read('src/home.js') === 'junk',
      () => crashed.shown.join('\n'),
    );
    expect(read('local.json')).toBe('junk\n');
    await crashed.kill();
    await expect
      .poll(() => rig.status(), { interval: 500, timeout: 30_000 })
      .toMatchObject({ phase: 'incomplete', next: `${rig.prefix}pw-go` });

    let afterUndo = null;
    const [work, done] = finishing();
    const looksAround = () => {
      afterUndo = ['local.json', 'src/home.js', EDIT_2.write, EDIT_1.write, 'draft.txt', 'notes.txt'].map(read);
      return work;
    };
    rig.script.executor = [looksAround, done];
    const { shown } = await (await converse(rig, crashed.id)).finish('pw-retry --clean');
    expect(afterUndo, shown).toEqual(['mine\n', EXAMPLE_FILES['src/home.js'], null, EDIT_1.content, 'draft', 'notes']);
    expect(shown).toContain('Left alone, not changed by this run: notes.txt');
    await expectComplete(rig);
  });
});
