import { describe, expect, test } from 'vitest';
import { filesToCompare, needsSnapshot } from '../../shared/machine/facts/snapshots.ts';
import { transition } from '../../shared/machine/transition.ts';
import { ALL, BY_PLANNER, DONE, Machine, PACKET, PAGE, STORE, STUCK, support } from '../support/machine.ts';

const prepared = { support: support(), project: '/project' };
const handoff = { ...prepared, now: false, packet: false, skip: [], words: '' };
const root = (type, facts = {}) => ({ type, agent: null, ...facts });
const atStop = { cwd: '/project', jobs: [], planMode: false, canRunChecks: false, shell: 'posix', isLast: false };
/** An event of the model that is at work, which is the root's when there is no executor. */
const own =
  (type, facts = {}) =>
  ({ agent }) => ({ type, agent, ...facts });
const stopped = (message, facts = {}) => own('stopped', { message, ...atStop, ...facts });
const started = (attemptToken, agent = 'fork') => ({
  type: 'agent_started',
  attemptToken,
  agent,
  turn: null,
  log: null,
});
const launch = (launchToken, call = 'call') => root('launch_requested', { launchToken, call });
const request = (model) => own('request_finished', { request: 'r', model, contextTokens: 9, usd: 0 });
const gone = (attemptToken) => ({ type: 'worker_gone', attemptToken, reason: { kind: 'gone', text: 'gone' } });
const tokenOf = ({ run }) => run?.attempt?.token ?? 'none';

/** The next phase, then the effects of that one transition. */
function outcomeOf(machine, input) {
  const event = typeof input === 'function' ? input(machine) : input;
  const { session: before, project } = machine;
  const snapshot = needsSnapshot(before, event)
    ? project.snapshot(filesToCompare(before, event), event, event.at)
    : null;
  const { session, effects } = transition(before, { ...event, at: machine.at, token: 'new', audible: true, snapshot });
  machine.session = session;
  return [machine.phase, ...effects.map(({ type }) => type)].join(' ');
}

const working = () => new Machine().handedOff({ max_rescues: 0 }).work().shell(STORE).shell(PAGE).shell(ALL);

const PHASES = {
  idle: () => new Machine(),
  planning: () => new Machine().arm().edit().shell(STORE),
  checkpoint_ready: () => new Machine().checkpoint(),
  handoff_requested: () => new Machine({ holdsAttempts: true }).handedOff(),
  executor_running: working,
  stale: () => Object.assign(working(), { at: 24 * 3600_000 }),
  incomplete: () => working().stop(STUCK),
};

const waiting = (outcome) => ({ checkpoint_ready: outcome, incomplete: outcome });
const atWork = (outcome) => ({ executor_running: outcome, stale: outcome });
const active = (outcome) => ({ handoff_requested: outcome, ...atWork(outcome) });
const STARTS = 'handoff_requested start_agent notify';
const ENDS = 'incomplete notify';
const STOPS = 'incomplete stop_agent notify';
const REPLANS = 'planning notify instruct';
const WAKES = { stale: 'executor_running' };
const arm = (machine) => ({ type: 'arm', ...machine.arming(), task: 'a task', now: false, packet: false });

/** Each event, with "next phase, then effects" by phase. `=` is the same phase, and `else` covers the phases left out. */
// biome-ignore format: one row per event
const TABLE = {
  arm: [arm, { idle: REPLANS, planning: '= archive notify instruct', else: '= answer' }],
  go: [{ type: 'go', ...handoff }, { ...waiting(STARTS), else: '= answer' }],
  'go --now': [{ type: 'go', ...handoff, now: true }, { planning: STARTS, ...waiting(STARTS), else: '= answer' }],
  resume: [{ type: 'resume', currentModel: 'cheap', ...prepared }, { ...waiting('executor_running notify instruct'), else: '= answer' }],
  revise: [{ type: 'revise', changes: 'shorter' }, { planning: REPLANS, ...waiting(REPLANS), else: '= answer' }],
  'revise, no words': [{ type: 'revise', changes: ' ' }, { else: '= answer' }],
  reconcile: [{ type: 'reconcile', confirmation: null }, { else: '= answer' }],
  'reconcile, confirmed': [{ type: 'reconcile', confirmation: 'I looked' }, { handoff_requested: 'incomplete answer', ...atWork('incomplete stop_agent answer'), else: '= answer' }],
  off: [{ type: 'off' }, { idle: '= answer', ...atWork('idle stop_agent archive answer settle_receipt'), else: 'idle archive answer settle_receipt' }],
  set_auto: [{ type: 'set_auto', mode: 'on' }, { else: '= answer consider_auto' }],
  undone: [{ type: 'undone', all: false }, {}],
  tick: [{ type: 'tick' }, {}],
  snapshot_taken: [{ type: 'snapshot_taken' }, {}],
  session_started: [{ type: 'session_started', auto: 'off' }, {}],
  user_prompt: [{ type: 'user_prompt', text: 'Why a store?' }, { ...waiting('= instruct'), handoff_requested: 'incomplete instruct', ...atWork('incomplete stop_agent instruct') }],
  'user_prompt, bare approval': [{ type: 'user_prompt', text: 'ok' }, { checkpoint_ready: '= prepare', incomplete: 'handoff_requested prepare', handoff_requested: '= prepare', ...atWork('handoff_requested stop_agent prepare') }],
  'root_free, nothing due': [{ type: 'root_free' }, {}],
  'prepared, nothing due': [{ type: 'prepared', ...prepared }, {}],
  'launch_requested, no spawn': [(m) => launch(tokenOf(m)), { else: '= deny' }],
  'launch_succeeded, no spawn': [{ type: 'launch_succeeded', call: 'call', agent: 'a' }, {}],
  'launch_failed, no spawn': [{ type: 'launch_failed', call: 'call', reason: { kind: 'launch_refused', text: 'no' } }, {}],
  agent_started: [(m) => started(tokenOf(m)), { handoff_requested: 'executor_running' }],
  'agent_started, wrong token': [started('other'), {}],
  'model_chosen, wrong model': [own('model_chosen', { model: 'strong' }), atWork(`${STOPS} deny`)],
  'request_finished, wrong model': [request('strong'), atWork(`${STOPS} deny`)],
  request_finished: [request('cheap'), WAKES],
  log_opened: [{ type: 'log_opened', log: '/log' }, {}],
  'tool_requested, web search': [own('tool_requested', { searchesWeb: true, call: 'c', command: null, mayWrite: false, wrote: [] }), { planning: '= deny' }],
  tool_finished: [own('tool_finished', { call: 'c', fingerprint: 'f', shell: null, read: ['a'], wrote: [], mayWrite: false, job: null }), WAKES],
  'job_ended, not its own': [{ type: 'job_ended', job: 'job' }, {}],
  'inspected, nothing claimed': [{ type: 'inspected', weakened: [], files: [], sinceHandoff: [] }, {}],
  'stopped, packet': [stopped(PACKET), { planning: 'checkpoint_ready announce_checkpoint', ...atWork('executor_running instruct') }],
  'stopped, no marker': [stopped('Done.'), { planning: '= notify', ...atWork('executor_running instruct') }],
  'stopped, complete': [stopped(DONE), { planning: 'executor_running inspect', ...atWork('executor_running inspect') }],
  'stopped, giving up': [stopped(STUCK), { planning: '= notify', ...atWork(ENDS) }],
  'stopped, a question': [stopped('PREWALK_QUESTION: A or B?'), { planning: '= notify', ...atWork('incomplete') }],
  'stopped, another agent': [stopped(DONE, { agent: 'other' }), {}],
  broke_off: [own('broke_off', { reason: { kind: 'error', text: '500' } }), { planning: '= notify', ...active(ENDS) }],
  'broke_off, Esc': [root('broke_off', { reason: { kind: 'interrupt', text: 'Esc' } }), { handoff_requested: ENDS, ...atWork(STOPS) }],
  'stopped, provisionally complete': [stopped(DONE, { provisional: true }), { planning: 'executor_running inspect', ...atWork('executor_running inspect') }],
  'stopped, provisionally giving up': [stopped(STUCK, { provisional: true }), {}],
  agent_refused: [(m) => ({ type: 'agent_refused', attemptToken: tokenOf(m), text: 'no' }), { handoff_requested: ENDS }],
  check_running: [{ type: 'check_running', command: ALL, ranMs: 1, quietMs: 1 }, WAKES],
  'plan_written_elsewhere, in plan mode': [root('plan_written_elsewhere', { source: 'plan_mode' }), { planning: '= instruct' }],
  warning_raised: [own('warning_raised', { text: 'risky' }), { ...atWork('executor_running notify'), idle: '=', else: '= notify' }],
  worker_gone: [(m) => gone(tokenOf(m)), active(ENDS)],
  'worker_gone, wrong token': [gone('other'), {}],
  'rewound, to before the run': [{ type: 'rewound', since: 0 }, { idle: '= follow_rewind', ...atWork('idle stop_agent archive notify follow_rewind'), else: 'idle archive notify follow_rewind' }],
  'rewound, within the run': [(m) => ({ type: 'rewound', since: m.at }), { else: '= follow_rewind' }],
  compacted: [own('compacted'), WAKES],
  context_reopened: [own('context_reopened'), WAKES],
};

describe.each(Object.entries(PHASES))('in %s', (phase, reach) => {
  test.each(Object.entries(TABLE))('%s', (_name, [input, outcomes]) => {
    const machine = reach();
    expect(machine.phase).toBe(phase);
    expect(outcomeOf(machine, input)).toBe((outcomes[phase] ?? outcomes.else ?? '=').replace('=', phase));
  });
});

test("only the handoff's own token launches a subagent, and only once", () => {
  const machine = new Machine({ holdsAttempts: true, supported: { spawn: BY_PLANNER } }).handedOff();
  const token = tokenOf(machine);
  expect(outcomeOf(machine, launch('other'))).toBe('handoff_requested deny');
  expect(outcomeOf(machine, launch(null))).toBe('handoff_requested deny');
  expect(outcomeOf(machine, { ...launch(token), agent: 'a subagent' })).toBe('handoff_requested deny');
  expect(outcomeOf(machine, launch(token))).toBe('handoff_requested launch');
  expect(outcomeOf(machine, launch(token, 'second call'))).toBe('handoff_requested deny');
  expect(outcomeOf(machine, started('other', 'a'))).toBe('handoff_requested');
  expect(outcomeOf(machine, started(token, 'a'))).toBe('executor_running instruct');
  expect(outcomeOf(machine, started(token, 'b'))).toBe('executor_running');
  expect(machine.agent).toBe('a');
});
