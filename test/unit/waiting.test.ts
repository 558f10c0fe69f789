// One rule for a run that waits, whatever it waits for.
import { describe, expect, test } from 'vitest';
import { nextCommand } from '../../shared/messages/next.ts';
import { ALL, callOf, DONE, ITEMS, Machine, PAGE, PLAN, planOf, STORE, STUCK } from '../support/machine.ts';

const GO = 'PREWALK_GO';
const OTHER_ITEMS = ['a', 'b', 'c'].map((name) => `Add src/${name}.js - verify: \`make ${name}\``);
const ANOTHER_JOB = planOf(...OTHER_ITEMS);
const ONE_ATTEMPT = { max_rescues: 0 };

const automatic = (mode = 'on') => new Machine({ presets: ONE_ATTEMPT }).command({ type: 'set_auto', mode });
const rewind = (machine, since = 0) => machine.send({ type: 'rewound', since });

describe.each([
  ['at the checkpoint', 'checkpoint_ready', (m) => m.checkpoint({}, PLAN)],
  ['after Esc', 'incomplete', (m) => m.handedOff().breakOff()],
  ['after the executor gave up', 'incomplete', (m) => m.handedOff(ONE_ATTEMPT).stop(STUCK)],
  ['after an API error', 'incomplete', (m) => m.handedOff().breakOff('error')],
])('%s', (_when, phase, reach) => {
  const waiting = (machine = new Machine()) => reach(machine);
  const staysWithUser = (machine) =>
    expect([machine.phase, machine.worker, machine.prompts]).toEqual([phase, 'strong', ['waiting']]);

  test.each([
    ['a bare approval', (m) => m.type('ok')],
    ['pw-go', (m) => m.go()],
    ['pw-go, after other talk,', (m) => m.type('why?').stop('Because.').go()],
  ])('%s has the executor go on, with no planner request', (_what, act) => {
    const machine = act(waiting());
    expect([machine.worker, machine.prompts]).toEqual(['cheap', []]);
    expect(machine.work().finish().result).toBe('verified');
  });

  test.each(['I want opus to finish it', 'What time is it?', 'ok, but why?'])('%j goes to the own model', (text) => {
    const machine = waiting().type(text);
    staysWithUser(machine);
    expect([machine.stop('Here you are.').phase, machine.toModel]).toEqual([phase, '']);
  });

  test('a model that the user picks meanwhile answers them', () => {
    const machine = Object.assign(waiting(), { model: 'sonnet' }).type('explain the store');
    expect([machine.worker, machine.prompts]).toEqual(['sonnet', ['waiting']]);
  });

  test('an approval that follows other talk answers that talk', () => {
    staysWithUser(waiting().type('why?').stop('Shall I rename it?').type('ok'));
    staysWithUser(waiting().type('why?').breakOff().type('ok'));
  });

  test('PREWALK_GO passes the words on', () => {
    const machine = waiting().type('carry on, with tabs').stop(GO);
    expect([machine.worker, machine.toModel]).toEqual(['cheap', expect.stringContaining('carry on, with tabs')]);
  });

  test('pw-go takes another executor, a packet and words', () => {
    const machine = waiting().go({ into: 'other', packet: true, words: 'use tabs' });
    expect(machine.run.attempt).toMatchObject({ executor: { model: 'other' }, context: 'packet', words: 'use tabs' });
  });

  test('the own model may change the plan, which is then announced', () => {
    const machine = waiting().type('drop the route').stop(planOf(ITEMS[0], ITEMS[1]));
    expect([machine.has('announce_checkpoint'), machine.states]).toEqual([true, ['passed', 'open']]);
  });

  test('open items that the planner has done end as its work, once the checks pass', () => {
    const machine = waiting().type('do it yourself').work().stop().go();
    expect([machine.prompts, machine.stop().result]).toEqual([['run_checks'], 'finished_by_planner, verified']);
    expect(machine.ending.summary.checks.map(({ command }) => command)).toEqual([STORE, PAGE, ALL]);
  });

  test.each([
    ['did only one item', (m) => m.type('do the page').edit('src/page.js').stop()],
    ['left a check failing', (m) => m.type('do it').work().edit('src/page.js', 'broken').shell(PAGE).stop()],
    ['only watched the user do them', (m) => m.byHand({ 'src/page.js': 'works', 'src/routes.js': 'works' })],
  ])('where the planner %s, the executor goes on', (_what, act) => {
    const machine = act(waiting()).go();
    expect([machine.role, machine.worker]).toEqual(['executor', 'cheap']);
  });

  test('a turn about something else is neither cost nor a change to undo', () => {
    const machine = waiting();
    const { spent_usd, files } = machine.run;
    const from = machine.type('fix the readme').at;
    machine.send({
      type: 'request_finished',
      agent: null,
      request: 'other turn',
      model: machine.model,
      contextTokens: 9,
      usd: 1,
    });
    const { run } = machine.edit('README.md').stop();
    expect([run.spent_usd, run.files.own, run.files.spans.at(-1).own]).toEqual([spent_usd, files.own, []]);
    expect(run.other_turns).toEqual([{ from, to: run.last_event_at }]);
  });

  test("a turn that works on the plan is the run's", () => {
    const { run } = waiting().type('do the page').edit('src/page.js').stop();
    expect([run.other_turns, run.files.spans.at(-1).to]).toEqual([[], run.files.last]);
  });

  test.each(['ok', 'Add a footer'])('after a rewind to before the job, %j hands nothing off', (text) => {
    const machine = rewind(waiting());
    expect([machine.result, machine.toUser]).toEqual(['abandoned', expect.stringMatching(/rew[io]u?nd/i)]);
    expect([machine.type(text).run, machine.worker, machine.prompts]).toEqual([null, 'strong', ['cancel']]);
  });

  test('a rewind of later talk leaves the run waiting', () => {
    const machine = waiting();
    const { at } = machine;
    expect(rewind(machine.type('why?').stop(), at).phase).toBe(phase);
  });

  test('a branch takes the run along, and the session that it left says where it is', () => {
    const left = waiting();
    const branch = new Machine({ project: left.project, at: left.at }).send({ type: 'run_arrived', run: left.run });
    expect(left.send({ type: 'run_left', to: 'the-branch' }).toUser).toContain('the-branch');
    expect([left.type('go').worker, branch.type('go').worker]).toEqual(['strong', 'cheap']);
  });
});

describe('pw-go', () => {
  test.each([
    ['with no run', () => new Machine()],
    ['before there is a plan', () => new Machine().arm()],
    ['while the executor works', () => new Machine().handedOff()],
  ])('%s starts nothing, and says what to do', (_when, reach) => {
    const machine = reach();
    const { phase, worker } = machine;
    expect([machine.go().phase, machine.worker, machine.toModel]).toEqual([phase, worker, '']);
    expect(machine.toUser).toContain('Next: /');
  });

  test.each([
    ['planning has stalled', 'executor', () => new Machine().arm().breakOff('error')],
    ['a question is open', 'executor', () => new Machine().handedOff().stop('PREWALK_QUESTION: A or B?')],
    [
      'the review was cut off',
      'reviewer',
      () => new Machine().handedOff({ review: true }).work().stop(DONE).breakOff(),
    ],
  ])('where %s starts the %s', (_when, role, reach) => expect(reach().go().role).toBe(role));

  test("an executor's finished work still goes to the review", () => {
    const machine = new Machine().handedOff({ review: true }).work().breakOff().go();
    expect([machine.role, machine.stop(DONE).role]).toEqual(['executor', 'reviewer']);
  });

  test("work that the planner only added to is not the planner's, though every check passes", () => {
    const machine = new Machine().handedOff({ review: true }).edit('src/routes.js').breakOff();
    machine.type('do the page').edit('src/page.js').stop().go();
    expect([machine.role, machine.ending]).toEqual(['executor', null]);
  });

  test("the planner's edits count no longer once they are undone", () => {
    const machine = new Machine().checkpoint().type('do it yourself').work().stop();
    machine.byHand({ 'src/page.js': null, 'src/routes.js': null }).send({ type: 'undone', all: false });
    expect([machine.go().role, machine.has('run_checks')]).toEqual(['executor', false]);
  });
});

describe('in automatic mode', () => {
  const gaveUp = () => automatic().type('Add a settings page').plan().edit().stop('').stop(STUCK);

  test('another large job replaces the run that waits', () => {
    const machine = gaveUp();
    const { id } = machine.run;
    machine.type('Add three modules').plan(callOf(...OTHER_ITEMS));
    expect([machine.ending.run.id, machine.ending.summary.outcome]).toEqual([id, 'abandoned']);
    machine.edit('src/a.js').stop('');
    expect([machine.worker, machine.run.task, machine.run.attempt.attempt_number]).toEqual([
      'cheap',
      'Add three modules',
      1,
    ]);
  });

  test('a plan that shares an item is a change to the same job', () => {
    const machine = gaveUp().type('and more').stop(`${ANOTHER_JOB}\n4. [ ] ${ITEMS[1]}`);
    expect([machine.ending, machine.run.task]).toEqual([null, 'Add a settings page']);
  });

  test('with the mode off, no plan replaces the run', () => {
    const machine = new Machine().checkpoint().type('Add three modules').stop(ANOTHER_JOB);
    expect([machine.ending, machine.phase]).toEqual([null, 'checkpoint_ready']);
  });

  test('the standing instruction is sent again only if it was rewound', () => {
    const told = () => automatic().type('first').stop();
    expect(rewind(told()).type('again').prompts).toEqual(['standing']);
    expect(rewind(told(), told().at).type('again').prompts).toEqual([]);
  });
});

test("a rewind of a finished run is followed, so that the executor's files can go back", () => {
  const machine = new Machine().handedOff().work().finish();
  expect(rewind(machine, 7).effects).toEqual([{ type: 'follow_rewind', since: 7 }]);
});

test('an executor that leaves a dev server, passes every check and gives no marker ends the run', () => {
  const serving = () => new Machine().handedOff().work().shell('npm run dev', { job: 'server' });
  expect(serving().shell(STORE).shell(PAGE).shell(ALL).stop('It is up.').result).toBe('verified');
  expect(serving().stop('It is up.').prompts).toEqual(['no_marker']);
});

test.each([
  ['404 model_not_found', 'pw-go --into another'],
  ['500 overloaded', 'pw-go'],
])('after the error %j the next command is %s', (text, command) => {
  const machine = new Machine().handedOff().endTurn({ type: 'broke_off', reason: { kind: 'error', text } });
  expect([nextCommand(machine.run), machine.toUser]).toEqual([command, expect.stringContaining(`Next: /${command}`)]);
});
