import { expect, test } from 'vitest';
import { MAX_PACKET_CHARS } from '../../shared/limits.ts';
import { readPlanCall } from '../../shared/plan/tool.ts';
import { ALL, DONE, Machine, PAGE, PLAN, PLAN_CALL, STUCK } from '../support/machine.ts';

const OTHER = { items: [...PLAN_CALL.items, { text: 'Add the home in src/home.js', check: ALL }] };
const FIRST_EDIT = { fast: true, handoff_at: 'first-edit' };
const watching = () => new Machine().command({ type: 'set_auto', mode: 'on' }).type('Add a settings page');

test('a call is read into items, whatever its spacing and backticks', () => {
  const items = [
    { text: ' Add\n it ', check: ' `npm test` ', done: true },
    { text: 'Look', check: null },
  ];
  expect(readPlanCall({ items, notes: ' Tabs. ' }).plan).toMatchObject({
    items: [
      { number: 1, text: 'Add it', ticked: true, commands: ['npm test'] },
      { number: 2, text: 'Look', ticked: false, commands: [] },
    ],
    notes: 'Tabs.',
  });
});

test.each([
  [null, '"items" must be an array'],
  [{ items: [] }, '"items" must be an array'],
  [{ items: '[{"text": "a"}]' }, '"items" must be an array'],
  [{ items: ['a'] }, 'Item 1 must be an object'],
  [{ items: [{ text: 'a' }, { text: ' ' }] }, 'Item 2 needs a "text"'],
  [{ items: [{ text: 'a', check: ['b'] }] }, '"check" must be one string'],
  [{ items: [{ text: 'a', check: 'b\u001b[2K' }] }, 'control character'],
  [{ items: [{ text: 'a', done: 'yes' }] }, '"done" must be true or false'],
  [{ items: [{ text: 'a', verify: 'b' }] }, 'has "verify"'],
  [{ items: [{ text: 'a' }], notes: ['b'] }, '"notes" must be one string'],
])('the fault in %j', (input, fault) => {
  expect(readPlanCall(input)).toEqual({ faults: [expect.stringContaining(fault)] });
});

test('no more than eight faults are named', () => {
  expect(readPlanCall({ items: Array(50).fill(1) }).faults).toHaveLength(8);
});

test.each([
  ['a fault', { items: ['a'] }, 'Item 1 must be an object'],
  ['too many items', OTHER, 'has 4 items; the limit is 3'],
  ['too many characters', { ...PLAN_CALL, notes: 'a'.repeat(MAX_PACKET_CHARS) }, 'Shorten it'],
])('a call with %s is denied, and the plan stays', (_, input, words) => {
  const machine = new Machine().arm({ max_todos: 3 }).plan();
  const { plan } = machine.run;
  expect([machine.plan(input).has('deny'), machine.run.plan]).toEqual([true, plan]);
  expect([plan.items.length, machine.toModel]).toEqual([3, expect.stringContaining(words)]);
});

test('a plan before the first edit stops the planner at that edit', () => {
  const machine = new Machine().arm(FIRST_EDIT).plan();
  expect([machine.prompts, machine.has('stop_planner')]).toEqual([['plan_noted'], false]);
  expect(machine.edit().has('stop_planner')).toBe(true);
  expect(machine.stop('').work().stop(DONE).result).toBe('verified');
});

test('a plan after the first edit stops the planner at once, and only once', () => {
  const machine = new Machine().arm(FIRST_EDIT).edit();
  expect([machine.plan().has('stop_planner'), machine.plan().has('stop_planner')]).toEqual([true, false]);
});

test('at the checkpoint a plan counts only in answer to the user', () => {
  const machine = new Machine().checkpoint({}, PLAN);
  expect([machine.plan(OTHER).prompts, machine.states.length]).toEqual([['plan_ignored'], 3]);
  machine.type('Add a home page too');
  expect([machine.plan(OTHER).prompts, machine.states.length]).toEqual([['plan_noted'], 4]);
});

test("a rescuer's call corrects the check of its own item, and nothing else", () => {
  const machine = new Machine().handedOff().edit('src/routes.js');
  for (let stops = 0; stops < 6 && machine.role === 'executor'; stops++) machine.stop(stops ? DONE : STUCK);
  expect([machine.role, machine.run.shift.item]).toEqual(['rescuer', 2]);
  const before = machine.run.plan.items.map(({ commands }) => commands);
  machine.plan({ items: PLAN_CALL.items.map(({ text }) => ({ text, check: `${PAGE} --right` })) });
  expect(machine.run.plan.items.map(({ commands }) => commands)).toEqual(before.with(1, [`${PAGE} --right`]));
});

test("an executor's call counts only where there is no plan", () => {
  const planned = new Machine().handedOff().plan(OTHER);
  expect([planned.prompts, planned.states.length]).toEqual([['plan_ignored'], 3]);
  const unplanned = new Machine().arm().go({ now: true });
  expect([unplanned.role, unplanned.plan().prompts, unplanned.states.length]).toEqual(['executor', ['plan_noted'], 3]);
});

test.each([
  ['with no run', () => new Machine(), null],
  ["from the planner's subagent", () => new Machine().arm(), 'explorer'],
  ['from a subagent in automatic mode', watching, 'explorer'],
])('a call %s records nothing', (_, start, agent) => {
  const { prompts, run, session } = start().plan(PLAN_CALL, { agent });
  expect([prompts, (run ?? session.watch)?.plan ?? null]).toEqual([['plan_ignored'], null]);
});

test('in automatic mode a run starts once there are both a plan and an edit, in either order', () => {
  const planned = watching().plan();
  expect([planned.prompts, planned.run]).toEqual([['plan_noted'], null]);
  expect(planned.edit().has('stop_planner')).toBe(true);
  expect(watching().byHand({ 'src/store.js': 'works' }).plan().has('stop_planner')).toBe(true);
});

test('in automatic mode a changed lock file is no first edit', () => {
  expect(watching().byHand({ 'package-lock.json': '{}' }).plan().has('consider_auto')).toBe(false);
});

test.each([
  ['a plan and the marker', `${PLAN}\nPREWALK_GO`, false, ['start_now']],
  ['a plan alone', PLAN, false, []],
  ['the marker alone', 'PREWALK_GO', false, []],
  ['both, but in plan mode', `${PLAN}\nPREWALK_GO`, true, []],
])('in automatic mode, a turn that ends with %s', (_, message, planMode, prompts) => {
  expect(watching().stop(message, { planMode }).prompts).toEqual(prompts);
});
