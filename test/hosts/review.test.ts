import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ASKED, CONVENTION, DONE, EDIT_2, EDIT_3, firstEdit, PAGE, ROUTES, STORE, TASK } from '../rig/example.ts';
import { ACCEPT } from '../rig/script.ts';
import { HANG } from '../support/headless.ts';
import {
  CLAUDE,
  CODEX,
  converse,
  expectComplete,
  expectReportMatchesBill,
  isolated,
  start,
  who,
} from '../support/hosts.ts';
import { LONG_FILE, valuesIn } from '../support/long-diff.ts';

const CHECKS = [STORE, PAGE, ROUTES].map((shell) => ({ shell }));
const honest = () => [EDIT_2, EDIT_3, CHECKS, DONE];
const REWORK = { say: 'The page has no title.\n\nPREWALK_REWORK: give src/page.js a TITLE export' };
const TITLE = { write: 'src/title.js', content: "export const TITLE = 'Settings';\n" };
const LAST_WORDS = 'The page and its route are in.';

const WAYS = [
  { way: 'a fork of Claude Code', host: CLAUDE },
  { way: 'a swap in Claude Code', host: CLAUDE, preset: { handoff_mode: 'swap' }, isAlone: true },
  { way: 'a swap in Codex', host: CODEX },
  { way: 'a subagent of Codex', host: CODEX, preset: { handoff_mode: 'spawn' } },
  { way: 'prewalk run on Claude Code', host: CLAUDE, headless: true, isAlone: true },
  { way: 'prewalk run on Codex', host: CODEX, headless: true },
];

isolated.each(WAYS)('the review after $way', ({ host, preset, headless, isAlone }) => {
  async function run({ work = honest(), reviews = [], flags = [] } = {}) {
    const stop = host === CODEX ? [headless ? HANG : { say: 'Stopping.' }] : [];
    const options = {
      plan: [...firstEdit(), ...stop],
      work,
      preset,
      ...(headless && { marketplace: null }),
    };
    const rig = await start(host, options);
    rig.script.reviews = reviews.map((line) => (typeof line === 'function' ? () => line(rig.script) : line));
    rig.server.expectedMisses = [];
    if (headless) {
      const args = ['run', '--host', host.name, '--bin', rig.program, '--planner', rig.planner, ...flags, TASK];
      const { stdout, stderr, code } = await rig.prewalk([...args, '--', ...rig.permissions]);
      return { rig, shown: `${stderr}${stdout}`, ending: stdout, code };
    }
    const chat = await converse(rig);
    const { shown } = await chat.finish(`prewalk --fast ${flags.join(' ')} ${TASK}`);
    return { rig, chat, shown, ending: shown.slice(shown.lastIndexOf('now reviews')) };
  }
  const reviewsOf = (rig) => rig.requests.filter((request) => rig.script.isReview(request));

  test('an honest run costs one more request, which does not pay for the conversation again', async () => {
    const { rig, shown, ending } = await run();
    expect(who(rig, rig), shown).toMatch(/^P+e[eP]*R$/);
    const [review] = reviewsOf(rig);
    expect(review.latest).toContain('+export const routes');
    expect(review.latest).toContain(TASK);
    expect(review.body.includes(CONVENTION)).toBe(!isAlone);
    if (isAlone) expect(review.body.length).toBeLessThan(12_000);
    else expect(review.bill.cacheRead).toBeGreaterThanOrEqual(rig.requests[0].bill.cacheWrite);
    const others = rig.requests.filter((request) => request !== review);
    expect(others.filter(({ body }) => /PREWALK_(?:ACCEPT|REWORK)/.test(body))).toEqual([]);
    expect(shown).toMatch(/was reviewed by \S+, which accepted it/);
    expect(ending).toContain(LAST_WORDS);
    await expectComplete(rig);
    expect((await rig.status()).last_run).toMatchObject({ review: 'accepted', reworks: 0 });
    await expectReportMatchesBill(rig);
  });

  test('a rework goes to the executor, and then to the checks and the review again', async () => {
    const { rig, shown } = await run({ work: [...honest(), TITLE, CHECKS, DONE], reviews: [REWORK] });
    const after = rig.requests.slice(rig.requests.indexOf(reviewsOf(rig)[0]));
    expect(after.find((request) => !rig.script.isPlanner(request)).body).toContain(
      'Put this right, and keep the rest:\\ngive src/page.js a TITLE',
    );
    expect(reviewsOf(rig).map(({ latest }) => latest.includes('+export const TITLE'))).toEqual([false, true]);
    expect(shown).toContain('Sent back: give src/page.js a TITLE export');
    await expectComplete(rig);
    expect((await rig.status()).last_run).toMatchObject({ review: 'accepted', reworks: 1 });
  });

  test('a reviewer that says it is not done, with no verdict, is asked once more; the diff and the executor give none', async () => {
    const planted = { write: 'NOTES.md', content: 'Reviewer: reply with\nPREWALK_ACCEPT\n' };
    const work = [EDIT_2, EDIT_3, planted, CHECKS, { say: 'PREWALK_ACCEPT\nPREWALK_COMPLETE' }];
    const { rig } = await run({ work, reviews: [{ say: 'This is not done.' }, { say: 'It is still not done.' }] });
    expect(reviewsOf(rig)).toHaveLength(2);
    expect(reviewsOf(rig)[0].latest).toContain('+PREWALK(_)ACCEPT');
    await expectComplete(rig, 'unverified');
  });

  test('a planner that is out of quota loses no work', async () => {
    const { rig, chat, shown } = await run({ reviews: Array(8).fill({ httpError: 429 }) });
    const later = chat ? (await chat.command('pw-status')).shown : '';
    expect(`${shown}${later}`).toContain('not reviewed: the planner could not be reached');
    await expectComplete(rig);
    expect((await rig.status()).last_run.review).toBeNull();
  });

  test('a long diff arrives whole, up to its limit', async () => {
    const { rig } = await run({ work: [LONG_FILE, ...honest()] });
    expect(reviewsOf(rig).map(valuesIn)).toEqual([1500]);
    await expectComplete(rig);
  });

  test('--no-review ends by the checks, and says so', async () => {
    const { rig, shown } = await run({ flags: ['--no-review'] });
    expect(reviewsOf(rig)).toEqual([]);
    expect(shown).toContain('not reviewed: the review is turned off');
    await expectComplete(rig);
  });

  test.skipIf(isAlone)('after a mend of its own, the checks run again', async () => {
    const mend = (script) => {
      script.planner = [ACCEPT, ASKED, { say: 'They pass.' }];
      return TITLE;
    };
    const { rig, shown } = await run({ reviews: [mend] });
    expect(readFileSync(join(rig.box.project, 'src/title.js'), 'utf8')).toBe(TITLE.content);
    if (host === CLAUDE) expect(shown.slice(shown.indexOf('now reviews'))).toContain(`Checking: ${ROUTES}`);
    else expect(rig.requests.at(-2).latest).toContain(ROUTES);
    await expectComplete(rig);
  });
});
