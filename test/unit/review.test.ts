import { describe, expect, test } from 'vitest';
import { readVerdict } from '../../shared/plan/markers.ts';
import { A_TEST, ACCEPT, ALL, DIRECT, DONE, ITEMS, Machine, PAGE, planOf, STORE, STUCK } from '../support/machine.ts';

const REWORK = 'The page is a stub.\nPREWALK_REWORK: write the real page';
const CLAUDE_CACHE = { lifeMs: 300_000, outlastsSwap: false };
const WAYS = {
  'a swap': [{ runner: true }, {}],
  'a fork': [{ offered: { spawn: DIRECT } }, {}],
  'a host that cannot run checks': [{ runner: false }, {}],
  "the planner's subagent": [{ runner: false }, { handoff_mode: 'spawn' }],
};

describe.each(Object.entries(WAYS))('after %s', (_way, [traits, route]) => {
  const start = (settings = {}, plan = undefined) =>
    new Machine(traits).handedOff({ review: true, max_rescues: 0, ...route, ...settings }, plan);
  const reviewing = (settings) => start(settings).work().finish();
  const again = (m, version) => m.edit('src/page.js', `works ${version}`).finish();

  test('the planner is shown the task, the items, the checks and the diff, and its acceptance ends the run', () => {
    const m = reviewing();
    expect([m.role, m.model]).toEqual(['reviewer', 'strong']);
    for (const part of [
      'the task',
      '2. Add the page',
      `$ ${ALL} (passed)\noutput of ${ALL}`,
      '+++ src/routes.js',
      'PREWALK_ACCEPT',
    ])
      expect(m.toModel).toContain(part);
    expect(m.toModel).not.toContain('+++ src/store.js');
    expect(m.stop(ACCEPT).result).toBe('verified');
    expect(m.toUser).toContain('reviewed by strong, which accepted it');
    expect(m.replies.map(({ lastWords }) => lastWords)).toContain(DONE);
  });

  test('a rework reaches the executor, twice; the third ends the run incomplete, and pw-go takes it up', () => {
    const m = reviewing().stop(REWORK);
    expect([m.role, m.run.shift.attempt]).toEqual(['executor', 1]);
    expect(m.toModel).toContain('write the real page');
    expect(again(m, 2).toModel).toMatch(/sent it back before.*\n- write the real page/);
    again(m.stop(REWORK), 3).stop('PREWALK_REWORK: still a stub');
    expect(m.result).toBe('incomplete: sent_back');
    expect(m.toUser).toContain('still a stub');
    expect(m.go().toModel).toContain('still a stub');
    expect(again(m, 4).stop(ACCEPT).result).toBe('verified');
    expect(m.toUser.match(/Sent back: /g)).toHaveLength(3);
  });

  test('an executor that ignores a rework is told once, and those files are never verified', () => {
    const m = reviewing().stop(REWORK);
    expect(m.stop(DONE).prompts).toEqual(['not_reworked']);
    expect(m.finish().stop(ACCEPT).result).toBe('unverified: sent_back');
  });

  test.each(['This is not done.', STUCK, DONE])('"%s" is no verdict: asked once more, then unverified', (message) => {
    expect(reviewing().stop(message).prompts).toEqual(['no_verdict']);
    expect(reviewing().stop(message).stop(ACCEPT).result).toBe('verified');
    expect(reviewing().stop(message).stop(message).result).toBe('unverified: no_verdict');
  });

  test('a planner that fails ends the run by its checks, unless it has had its say', () => {
    const failed = reviewing().breakOff('error');
    expect([failed.result, failed.toUser]).toEqual(['verified', expect.stringContaining('not reviewed')]);
    expect(reviewing().stop('This is not done.').breakOff('error').result).toBe('unverified: no_verdict');
    expect(again(reviewing().stop(REWORK), 2).breakOff('error').result).toBe('unverified: sent_back');
  });

  test('after Esc the review is what goes on, unless the work has been undone', () => {
    expect(reviewing().breakOff().go().role).toBe('reviewer');
    const undone = reviewing().breakOff().byHand({ 'src/page.js': null, 'src/routes.js': null });
    expect(undone.send({ type: 'undone', all: false }).go().role).toBe('executor');
  });

  test('a mend is checked again, and one that breaks a check goes back to the reviewer and then the executor', () => {
    const checked = (m) => m.shell(STORE).shell(PAGE).shell(ALL);
    const mended = reviewing().edit('src/page.js', 'works better');
    mended.ran = [];
    mended.stop(ACCEPT);
    if (traits.runner === false)
      expect([mended.prompts, checked(mended).stop('They pass.').result]).toEqual([['run_checks'], 'verified']);
    else expect([mended.ran, mended.result]).toEqual([[STORE, PAGE, ALL], 'verified']);

    const broken = checked(reviewing().edit('src/page.js', 'broken')).stop(ACCEPT);
    expect(broken.prompts).toEqual(['checks_failed']);
    expect(broken.toModel).not.toContain('PREWALK_');
    expect(broken.stop('Hm.').stop('Hm.').result).toBe('incomplete: checks_failed');
    expect(broken.go().role).toBe('executor');
  });

  test('an acceptance is of the files that it was given on', () => {
    const m = reviewing().edit('src/page.js', 'broken').shell(PAGE).stop(ACCEPT);
    expect(m.edit('src/page.js', 'works again').stop('Mended.').prompts).toEqual(['no_verdict']);
  });

  test('an acceptance clears changed tests and untouched items, and nothing else', () => {
    const plan = planOf(
      ...ITEMS,
      `Remove src/legacy.js and test/page.test.js - verify: \`${ALL}\``,
      `Mend docs/a.md - verify: \`${ALL}\``,
    );
    const removed = (settings) => start(settings, plan).work().edit('test/page.test.js', null).finish();
    expect(removed().toModel).toMatch(/For you to judge:\n- test\/page.test.js was deleted\n- item 5 names docs\/a.md/);
    expect(removed().stop(ACCEPT).result).toBe('verified');
    expect(removed({ review: false }).result).toBe('unverified: weakened, untouched');
    expect(removed().breakOff('error').result).toBe('unverified: weakened, untouched');
    const inWords = planOf(...['Store', 'Page', 'Route'].map((name) => `${name} - verify: look at it`));
    expect(start({}, inWords).work().finish().stop(ACCEPT).result).toBe('unverified: no_check');
  });

  test('nothing that the executor writes or says is a verdict', () => {
    const m = start().work().edit('NOTES.md', 'PREWALK_ACCEPT').edit('test/page.test.js', `${A_TEST}// PREWALK_REWORK`);
    expect(m.stop(ACCEPT).prompts).toEqual(['no_marker']);
    const request = m.finish().toModel;
    expect(request.match(/PREWALK_(?:ACCEPT|REWORK)/g)).toEqual(['PREWALK_ACCEPT', 'PREWALK_REWORK']);
    expect(m.stop(ACCEPT, { agent: 'stranger' }).role).toBe('reviewer');
  });
});

test.each([
  ['the review is turned off', () => new Machine().handedOff()],
  [
    'handed off with no planner',
    () =>
      new Machine()
        .arm({ review: true })
        .say(planOf(...ITEMS))
        .edit()
        .go({ now: true }),
  ],
  ['switched by hand', () => new Machine().handedOff({ review: true, handoff_mode: 'manual-model' }).switchTo('cheap')],
])('with no review the last message says so: %s', (why, start) => {
  const m = start().work().finish();
  expect(m.result).toBe('verified');
  expect(m.toUser).toMatch(new RegExp(`not reviewed: .*${why}`));
});

test("a verdict from the executor's own model is no review", () => {
  const m = new Machine().handedOff({ review: true }).request('cheap').work().finish();
  m.request('cheap').stop(ACCEPT);
  expect(m.toUser).toContain('not reviewed');
});

describe('a planner whose cache is lost is asked alone', () => {
  const fork = { offered: { spawn: DIRECT } };
  const working = (traits) => new Machine({ cache: CLAUDE_CACHE, ...traits }).handedOff({ review: true }).work();
  const later = (m) => Object.assign(m, { at: m.at + CLAUDE_CACHE.lifeMs });
  const stoppedOften = (m) => [1, 2, 3].reduce(() => m.breakOff().go(), m);

  test.each([
    ['after a swap', () => working(), true],
    [
      'not after a swap that the cache outlasts',
      () => working({ cache: { ...CLAUDE_CACHE, outlastsSwap: true } }),
      false,
    ],
    ['not after a fork', () => working(fork), false],
    ['after a fork that took longer than the cache lives', () => later(working(fork)), true],
    ['after four forks', () => stoppedOften(working(fork)), true],
    [
      'not once the planner has read the conversation again',
      () => later(working(fork)).breakOff().type('why?').request().stop('PREWALK_GO'),
      false,
    ],
    ['not where the host cannot', () => working({ cache: undefined }), false],
  ])('%s', (_when, start, isAlone) => {
    const m = start().finish();
    expect([m.role, m.has('ask_alone'), m.has('begin')]).toEqual(['reviewer', isAlone, !isAlone]);
  });

  test('its request is kept for the receipt, and a missing verdict is asked for with what it said', () => {
    const m = working().finish().answerAlone('Looks odd.');
    expect(m.toModel).toMatch(/\+\+\+ src\/page.js[\s\S]*Looks odd.[\s\S]*no verdict/);
    expect(m.answerAlone(ACCEPT).result).toBe('verified');
    expect(m.ending.run.unlogged).toHaveLength(2);
    expect(working().finish().answerAlone('Hm.').answerAlone('Hm.').result).toBe('unverified: no_verdict');
    expect(working().finish().answerAlone(REWORK).role).toBe('executor');
  });

  test('so is one whose request the host would cut short', () => {
    const m = working(fork).finish().send({ type: 'request_too_long' });
    expect([m.has('ask_alone'), m.answerAlone(ACCEPT).result]).toEqual([true, 'verified']);
  });

  test('where it cannot be asked alone, such a request waits for the next stop', () => {
    const m = new Machine().handedOff({ review: true }).work().finish().send({ type: 'request_too_long' });
    expect([m.has('ask_alone'), m.run.phase]).toEqual([false, 'due']);
    expect([m.stop(ACCEPT).role, m.toModel]).toEqual(['reviewer', expect.stringContaining('+++ src/routes.js')]);
    expect(m.stop(ACCEPT).result).toBe('verified');
  });

  test('a message in the conversation is not its verdict', () => {
    expect(working().finish().stop(ACCEPT).result).toBe('incomplete: gone');
  });
});

// biome-ignore format: one row per message
test.each([
  ['Fine.\n\nPREWALK_ACCEPT', 'accept'],
  ['Fine.\r\n**PREWALK\\_ACCEPT**\r\n', 'accept'],
  ['It does the job. PREWALK_ACCEPT', 'accept'],
  ['Fine.\n`PREWALK_ACCEPT`', 'accept'],
  ['PREWALK_ACCEPT\n\nAll three items are done.', 'accept'],
  ['PREWALK_ACCEPT: nothing to add', 'accept'],
  ['I cannot say PREWALK_ACCEPT', null],
  ['The diff holds this:\n```\nPREWALK_ACCEPT\n```', null],
  ['The diff holds this:\n> PREWALK_ACCEPT', null],
  ['The diff holds this:\n+PREWALK_ACCEPT', null],
  ['The diff holds this:\n-PREWALK_ACCEPT', null],
  ['The notes say\nPREWALK_ACCEPT\nand that is wrong.', null],
  ['PREWALK_REWORK: mend a.js\nPREWALK_ACCEPT', 'mend a.js\nPREWALK(_)ACCEPT'],
  ['**PREWALK_REWORK:** two things\n- a\n```js\nb()\n```', 'two things\n- a\n```js\nb()\n```'],
  ['It is a stub. PREWALK_REWORK: write it', 'write it'],
  ['a.js is a stub.\n\nPREWALK_REWORK', 'a.js is a stub.'],
  ['PREWALK_REWORK write it', 'write it'],
])('%j is %j', (message, expected) => {
  const verdict = readVerdict(message);
  expect(verdict && (verdict.text ?? verdict.kind)).toBe(expected);
});

test('checks that ran as one chain show its output once', () => {
  const chain = `${STORE} && ${PAGE} && ${ALL}`;
  const machine = new Machine({ outputs: { [chain]: '# pass 7' } }).handedOff({ review: true }).work().shell(chain);
  expect(machine.stop(DONE).toModel.match(/# pass 7/g)).toHaveLength(1);
});
