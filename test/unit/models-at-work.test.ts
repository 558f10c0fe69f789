// Which model works by which route, and how the user gets theirs back.
import { expect, test } from 'vitest';
import { DONE, Machine, OWN, offer, STUCK } from '../support/machine.ts';

const WITH_SPARE = { fast: true, handoff_at: 'task-1', fallback_executors: ['spare'] };
const start = (settings = {}, traits = {}) => new Machine(traits).handedOff({ max_rescues: 0, ...settings });

test.each([
  ['completion', (m) => m.work().stop(DONE)],
  ['giving up', (m) => m.stop(STUCK)],
  ['an error', (m) => m.breakOff('error')],
  ['pw-off', (m) => m.command({ type: 'off' })],
  ['pw-reconcile', (m) => m.command({ type: 'reconcile', confirmation: 'I looked' })],
])("the user's model is back after %s", (_end, end) => {
  const machine = start();
  expect([machine.model, end(machine).model, machine.session.loan]).toEqual(['cheap', 'strong', null]);
});

test('when giving the model back fails, the executor is taken neither for it nor for the planner', () => {
  const machine = start({}, { failsToRestore: true }).stop(STUCK).retry().work().stop(DONE);
  expect([machine.result, machine.model]).toEqual(['verified', 'cheap']);
  expect([machine.arm().request().run.planner, machine.session.loan.own]).toEqual([OWN, OWN]);
  machine.failsToRestore = false;
  expect(machine.send({ type: 'tick' }).model).toBe('strong');
});

test('a model that the user chose between attempts is the one that comes back', () => {
  const machine = Object.assign(start().stop(STUCK), { model: 'other' });
  expect(machine.retry().stop(STUCK).model).toBe('other');
});

test('after a switch by hand the user is told to switch back, and pw-revise keeps the planner', () => {
  const machine = start({ handoff_mode: 'manual-model' });
  expect(machine.switchTo('strong').toUser).toContain('still on strong');
  expect(machine.switchTo('cheap').stop(STUCK).toUser).toContain('/model strong');
  expect(machine.command({ type: 'revise', changes: 'less' }).request().run.planner).toEqual(OWN);
});

test('an answer from the planner ends the attempt, and its further calls are denied', () => {
  const machine = start().request('strong');
  expect([machine.result, machine.has('halt')]).toEqual(['incomplete: wrong_model', true]);
  expect(machine.send({ type: 'tool_requested', agent: null, searchesWeb: false }).prompts).toEqual(['stand_down']);
});

test.each([
  ['strong', { require_model_routing: false }],
  ['a-router-name', {}],
])('an answer from %s under %j draws one warning', (model, settings) => {
  const machine = start(settings);
  expect(machine.request(model).toUser).toContain(`ran ${model} instead of cheap`);
  expect([machine.request(model).toUser, machine.phase]).toEqual(['', 'executor_running']);
});

test("--fast falls back after an error, but never after the user's interrupt", () => {
  expect(start(WITH_SPARE).breakOff('error').model).toBe('spare');
  expect(start(WITH_SPARE).breakOff().result).toBe('incomplete: interrupt');
});

test('fallbacks come before a rescue, and change neither the configuration nor the choice of executor', () => {
  const machine = start({ ...WITH_SPARE, max_rescues: 2 });
  const config = structuredClone(machine.run.config);
  expect([machine.stop(STUCK).model, machine.stop(STUCK).role]).toEqual(['spare', 'rescuer']);
  expect([machine.stop(STUCK).retry().model, machine.run.config]).toEqual(['cheap', config]);
  expect([machine.breakOff().retry({ into: 'third' }).model, machine.run.config]).toEqual(['third', config]);
});

test('a fallback that the host knows by another name is tried once', () => {
  const machine = start(WITH_SPARE);
  machine.offerOf = (model) => offer(`openai.${model}`);
  expect(machine.breakOff('error').model).toBe('openai.spare');
  expect(machine.breakOff('error').result).toBe('incomplete: error');
});

test('--packet is for one attempt: a plain retry takes the default route', () => {
  const machine = new Machine().checkpoint({ max_rescues: 0 }).go({ packet: true });
  expect([machine.route, machine.toModel]).toEqual(['spawn', expect.stringContaining('## Goal')]);
  expect(machine.stop(STUCK).retry().run.shift).toMatchObject({
    launch: { kind: 'swap' },
    context: 'full',
    attempt: 2,
  });
});

test("with no effort set, the executor runs at its own default, not the planner's", () => {
  expect(start({}, { offered: { defaultEffort: 'medium' } }).run.shift.effort).toBe('medium');
  expect(start().run.shift.effort).toBeNull();
});

test('a subagent that the host refused to start is not asked for again', () => {
  const machine = start({ handoff_mode: 'spawn' }, { holdsShifts: true });
  machine.send(
    { type: 'launch_requested', agent: null, launchToken: machine.run.shift.token, call: 'call' },
    { type: 'launch_failed', call: 'call', reason: { kind: 'launch_refused', text: 'Unknown model' } },
  );
  expect(machine.retry().route).toBe('manual-model');
});

test('a planner that will not launch the subagent is reminded twice', () => {
  const machine = start({ handoff_mode: 'spawn' }, { holdsShifts: true });
  expect([1, 2, 3].map(() => machine.stop().has('request_launch'))).toEqual([true, true, false]);
  expect(machine.result).toBe('incomplete: not_launched');
});

test('a subagent that was dismissed can neither work nor finish the next attempt', () => {
  const machine = start({ handoff_mode: 'spawn' });
  const { agent } = machine;
  machine.command({ type: 'reconcile', confirmation: 'I looked' }).retry().work();
  expect(machine.send({ type: 'tool_requested', agent, searchesWeb: false }).prompts).toEqual(['stand_down']);
  expect(machine.stop(DONE, { agent }).effects).toEqual([]);
});
