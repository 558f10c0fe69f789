// A rescue: the planner takes the one item that the executor cannot do.
import { describe, expect, test } from 'vitest';
import { ALL, BY_PLANNER, ITEMS, Machine, PAGE, planOf, STORE, STUCK } from '../support/machine.ts';

const FOUR = planOf(...ITEMS, 'Write docs/page.md - verify: `test -f docs/page.md`');
const itemOf = ({ run }) => run.attempt?.item ?? null;

describe.each([
  ['the host runs the checks', { runner: true }],
  ['the model is asked', { runner: false }],
  ['the planner starts the fork', { runner: false, supported: { spawn: BY_PLANNER } }],
])('where %s', (_way, traits) => {
  const start = (settings = {}) => new Machine(traits).handedOff(settings, FOUR);
  const stuck = (settings?) => start(settings).edit('src/page.js', 'broken').shell(PAGE).stop(STUCK);

  test('the planner mends the first item not passed, alone, and the executor does the rest', () => {
    const machine = stuck();
    expect([machine.role, machine.model]).toEqual(['rescuer', 'strong']);
    expect(machine.toModel).toMatch(/2\. Add the page.*output of node --test test\/page/s);
    expect(machine.toModel).not.toContain('routes');
    expect(machine.edit('src/page.js').shell(PAGE).stop().toModel).toMatch(/mended item 2.*Remaining:\n3\./s);
    expect([machine.role, machine.run.attempt.attempt_number]).toEqual(['executor', 1]);
    machine.edit('src/routes.js').edit('docs/page.md').finish();
    expect([machine.result, machine.model, machine.ending.summary.rescued]).toEqual(['verified', 'strong', [2]]);
  });

  test("after a first edit, the planner's own item is not taken for the stuck one", () => {
    const begun = () => new Machine(traits).arm({ fast: true }).plan().edit().nextRequest();
    expect(itemOf(begun().stop(STUCK))).toBe(2);
    expect(itemOf(begun().edit('src/store.js', 'broken').stop('PREWALK_INCOMPLETE: item 1 is beyond me'))).toBe(1);
  });

  test('a check that still fails after two reminders is rescued, and the last item ends at the whole gate', () => {
    const machine = start().edit('src/page.js').edit('docs/page.md').finish();
    expect(itemOf(machine)).toBe(3);
    expect(machine.edit('src/routes.js').finish().result).toBe('verified');
  });

  test("a rescuer's word proves nothing, and no item is rescued twice", () => {
    const machine = stuck().finish();
    expect(machine.result).toBe('incomplete: rescue_failed');
    expect(machine.go().stop(STUCK).result).toBe('incomplete: gave_up');
  });

  test('a run has only so many rescues', () => {
    const machine = stuck({ max_rescues: 1 }).edit('src/page.js').finish();
    expect(machine.stop(STUCK).result).toBe('incomplete: gave_up');
    expect(itemOf(stuck().edit('src/page.js').finish().stop(STUCK))).toBe(3);
  });

  test('a rescue that goes on and on is warned, and then cut off', () => {
    const machine = stuck();
    const told = Array.from({ length: 10 }, () => machine.request().shell('ls').prompts.join());
    expect([told.indexOf('rescue_ends'), told.at(-1), machine.result]).toEqual([
      6,
      'stand_down',
      'incomplete: rescue_failed',
    ]);
  });

  test.each([
    [[], 'unverified: check_corrected'],
    [[STORE], 'verified'],
  ])("a corrected check, with the user's checks %j, ends %s", (checks, result) => {
    const machine = stuck({ checks }).plan({ items: [{ text: 'Add the page', check: 'node wrong.js' }] });
    machine
      .plan({ items: [{ text: 'Add the page', check: 'node src/page.js' }] })
      .edit('src/page.js')
      .finish();
    expect(machine.edit('src/routes.js').edit('docs/page.md').finish().result).toBe(result);
  });

  test('a rescuer that quotes another item corrects nothing', () => {
    const { run } = stuck().stop(`The executor goes on with:\n3. [ ] ${ITEMS[2]}`);
    expect([run.plan.items[1].commands, run.warnings]).toEqual([[PAGE], []]);
  });
});

test('the host finds out which item is the first that does not pass', () => {
  expect(itemOf(new Machine().handedOff().edit('src/page.js').stop(STUCK))).toBe(3);
});

// biome-ignore format: one row per case
test.each([
  ['--rescues 0', (m) => m.handedOff({ max_rescues: 0 }).stop(STUCK), 'gave_up'],
  ['an API error', (m) => m.handedOff().breakOff('error'), 'error'],
  ['an interrupt', (m) => m.handedOff().breakOff(), 'interrupt'],
  ['a refused check', (m) => m.handedOff().work().shell(ALL, { status: 'refused' }).stop(STUCK), 'check_refused'],
  ["the user's check alone", (m) => m.handedOff({ checks: ['false'] }).work().finish(), 'checks_failed'],
  ['pw-go --now', (m) => m.arm({}, { now: true }).plan().stop(STUCK), 'gave_up'],
  ['another server', (m) => m.handedOff({ executor_provider: 'ollama' }).switchTo('cheap').stop(STUCK), 'gave_up'],
  ['a switch by hand', (m) => m.handedOff({ handoff_mode: 'manual-model' }).switchTo('cheap').stop(STUCK), 'gave_up'],
  ['a limit', (m) => m.handedOff({ max_requests: 1 }).request().shell('ls'), 'limit'],
  ['a fallback that is left', (m) => m.handedOff({ fallback_executors: ['spare'] }).stop(STUCK), 'gave_up'],
])('there is no rescue with %s', (_case, reach, reason) => {
  const machine = new Machine({ supported: { reachesProvider: true } });
  machine.project.checks.false = () => false;
  expect(reach(machine).result).toBe(`incomplete: ${reason}`);
});
