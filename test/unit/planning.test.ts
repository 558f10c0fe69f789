// From arming to the moment when the executor takes over.
import { describe, expect, test } from 'vitest';
import { MAX_PACKET_CHARS } from '../../shared/limits.ts';
import { evidenceOf, waitingFor } from '../../shared/machine/facts/view.ts';
import {
  ALL,
  BY_PLANNER,
  callOf,
  DONE,
  ITEMS,
  Machine,
  PACKET,
  PAGE,
  PLAN,
  PLAN_CALL,
  planOf,
  STORE,
  STUCK,
} from '../support/machine.ts';

describe('at the first edit', () => {
  const planned = () => new Machine().arm({ fast: true }).plan();

  const handsOff = (machine) => machine.nextRequest().role === 'executor';

  test('the executor starts in place of the next request, and gets item 1 still open', () => {
    const machine = planned().request().shell('cat src/home.js').request().edit();
    expect([handsOff(machine), machine.ran, machine.states]).toEqual([true, [], ['open', 'open', 'open']]);
    expect(machine.toModel).toMatch(/Remaining:\n1\. Add the store/);
    expect(machine.work().stop(DONE).result).toBe('verified');
  });

  // biome-ignore format: one row per call
  test.each([
    ['a change through the shell', true, (m) => m.shell('python3 gen.py', { changes: { 'src/page.js': 'works' } })],
    ['a change by a command that then fails', true, (m) => m.shell('./gen', { changes: { 'src/page.js': 'a' }, status: 'failed' })],
    ['a file that no item names', false, (m) => m.edit('src/other.js')],
    ['the plan, saved to a file', false, (m) => m.edit('docs/plan.md')],
    ['an edit that fails', false, (m) => m.call({ wrote: ['/project/src/store.js'] })],
    ['a denied command', false, (m) => m.shell('touch src/store.js', { status: 'refused' })],
    ['an install', false, (m) => m.shell('npm i', { changes: { 'node_modules/a.js': 'a', 'package-lock.json': '{}' } })],
  ])('%s is the first edit: %s', (_call, isEdit, call) => expect(handsOff(call(planned()))).toBe(isEdit));

  test.each([
    ['src/anything.js', true],
    ['docs/plan.md', false],
    ['package-lock.json', false],
    ['dev.log', false],
  ])('where the items name no file, a change to %s is the first edit: %s', (path, isEdit) => {
    const vague = callOf('Add a store', 'Add a page', 'Add a route');
    expect(handsOff(new Machine().arm({ fast: true }).plan(vague).edit(path))).toBe(isEdit);
  });

  test('a checklist from the user is not the plan', () => {
    expect(new Machine().arm({ fast: true }, { task: PLAN }).type(PLAN).run.plan).toBeNull();
  });

  test('the whole batch of edits is made first, and a planner that stops there is handed off too', () => {
    const machine = planned().edit();
    expect(machine.edit('src/page.js').effects).toEqual([]);
    expect(machine.stop('I did two.').role).toBe('executor');
  });

  test('a planner that makes every edit along with its plan finishes the job itself', () => {
    const machine = planned().edit().work().nextRequest();
    expect([machine.role, machine.toUser]).toEqual(['finisher', expect.stringContaining('finishes the job itself')]);
    expect(machine.stop().ending.summary.outcome).toBe('finished_by_planner');
  });

  test('one edit to a file that every item names is not the whole job', () => {
    const plan = callOf(...['a store', 'a page', 'a route'].map((part) => `Add ${part} to src/app.js`));
    expect(handsOff(new Machine().arm({ fast: true }).plan(plan).edit('src/app.js'))).toBe(true);
  });

  describe('where the planner starts the executor with a call', () => {
    const asked = () =>
      new Machine({ supported: { spawn: BY_PLANNER }, holdsAttempts: true })
        .arm({ fast: true })
        .plan()
        .edit()
        .nextRequest(false);

    test('it is asked for that call at once, and the rest of its batch is still its own', () => {
      const machine = asked();
      expect(machine.has('request_launch')).toBe(true);
      const { files } = machine.edit('src/page.js').run;
      expect([files.handoff, files.changed_since_handoff]).toEqual([files.last, false]);
    });

    test('the handoff is withdrawn if that batch turns out to be the whole job', () => {
      const machine = asked();
      const { token } = machine.run.attempt;
      expect([machine.work().role, machine.run.handed_off_at]).toEqual(['finisher', null]);
      expect(machine.send({ type: 'launch_requested', launchToken: token, call: 'c', agent: null }).has('deny')).toBe(
        true,
      );
    });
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
    const machine = new Machine().arm({ handoff_at: 'first-edit' }).plan().edit().nextRequest();
    expect([machine.has('halt'), machine.phase, evidenceOf(machine.run).evidence]).toEqual([
      true,
      'checkpoint_ready',
      'unverified',
    ]);
  });

  test('where the adapter cannot end the turn, the planner is asked to, once', () => {
    const machine = new Machine().arm({ handoff_at: 'first-edit' }).plan().edit();
    expect([machine.nextRequest(false).prompts, machine.nextRequest(false).prompts]).toEqual([['stop_now'], []]);
    expect(machine.stop('').phase).toBe('checkpoint_ready');
  });

  test('a revision is not cut short before its plan is written', () => {
    const machine = new Machine().arm({ handoff_at: 'first-edit' }).plan().edit().stop('');
    expect(machine.command({ type: 'revise', changes: 'add docs' }).edit('src/store.js', 'works!').effects).toEqual([]);
    expect(machine.stop(planOf(...ITEMS, 'Docs - verify: `make docs`')).states).toHaveLength(4);
  });
});

describe('after task 1', () => {
  test('the host runs a check that the planner piped; elsewhere the planner is sent back for it', () => {
    const stopped = (runner) => new Machine({ runner }).arm().plan().edit().shell(`${STORE} | tail`).stop();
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

  test('a check that could hide a failure is sent back with what to write instead', () => {
    const machine = new Machine().checkpoint({}, PLAN.replace(PAGE, `${PAGE}; echo done`));
    expect([machine.run.plan, machine.toModel]).toEqual([null, expect.stringContaining('&&')]);
  });

  test('a plan in another form is sent back once, with the form', () => {
    const table = `| # | Step | Verify |\n|---|---|---|\n${ITEMS.map((item, at) => `| ${at + 1} | ${item.replace(' - verify:', ' |')} |`).join('\n')}`;
    const machine = new Machine({ planForm: 'turn' }).arm();
    expect(machine.stop(table).toModel).toContain('1. [ ] <what');
    expect([machine.stop(table).prompts, machine.toUser]).toEqual([
      [],
      expect.stringContaining('Planning has stopped'),
    ]);
  });

  test('a plan accepted in plan mode is restated through the tool', () => {
    const machine = new Machine().arm().send({ type: 'plan_written_elsewhere', agent: null, source: 'plan_mode' });
    expect(machine.toModel).toMatch(/checks and manual steps.*mcp__prewalk__plan/s);
  });

  test.each([
    ['an answer', 'The store keeps the settings.', 'finished_by_planner'],
    ['an answer with the marker', DONE, 'finished_by_planner'],
    ['a question back', 'I see two stores.\n\nWhich do you mean?', 'planning'],
  ])('a task that draws only %s leaves: %s', (_what, message, result) => {
    const machine = new Machine().arm({ checks: [ALL] }).stop(message);
    expect([machine.result, machine.toUser, machine.ran]).toEqual([result, '', []]);
  });

  test('a trailing pipe to tail is dropped with no request', () => {
    const { run } = new Machine().checkpoint({}, PLAN.replace(PAGE, `${PAGE} | tail -3`));
    expect([run.phase, run.plan.items[1].commands]).toEqual(['waiting', [PAGE]]);
  });

  test('the planner finishes a job with one item left', () => {
    const machine = new Machine().checkpoint({}, planOf(ITEMS[0], ITEMS[1]));
    expect([machine.role, machine.worker]).toEqual(['finisher', 'strong']);
    expect(machine.edit('src/page.js').stop().result).toBe('finished_by_planner');
  });

  test("the planner's question is never prodded", () => {
    const machine = new Machine().arm().plan().stop('PREWALK_QUESTION: A or B?');
    expect([machine.toModel, waitingFor(machine.run), waitingFor(machine.type('A').run)]).toEqual(['', 'answer', null]);
  });
});

describe('ways in', () => {
  test('a new task replaces a run only while it has no plan', () => {
    expect(new Machine().arm().stop('Which store?').arm({}, { task: 'another' }).run.task).toBe('another');
    expect(new Machine().arm().plan().arm({}, { task: 'another' }).run.task).toBe('the task');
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
    expect(machine.plan().edit().work().stop(DONE).result).toBe('verified');
  });

  test('a follow-up whose executor writes no plan is unverified, unless the user gave a check', () => {
    const followUp = (checks) => new Machine().arm({ checks }, { now: true }).edit().stop(DONE).result;
    expect([followUp([]), followUp([STORE])]).toEqual(['unverified: no_check', 'verified']);
  });

  test.each([
    ['pw-off', (m) => m.arm().command({ type: 'off' }), ['cancel']],
    ['a job that the planner finished', (m) => m.arm().edit().stop(DONE), ['cancel']],
    ['a finished run', (m) => m.handedOff().work().finish(), ['cancel']],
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
  const { run } = new Machine().arm().plan(callOf(item, item), { cwd: '/project/src' });
  expect(run.plan.folder).toBe(folder);
});

describe('the plan tool', () => {
  const OTHER = { items: [...PLAN_CALL.items, { text: 'Add the home in src/home.js', check: ALL }] };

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

  test('a plan that comes just after the first edit finds that edit made', () => {
    expect(new Machine().arm({ fast: true }).edit().plan().nextRequest().role).toBe('executor');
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
    expect([machine.role, machine.run.attempt.item]).toEqual(['rescuer', 2]);
    const before = machine.run.plan.items.map(({ commands }) => commands);
    machine.plan({ items: PLAN_CALL.items.map(({ text }) => ({ text, check: `${PAGE} --right` })) });
    expect(machine.run.plan.items.map(({ commands }) => commands)).toEqual(before.with(1, [`${PAGE} --right`]));
  });

  test("an executor's call counts only where there is no plan", () => {
    const planned = new Machine().handedOff().plan(OTHER);
    expect([planned.prompts, planned.states.length]).toEqual([['plan_ignored'], 3]);
    const unplanned = new Machine().arm().go({ now: true });
    expect([unplanned.role, unplanned.plan().prompts, unplanned.states.length]).toEqual([
      'executor',
      ['plan_noted'],
      3,
    ]);
  });

  test.each([
    ['with no run', () => new Machine(), null],
    ["from the planner's subagent", () => new Machine().arm(), 'explorer'],
  ])('a call %s records nothing', (_, start, agent) => {
    const { prompts, run } = start().plan(PLAN_CALL, { agent });
    expect([prompts, run?.plan ?? null]).toEqual([['plan_ignored'], null]);
  });
});

describe('steering', () => {
  test('a planner that keeps editing after its first check is told once', () => {
    const machine = new Machine().arm().plan().edit().shell('npm test');
    const nudged = Array.from({ length: 20 }, (_, at) => machine.edit(`src/${at}.js`).toModel.includes('Wrap up'));
    expect([nudged.indexOf(true), nudged.lastIndexOf(true)]).toEqual([7, 7]);
  });

  test('a planner that reads for too long is told once', () => {
    const machine = new Machine().arm();
    const nudged = Array.from({ length: 20 }, () => machine.request().shell('ls').toModel.includes('Wrap up'));
    expect([nudged.indexOf(true), nudged.lastIndexOf(true)]).toEqual([12, 12]);
  });

  test('web search is refused only while planning, and only unless the preset allows it', () => {
    const search = {
      type: 'tool_requested',
      agent: null,
      call: 'search',
      command: null,
      mayWrite: false,
      wrote: [],
      searchesWeb: true,
    };
    expect(new Machine().arm().send(search).toModel).toContain('allow_web_search');
    expect(new Machine().arm({ allow_web_search: true }).send(search).effects).toEqual([]);
    expect(new Machine().handedOff().send(search).effects).toEqual([]);
  });

  test.each([
    ['planner', () => new Machine().arm().plan(), /You are the planner.*the task.*src\/routes.js/s],
    ['executor', () => new Machine().handedOff(), /You are the executor.*Remaining:\n2\..*## Goal/s],
  ])('after a compaction, the %s gets its instructions and the list back, once', (_who, reach, words) => {
    const machine = reach();
    const { agent } = machine;
    machine.send({ type: 'compacted', agent });
    expect(machine.shell('ls').toModel).toMatch(words);
    expect(machine.send({ type: 'context_reopened', agent }).toModel).toBe('');
  });
});

test('a git that does not work is reported when the run starts, and only then', () => {
  const machine = new Machine();
  Object.assign(machine.project.facts, { gitMissing: true, gitFault: 'xcrun: error' });
  expect([machine.arm().toUser, machine.plan().edit().toUser]).toEqual([expect.stringContaining('xcrun: error'), '']);
});
