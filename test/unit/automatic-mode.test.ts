import { describe, expect, test } from 'vitest';
import { IDLE_SESSION } from '../../shared/machine/state/session.ts';
import { noteFactsOf } from '../../shared/runtime/note.ts';
import { ACCEPT, ALL, callOf, DONE, ITEMS, Machine, PLAN, PLAN_CALL, STUCK } from '../support/machine.ts';

const set = (machine, mode) => machine.command({ type: 'set_auto', mode });
const inMode = (mode = 'on', traits = {}) => set(new Machine(traits), mode);
const prompted = (traits = {}) => inMode('on', traits).type('Add a settings page');
const job = (machine) => machine.type('Add a settings page').plan().edit().nextRequest();

describe('the standing instruction', () => {
  test('is given once, and again after a compaction', () => {
    const machine = inMode();
    expect([machine.type('a').prompts, machine.type('b').prompts]).toEqual([['standing'], []]);
    expect(machine.send({ type: 'session_started', auto: 'off' }).type('resumed').prompts).toEqual([]);
    const compacted = machine.send({ type: 'compacted', agent: null }, { type: 'context_reopened', agent: null });
    expect([compacted.prompts, machine.type('c').prompts]).toEqual([['standing'], []]);
  });

  test('is kept short, since every later request carries it', () => {
    expect(inMode().type('a').toModel.length).toBeLessThan(1600);
  });

  test('waits for a turn in which the planner may edit', () => {
    const machine = inMode();
    expect([machine.type('review', { readOnly: true }).prompts, machine.type('a').prompts]).toEqual([[], ['standing']]);
  });

  test.each([
    ['before it was given', (m) => m, []],
    ['after it was given', (m) => m.type('a'), ['standing_off']],
    ['after a run', (m) => job(m).work().stop(DONE), ['cancel', 'standing_off']],
  ])('is taken back by pw-auto off %s', (_when, reach, prompts) => {
    const machine = set(reach(inMode()), 'off');
    expect([machine.type('b').prompts, job(machine).run]).toEqual([prompts, null]);
  });
});

describe('a large job', () => {
  test('is handed off time after time, while a question and a small edit cost nothing', () => {
    const machine = inMode().type('What is this?');
    const steps = [(m) => m.stop('A site.'), (m) => m.type('Fix it'), (m) => m.edit('README.md'), (m) => m.stop()];
    expect(steps.map((next) => next(machine).toModel + machine.toUser).join('')).toBe('');
    expect([job(machine).worker, machine.run.task]).toEqual(['cheap', 'Add a settings page']);
    expect(machine.work().stop(DONE).result).toBe('verified');
    machine.type('Once more').plan(callOf('Add src/a.js', 'Add src/b.js', 'Add src/c.js'));
    expect(machine.edit('src/a.js').nextRequest().worker).toBe('cheap');
  });

  test('stops at the checkpoint under `ask`', () => {
    const machine = job(inMode('ask'));
    expect([machine.phase, machine.type('go').worker]).toEqual(['checkpoint_ready', 'cheap']);
  });

  test('is handed off when its plan comes just after its first edit', () => {
    expect(prompted().edit().plan().nextRequest().worker).toBe('cheap');
  });

  test('whose plan is only saved to a file starts nothing, and leaves nothing in the history', () => {
    const machine = prompted().plan().edit('docs/plan.md').nextRequest();
    expect([machine.worker, machine.stop('I wrote the plan.').run, machine.ending]).toEqual(['strong', null, null]);
    expect(machine.toModel + machine.toUser).toBe('');
  });

  test('stays with a planner that makes every edit along with its plan', () => {
    expect(prompted().plan().edit().work().nextRequest().role).toBe('finisher');
  });

  test.each([
    ['the tool', (m) => m.plan().stop('Shall I?')],
    ['a message', (m) => m.stop(PLAN)],
  ])('planned through %s is handed off when the user agrees in a later turn', (_how, plan) => {
    const machine = plan(prompted()).type('yes').edit().nextRequest();
    expect([machine.worker, machine.run.files.earlier]).toEqual(['cheap', []]);
  });

  test('keeps the task that led to its plan, unless the user has moved on', () => {
    const planned = () => prompted().plan().stop('Shall I?');
    expect(planned().type('yes').edit().run.task).toBe('Add a settings page');
    expect(planned().type('Never mind. Rename the logo.').edit('logo.svg').edit().run).toBeNull();
  });

  test.each([
    ['a plan and the marker', `${PLAN}\nPREWALK_GO`, false, ['start_now']],
    ['a plan alone', PLAN, false, []],
    ['the marker alone', 'PREWALK_GO', false, []],
    ['both, but in plan mode', `${PLAN}\nPREWALK_GO`, true, []],
    ['a check that hides a failure', `${PLAN.replace(/`$/, ' || true`')}\nPREWALK_GO`, false, ['rejected']],
  ])('with no plan tool, a turn that ends with %s', (_, message, planMode, prompts) => {
    expect(prompted().stop(message, { planMode }).prompts).toEqual(prompts);
  });

  test.each(['plan_mode', 'todo_list'])('from a %s is restated by the planner', (source) => {
    const machine = prompted().send({ type: 'plan_written_elsewhere', agent: null, source });
    expect([machine.prompts, machine.run]).toEqual([['restate_plan'], null]);
    expect(machine.plan().edit().nextRequest().work().stop(DONE).result).toBe('verified');
  });

  test('is not spoilt by an item that was done in an earlier turn', () => {
    const machine = inMode().type('Add the store').edit().stop().type('Now the rest');
    machine
      .plan(callOf(`[x] ${ITEMS[0]}`, ITEMS[1], ITEMS[2]))
      .edit('src/page.js')
      .nextRequest();
    expect(machine.edit('src/routes.js').stop(DONE).result).toBe('verified');
  });

  test("is not started by a subagent's plan, or by a report of finished work", () => {
    expect(prompted().plan(PLAN_CALL, { agent: 'helper' }).edit().run).toBeNull();
    expect(prompted().plan(callOf(...ITEMS.map((item) => `[x] ${item}`))).run).toBeNull();
  });

  test("that would not pay is declined in the tool's result, and one line says so", () => {
    const machine = prompted({ keptBecause: 'it would not pay' }).plan();
    expect([machine.run, machine.prompts]).toEqual([null, ['plan_declined']]);
    expect(machine.toUser).toBe('The planner keeps this job: it would not pay.\n');
  });
});

describe('routine work', () => {
  const SEARCH = { start: 'now', items: [{ text: 'Find every use of the store' }] };
  const FIXES = { start: 'now', items: [{ text: 'Fix the failing tests', check: ALL }] };
  const handed = (plan, traits = {}) =>
    prompted({ presets: { review: true }, ...traits })
      .plan(plan)
      .nextRequest();

  test('starts at once, and a search ends with its report for the planner and no verdict', () => {
    const machine = handed(SEARCH);
    expect([machine.worker, machine.toModel]).toEqual(['cheap', expect.stringContaining('Find every use')]);
    machine.stop(`It is used in src/home.js.\n${DONE}`);
    expect(machine.ending.summary).toMatchObject({ outcome: 'complete', evidence: null });
    expect([machine.prompts, machine.toUser]).toEqual([['report'], '']);
    expect(machine.toModel).toMatch(/used in src\/home.js\.\nAll done\.\s*$/);
  });

  test("has its cost told only once the planner's answer is in", () => {
    const machine = handed(SEARCH).stop(DONE);
    expect([machine.has('settle_receipt'), machine.nextRequest().has('settle_receipt')]).toEqual([false, false]);
    expect(machine.stop('It is used once.').has('settle_receipt')).toBe(true);
  });

  test('that changes files is checked and reviewed as any run', () => {
    const machine = handed(FIXES).edit().work().stop(DONE);
    expect([machine.ran, machine.role, machine.stop(ACCEPT).result]).toEqual([[ALL], 'reviewer', 'verified']);
  });

  test.each([
    ['gives up', (m) => m.stop(STUCK)],
    ['meets an API error', (m) => m.breakOff('error')],
    ['keeps failing its check', (m) => m.edit().stop(DONE).stop(DONE).stop(DONE)],
    ['loops', (m) => Array.from({ length: 8 }, () => m.shell('make')) && m.nextRequest()],
  ])('goes back to the planner if the executor %s', (_what, fail) => {
    const machine = fail(handed(FIXES));
    expect([machine.role, machine.toModel]).toEqual(['finisher', expect.stringContaining('Finish it yourself')]);
  });

  test('waits for the user after Esc', () => {
    expect(handed(FIXES).breakOff().result).toBe('incomplete: interrupt');
  });

  test.each([
    ['it would not pay', 'on', { routinePays: false }],
    ['delegate is off', 'on', { presets: { delegate: false } }],
    ['the user wants to be asked', 'ask', {}],
  ])('is neither suggested nor taken where %s, and searches stay on the planner', (_why, mode, traits) => {
    const machine = inMode(mode, traits).type('a');
    expect([/ROUTINE/.test(machine.toModel), noteFactsOf(machine.session, '/').explore_model]).toEqual([false, null]);
    expect([machine.plan(SEARCH).prompts, machine.run]).toEqual([['plan_declined'], null]);
  });

  test("is suggested otherwise, and the host's search subagents then run on the executor", () => {
    const machine = prompted();
    expect([/ROUTINE/.test(machine.toModel), noteFactsOf(machine.session, '/').explore_model]).toEqual([true, 'cheap']);
  });

  test('does not take the place of a run that waits', () => {
    const machine = job(inMode()).breakOff().type('Where is the store used?').plan(SEARCH);
    expect([machine.prompts, machine.result]).toEqual([['plan_ignored'], 'incomplete: interrupt']);
  });
});

test('where the user would have to switch by hand, it says once that it cannot work', () => {
  const machine = new Machine({ supported: { spawn: { unavailable: 'not here' } } });
  expect(machine.send({ type: 'session_started', auto: 'on' }).type('a').toUser).toContain('cannot work');
  expect(job(machine.send({ type: 'session_started', auto: 'on' })).run).toBeNull();
});

test('with it off, a session keeps nothing', () => {
  expect(job(new Machine().send({ type: 'session_started', auto: 'off' })).session).toEqual(IDLE_SESSION);
});

describe('a job that stays on the planner', () => {
  const SIX = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => `src/${name}.js`);
  const editing = (machine, paths = SIX) => paths.map((path) => machine.edit(path).prompts.join());

  test('draws one reminder and is counted, and nothing of it is stored', () => {
    const machine = prompted();
    expect(editing(machine)).toEqual(['', 'plan_missing', '', '', '', '']);
    expect(machine.stop().stop().type('thanks').stop().stayed).toEqual(['no_plan']);
    expect(JSON.stringify(machine.session)).not.toMatch(/settings page|src\//);
  });

  test('draws the reminder after one command that changes two files, and again in the next job', () => {
    const machine = prompted();
    expect(machine.shell('node make.js', { changes: { 'a.js': 'a', 'b.js': 'b' } }).prompts).toEqual(['plan_missing']);
    expect(editing(machine.stop().type('And more'), SIX.slice(0, 2))).toEqual(['', 'plan_missing']);
  });

  test('is no job while it is one file, however often edited, or two', () => {
    const machine = prompted();
    expect(['a', 'b', 'c'].flatMap((text) => machine.edit('a.js', text).prompts)).toEqual([]);
    expect(machine.edit('b.js').stop().stayed).toEqual([]);
  });

  test('is handed off, and not counted, if the planner then plans', () => {
    const machine = prompted().edit('src/store.js').edit('src/a.js').edit('src/b.js');
    machine.plan(callOf(`[x] ${ITEMS[0]}`, ITEMS[1], ITEMS[2])).nextRequest();
    expect([machine.worker, machine.work().stop(DONE).result]).toEqual(['cheap', 'verified']);
    expect(machine.type('thanks').stayed).toEqual([]);
  });

  test.each([
    ['Esc', (machine) => machine.breakOff()],
    ['the next prompt', (machine) => machine.type('next')],
  ])('is counted at %s too', (_end, end) => {
    const machine = prompted();
    editing(machine);
    expect(end(machine).stayed).toEqual(['no_plan']);
  });

  test.each([
    ['would not pay', { keptBecause: 'it would not pay' }, PLAN_CALL, 'would_not_pay'],
    ['has one item', {}, callOf(`[x] ${ITEMS[0]}`, ITEMS[1]), 'would_not_pay'],
    ['names a kept path', { presets: { keep_on_planner: ['routes.*'] } }, PLAN_CALL, 'kept_by_rule'],
  ])('because its plan %s is counted with that reason, and gets no reminder', (_why, traits, plan, reason) => {
    const machine = prompted(traits).plan(plan);
    expect([editing(machine).join(''), machine.stop().run, machine.stayed]).toEqual(['', null, [reason]]);
  });

  describe('while a run waits', () => {
    const waiting = () => job(inMode()).breakOff().type('Now something else');

    test('gets the same reminder and count', () => {
      const machine = waiting();
      expect([editing(machine), machine.stop().stayed]).toEqual([['', 'plan_missing', '', '', '', ''], ['no_plan']]);
    });

    test('is handed off as a new run at its late plan', () => {
      const machine = waiting().edit('src/a.js').edit('src/b.js');
      machine.plan(callOf('[x] Add src/a.js', 'Add src/c.js - verify: `c`', 'Add src/d.js - verify: `d`'));
      expect([machine.nextRequest().worker, machine.run.task]).toEqual(['cheap', 'Now something else']);
    });

    test('gets neither if it is the waiting job itself', () => {
      const machine = waiting().edit('src/page.js');
      expect([editing(machine).join(''), machine.stop().stayed]).toEqual(['', []]);
    });
  });
});
