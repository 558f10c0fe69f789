// What needs no judgement, and so no review clears.
import { describe, expect, test } from 'vitest';
import { ACCEPT, ALL, DONE, ITEMS, Machine, PAGE, PLAN, planOf, STORE } from '../support/machine.ts';

const NO_TEST = 'ℹ tests 0\nℹ suites 0\nℹ pass 0\nℹ fail 0\nℹ cancelled 0\nℹ skipped 0\nℹ todo 0\n';
const FAILING = 'ℹ tests 2\nℹ suites 0\nℹ pass 1\nℹ fail 1\nℹ cancelled 0\nℹ skipped 0\nℹ todo 0\n';
const NO_PYTEST = '/usr/bin/python3: No module named pytest';
const withCheck = (check) => planOf(...ITEMS, `Tidy up - verify: \`${check}\``);

describe.each([true, false])('where the host runs the checks: %s', (runner) => {
  function start({ plan = PLAN, checks = {}, outputs = {}, ...settings } = {}) {
    const machine = new Machine({ runner, outputs });
    Object.assign(machine.project.checks, checks);
    return machine.handedOff({ review: true, ...settings }, plan);
  }
  const accepted = (m) => (m.finish().role === 'reviewer' ? m.stop(ACCEPT) : m);
  const checked = (m) => m.shell(STORE).shell(PAGE).shell(ALL);

  test('a check that ran no test: the executor is told once, and the run is unverified', () => {
    const m = checked(start({ outputs: { [PAGE]: NO_TEST } }).work()).stop(DONE);
    expect([m.prompts, m.toModel]).toEqual([['doubts'], expect.stringContaining(`\`${PAGE}\` ran no test`)]);
    expect(accepted(m).result).toBe('unverified: no_test');
    expect(m.toUser).not.toMatch(/Passed: .*page.test/);
  });

  test('so too where the runner calls that a failure', () => {
    const check = 'python3 -m unittest -k nothing';
    const outputs = { [check]: '\nRan 0 tests in 0.000s\n\nNO TESTS RAN\n' };
    expect(accepted(start({ plan: withCheck(check), checks: { [check]: () => false }, outputs }).work()).result).toBe(
      'unverified: no_test',
    );
  });

  test("a model's chain does not hide it behind another check's tests", () => {
    const both = `${NO_TEST}${FAILING.replace('fail 1', 'fail 0')}`;
    const m = start({ outputs: { [PAGE]: NO_TEST } }).work();
    expect(accepted(m.shell(`${PAGE} && ${ALL}`, { output: both })).result).toBe('unverified: no_test');
  });

  test.each([
    ["the user's", { checks: ['npm test | tail -5'] }, 'npm test'],
    ["the plan's", { plan: withCheck('npm test; node other.js') }, 'npm test'],
  ])('%s check is run so that its status shows a failure', (_whose, { plan, ...settings }, failing) => {
    const run = (passes) => {
      const m = new Machine({ runner });
      m.project.checks[failing] = () => passes;
      return accepted(m.handedOff({ review: true, max_rescues: 0, ...settings }, plan).work()).result;
    };
    expect([run(false), run(true)]).toEqual(['incomplete: checks_failed', 'verified']);
  });

  test('a status that still cannot fail, or that hides the failures in its own summary, is unverified', () => {
    expect(accepted(start({ plan: withCheck('npm test | grep pass') }).work()).result).toBe(
      'unverified: hidden_status',
    );
    expect(accepted(start({ outputs: { [ALL]: FAILING } }).work()).result).toBe('unverified: hidden_status');
  });

  test('a flaky check is named, and proves nothing of an item that was never done', () => {
    const flaky = (m) => m.shell(PAGE, { status: 'failed' }).shell(PAGE);
    const always = { [PAGE]: () => true, [ALL]: () => true };
    expect(accepted(flaky(start({ checks: always }).edit('src/routes.js'))).result).toBe('unverified: flaky');
    const done = accepted(flaky(start().work()));
    expect([done.result, done.toUser]).toEqual(['verified', expect.stringContaining(`flaky: \`${PAGE}\``)]);
    const installed = start().work().shell(PAGE, { status: 'failed', output: NO_PYTEST }).shell(PAGE);
    expect(accepted(installed).toUser).not.toContain('flaky');
  });

  test.each([
    [ALL, { status: 'failed' }],
    [`${ALL} 2>&1 | tail -20`, { status: 'passed', output: FAILING }],
  ])('the executor, the rescuer and the user hear that %s failed before the first edit', (line, outcome) => {
    const m = new Machine({ runner }).arm().shell(line, outcome).edit().shell(STORE).stop(PLAN).go();
    m.edit('src/page.js').shell(STORE).shell(PAGE).shell(ALL);
    expect(m.stop(DONE).toModel).toContain('failed before the first edit');
    expect([m.finish().role, m.toModel]).toEqual(['rescuer', expect.stringContaining('failed before the first edit')]);
    expect(m.toUser).toContain('failed before the first edit');
    expect(start().edit('src/page.js').shell(ALL).stop(DONE).toModel).not.toContain('before the first edit');
  });

  test('a long output shows its failure, and where the rest is', () => {
    const passes = 'ok 2 - it holds\n'.repeat(8000);
    const output = `TAP version 13\nnot ok 1 - the early one\n  error: 1 !== 2\n${passes}# fail 1\n`;
    const m = start({ outputs: { [ALL]: output } }).edit('src/page.js');
    const { toModel } = m.shell(STORE).shell(PAGE).shell(ALL).stop(DONE);
    expect(toModel).toMatch(/not ok 1 - the early one\n {2}error: 1 !== 2[\s\S]*The whole output.* is in \/outputs\/1/);
    expect(toModel.length).toBeLessThan(6000);
  });

  test('checks that cannot start go to the planner at once, which corrects them all', () => {
    const [page, all] = ['python3 -m pytest page', 'python3 -m pytest'];
    const plan = planOf(ITEMS[0], ITEMS[1].replace(PAGE, page), ITEMS[2].replace(ALL, all));
    const m = start({
      plan,
      checks: { [page]: () => false, [all]: () => false },
      outputs: { [page]: NO_PYTEST, [all]: NO_PYTEST },
    });
    m.work().shell(STORE).shell(page).shell(all).stop(DONE);
    expect([m.role, m.toModel]).toEqual([
      'rescuer',
      expect.stringMatching(/could not start[\s\S]*cannot start either.*\n- 3\./),
    ]);
    m.say(`2. [ ] ${ITEMS[1]}\n3. [ ] ${ITEMS[2]}`);
    expect(m.run.plan.items.map(({ commands }) => commands)).toEqual([[STORE], [PAGE], [ALL]]);
  });

  test('a test that is meant to fail until item 2 is a checkpoint', () => {
    const plan = planOf(`Cover the page in test/new.test.js - verify: \`${PAGE}\``, ITEMS[1], ITEMS[2]);
    const m = new Machine({ runner }).arm().edit('test/new.test.js', 'a test').shell(PAGE).stop(plan);
    expect(m.phase).toBe('checkpoint_ready');
    expect(m.go().toModel).toContain('meant to fail');
    expect(m.edit().work().finish().result).toBe('verified');
    expect(new Machine({ runner }).arm().edit('src/store.js', 'broken').shell(STORE).stop(PLAN).prompts).toEqual([
      'rejected',
    ]);
  });

  test('an untracked file that a formatter has touched still counts when the executor breaks it', () => {
    const format = (files) => {
      files['src/draft.js'] = files['src/draft.js'].trim();
      return files['src/draft.js'] === 'works';
    };
    const m = new Machine({ runner }).byHand({ 'src/draft.js': 'works  ' });
    m.project.checks['npm run format'] = format;
    checked(m.handedOff({ max_rescues: 0 }, withCheck('npm run format')).work().shell('npm run format'));
    expect(m.shell('node codemod.js', { changes: { 'src/draft.js': 'broken' } }).finish().result).toBe(
      'incomplete: checks_failed',
    );
  });
});
