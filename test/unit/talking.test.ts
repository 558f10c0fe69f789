// What the user's words do to a run.
import { describe, expect, test } from 'vitest';
import { waitingFor } from '../../shared/machine/facts/view.ts';
import {
  ALL,
  BY_PLANNER,
  callOf,
  DIRECT,
  DONE,
  ITEMS,
  Machine,
  PAGE,
  planOf,
  STORE,
  STUCK,
} from '../support/machine.ts';

const SKIP_3 = 'PREWALK_SKIPPED: 3';

describe('at the checkpoint', () => {
  const checkpoint = (settings?) => new Machine().checkpoint(settings);

  test.each(['ok', 'OK, go ahead!', 'looks good', '继续'])('%j hands off with no planner request', (text) => {
    const machine = checkpoint().type(text);
    expect([machine.worker, machine.prompts]).toEqual(['cheap', []]);
  });

  test('once the planner has said something else, "ok" is an answer to that', () => {
    const machine = checkpoint().type('Why a store?').stop('To share state. Shall I rename it?');
    expect([machine.type('ok').prompts, machine.worker]).toEqual([['waiting'], 'strong']);
  });

  test.each([
    ['a marker', (m) => m.stop(`${SKIP_3}\nPREWALK_GO`)],
    ['the plan tool', (m) => m.plan(callOf(`[x] ${ITEMS[0]}`, ITEMS[1])).stop('PREWALK_GO')],
    ['a new plan', (m) => m.stop(`${planOf(ITEMS[0], ITEMS[1])}\nPREWALK_GO`)],
    ['the rest of the plan', (m) => m.stop(`2. [ ] ${ITEMS[1]}\nPREWALK_GO`)],
  ])('"go ahead but skip item 3", answered with %s, completes without it', (_how, answer) => {
    const machine = answer(checkpoint().type('go ahead but skip item 3'));
    expect(machine.toModel).toMatch(/go ahead but skip item 3.*Remaining:\n2\. [^\n]*\nDone/s);
    expect(machine.edit('src/page.js').stop(DONE).ending.summary).toMatchObject({
      evidence: 'verified',
      checks: [STORE, PAGE].map((command) => ({ command, outcome: 'passed' })),
    });
  });

  test("a new plan that is numbered afresh without task 1 keeps task 1's check", () => {
    const machine = checkpoint()
      .type('only the page, and go on')
      .stop(`${planOf(ITEMS[1])}\nPREWALK_GO`);
    expect(machine.edit('src/page.js').edit('src/store.js', 'broken').stop(DONE).toModel).toContain(`failed: ${STORE}`);
  });

  test('a new plan with no word to go on is announced, and can be approved', () => {
    const machine = checkpoint()
      .type('add docs')
      .stop(planOf(...ITEMS, 'Docs - verify: `make docs`'));
    expect([machine.has('announce_checkpoint'), machine.states]).toEqual([true, ['passed', 'open', 'open', 'open']]);
    expect(machine.type('go').role).toBe('executor');
  });

  test('a new plan that is too long is sent back, and neither plan is handed off', () => {
    const machine = checkpoint({ max_todos: 3 }).type('add docs, and go');
    const tooLong = `${planOf(...ITEMS, 'Docs - verify: `make docs`')}\nPREWALK_GO`;
    expect(machine.stop(tooLong).toModel).toContain('the limit is 3');
    expect([machine.stop(tooLong).stop(tooLong).toModel, machine.phase]).toEqual(['', 'checkpoint_ready']);
  });

  test('PREWALK_GO counts only in answer to the user', () => {
    expect(checkpoint().stop('PREWALK_GO').phase).toBe('checkpoint_ready');
    expect(checkpoint().type('why?').stop('PREWALK_GO', { agent: 'helper' }).phase).toBe('checkpoint_ready');
    expect(
      new Machine()
        .arm()
        .edit()
        .stop(`${planOf(...ITEMS)}\nPREWALK_GO`).phase,
    ).toBe('checkpoint_ready');
    expect(new Machine().handedOff({ max_rescues: 0 }).stop(STUCK).stop('PREWALK_GO').phase).toBe('incomplete');
  });

  test('--skip drops items and their checks, and words reach the executor', () => {
    const machine = checkpoint().go({ skip: [3], words: 'use tabs' });
    expect(machine.toModel).toMatch(/use tabs.*Dropped by the user[^\n]*item 3/s);
    expect([machine.edit('src/page.js').stop(DONE).result, machine.ran.includes(ALL)]).toEqual(['verified', false]);
  });

  test.each([
    [[9], 'There is no item 9'],
    [[2, 3], 'skip all that is left'],
  ])('--skip %j changes nothing', (skip, words) => {
    const machine = checkpoint().go({ skip });
    expect([machine.toUser, machine.states]).toEqual([expect.stringContaining(words), ['passed', 'open', 'open']]);
  });
});

describe('while the executor works', () => {
  const told = (words) => new Machine().handedOff().edit('src/page.js').type(words);

  test('the words go to the planner, and then with its reply to a new fork in the same attempt', () => {
    const machine = told('why tabs?');
    expect([machine.worker, machine.toModel]).toEqual(['strong', expect.stringContaining('It has paused')]);
    expect(machine.stop('The project uses them.\nPREWALK_GO').toModel).toMatch(
      /The project uses them\.\n.*why tabs\?/s,
    );
    expect([machine.run.attempt.attempt_number, machine.edit('src/routes.js').stop(DONE).result]).toEqual([
      1,
      'verified',
    ]);
  });

  test('a planner that does not pass the work back leaves it paused', () => {
    const machine = told('stop that').stop('I have stopped it.');
    expect([machine.result, machine.toUser]).toEqual(['incomplete: paused', 'The run is paused. Next: /pw-go\n']);
  });

  test('a planner that is asked to do the rest has its work checked', () => {
    const machine = told('do it yourself').edit('src/routes.js').stop(DONE);
    expect([machine.ending.summary.outcome, machine.ran]).toEqual(['finished_by_planner', [STORE, PAGE, ALL]]);
  });

  test('the planner drops an item, which the result names', () => {
    const machine = told('forget the route').stop(`${SKIP_3}\nPREWALK_GO`).stop(DONE);
    expect([machine.result, machine.ending.summary.skipped]).toEqual(['verified', [3]]);
  });

  test('the planner waives a slow check, which is then not run', () => {
    const machine = told('the full suite is too slow').stop('PREWALK_WAIVED: 3\nPREWALK_GO');
    expect(machine.toModel).toContain('waived its check');
    expect([machine.edit('src/routes.js').stop(DONE).result, machine.ran]).toEqual(['verified', [STORE, PAGE]]);
    expect(machine.toUser).toMatch(/waived/i);
  });

  test('an executor cannot drop an item or a check that the user has not spoken of', () => {
    const machine = new Machine().handedOff().edit('src/page.js');
    expect(machine.stop(`${SKIP_3}\nPREWALK_WAIVED: 3\n${DONE}`).prompts).toEqual(['checks_failed']);
  });
});

describe('after pw-go --now, no planner is asked', () => {
  const working = () => new Machine().arm({}, { now: true }).plan().edit().edit('src/page.js');

  test.each([
    ['leave out item 3', 'verified'],
    ['forget the route', 'unverified: skip_unasked'],
  ])('the words %j go to a new fork, whose skip ends %s', (words, result) => {
    const machine = working().type(words);
    expect([machine.worker, machine.prompts, machine.toModel]).toEqual(['cheap', [], expect.stringContaining(words)]);
    expect(machine.stop(`${SKIP_3}\n${DONE}`).result).toBe(result);
  });

  test('a question goes to the user, and the answer to the executor', () => {
    const machine = working().stop('PREWALK_QUESTION: A or B?');
    expect([machine.toModel, machine.toUser]).toEqual(['', expect.stringContaining('A or B?')]);
    expect(machine.type('B, please').run.attempt.words).toBe('B, please');
  });
});

describe.each([
  ['the adapter', DIRECT],
  ['the planner', BY_PLANNER],
])('with a fork that %s starts', (_who, spawn) => {
  const working = () =>
    new Machine({ supported: { spawn } }).handedOff({
      fast: true,
      handoff_at: 'task-1',
      fallback_executors: ['spare'],
    });

  test("the executor's question goes to the planner, whose answer goes to a new fork", () => {
    const machine = working().stop('PREWALK_QUESTION: A or B?');
    expect([machine.prompts, machine.toUser, waitingFor(machine.run)]).toEqual([['executor_asks'], '', 'answer']);
    machine.stop('Take B.\nPREWALK_GO');
    expect(machine.run).toMatchObject({ planner_reply: 'Take B.', words: [], attempt: { attempt_number: 1 } });
    expect(machine.work().finish().result).toBe('verified');
  });

  test("a question that the planner asks the user waits for the answer, which is the planner's too", () => {
    const machine = working().stop('PREWALK_QUESTION: A or B?').stop('Do you want A or B?');
    expect([machine.phase, machine.type('B').prompts]).toEqual(['incomplete', ['waiting']]);
    expect(machine.stop('PREWALK_GO').run.attempt.words).toBe('B');
  });

  test('an executor that only ever asks reaches the user after three answers', () => {
    const machine = working();
    for (let asked = 0; asked < 3; asked++) machine.stop('PREWALK_QUESTION: Sure?').stop('Yes.\nPREWALK_GO');
    expect([machine.stop('PREWALK_QUESTION: Sure?').toModel, machine.toUser]).toEqual([
      '',
      expect.stringContaining('Sure?'),
    ]);
  });

  test('after Esc nothing goes on by itself; the next words can be passed on', () => {
    const machine = working().edit('src/home.js', 'broken').breakOff();
    expect([machine.result, machine.toModel, machine.worker]).toEqual(['incomplete: interrupt', '', 'strong']);
    expect(machine.toUser).toBe('Paused. Say "go" to continue.\n');
    expect(machine.type('no, put that file back').stop('PREWALK_GO').toModel).toMatch(
      /the user stopped the executor.*put that file back/s,
    );
    expect(machine.edit('src/home.js').stop('It is back.').prompts).toEqual(['no_marker']);
    expect(machine.work().finish().result).toBe('verified');
  });

  test('after Esc, an answer that changes no file leaves the run waiting', () => {
    const machine = working().edit('src/page.js').breakOff().type('what were you doing?').shell(ALL).stop('The page.');
    expect([machine.result, machine.toModel, machine.ran]).toEqual(['incomplete: interrupt', '', []]);
    expect(machine.go().work().finish().result).toBe('verified');
  });
});

test('pw-go tells the user and the executor the last blocker first', () => {
  const machine = new Machine().handedOff({ max_rescues: 0 }).stop('PREWALK_INCOMPLETE: the sandbox refused').go();
  for (const text of [machine.toUser, machine.toModel]) expect(text.split('\n')[0]).toContain('the sandbox refused');
});

test('an executor is told whether the edits of earlier attempts are still there', () => {
  const ended = () => new Machine().handedOff({ max_rescues: 0 }).edit('src/page.js').stop(STUCK);
  expect(ended().go().toModel).toContain('left their edits in place');
  expect(ended().byHand({ 'src/page.js': null }).go().toModel).toContain('No edit of these earlier attempts');
});

test('a pause that is only found out when the user types again is not announced', () => {
  const machine = new Machine().handedOff();
  const gone = {
    type: 'worker_gone',
    attemptToken: machine.run.attempt.token,
    reason: { kind: 'interrupt', text: 'No' },
  };
  expect([machine.send({ ...gone, beforePrompt: true }).result, machine.toUser]).toEqual(['incomplete: interrupt', '']);
});

test('a model that the user switches to at the checkpoint does not become the planner', () => {
  const machine = new Machine().checkpoint().type('What day is it?').request('weak').stop('Monday.');
  expect(machine.run.planner.model).toBe('strong');
});
