// Which model works, how it is started, and how it is stopped.
import { describe, expect, test } from 'vitest';
import { MAX_CACHE_REFRESHES } from '../../shared/limits.ts';
import { noteFactsOf } from '../../shared/runtime/note.ts';
import { ACCEPT, ALL, BY_PLANNER, DIRECT, DONE, Machine, OWN, PLAN, STUCK, support } from '../support/machine.ts';

const BY_CALL = { supported: { spawn: BY_PLANNER } };
const noteOf = ({ session }) => noteFactsOf(session, '/');
const isDenied = (machine, agent) =>
  machine
    .send({ type: 'tool_requested', agent, call: 'late', command: null, mayWrite: true, wrote: [], searchesWeb: false })
    .has('deny');
const WITH_SPARE = { fast: true, handoff_at: 'task-1', fallback_executors: ['spare'] };
const start = (settings = {}, traits = {}) => new Machine(traits).handedOff({ max_rescues: 0, ...settings });

test('after a switch by hand the user is told to switch back, and pw-revise keeps the planner', () => {
  const machine = start({ handoff_mode: 'manual-model' });
  expect(machine.switchTo('strong').toUser).toContain('still on strong');
  expect(machine.switchTo('cheap').stop(STUCK).toUser).toContain('/model strong');
  expect(machine.command({ type: 'revise', changes: 'less' }).request().run.planner).toEqual(OWN);
});

test('an answer from the planner ends the attempt, and its further calls are denied', () => {
  const machine = start();
  const { agent } = machine;
  expect([machine.request('strong').result, machine.replies[0].stopAgent]).toEqual(['incomplete: wrong_model', agent]);
  expect(isDenied(machine, agent)).toBe(true);
});

test.each([
  ['strong', { require_model_routing: false }],
  ['a-router-name', {}],
])('an answer from %s under %j draws one warning', (model, settings) => {
  const machine = start(settings);
  expect(machine.request(model).nextRequest().toUser).toContain(`ran ${model} instead of cheap`);
  expect([machine.request(model).nextRequest().toUser, machine.phase]).toEqual(['', 'executor_running']);
});

test("--fast falls back after an error, but never after the user's interrupt", () => {
  expect(start(WITH_SPARE).breakOff('error').worker).toBe('spare');
  expect(start(WITH_SPARE).breakOff().result).toBe('incomplete: interrupt');
});

test('fallbacks come before a rescue, and change neither the configuration nor the choice of executor', () => {
  const machine = start({ ...WITH_SPARE, max_rescues: 2 });
  const config = structuredClone(machine.run.config);
  expect([machine.stop(STUCK).worker, machine.stop(STUCK).role]).toEqual(['spare', 'rescuer']);
  expect([machine.stop(STUCK).go().worker, machine.run.config]).toEqual(['cheap', config]);
  expect([machine.breakOff().go({ into: 'third' }).worker, machine.run.config]).toEqual(['third', config]);
});

test("a refused check waits for the user, since the user's rule would refuse a fallback too", () => {
  const machine = start(WITH_SPARE).work().shell(ALL, { status: 'refused' }).stop(STUCK);
  expect(machine.result).toBe('incomplete: check_refused');
  expect(machine.run.attempts.map(({ executor }) => executor.model)).toEqual(['cheap']);
});

test('a fallback that the host knows by another name is tried once', () => {
  const machine = start(WITH_SPARE);
  machine.supportFor = (model) => support(`openai.${model}`);
  expect(machine.breakOff('error').worker).toBe('openai.spare');
  expect(machine.breakOff('error').result).toBe('incomplete: error');
});

test('--packet is for one attempt: a plain retry takes the default route', () => {
  const machine = new Machine().checkpoint({ max_rescues: 0 }).go({ packet: true });
  expect([machine.route, machine.toModel]).toEqual(['spawn', expect.stringContaining('## Goal')]);
  expect(machine.stop(STUCK).go().run.attempt).toMatchObject({
    launch: { kind: 'direct' },
    context: 'full',
    attempt_number: 2,
  });
});

test("with no effort set, the executor runs at its own default, not the planner's", () => {
  expect(start({}, { supported: { defaultEffort: 'medium' } }).run.attempt.effort).toBe('medium');
  expect(start().run.attempt.effort).toBeNull();
});

test('a subagent that the host refused to start is not asked for again', () => {
  const machine = start({}, { ...BY_CALL, holdsAttempts: true });
  machine.send(
    { type: 'launch_requested', agent: null, launchToken: machine.run.attempt.token, call: 'call' },
    { type: 'launch_failed', call: 'call', reason: { kind: 'launch_refused', text: 'Unknown model' } },
  );
  expect(machine.go().route).toBe('manual-model');
});

test('a planner that will not launch the subagent is reminded twice', () => {
  const machine = start({}, { ...BY_CALL, holdsAttempts: true });
  expect([1, 2, 3].map(() => machine.stop().has('request_launch'))).toEqual([true, true, false]);
  expect(machine.result).toBe('incomplete: not_launched');
});

test('a subagent that was dismissed can neither work nor finish the next attempt', () => {
  const machine = start({}, BY_CALL);
  const { agent } = machine;
  machine.command({ type: 'reconcile', confirmation: 'I looked' }).go().work();
  expect(isDenied(machine, agent)).toBe(true);
  expect(machine.stop(DONE, { agent }).effects).toEqual([]);
});

test.each([
  ['auto', DIRECT, 'spawn'],
  ['auto', BY_PLANNER, 'spawn'],
  ['auto', { unavailable: 'not here' }, 'manual-model'],
  ['manual-model', DIRECT, 'manual-model'],
])('handoff_mode %s, with the subagent %j, goes by %s', (handoff_mode, spawn, route) => {
  expect(new Machine({ supported: { spawn } }).handedOff({ handoff_mode }).route).toBe(route);
});

describe('a fork that the adapter starts', () => {
  test('asks nothing of the planner, and has its checks run by the host', () => {
    const machine = start();
    expect([machine.has('start_agent'), machine.prompts, machine.has('request_launch')]).toEqual([true, [], false]);
    expect([machine.work().stop(DONE).result, machine.ran.length > 0]).toEqual(['verified', true]);
  });

  test('is not given up when the root stops before it has started', () => {
    const machine = start({}, { holdsAttempts: true });
    expect([machine.stop().phase, machine.prompts]).toEqual(['handoff_requested', []]);
  });

  test('leaves the run waiting with the reason if the host refuses it, and pw-go tries again', () => {
    const machine = start({}, { refusesAgents: 'the fork failed' });
    expect([machine.result, machine.toUser]).toEqual([
      'incomplete: launch_refused',
      expect.stringContaining('the fork failed'),
    ]);
    machine.refusesAgents = null;
    expect(machine.go().work().stop(DONE).result).toBe('verified');
  });

  test('ends nothing by a provisional stop, which can still have its checks run and its failure told', () => {
    const machine = start({ review: true }).edit('src/page.js');
    expect(machine.stop(DONE, { provisional: true }).prompts).toEqual(['checks_failed']);
    machine.edit('src/routes.js').stop(DONE, { provisional: true });
    expect([machine.role, machine.toModel, machine.toUser]).toEqual(['executor', '', '']);
    expect(machine.stop(STUCK, { provisional: true }).role).toBe('executor');
    expect(machine.stop(DONE, { canRunChecks: false }).role).toBe('reviewer');
  });

  test("keeps the planner's cache alive a limited number of times, each of which is paid for", () => {
    const machine = start({ review: true });
    const refresh = { type: 'cache_refreshed', request: { model: 'strong', at: 1 }, usd: 1 };
    for (let times = 0; times < 50 && noteOf(machine).keeps_cache; times++) machine.send(refresh);
    expect([machine.run.unlogged.length, machine.run.spent_usd]).toEqual([MAX_CACHE_REFRESHES, MAX_CACHE_REFRESHES]);
    expect(noteOf(start({ review: false })).keeps_cache).toBe(false);
  });

  test("has a warning of the host's auto mode shown to the user and to the reviewer", () => {
    const machine = start({ review: true }).work();
    expect(machine.send({ type: 'warning_raised', agent: null, text: 'it deleted a branch' }).toUser).toContain(
      'deleted a branch',
    );
    expect(machine.stop(DONE).toModel).toContain('deleted a branch');
    expect(machine.stop(ACCEPT).toUser).toContain('deleted a branch');
  });
});

test.each([
  [DIRECT, 800, 'full'],
  [DIRECT, 801, 'packet'],
  [BY_PLANNER, 801, 'full'],
])(
  'with the subagent %j and a window of 1000, a context of %i is handed on as: %s',
  (spawn, contextTokens, context) => {
    const machine = new Machine({ supported: { spawn, contextWindow: 1000 } }).checkpoint({}, PLAN);
    machine.send({
      type: 'request_finished',
      agent: null,
      request: 'last',
      model: machine.model,
      contextTokens,
      usd: 0,
    });
    expect(machine.go().run.attempt.context).toBe(context);
  },
);

describe.each([
  ['the adapter', DIRECT],
  ['the planner', BY_PLANNER],
])('a subagent that %s started', (_who, spawn) => {
  test.each([
    ['Esc', (m) => m.send({ type: 'broke_off', agent: null, reason: { kind: 'interrupt', text: 'Esc' } })],
    ['typed words', (m) => m.type('wait a moment')],
    ['pw-off', (m) => m.command({ type: 'off' })],
  ])('is stopped by %s', (_what, act) => {
    const machine = start({}, { supported: { spawn } });
    const { agent } = machine;
    expect(act(machine).effects).toContainEqual({ type: 'stop_agent', agent });
    // The adapter can end its own subagent. Any other has its calls denied, even once the run is over.
    if (spawn === BY_PLANNER) expect([isDenied(machine, agent), noteOf(machine).guard]).toEqual([true, 'all']);
  });
});

describe("where the user's rules forbid the subagent", () => {
  const forbidden = { forbidden: 'your rule Agent denies it' };

  test('arming says so, and the planner does the task with no run', () => {
    const machine = new Machine({ supported: forbidden }).arm();
    expect([machine.run, machine.prompts]).toEqual([null, ['work_alone']]);
    expect(machine.toUser).toBe('The planner keeps this job: your rule Agent denies it.\n');
  });

  test('a rule that is added later leaves the rest to the planner', () => {
    const machine = Object.assign(new Machine().checkpoint(), { supported: forbidden }).go();
    expect([machine.role, machine.toUser]).toEqual(['finisher', expect.stringContaining('your rule Agent')]);
  });

  test('pw-go --now starts nothing, and a switch by hand is still possible', () => {
    expect(new Machine({ supported: forbidden }).arm({}, { now: true }).run).toBeNull();
    expect(start({ handoff_mode: 'manual-model' }, { supported: forbidden }).route).toBe('manual-model');
  });
});

describe('an executor on another server', () => {
  const settings = { executor_provider: 'local', review: true, fast: true, handoff_at: 'task-1' };

  test('is out of reach for a session', () => {
    expect(new Machine().arm(settings).toUser).toContain('prewalk run');
  });

  test('works in a copy of the conversation, and the planner reviews in its own', () => {
    const machine = start(settings, { supported: { canCopyConversation: true } });
    expect([machine.route, machine.phase]).toEqual(['swap', 'handoff_requested']);
    expect([machine.switchTo('cheap').work().stop(DONE).result, machine.toModel]).toEqual(['incomplete: done', '']);
    machine.model = 'strong';
    expect([machine.go().role, machine.stop(ACCEPT).result]).toEqual(['reviewer', 'verified']);
  });
});

test("an executor with a packet, or one whose context overflowed, has the user's earlier rules", () => {
  const reach = (settings) => start(settings, { userPrompts: ['Never use var.'] });
  expect(reach({ executor_context: 'packet' }).toModel).toContain('Never use var.');
  const machine = reach({});
  const { agent } = machine;
  expect(machine.send({ type: 'compacted', agent }, { type: 'context_reopened', agent }).toModel).toContain(
    'Never use var.',
  );
});

describe('prewalk run takes up a stored run', () => {
  const invocation = { program: 'host', planner: null, host_args: ['--allow'] };
  const invoked = (facts = {}) => ({ type: 'invoked', invocation, executor: null, leavesServer: false, ...facts });
  const elsewhere = { executor_provider: 'local', fallback_executors: ['small'] };
  const armed = (settings) => new Machine({ supported: { reachesProvider: true } }).arm(settings);

  test("a session's run stops pausing, and keeps its server and executor", () => {
    const { run } = armed({ ...elsewhere, handoff_mode: 'spawn' }).send(invoked());
    expect(run).toMatchObject({ invocation, executor: { model: 'cheap' } });
    expect(run.config).toMatchObject({ ...elsewhere, fast: true, handoff_mode: 'auto' });
  });

  test('a run that leaves its server leaves the fallbacks there too', () => {
    const { run } = armed(elsewhere).send(invoked({ executor: support('own').executor, leavesServer: true }));
    expect(run).toMatchObject({
      executor: { model: 'own' },
      config: { executor_provider: null, fallback_executors: [] },
    });
  });

  test('a run whose model is at work keeps its settings', () => {
    const machine = new Machine().handedOff();
    const before = machine.run;
    expect(machine.send(invoked()).run).toEqual({ ...before, invocation });
  });
});

test('in a mode that allows no edit, a run can be planned but nothing hands it off', () => {
  const inPlanMode = () => new Machine({ supported: { forbidsEdits: true } });
  const obstacleOf = ({ effects }) => effects.find(({ type }) => type === 'answer')?.notice.obstacle?.kind;
  const machine = inPlanMode().checkpoint();
  for (const handOff of [() => machine.go(), () => machine.type('ok'), () => machine.switchTo('cheap')])
    expect([obstacleOf(handOff()), machine.phase]).toEqual(['plan_mode', 'checkpoint_ready']);
  expect(obstacleOf(inPlanMode().arm({}, { now: true }))).toBe('plan_mode');
});
