import { expect, test } from 'vitest';
import { globsWithin, matchesGlob } from '../../shared/plan/globs.ts';
import { ACCEPT, Machine, PLAN, PLAN_CALL, STORE, STUCK } from '../support/machine.ts';

const KEPT = { keep_on_planner: ['src/auth/**', '*.sql'] };
const inAuto = () => new Machine({ presets: KEPT }).command({ type: 'set_auto', mode: 'on' }).type('A job');
const withItem = (text) => ({ items: [...PLAN_CALL.items.slice(0, 2), { text, check: 'make test' }] });

test.each([
  ['src/auth/**', 'src/auth/deep/a.js', true],
  ['src/auth', 'src/auth/a.js', true],
  ['./src/auth/', 'src/auth/a.js', true],
  ['/src/*.js', 'src/a.js', true],
  ['auth/', 'src/auth/a.js', true],
  ['*.{sql,tf}', 'db/1.sql', true],
  ['**/secrets/*', 'secrets/a', true],
  ['src/auth/**', 'src/author.js', false],
  ['src/auth/**', 'vendor/src/auth/a.js', false],
  ['src/*.js', 'src/deep/a.js', false],
])('%s against %s is %s', (glob, path, expected) => expect(matchesGlob(glob, path)).toBe(expected));

test.each([
  ['packages/*/auth/**', 'auth/a.js', true],
  ['packages/api', 'a.js', true],
  ['*.sql', 'db/1.sql', true],
  ['packages/**/auth', 'src/auth/a.js', true],
  ['packages/web/**', 'a.js', false],
  ['src/auth/**', 'src/auth/a.js', false],
])('in a session in packages/api, %s against %s is %s', (glob, path, expected) => {
  expect(globsWithin('packages/api', glob).some((each) => matchesGlob(each, path))).toBe(expected);
});

test.each([
  'Change src/auth/login.js',
  'Add `001_users.sql`',
  'Tidy src/auth/',
  'Edit /project/src/auth/a.js',
  'Change login.js',
])('a job is not handed off with the item "%s"', (text) => {
  const machine = inAuto().plan(withItem(text));
  const { toUser } = machine;
  machine.call({ mayWrite: false, read: ['/project/src/auth/login.js'] });
  const [atEdit, afterEdit] = [machine.edit().toUser, machine.nextRequest().toUser];
  expect(machine.role).not.toBe('executor');
  expect(toUser + atEdit + afterEdit + machine.stop().toUser).toContain('keep_on_planner');
});

test.each(['Add src/author.js', 'Add src/b.js, like src/auth/login.js'])(
  'a job is handed off with the item "%s"',
  (text) => {
    expect(inAuto().plan(withItem(text)).edit().nextRequest().role).toBe('executor');
  },
);

test.each([true, false])('the planner finishes a typed run itself (fast: %s)', (fast) => {
  const machine = new Machine()
    .arm({ ...KEPT, fast })
    .plan(withItem('Change src/auth/a.js'))
    .edit();
  expect(machine.nextRequest().phase).toBe('planning');
  expect([machine.shell(STORE).stop().role, machine.toUser]).toEqual([
    'finisher',
    expect.stringContaining('src/auth/a.js'),
  ]);
});

test('a plan that is changed to name one is not handed off until that item is skipped', () => {
  const machine = new Machine()
    .checkpoint(KEPT, PLAN)
    .type('and the login')
    .plan(withItem('Change src/auth/a.js'))
    .stop();
  expect([machine.go().role, machine.toUser]).toEqual([null, expect.stringContaining('keep_on_planner')]);
  expect(machine.go({ skip: [3] }).role).toBe('executor');
});

test("an executor's change to one is a warning, which only the review clears", () => {
  const strayed = (review) =>
    new Machine()
      .handedOff({ ...KEPT, review })
      .work()
      .edit('src/auth/a.js')
      .finish();
  expect(strayed(false).result).toBe('unverified: kept_paths');
  const reviewed = strayed(true);
  expect(reviewed.toModel).toContain('src/auth/a.js changed after the handoff');
  expect(reviewed.stop(ACCEPT).result).toBe('verified');
});

test("the planner's own change before the handoff is none", () => {
  const machine = new Machine().arm(KEPT).edit('db/1.sql').edit().shell(STORE).stop(PLAN).go();
  expect(machine.work().finish().result).toBe('verified');
});

test('nor is its change in a rescue, unless the executor goes over it', () => {
  const rescued = () => new Machine().handedOff(KEPT).stop(STUCK).edit('src/page.js').edit('db/1.sql').stop();
  expect(rescued().edit('src/routes.js').finish().result).toBe('verified');
  expect(rescued().edit('src/routes.js').edit('db/1.sql', 'other').finish().result).toBe('unverified: kept_paths');
});
