// The review through the real hosts. Its rules are tested in process; these show that each host carries them out.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../rig/conversation.ts';
import { ASKED, DONE, EDIT_1, EDIT_2, EDIT_3, PAGE, PLAN, ROUTES, STORE, TASK } from '../rig/example.ts';
import { ACCEPT } from '../rig/script.ts';
import { converse, expectComplete, onBothHosts, start } from '../support/hosts.ts';

const CHECKS = [STORE, PAGE, ROUTES].map((shell) => ({ shell }));
const PLANNING = [{ plan: PLAN }, EDIT_1];
const TITLE = { write: 'src/title.js', content: "export const TITLE = 'Setings';\n" };
const MENDED = { write: 'src/heading.js', content: "export const HEADING = 'Settings';\n" };
const rows = (name, amount) => `awk 'BEGIN { for (i = 0; i < ${amount}; i++) print "// row " i }' > ${name}`;

onBothHosts('the review', (host) => {
  const reviewsOf = (rig) => rig.requests.filter((request) => rig.script.isReview(request));

  test('is tried again after Esc, sends the work back, and has the checks run after its own mend', async () => {
    const rig = await start(host, { plan: [PLANNING], work: [[EDIT_2, EDIT_3], CHECKS, DONE, TITLE, CHECKS, DONE] });
    const mend = () => {
      rig.script.planner = [ACCEPT, ASKED, { say: 'They pass.' }];
      return MENDED;
    };
    rig.script.reviews = [{ hang: true }, { say: 'It has no title.\n\nPREWALK_REWORK: add src/title.js' }, mend];
    const chat = await converse(rig);
    await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
    await until(
      'the review',
      () => rig.script.reviews.length === 2,
      () => chat.shown.join('\n'),
    );
    await chat.pressEscape();
    expect(await rig.status()).toMatchObject({ phase: 'incomplete', next: `${rig.prefix}pw-go` });

    const { shown, requests } = await chat.finish('pw-go');
    expect(requests.find((request) => !rig.script.isPlanner(request))?.latest, shown).toContain('add src/title.js');
    expect(reviewsOf(rig).map(({ latest }) => latest.includes('+export const TITLE'))).toEqual([false, false, true]);
    expect(readFileSync(join(rig.box.project, MENDED.write), 'utf8')).toBe(MENDED.content);
    expect(shown).toMatch(/Complete.*, verified\.[\s\S]*Sent back: add src\/title.js/);
    await expectComplete(rig);
  });

  test('gets a diff of 325,000 characters whole, and is held to reading the files that did not fit', async () => {
    const shell = [rows('shown.js', 24_000), rows('read.js', 26_000), rows('unread.js', 26_000)].join(' && ');
    const rig = await start(host, { plan: [PLANNING], work: [[EDIT_2, EDIT_3], { shell }, CHECKS, DONE] });
    rig.script.reviews = [
      () => {
        rig.script.planner = [ACCEPT];
        return { shell: 'cat read.js' };
      },
    ];
    const { shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    expect(reviewsOf(rig)[0]?.latest.match(/^\+\/\/ row \d+$/gm)?.length, shown).toBe(24_000);
    expect(shown).toContain('unverified: the planner did not see the changes in unread.js.');
    await expectComplete(rig, 'unverified');
  });
});
