// From arming to the moment when the executor takes over.
import { describe, expect, test } from 'vitest';
import { evidenceOf, waitingFor } from '../../shared/machine/view.ts';
import { ALL, DONE, ITEMS, Machine, PACKET, PAGE, PLAN, planOf, STORE } from '../support/machine.ts';

describe('at the first edit', () => {
  const planned = () => new Machine().arm({ fast: true }).say(PLAN);

  test('the planner is stopped, and the executor gets task 1 still open', () => {
    const machine = planned().request().shell('cat src/home.js').request().edit();
    expect(machine.effects).toEqual([{ type: 'stop_planner' }]);
    expect([machine.stop('').model, machine.ran, machine.states]).toEqual(['cheap', [], ['open', 'open', 'open']]);
    expect(machine.toModel).toMatch(/Remaining:\n1\. Add the store/);
    expect(machine.work().stop(DONE).result).toBe('verified');
  });

  // biome-ignore format: one row per call
  test.each([
    ['a change through the shell', true, (m) => m.shell('python3 gen.py', { changes: { 'src/new.js': 'works' } })],
    ['a deletion', true, (m) => m.shell('git rm src/home.js', { changes: { 'src/home.js': null } })],
    ['a change by a command that then fails', true, (m) => m.shell('./gen', { changes: { 'src/a.js': 'a' }, status: 'failed' })],
    ['an edit that fails', false, (m) => m.call({ wrote: ['/project/src/store.js'] })],
    ['a denied command', false, (m) => m.shell('touch src/a.js', { status: 'refused' })],
    ['a file outside the project', false, (m) => m.call({ wrote: ['/home/user/.claude/plans/a.md'] })],
    ["another session's change beside the project", false, (m) => m.shell('./gen', { changes: { '../other/a.js': 'a' } })],
    ['an install', false, (m) => m.shell('npm i', { changes: { 'node_modules/a.js': 'a', 'package-lock.json': '{}' } })],
    ['a log', false, (m) => m.shell('npm run dev > dev.log &', { changes: { 'dev.log': 'up' } })],
  ])('%s is the first edit: %s', (_call, isEdit, call) => expect(call(planned()).has('stop_planner')).toBe(isEdit));

  test('the later of two plans counts, and a table is the same plan', () => {
    const table = `| # | Step | Verify |\n|---|---|---|\n${ITEMS.map((item, at) => `| ${at + 1} | ${item.replace(' - verify:', ' |')} |`).join('\n')}`;
    const machine = new Machine().arm({ fast: true }).say(planOf('A - verify: `a`', 'B - verify: `b`'));
    expect(machine.say(table).edit().run.plan.items).toEqual(planned().run.plan.items);
  });

  test('a checklist from the user or a subagent is not the plan', () => {
    const machine = new Machine().arm({ fast: true }, { task: PLAN }).type(PLAN).say(PLAN, { agent: 'explorer' });
    expect(machine.run.plan).toBeNull();
  });

  test('further calls get their results, and a planner that goes on is handed off at its next stop', () => {
    const machine = planned().edit();
    expect(machine.edit('src/page.js').effects).toEqual([]);
    expect(machine.stop('I did two.').role).toBe('executor');
  });

  test('an edit before any plan draws one reminder, and the stop is then judged on task 1', () => {
    const machine = new Machine().arm({ fast: true });
    expect([machine.edit('src/store.js', 'broken').prompts, machine.edit('a.js').prompts]).toEqual([
      ['plan_first'],
      [],
    ]);
    expect(machine.stop(PLAN).toModel).toContain(`output of ${STORE}`);
    expect(machine.edit().stop('').role).toBe('executor');
  });

  test('a run that waits for pw-go stops at a checkpoint that claims nothing', () => {
    const { phase, run } = new Machine().arm({ handoff_at: 'first-edit' }).say(PLAN).edit().stop('');
    expect([phase, evidenceOf(run).evidence]).toEqual(['checkpoint_ready', 'unverified']);
  });

  test('a revision is not cut short before its plan is written', () => {
    const machine = new Machine().arm({ handoff_at: 'first-edit' }).say(PLAN).edit().stop('');
    expect(machine.command({ type: 'revise', changes: 'add docs' }).edit('src/store.js', 'works!').effects).toEqual([]);
    expect(machine.stop(planOf(...ITEMS, 'Docs - verify: `make docs`')).states).toHaveLength(4);
  });
});

describe('after task 1', () => {
  test('the host runs a check that the planner piped; elsewhere the planner is sent back for it', () => {
    const stopped = (runner) => new Machine({ runner }).arm().say(PLAN).edit().shell(`${STORE} | tail`).stop();
    expect([stopped(true).phase, stopped(true).toModel]).toEqual(['checkpoint_ready', '']);
    expect(stopped(false).toModel).toContain(`\`${STORE}\``);
    expect(stopped(false).shell(STORE).stop().phase).toBe('checkpoint_ready');
  });

  test('a check that keeps failing stalls after three tries', () => {
    const machine = new Machine().arm().edit('src/store.js', 'broken');
    expect([1, 2, 3, 4].map(() => machine.stop(PLAN).prompts.length)).toEqual([1, 1, 1, 0]);
    expect(machine.toUser).toContain('Next: /pw-revise');
  });

  test('a plan with no edit draws one prod, and none in plan mode', () => {
    const machine = new Machine().arm();
    expect(machine.stop(PLAN, { planMode: true }).effects).toEqual([]);
    expect([machine.stop(PLAN).prompts, machine.stop(PLAN).prompts]).toEqual([['start_now'], []]);
    expect(new Machine().arm().shell(STORE).stop(PACKET).toModel).toContain('No file has changed');
  });

  test('edits with no plan are not prodded: the user is told how to go on or leave', () => {
    const { toModel, toUser } = new Machine().arm().edit().stop('I changed the store.');
    expect([toModel, toUser]).toEqual(['', expect.stringMatching(/pw-go --now.*pw-off/)]);
  });

  test('a plan that is too long, or a packet with a section missing, is sent back', () => {
    expect(new Machine().checkpoint({ max_todos: 2 }, PLAN).toModel).toContain('the limit is 2');
    expect(new Machine().checkpoint({}, PACKET.replace(/## Risks.*/s, '')).toModel).toContain('is missing');
  });

  test('a check that hides its status is mended with no request', () => {
    const { run } = new Machine().checkpoint({}, PLAN.replace(PAGE, `${PAGE} | tail -3`));
    expect([run.phase, run.plan.items[1].commands]).toEqual(['waiting', [PAGE]]);
  });

  test('the planner finishes a job with one item left', () => {
    const machine = new Machine().checkpoint({}, planOf(ITEMS[0], ITEMS[1]));
    expect([machine.role, machine.model]).toEqual(['finisher', 'strong']);
    expect(machine.edit('src/page.js').stop().result).toBe('finished_by_planner');
  });

  test("the planner's question is never prodded", () => {
    const machine = new Machine().arm().say(PLAN).stop('PREWALK_QUESTION: A or B?');
    expect([machine.toModel, waitingFor(machine.run), waitingFor(machine.type('A').run)]).toEqual(['', 'answer', null]);
  });
});

describe('ways in', () => {
  test('a new task replaces a run only while it has no plan', () => {
    expect(new Machine().arm().stop('It is a store.').arm({}, { task: 'another' }).run.task).toBe('another');
    expect(new Machine().arm().say(PLAN).arm({}, { task: 'another' }).run.task).toBe('the task');
  });

  test.each([
    ['changed', ITEMS[0], { 'src/store.js': 'works' }],
    ['committed', '[x] Add the home page in src/home.js - verify: `node src/home.js`', {}],
  ])('in a conversation, an item that is %s already counts', (_how, first, changes) => {
    const machine = new Machine().byHand(changes).arm({}, { task: '' });
    machine.project.checks[ALL] = () => true;
    expect(machine.stop(planOf(first, ITEMS[1], ITEMS[2])).phase).toBe('checkpoint_ready');
    expect(machine.go().work().stop(DONE).result).toBe('verified');
  });

  test('with no task and no conversation, nothing is armed', () => {
    expect(new Machine().arm({}, { task: '', hasConversation: false }).toUser).toContain('Give a task');
  });

  test('after an API error in planning, pw-go --now is next, and the executor writes the plan', () => {
    const machine = new Machine().arm().breakOff('error');
    expect(machine.toUser).toContain('Next: /pw-go --now');
    expect(machine.go({ now: true, words: 'be brief' }).toModel).toMatch(/be brief.*There is no plan yet/s);
    expect(machine.say(PLAN).edit().work().stop(DONE).result).toBe('verified');
  });

  test('a follow-up whose executor writes no plan is unverified, unless the user gave a check', () => {
    const followUp = (checks) => new Machine().arm({ checks }, { now: true }).edit().stop(DONE).result;
    expect([followUp([]), followUp([STORE])]).toEqual(['unverified: no_check', 'verified']);
  });

  test.each([
    ['pw-off', (m) => m.arm().command({ type: 'off' }), ['cancel']],
    ['a job that the planner finished', (m) => m.arm().edit().stop(DONE), ['cancel']],
    [
      'a subagent, whose brief the root never saw',
      (m) => m.handedOff({ handoff_mode: 'spawn' }).work().finish(),
      ['cancel'],
    ],
    ['a swap, whose brief has cancelled it', (m) => m.handedOff().work().finish(), []],
    ['pw-off and a new run', (m) => m.arm().command({ type: 'off' }).arm(), []],
  ])('the planning instruction after %s', (_end, reach, prompts) => {
    const machine = reach(new Machine());
    expect([machine.type('hello').prompts, machine.type('again').prompts]).toEqual([prompts, []]);
  });
});

test.each([
  ['Add src/a.js - verify: `node --test test/a.test.js`', '/project'],
  ['Add a.js - verify: `node --test ../test/a.test.js`', '/project/src'],
  ['Add src/a.js - verify: `make test`', '/project/src'],
])('written from src, the checks of "%s" start in %s', (item, folder) => {
  const { run } = new Machine().arm().say(`1. [ ] ${item}\n2. [ ] ${item}`, { cwd: '/project/src' });
  expect(run.plan.folder).toBe(folder);
});
