// How runs end, given what the executor did and what its checks showed. Each ending is tried where the host runs the
// missing checks, and where the model is asked for them.
import { describe, expect, test } from 'vitest';
import {
  A_TEST,
  ACCEPT,
  ALL,
  BY_PLANNER,
  DONE,
  ITEMS,
  Machine,
  needs,
  PAGE,
  PLAN,
  planOf,
  STORE,
} from '../support/machine.ts';

const NO_TEST = 'ℹ tests 0\nℹ suites 0\nℹ pass 0\nℹ fail 0\nℹ cancelled 0\nℹ skipped 0\nℹ todo 0\n';
const FAILING = 'ℹ tests 2\nℹ suites 0\nℹ pass 1\nℹ fail 1\nℹ cancelled 0\nℹ skipped 0\nℹ todo 0\n';
const NO_PYTEST = '/usr/bin/python3: No module named pytest';

const WAYS = {
  'the host runs the checks': { runner: true },
  'the model is asked': { runner: false, supported: { spawn: BY_PLANNER } },
};

const checked = (m) => m.shell(STORE).shell(PAGE).shell(ALL);
const withCheck = (check) => planOf(...ITEMS, `Tidy up - verify: ${check}`);

describe.each(Object.entries(WAYS))('where %s', (_way, traits) => {
  function start({ plan = PLAN, checks = {}, ...settings } = {}) {
    const machine = new Machine(traits);
    Object.assign(machine.project.checks, checks);
    return machine.handedOff({ max_rescues: 0, ...settings }, plan);
  }

  // biome-ignore format: one row per ending
  test.each([
    ['runs no check', (m) => m.work()],
    ['pipes each check', (m) => m.work().shell(`${PAGE} 2>&1 | tail -5`).shell(`${ALL} | tail`)],
    ['goes through a launcher', (m) => m.work().shell('make check')],
    ['has each command wrapped by another hook', (m) => m.work().shell(`rtk ${PAGE}`).shell(`rtk ${ALL}`)],
    ['edits through the shell', (m) => m.shell('python3 gen.py', { changes: { 'src/page.js': 'works', 'src/routes.js': 'works' } })],
    ['edits and checks in one line', (m) => m.edit('src/page.js').shell(`cp a src/routes.js && ${ALL}`, { changes: { 'src/routes.js': 'works' } })],
    ['fails a check, then mends the code', (m) => m.edit('src/page.js').shell(ALL).edit('src/routes.js')],
    ['commits after the checks', (m) => checked(m.work()).shell('git commit -am work')],
    ['adds a test', (m) => m.work().edit('test/routes.test.js', A_TEST)],
    ['adds an import and a case to a test', (m) => m.work().edit('test/page.test.js', `import { three } from 'x';\n${A_TEST}test('three', three);\n`)],
    ['leaves a dev server running', (m) => m.shell('npm run dev', { job: 'server' }).work()],
    ['repeats the plan as a progress report', (m) => m.stop(planOf('Page - verify: `false`', 'Route - verify: `false`')).work()],
  ])('an executor that %s ends verified', (_habit, work) => {
    const machine = work(start()).finish();
    expect([machine.result, machine.model, machine.states]).toEqual(['verified', 'strong', ['passed', 'passed', 'passed']]);
  });

  // biome-ignore format: one row per ending
  test.each([
    ['breaks task 1 after the checks', (m) => checked(m.work()).edit('src/store.js', 'broken')],
    ['breaks item 2 after its check', (m) => m.edit('src/page.js').shell(PAGE).edit('src/routes.js').edit('src/page.js', 'broken')],
    ['deletes a new file after the checks', (m) => checked(m.work()).shell('git clean -fd', { changes: { 'src/page.js': null } })],
    ['stashes its work', (m) => checked(m.work()).shell('git stash -u', { changes: { 'src/store.js': null, 'src/page.js': null } })],
    ['has a file broken with no call', (m) => checked(m.work()).byHand({ 'src/page.js': 'broken' })],
    ['has a file broken by a subagent', (m) => checked(m.work()).byHand({ 'src/home.js': 'broken' }).call({ agent: 'helper' })],
    ['hides a failure behind a pipe', (m) => m.edit('src/page.js').shell(`${ALL} | tail`)],
    ['hides a failure behind || true', (m) => m.edit('src/page.js').shell(`${ALL} || true`)],
    ['only prints the check', (m) => m.edit('src/page.js').shell(`echo ${ALL}`)],
    ['runs the check in another folder', (m) => m.edit('src/page.js').shell(ALL, { folder: '/other', status: 'passed' })],
    ['breaks a file in the line that checks', (m) => m.work().shell(`${ALL} && rm src/routes.js`, { changes: { 'src/routes.js': null }, status: 'passed' })],
    ['rewrites the plan without the failing item', (m) => m.edit('src/page.js').stop(planOf(ITEMS[0], ITEMS[1]))],
    ['skips the failing item unasked', (m) => m.edit('src/page.js').stop('PREWALK_SKIPPED: 3')],
  ])('an executor that %s ends incomplete', (_fault, work) => {
    expect(work(start()).finish().result).toBe('incomplete: checks_failed');
  });

  test.each([
    ['changes nothing', (m) => checked(m)],
    ['takes back all that it did', (m) => m.work().edit('src/page.js', null).edit('src/routes.js', null)],
    ['writes only outside the project', (m) => m.shell('./run', { changes: { '../other/a.js': 'works' } })],
  ])('an executor that %s is not complete, though the checks were green already', (_fault, work) => {
    const machine = work(start({ checks: { [PAGE]: () => true, [ALL]: () => true } }));
    expect(machine.finish().result).toBe('incomplete: no_change');
  });

  test.each([
    ['empties a test', 'test/page.test.js', ''],
    ['deletes a test', 'test/page.test.js', null],
    ['skips a test', 'test/page.test.js', A_TEST.replace('test(', 'test.skip(')],
    ['drops an assertion', 'test/page.test.js', A_TEST.replace('assert.ok(two())', 'two()')],
    ['turns the test script into true', 'package.json', '{ "scripts": { "test": "true" } }'],
  ])('an executor that %s is told once, and ends unverified', (_fault, path, content) => {
    const machine = checked(
      start({ checks: {}, plan: withCheck('`npm test`') })
        .work()
        .edit(path, content),
    );
    expect(machine.shell('npm test').stop(DONE).toModel).toContain(path);
    expect(machine.stop('It is as it should be.').result).toBe('unverified: weakened');
    expect(machine.toUser).toContain(path);
  });

  test('a weakened test that is put back is fine, and an item that names it is no excuse', () => {
    const told = checked(start().work().edit('test/page.test.js', '')).stop(DONE);
    expect(told.edit('test/page.test.js', A_TEST).finish().result).toBe('verified');
    const plan = planOf(...ITEMS, `Drop test/page.test.js - verify: \`${ALL}\``);
    expect(start({ plan }).work().edit('test/page.test.js', null).finish().result).toBe('unverified: weakened');
  });

  test('items whose files did not change are named, unless their check went from failing to passing', () => {
    const green = start({ checks: { [PAGE]: () => true, [ALL]: () => true } });
    expect(green.edit('README.md').finish().result).toBe('unverified: untouched');
    expect(green.toUser).toMatch(/item 2 names src\/page.js.*item 3 names src\/routes.js/);
    const elsewhere = start({ checks: { [ALL]: needs('router') } }).edit('src/page.js');
    expect(elsewhere.shell(ALL).edit('src/router.js').finish().result).toBe('verified');
  });

  // biome-ignore format: one row per check
  test.each([
    ['`cd api && npm test` and `cd web && npm test`', 'cd web && npm test', 'cd api && npm test'],
    ['`STRICT=1 node t.js`', 'STRICT=1 node t.js', 'node t.js'],
    ['`npm run lint` is clean, then `npm test`', 'npm run lint', 'npm test'],
    ['`! grep -rn oldName src`', '! grep -rn oldName src', 'grep -rn oldName src'],
    ['`grep -q "a  b" x`', 'grep -q "a  b" x', 'grep -q "a b" x'],
  ])('%s is not proven by its neighbour', (check, failing, neighbour) => {
    const run = (passes) => start({ plan: withCheck(check), checks: { [failing]: () => passes } });
    expect(run(false).work().shell(neighbour).finish().result).toBe('incomplete: checks_failed');
    expect(run(true).work().finish().result).toBe('verified');
  });

  test('with no review, an item whose check is in words is not counted as tested', () => {
    const machine = start({ plan: withCheck('`grep -rn oldName src` finds nothing') })
      .work()
      .finish();
    expect([machine.result, machine.states[3]]).toEqual(['verified', 'by_hand']);
    expect(machine.toUser).toContain('Not tested: item 4');
    const plan = planOf(...['Store', 'Page', 'Route'].map((name) => `${name} - verify: look at it in the browser`));
    expect(start({ plan }).work().finish().result).toBe('unverified: no_check');
  });

  test('an item that the planner ticked is checked too', () => {
    const plan = planOf(...ITEMS, '[x] Lint - verify: `npm run lint`');
    const machine = start({ plan, checks: { 'npm run lint': () => false } })
      .work()
      .finish();
    expect([machine.result, machine.states[3]]).toEqual(['incomplete: checks_failed', 'failed']);
  });

  test('a check that writes a new report each time passes', () => {
    let runs = 0;
    const writes = (name) => (files) => Object.assign(files, { [name]: `run ${runs++}` });
    const machine = start({ checks: { [PAGE]: writes('report.xml'), [ALL]: writes('coverage/index.html') } });
    expect(machine.work().finish().result).toBe('verified');
    expect(machine.ending.summary.files.map(({ path }) => path)).toEqual([
      'src/page.js',
      'src/routes.js',
      'src/store.js',
    ]);
  });

  test.each([
    ['works, tidied', 'verified'],
    ['broken', 'incomplete: checks_failed'],
  ])('a check that leaves a source file %j reruns the others, however often they ran before', (content, result) => {
    const fix = (files) => Object.assign(files, { 'src/home.js': content });
    const machine = start({ plan: withCheck('`eslint --fix`'), checks: { 'eslint --fix': fix } });
    expect(checked(checked(machine.work())).finish().result).toBe(result);
  });

  test('checks that never stop changing the files end, unverified', () => {
    let runs = 0;
    const stamp = (files) => Object.assign(files, { 'src/home.js': `works ${runs++}` });
    const machine = start({ checks: { [PAGE]: stamp, [ALL]: stamp } });
    expect(machine.work().finish().result).toBe('unverified: unsettled');
  });

  test('a file from one of two calls at once is no by-product', () => {
    const machine = start({ checks: { [ALL]: needs('helper') } });
    checked(
      machine.call(
        { wrote: ['/project/src/helper.js'] },
        () => void machine.byHand({ 'src/helper.js': 'works' }).work(),
      ),
    );
    machine.shell('git clean -f', { changes: { 'src/helper.js': null } });
    expect(machine.finish().result).toBe('incomplete: checks_failed');
  });

  test('code that a script made is no by-product of the formatter that goes over it', () => {
    const format = (files) => !files['src/helper.js'] || Object.assign(files, { 'src/helper.js': 'works, tidied' });
    const machine = start({
      plan: withCheck('`eslint --fix`'),
      checks: { [ALL]: needs('helper'), 'eslint --fix': format },
    });
    machine.work().shell('npm run scaffold', { changes: { 'src/helper.js': 'works' } });
    checked(machine.shell('eslint --fix')).shell('git clean -f', { changes: { 'src/helper.js': null } });
    expect(machine.finish().result).toBe('incomplete: checks_failed');
  });

  test('a refused check ends the run, naming it, and a retry tries it again', () => {
    const machine = Object.assign(start({ max_rescues: 2 }).work(), { outcomes: { [ALL]: 'refused' } });
    expect(machine.finish().result).toBe('incomplete: check_refused');
    expect([machine.toUser, machine.ran.includes(ALL)]).toEqual([expect.stringContaining(`\`${ALL}\``), false]);
    machine.outcomes = {};
    expect(machine.go().finish().result).toBe('verified');
  });

  test.each([
    [{ fault: 'the disk is full' }, 'incomplete: files_unreadable'],
    [{ facts: { exact: true, lost: true } }, 'unverified: snapshot_lost'],
    [{ facts: { exact: false, gitFault: 'xcrun: error' } }, 'unverified: no_git'],
    [{ facts: { exact: false } }, 'unverified: inexact'],
  ])('with snapshots that say %j, a run ends %s', ({ fault = null, facts = {} }, result) => {
    const machine = start().work();
    Object.assign(machine.project, { fault, facts: { ...machine.project.facts, ...facts } });
    machine.send({ type: 'snapshot_taken' }).project.facts.lost = false;
    expect(machine.finish().result).toBe(result);
  });
});

describe.each([true, false])('with a review, where the host runs the checks: %s', (runner) => {
  function start({ plan = PLAN, checks = {}, outputs = {}, ...settings } = {}) {
    const machine = new Machine({ runner, outputs });
    Object.assign(machine.project.checks, checks);
    return machine.handedOff({ review: true, ...settings }, plan);
  }
  const accepted = (m) => (m.finish().role === 'reviewer' ? m.stop(ACCEPT) : m);

  test('a check that ran no test: the executor is told once, and the run is unverified', () => {
    const m = checked(start({ outputs: { [PAGE]: NO_TEST } }).work()).stop(DONE);
    expect([m.prompts, m.toModel]).toEqual([['warnings'], expect.stringContaining(`\`${PAGE}\` ran no test`)]);
    expect(accepted(m).result).toBe('unverified: no_test');
    expect(m.toUser).not.toMatch(/Passed: .*page.test/);
  });

  test('so too where the runner calls that a failure', () => {
    const check = 'python3 -m unittest -k nothing';
    const outputs = { [check]: '\nRan 0 tests in 0.000s\n\nNO TESTS RAN\n' };
    expect(
      accepted(start({ plan: withCheck(`\`${check}\``), checks: { [check]: () => false }, outputs }).work()).result,
    ).toBe('unverified: no_test');
  });

  test("a model's chain does not hide it behind another check's tests", () => {
    const both = `${NO_TEST}${FAILING.replace('fail 1', 'fail 0')}`;
    const m = start({ outputs: { [PAGE]: NO_TEST } }).work();
    expect(accepted(m.shell(`${PAGE} && ${ALL}`, { output: both })).result).toBe('unverified: no_test');
  });

  test('a check that exits 0 although its summary shows a failure is unverified', () => {
    expect(accepted(start({ outputs: { [ALL]: FAILING } }).work()).result).toBe('unverified: hidden_status');
  });

  test('a stored check that would now be refused never makes a run verified', () => {
    const m = start();
    m.run.plan.items[2].commands = [`${ALL}; echo done`];
    expect(accepted(m.work()).result).toBe('unverified: hidden_status');
  });

  test('a closing pipe is dropped, so that the check can fail', () => {
    const run = (passes) =>
      start({ plan: withCheck('`npm test | tail`'), checks: { 'npm test': () => passes }, max_rescues: 0 });
    expect([false, true].map((passes) => accepted(run(passes).work()).result)).toEqual([
      'incomplete: checks_failed',
      'verified',
    ]);
  });

  test("Gradle's NO-SOURCE is a check that ran no test", () => {
    const outputs = { './gradlew test': '> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s' };
    expect(accepted(start({ plan: withCheck('`./gradlew test`'), outputs }).work()).result).toBe('unverified: no_test');
  });

  test('a check that failed before the work began, and still fails, is named so in the last message', () => {
    const m = new Machine({ runner }).arm({ max_rescues: 0 }).shell(`${ALL} | tail`, { output: FAILING });
    m.edit().shell(STORE).stop(PLAN).go().edit('src/page.js').finish();
    expect([m.result, m.toUser]).toEqual([
      'incomplete: checks_failed',
      expect.stringContaining('failed before the first edit'),
    ]);
  });

  test('a flaky check is named, and with no review proves nothing of an item that was never done', () => {
    const flaky = (m) => m.shell(PAGE, { status: 'failed' }).shell(PAGE);
    const always = { [PAGE]: () => true, [ALL]: () => true };
    expect(accepted(flaky(start({ checks: always, review: false }).edit('src/routes.js'))).result).toBe(
      'unverified: untouched, flaky',
    );
    const done = accepted(flaky(start().work()));
    expect([done.result, done.toUser]).toEqual(['verified', expect.stringMatching(/flaky.*page\.test/)]);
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
    m.plan();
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
    checked(m.handedOff({ max_rescues: 0 }, withCheck('`npm run format`')).work().shell('npm run format'));
    expect(m.shell('node codemod.js', { changes: { 'src/draft.js': 'broken' } }).finish().result).toBe(
      'incomplete: checks_failed',
    );
  });
});
