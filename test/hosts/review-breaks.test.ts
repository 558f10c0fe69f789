// The review on Claude Code where it reads files, is interrupted, or ends a one-shot.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/root.ts';
import { until } from '../rig/conversation.ts';
import { ASKED, CONVENTION, DONE, EDIT_2, EDIT_3, firstEdit, planning, TASK } from '../rig/example.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { ACCEPT } from '../rig/script.ts';
import { STOPS } from '../support/codex.ts';
import { CHECKS, HANG } from '../support/headless.ts';
import { CLAUDE, CODEX, converse, expectComplete, isolated, start } from '../support/hosts.ts';
import { LONG_FILE, valuesIn } from '../support/long-diff.ts';
import { copyOfPlugins } from '../support/marketplace.ts';

const reviewsOf = (rig) => rig.requests.filter((request) => rig.script.isReview(request));

async function ready({ host = CLAUDE, reviews = [], first = [], handoff_mode = 'auto' }) {
  const rig = await start(host, {
    plan: [...firstEdit(), ...(host === CODEX ? [STOPS] : [])],
    work: [[...first, EDIT_2, EDIT_3], CHECKS, DONE],
    preset: { handoff_mode },
  });
  rig.script.reviews = reviews;
  rig.server.expectedMisses = ['beyond the look-back'];
  return rig;
}

isolated('a review', () => {
  test.each([
    ['a fork', CLAUDE, 'spawn'],
    ['a swap', CLAUDE, 'swap'],
    ['a swap in Codex', CODEX, 'swap'],
  ])(
    'that is stopped with Esc after %s is asked again by pw-go, with all of a long diff',
    async (_, host, handoff_mode) => {
      const rig = await ready({ host, handoff_mode, reviews: [HANG], first: [LONG_FILE] });
      const chat = await converse(rig);
      await chat.type(`${rig.prefix}prewalk --fast ${TASK}`);
      await until('the review', () => rig.script.reviews.length === 0);
      await chat.pressEscape();
      expect(await rig.status()).toMatchObject({ phase: 'incomplete', next: `${rig.prefix}pw-go` });
      const { requests, shown } = await chat.finish('pw-go');
      expect(
        requests.map((request) => [rig.script.isReview(request), valuesIn(request)]),
        shown,
      ).toEqual([[true, 1500]]);
      expect(shown).toContain('The page and its route are in.');
      await expectComplete(rig);
    },
  );

  test('outside the conversation reads a file, but none that a rule denies', async () => {
    const rig = await ready({ handoff_mode: 'swap' });
    writeFiles(rig.box.project, { 'private.txt': 'for nobody\n' });
    rig.changeSettings({ permissions: { deny: ['Read(./private.txt)'] } });
    rig.script.reviews = [
      () => {
        rig.script.planner = [ACCEPT];
        return [{ read: 'CONVENTIONS.md' }, { read: 'private.txt' }];
      },
    ];
    await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
    const { latest } = rig.requests.at(-1);
    expect(reviewsOf(rig)[0].body).not.toContain(CONVENTION);
    expect(latest).toContain(CONVENTION);
    expect(latest).toMatch(/denied/);
    expect(latest).not.toContain('for nobody');
    await expectComplete(rig);
  });

  test.each([
    ['spawn', ACCEPT, 'which accepted it'],
    ['swap', ACCEPT, 'which accepted it'],
    ['swap', { httpError: 429 }, 'not reviewed'],
  ])("leaves `claude -p` the executor's last words, by %s with %j", async (handoff_mode, answer, outcome) => {
    const rig = await ready({ handoff_mode, reviews: Array(8).fill(answer) });
    const args = ['-p', `${rig.prefix}prewalk --fast ${TASK}`, ...rig.permissions];
    const { stdout, code } = await rig.box.run(rig.program, args);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/^The page and its route are in\.\n\nprewalk: Complete/)]);
    expect(stdout).toContain(outcome);
    await expectComplete(rig);
  });

  test("that fails in the conversation is `claude -p`'s own error, and the run still ends by its checks", async () => {
    const rig = await ready({ handoff_mode: 'spawn', reviews: Array(8).fill({ httpError: 429 }) });
    const args = ['-p', `${rig.prefix}prewalk --fast ${TASK}`, ...rig.permissions];
    expect(await rig.box.run(rig.program, args)).toMatchObject({ code: 1, stdout: expect.stringContaining('429') });
    await expectComplete(rig);
    expect((await rig.status()).last_run.review).toBeNull();
  });

  test.each([true, false])(
    'gets all of a long diff with no module (in the background: %s)',
    async (run_in_background) => {
      const rig = await start(CLAUDE, {
        marketplace: null,
        plan: planning(),
        work: [[LONG_FILE, EDIT_2, EDIT_3], CHECKS, DONE, ASKED],
      });
      const { hooks } = (await import(join(ROOT, 'claude-code/hooks/hooks.json'))).default;
      await rig.install(copyOfPlugins(rig, { 'claude-code/hooks/hooks.json': { hooks } }));
      rig.script.launch = (call) => ({ ...call, input: { ...call.input, run_in_background } });
      const { shown } = await (await converse(rig)).finish(`prewalk --fast ${TASK}`);
      expect(reviewsOf(rig).map(valuesIn), shown).toEqual([1500]);
      await expectComplete(rig);
    },
  );
});
