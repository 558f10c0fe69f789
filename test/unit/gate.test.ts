// Each ending is tried where the host runs the missing checks, and where the model is asked for them.
import { describe, expect, test } from 'vitest';
import { A_TEST, ALL, DONE, ITEMS, Machine, needs, PAGE, PLAN, planOf, STORE } from '../support/machine.ts';

const WAYS = {
  'the host runs the checks': [{ runner: true }, {}],
  'the model is asked': [{ runner: false }, {}],
  'a subagent is asked': [{}, { handoff_mode: 'spawn' }],
};

const checked = (m) => m.shell(STORE).shell(PAGE).shell(ALL);
const withCheck = (check) => planOf(...ITEMS, `Tidy up - verify: ${check}`);

describe.each(Object.entries(WAYS))('where %s', (_way, [traits, route]) => {
  function start({ plan = PLAN, checks = {}, ...settings } = {}) {
    const machine = new Machine(traits);
    Object.assign(machine.project.checks, checks);
    return machine.handedOff({ max_rescues: 0, ...route, ...settings }, plan);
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
    ['adds another script', (m) => m.work().edit('package.json', '{ "scripts": { "test": "node --test", "dev": "x" } }')],
    ['leaves a dev server running', (m) => m.shell('npm run dev', { job: 'server' }).work()],
    ['repeats the plan as a progress report', (m) => m.say(planOf('Page - verify: `false`', 'Route - verify: `false`')).work()],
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
    ['edits while a check is running', (m) => m.work().edit('src/routes.js', 'broken').shell(ALL, { status: 'passed', runningBy: m.at - 5 })],
    ['rewrites the plan without the failing item', (m) => m.edit('src/page.js').say(planOf(ITEMS[0], ITEMS[1]))],
    ['skips the failing item unasked', (m) => m.edit('src/page.js').say('PREWALK_SKIPPED: 3')],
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

  test('a check in words is left to the user, and a plan of nothing else is unverified', () => {
    const machine = start({ plan: withCheck('`grep -rn oldName src` finds nothing') })
      .work()
      .finish();
    expect([machine.result, machine.states[3]]).toEqual(['verified', 'by_hand']);
    expect(machine.toUser).toMatch(
      /Passed: `node.*\n.*not reviewed.*\nLeft to you: item 4.*\nChanged: src\/page.js, src\/routes.js/,
    );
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
    const machine = start({ checks: { [ALL]: needs('helper') } }).byHand({ 'src/helper.js': 'works' });
    checked(machine.work().call({ wrote: ['/project/src/helper.js'] }));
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
    expect(machine.retry().finish().result).toBe('verified');
  });

  test.each([
    [{ fault: 'the disk is full' }, 'incomplete: files_unreadable'],
    [{ facts: { exact: true, lost: true } }, 'unverified: snapshot_lost'],
    [{ facts: { exact: false, gitMissing: true } }, 'unverified: no_git'],
    [{ facts: { exact: false } }, 'verified'],
  ])('with looks of %j, a run ends %s', ({ fault = null, facts = {} }, result) => {
    const machine = start().work();
    Object.assign(machine.project, { fault, facts: { ...machine.project.facts, ...facts } });
    machine.send({ type: 'glance' }).project.facts.lost = false;
    expect(machine.finish().result).toBe(result);
  });
});
