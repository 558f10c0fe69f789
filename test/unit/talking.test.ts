import { describe, expect, test } from 'vitest';
import { waitingFor } from '../../shared/machine/view.ts';
import { ALL, DONE, ITEMS, Machine, PAGE, planOf, STORE, STUCK } from '../support/machine.ts';

const ROUTES = ['swap', 'spawn'];
const SKIP_3 = 'PREWALK_SKIPPED: 3';

describe('at the checkpoint', () => {
  const checkpoint = (settings?) => new Machine().checkpoint(settings);

  test.each(['ok', 'OK, go ahead!', 'looks good', '继续'])('%j hands off with no planner request', (text) => {
    const machine = checkpoint().type(text);
    expect([machine.model, machine.prompts]).toEqual(['cheap', ['brief']]);
  });

  test('once the planner has said something else, "ok" is an answer to that', () => {
    const machine = checkpoint().type('Why a store?').stop('To share state. Shall I rename it?');
    expect([machine.type('ok').prompts, machine.model]).toEqual([['waiting'], 'strong']);
  });

  test.each([
    ['a marker', (m) => m.stop(`${SKIP_3}\nPREWALK_GO`)],
    ['a marker in mid-turn', (m) => m.say(SKIP_3).shell('ls').stop('PREWALK_GO')],
    ['a new plan', (m) => m.stop(`${planOf(ITEMS[0], ITEMS[1])}\nPREWALK_GO`)],
    ['the rest of the plan', (m) => m.stop(`2. [ ] ${ITEMS[1]}\nPREWALK_GO`)],
  ])('"go ahead but skip item 3", answered with %s, completes without it', (_how, answer) => {
    const machine = answer(checkpoint().type('go ahead but skip item 3'));
    expect(machine.toModel).toMatch(/go ahead but skip item 3.*Remaining:\n2\. [^\n]*\nDone/s);
    expect(machine.edit('src/page.js').stop(DONE).ending.summary).toMatchObject({
      evidence: 'verified',
      passed: [STORE, PAGE],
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

describe('during execution', () => {
  const told = (words) => new Machine().handedOff().edit('src/page.js').type(words);

  test.each([
    ['leave out item 3', 'verified'],
    ['forget the route', 'unverified: skip_unasked'],
  ])('a skip in answer to %j ends %s, and is named', (words, result) => {
    const machine = told(words).say(SKIP_3).stop(DONE);
    expect([machine.result, machine.toUser]).toEqual([result, expect.stringContaining('Skipped: item 3')]);
  });

  test.each([
    ['tool call', (machine) => machine.call()],
    ['stop', (machine) => machine.stop(DONE)],
  ])('a subagent hears the words at its next %s, and the planner keeps off the list', (_what, goOn) => {
    const machine = new Machine().handedOff({ handoff_mode: 'spawn' }).edit('src/page.js').type('leave out item 3');
    expect(machine.prompts).toEqual(['hold']);
    expect(goOn(machine).toModel).toContain('leave out item 3');
    expect(machine.say(SKIP_3).finish().result).toBe('verified');
  });

  test('a skip in a later turn answers nobody', () => {
    expect(told('how is item 3?').stop('Not begun.').stop(`${SKIP_3}\n${DONE}`).prompts).toEqual(['checks_failed']);
  });

  test('an executor that is told to leave out all its items is not ordered to work', () => {
    const machine = new Machine().handedOff().type('leave out 2 and 3').stop(`PREWALK_SKIPPED: 2, 3\n${DONE}`);
    expect([machine.toModel, machine.result]).toEqual(['', 'unverified: no_change']);
  });
});

describe.each(ROUTES)('on %s', (handoff_mode) => {
  const working = () =>
    new Machine().handedOff({ handoff_mode, fast: true, handoff_at: 'task-1', fallback_executors: ['spare'] });

  test('a question is never prodded, and the model that asked goes on', () => {
    const machine = working().stop('PREWALK_QUESTION: A or B?');
    expect([machine.toModel, waitingFor(machine.run), machine.model]).toEqual(['', 'answer', 'strong']);
    expect(machine.type('ok').toModel).toMatch(/A or B\?.*\nok\n/s);
    expect(machine.run.shift).toMatchObject({ attempt: 1, executor: { model: 'cheap' } });
    expect(machine.work().finish().result).toBe('verified');
  });

  test('after Esc nothing goes on by itself; the next words can be passed on', () => {
    const machine = working().edit('src/home.js', 'broken').breakOff();
    expect([machine.result, machine.toModel, machine.model]).toEqual(['incomplete: interrupt', '', 'strong']);
    expect(machine.type('no, put that file back and carry on').stop('PREWALK_GO').toModel).toContain(
      'put that file back',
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

test('pw-retry tells the user and the executor the last blocker first', () => {
  const machine = new Machine().handedOff({ max_rescues: 0 }).stop('PREWALK_INCOMPLETE: the sandbox refused').retry();
  for (const text of [machine.toUser, machine.toModel]) expect(text.split('\n')[0]).toContain('the sandbox refused');
});

test('an executor is told whether the edits of earlier attempts are still there', () => {
  const ended = () => new Machine().handedOff({ max_rescues: 0 }).edit('src/page.js').stop(STUCK);
  expect(ended().retry().toModel).toContain('left their edits in place');
  expect(ended().byHand({ 'src/page.js': null }).retry().toModel).toContain('No edit of these earlier attempts');
});
