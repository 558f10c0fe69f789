import { describe, expect, test } from 'vitest';
import { PACKET } from '../../scripts/rig/example.ts';
import { armEvent, Machine, offer, shellEvent } from '../support/machine.ts';

const DONE = 'PREWALK_COMPLETE';
const handoff = { offer: offer(), token: 'token', project: '/project', packetOnly: false };
const root = (type, facts = {}) => ({ type, agent: null, ...facts });
const stopped = (message) => root('stopped', { message, changes: { files: [], lastAt: 1 } });
const started = (token, agent = null) => ({ type: 'executor_started', token, agent, turn: null, log: null });
const launch = (token, call = 'call') => root('launch_requested', { token, call });
const modelSeen = (model) => root('model_seen', { model, answered: true });
const brokeOff = (byUser) => root('broke_off', { reason: 'cut short', byUser });
const working = (settings?) => new Machine().checkpoint(settings).swapIn();
const spawning = () => new Machine().checkpoint({ handoff_mode: 'spawn' }).go();
const outcomeOf = ({ run, effects }) => [run?.phase ?? 'idle', ...effects.map(({ type }) => type)].join(' ');

const PHASES = {
  idle: () => new Machine(),
  planning: () => new Machine().arm().edit().shell('node --test test/store.test.js'),
  checkpoint_ready: () => new Machine().checkpoint(),
  handoff_requested: () => new Machine().checkpoint().go(),
  executor_running: () => working().work(),
  stale: () => Object.assign(working().work(), { at: 24 * 3600_000 }).send({ type: 'tick' }),
  incomplete: () => working().stop('PREWALK_INCOMPLETE: stuck'),
};

const waiting = (outcome) => ({ checkpoint_ready: outcome, incomplete: outcome });
const atWork = (outcome) => ({ executor_running: outcome, stale: outcome });
const active = (outcome) => ({ handoff_requested: outcome, ...atWork(outcome) });
const SWAPS = 'handoff_requested swap notify';
const ENDS = 'incomplete restore notify';
const REPLANS = 'planning notify instruct';
const DROPS = 'idle archive answer';
const WAKES = { stale: 'executor_running' };

/** Each event, with "next phase, then effects" by phase. `=` is the same phase, and `else` covers the phases left out. */
// biome-ignore format: one row per event
const TABLE = {
  arm: [armEvent(), { idle: REPLANS, else: '= answer' }],
  go: [{ type: 'go', ...handoff }, { checkpoint_ready: SWAPS, else: '= answer' }],
  retry: [{ type: 'retry', ...handoff }, { incomplete: SWAPS, else: '= answer' }],
  resume: [{ type: 'resume', currentModel: 'cheap', ...handoff }, { ...waiting('executor_running notify instruct'), else: '= answer' }],
  revise: [{ type: 'revise', changes: 'shorter' }, { planning: REPLANS, ...waiting(REPLANS), else: '= answer' }],
  reconcile: [{ type: 'reconcile', confirmation: null }, { else: '= answer' }],
  'reconcile, confirmed': [{ type: 'reconcile', confirmation: 'I looked' }, { ...active('incomplete restore answer'), else: '= answer' }],
  off: [{ type: 'off' }, { idle: '= answer', ...active('idle restore archive answer'), else: DROPS }],
  tick: [{ type: 'tick' }, {}],
  user_prompt: [{ type: 'user_prompt', text: 'Why a store?' }, waiting('= notify instruct')],
  'user_prompt, bare assent': [{ type: 'user_prompt', text: 'ok' }, waiting('= answer')],
  'advance, not due': [{ type: 'advance', ...handoff }, {}],
  swap_refused: [{ type: 'swap_refused', reason: 'no', ...handoff }, { handoff_requested: '= restore request_launch notify' }],
  'launch_requested, no spawn': [launch('token'), { else: '= deny' }],
  'launch_succeeded, no spawn': [{ type: 'launch_succeeded', call: 'call', agent: 'a' }, {}],
  'launch_failed, no spawn': [{ type: 'launch_failed', call: 'call', reason: 'no', byUser: false }, {}],
  executor_started: [started('token'), { handoff_requested: 'executor_running instruct', else: '= answer' }],
  'executor_started, wrong token': [started('other'), { else: '= answer' }],
  model_seen: [modelSeen('cheap'), WAKES],
  'model_seen, wrong model': [modelSeen('strong'), atWork(`${ENDS} deny halt`)],
  request_finished: [root('request_finished', { request: 'r', contextTokens: 9 }), WAKES],
  log_opened: [{ type: 'log_opened', log: '/log' }, {}],
  'tool_requested, web search': [root('tool_requested', { searchesWeb: true }), { planning: '= deny' }],
  tool_finished: [shellEvent('ls'), WAKES],
  'stopped, packet': [stopped(PACKET), { planning: 'checkpoint_ready announce_checkpoint', ...WAKES }],
  'stopped, no marker': [stopped('Done.'), atWork('executor_running instruct')],
  'stopped, complete': [stopped(DONE), { planning: 'idle archive notify', ...atWork('idle restore archive notify') }],
  'stopped, giving up': [stopped('PREWALK_INCOMPLETE: stuck'), atWork(ENDS)],
  'stopped, another agent': [{ ...stopped(DONE), agent: 'other' }, {}],
  broke_off: [brokeOff(false), atWork(ENDS)],
  executor_gone: [{ type: 'executor_gone', token: 'token', reason: 'gone', byUser: false }, active(ENDS)],
  'executor_gone, wrong token': [{ type: 'executor_gone', token: 'other', reason: 'gone', byUser: false }, {}],
  compacted: [root('compacted'), WAKES],
  context_reopened: [root('context_reopened'), WAKES],
};

describe.each(Object.entries(PHASES))('in %s', (phase, reach) => {
  test.each(Object.entries(TABLE))('%s', (_name, [event, outcomes]) => {
    const machine = reach();
    expect(machine.run?.phase ?? 'idle').toBe(phase);
    expect(outcomeOf(machine.send(event))).toBe((outcomes[phase] ?? outcomes.else ?? '=').replace('=', phase));
  });
});

test('a wrong model is only a warning where routing is not required', () => {
  const machine = working({ require_model_routing: false }).send(modelSeen('strong'));
  expect(outcomeOf(machine)).toBe('executor_running notify');
  expect(machine.said).toContain('ran strong instead of cheap');
});

test("--fast falls back after an error, but never after the user's interrupt", () => {
  const advance = { type: 'advance', ...handoff, offer: offer('spare') };
  const after = (byUser) =>
    working({ fast: true, fallback_executors: ['spare'] })
      .send(brokeOff(byUser))
      .send(advance);
  expect([outcomeOf(after(false)), outcomeOf(after(true))]).toEqual([SWAPS, 'incomplete']);
});

test("only the handoff's own token launches a subagent, and only once", () => {
  const machine = spawning();
  expect(outcomeOf(machine.send(launch('other')))).toBe('handoff_requested deny');
  expect(outcomeOf(machine.send(launch(null)))).toBe('handoff_requested deny');
  expect(outcomeOf(machine.send(launch('token')))).toBe('handoff_requested launch');
  expect(outcomeOf(machine.send(launch('token', 'second call')))).toBe('handoff_requested deny');
  expect(outcomeOf(machine.send(started('other', 'a')))).toBe('handoff_requested');
  expect(outcomeOf(machine.send(started('token', 'a')))).toBe('executor_running instruct');
});

test("the planner's checks do not count for the executor", () => {
  const machine = PHASES.planning().shell('node --test test/page.test.js').shell('node --test').stop(PACKET).swapIn();
  expect(outcomeOf(machine.stop(DONE))).toBe('executor_running instruct');
  expect(machine.said).toContain('`node --test test/page.test.js` was never seen');
  expect(machine.work().stop(DONE).ending).toMatchObject({ outcome: 'complete', evidence: 'verified' });
});

test('a planner that changed no file gets no checkpoint', () => {
  const machine = new Machine().arm().shell('node --test test/store.test.js').stop(PACKET);
  expect(outcomeOf(machine)).toBe('planning instruct');
  expect(machine.said).toContain('No file has changed');
});

test('an executor with no command to run must at least change a file', () => {
  const packet = PACKET.replace(/^([23]\. .*verify: ).*$/gm, '$1look at it in the browser');
  const machine = PHASES.planning().stop(packet).swapIn();
  expect(outcomeOf(machine.stop(DONE))).toBe('executor_running instruct');
  expect(machine.said).toContain('No file has changed since the handoff');
  expect(machine.edit().stop(DONE).ending).toMatchObject({ outcome: 'complete', evidence: 'unverified' });
});
