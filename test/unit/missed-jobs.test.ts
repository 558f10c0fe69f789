import { describe, expect, test } from 'vitest';
import { planReports } from '../../claude-code/src/tool-calls.ts';
import { DONE, ITEMS, Machine, PLAN, planOf } from '../support/machine.ts';

const prompted = (traits = {}) =>
  new Machine(traits).command({ type: 'set_auto', mode: 'on' }).type('Add a settings page');
const SIX = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => `src/${name}.js`);
const editing = (machine, paths = SIX) => paths.map((path) => machine.edit(path).prompts.join());

describe('a planner with no plan', () => {
  test('that writes a plain list and edits six files is told once, and counted as missed', () => {
    const machine = prompted().say('1. Add the store\n2. Add the page\n3. Add the route');
    expect(editing(machine)).toEqual(['', 'plan_missing', '', '', '', '']);
    expect(machine.stop().stop().type('thanks').stop().stayed).toEqual(['no_plan']);
    expect(JSON.stringify(machine.session)).not.toMatch(/settings page|src\//);
  });

  test('is told after one command that changes two files, and again in the next job', () => {
    const machine = prompted();
    expect(machine.shell('node make.js', { changes: { 'a.js': 'a', 'b.js': 'b' } }).prompts).toEqual(['plan_missing']);
    expect(editing(machine.stop().type('And more'), SIX.slice(0, 2))).toEqual(['', 'plan_missing']);
  });

  test('is not told of one file, however often it edits it, and two files are no job', () => {
    const machine = prompted();
    expect(['a', 'b', 'c'].flatMap((text) => machine.edit('a.js', text).prompts)).toEqual([]);
    expect(machine.edit('b.js').stop().stayed).toEqual([]);
  });

  test('that then plans is handed off, and not counted', () => {
    const machine = prompted().edit('src/store.js').edit('src/a.js');
    machine
      .say(planOf(`[x] ${ITEMS[0]}`, ITEMS[1], ITEMS[2]))
      .edit('src/page.js')
      .stop('');
    expect([machine.model, machine.edit('src/routes.js').stop(DONE).result, machine.stayed]).toEqual([
      'cheap',
      'verified',
      [],
    ]);
  });

  test.each([
    ['Esc', (machine) => machine.breakOff()],
    ['the next prompt', (machine) => machine.type('next')],
  ])('is counted at %s too', (_end, end) => {
    const machine = prompted();
    editing(machine);
    expect(end(machine).stayed).toEqual(['no_plan']);
  });
});

test.each([
  ['would not pay', { keptBecause: 'it would not pay' }, PLAN, 'would_not_pay'],
  ['has one item', {}, planOf(`[x] ${ITEMS[0]}`, ITEMS[1]), 'would_not_pay'],
  ['names a kept path', { presets: { keep_on_planner: ['routes.*'] } }, PLAN, 'kept_by_rule'],
])('a job whose plan %s is counted with that reason, and gets no reminder', (_why, traits, plan, reason) => {
  const machine = prompted(traits).say(plan);
  expect([editing(machine).join(''), machine.stop().run, machine.stayed]).toEqual(['', null, [reason]]);
});

describe("the host's own todo list", () => {
  const called = (machine, name, input, result = {}) =>
    machine.send(...planReports({ name, input, result, error: null, cwd: '/project' }, null));
  const written = (machine, ...todos) =>
    called(machine, 'TodoWrite', { todos: todos.map(([content, status = 'pending']) => ({ content, status })) });
  const itemsOf = ({ run }) =>
    run.plan.items.map(({ number, text, ticked, commands }) => [number, text, ticked, ...commands]);

  test('is a plan, with any checks that it holds', () => {
    const machine = written(
      prompted(),
      ['Read the code', 'completed'],
      ['Add src/store.js', 'in_progress'],
      ['Run `npm test`'],
    );
    expect(itemsOf(machine.edit())).toEqual([
      [1, 'Read the code', true],
      [2, 'Add src/store.js', false],
      [3, 'Run `npm test`', false, 'npm test'],
    ]);
    expect([machine.run.task, machine.stop('').model]).toEqual(['Add a settings page', 'cheap']);
  });

  test('may come one task at a time', () => {
    const machine = prompted();
    for (const [id, subject] of [
      ['7', 'Look'],
      ['8', 'Store'],
      ['9', 'Drop me'],
      ['10', 'Page'],
    ])
      called(machine, 'TaskCreate', { subject, description: 'so' }, { task: { id } });
    called(machine, 'TaskUpdate', { taskId: '7', status: 'completed' });
    called(machine, 'TaskUpdate', { taskId: '9', status: 'deleted' });
    expect(itemsOf(machine.edit())).toEqual([
      [7, 'Look: so', true],
      [8, 'Store: so', false],
      [10, 'Page: so', false],
    ]);
  });

  test('does not replace a plan with checks, and starts nothing without an edit', () => {
    expect(itemsOf(written(prompted().say(PLAN), ['One'], ['Two']).edit())).toHaveLength(3);
    expect(written(prompted(), ['Read'], ['Explain']).stop().run).toBeNull();
  });
});

describe('while a run waits', () => {
  const waiting = () => prompted().say(PLAN).edit().stop('').breakOff().type('Now something else');

  test('another job with no plan gets the reminder, and is counted', () => {
    const machine = waiting();
    expect([editing(machine), machine.stop().stayed]).toEqual([['', 'plan_missing', '', '', '', ''], ['no_plan']]);
  });

  test('its late plan is handed off as a new run', () => {
    const machine = waiting().edit('src/a.js').edit('src/b.js');
    const plan = planOf('[x] Add src/a.js - verify: `a`', 'Add src/c.js - verify: `c`', 'Add src/d.js - verify: `d`');
    expect([machine.say(plan).edit('src/c.js').stop('').model, machine.run.task]).toEqual([
      'cheap',
      'Now something else',
    ]);
  });

  test('a planner that does the waiting job itself gets neither', () => {
    const machine = waiting().edit('src/page.js');
    expect([editing(machine).join(''), machine.stop().stayed]).toEqual(['', []]);
  });
});
