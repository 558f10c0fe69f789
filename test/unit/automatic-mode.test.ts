import { expect, test } from 'vitest';
import { IDLE_SESSION } from '../../shared/machine/session.ts';
import { standingPrompt } from '../../shared/messages/planner-prompts.ts';
import { DONE, ITEMS, Machine, PLAN, planOf } from '../support/machine.ts';

const set = (machine, mode) => machine.command({ type: 'set_auto', mode });
const inMode = (mode = 'on', traits = {}) => set(new Machine(traits), mode);
const job = (machine) => machine.type('Add a settings page').say(PLAN).edit();
const UNAVAILABLE = { unavailable: 'not here' };

test.each(['tool', 'turn', 'text'])('the standing instruction for a plan by %s has 800 characters at most', (form) =>
  expect(standingPrompt(form).length).toBeLessThanOrEqual(800),
);

test('it is given once, and again after a compaction', () => {
  const machine = inMode();
  expect([machine.type('a').prompts, machine.type('b').prompts]).toEqual([['standing'], []]);
  expect(machine.send({ type: 'session_started', auto: 'off' }).type('resumed').prompts).toEqual([]);
  const compacted = machine.send({ type: 'compacted', agent: null }, { type: 'context_reopened', agent: null });
  expect([compacted.prompts, machine.type('c').prompts]).toEqual([['standing'], []]);
});

test('a question and a small edit cost nothing, and a job is handed off, time after time', () => {
  const machine = inMode().type('What is this?');
  const steps = [(m) => m.stop('A site.'), (m) => m.type('Fix the typo'), (m) => m.edit('README.md'), (m) => m.stop()];
  expect(steps.map((next) => next(machine).toModel + machine.toUser).join('')).toBe('');
  expect(job(machine).has('stop_planner')).toBe(true);
  expect([machine.stop('').model, machine.run.task]).toEqual(['cheap', 'Add a settings page']);
  expect([machine.work().stop(DONE).result, machine.model]).toEqual(['verified', 'strong']);
  expect(machine.toUser).not.toContain('README.md');
  expect(machine.type('Once more').say(PLAN).edit('src/store.js', 'works!').stop('').model).toBe('cheap');
});

test('`ask` stops at the checkpoint', () => {
  const machine = job(inMode('ask')).stop('');
  expect([machine.phase, machine.type('go').model]).toEqual(['checkpoint_ready', 'cheap']);
});

test('a plan that the user agrees to in the next turn is handed off, with the task that led to it', () => {
  const machine = inMode().type('Add a settings page').stop(PLAN).type('shorter').stop(PLAN).type('yes').edit();
  expect(machine.run.task).toBe('Add a settings page');
});

test('a plan that was left lying is not the next job', () => {
  const lying = () => inMode().type('How would you add a page?').stop(PLAN).type('Never mind. Rename the logo.');
  expect(lying().edit('logo.svg').run).toBeNull();
  const other = planOf('Rename logo.svg - verify: `a`', 'Link it - verify: `b`', 'Test it - verify: `c`');
  expect(lying().say(other).edit('logo.svg').run.task).toBe('Never mind. Rename the logo.');
});

test('a plan accepted in plan mode is handed off', () => {
  const accepted =
    '# Plan\n1. Add src/store.js\n2. Add src/page.js\n3. Add src/routes.js\n## Verification\n- `node --test`';
  const machine = inMode().type('Plan a page').say(accepted, { accepted: true }).edit().stop('');
  expect(machine.work().stop(DONE).result).toBe('verified');
});

test('an item that was done in an earlier turn does not spoil the result', () => {
  const machine = inMode().type('Add the store').edit().stop().type('Now the rest');
  machine
    .say(planOf(`[x] ${ITEMS[0]}`, ITEMS[1], ITEMS[2]))
    .edit('src/page.js')
    .stop('');
  expect(machine.edit('src/routes.js').stop(DONE).result).toBe('verified');
});

test("a subagent's plan or edit starts nothing, and nor does a report of finished work", () => {
  expect(inMode().type('a').say(PLAN, { agent: 'helper' }).edit().run).toBeNull();
  expect(inMode().type('a').say(PLAN).byHand({ 'src/store.js': 'a' }).call({ agent: 'helper' }).run).toBeNull();
  expect(
    inMode()
      .type('a')
      .say(planOf(...ITEMS.map((item) => `[x] ${item}`)))
      .edit().run,
  ).toBeNull();
});

test('the planner keeps a job that would not pay, and one line says so', () => {
  const machine = job(inMode('on', { keptBecause: 'it would not pay' }));
  expect([machine.run, machine.toUser]).toEqual([null, 'The planner keeps this job: it would not pay.\n']);
  expect(machine.say(PLAN).edit('src/page.js').toModel + machine.toUser).toBe('');
});

test('where the user would have to switch by hand, it says once that it cannot work', () => {
  const machine = new Machine({ offered: { swap: UNAVAILABLE, spawn: UNAVAILABLE } });
  expect(machine.send({ type: 'session_started', auto: 'on' }).type('a').toUser).toContain('cannot work');
  expect(job(machine.send({ type: 'session_started', auto: 'on' })).effects).toEqual([]);
});

test('with it off, a session keeps nothing', () => {
  expect(job(new Machine().send({ type: 'session_started', auto: 'off' })).session).toEqual(IDLE_SESSION);
});

test.each([
  ['before it was given', (m) => m, []],
  ['after it was given', (m) => m.type('a'), ['standing_off']],
  ['after a run', (m) => job(m).stop('').work().stop(DONE), ['standing_off']],
])('pw-auto off %s takes back what the model was told', (_when, reach, prompts) => {
  const machine = set(reach(inMode()), 'off');
  expect([machine.type('b').prompts, job(machine).run]).toEqual([prompts, null]);
});
