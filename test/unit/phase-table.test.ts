import { describe, expect, test } from 'vitest';
import { filesToCompare, wantsLook } from '../../shared/machine/observing.ts';
import { transition } from '../../shared/machine/transition.ts';
import { ALL, DONE, Machine, offer, PACKET, PAGE, STORE, STUCK } from '../support/machine.ts';

const prepared = { offer: offer(), project: '/project' };
const handoff = { ...prepared, now: false, packet: false, skip: [], words: '' };
const root = (type, facts = {}) => ({ type, agent: null, ...facts });
const atStop = { cwd: '/project', jobs: [], planMode: false, runner: null, shell: 'posix', isLast: false };
const stopped = (message) => root('stopped', { message, ...atStop });
const started = (shiftToken, agent = null) => ({ type: 'shift_started', shiftToken, agent, turn: null, log: null });
const launch = (launchToken, call = 'call') => root('launch_requested', { launchToken, call });
const modelSeen = (model) => root('model_seen', { model, answered: true });
const gone = (shiftToken) => ({ type: 'worker_gone', shiftToken, reason: { kind: 'gone', text: 'gone' } });
const tokenOf = ({ run }) => run?.shift?.token ?? 'none';

/** The next phase, then the effects of that one transition. */
function outcomeOf(machine, input) {
  const event = typeof input === 'function' ? input(machine) : input;
  const { session: before, project } = machine;
  const look = wantsLook(before, event) ? project.look(filesToCompare(before, event), event, event.at) : null;
  const { session, effects } = transition(before, { ...event, at: machine.at, token: 'new', audible: true, look });
  machine.session = session;
  return [machine.phase, ...effects.map(({ type }) => type)].join(' ');
}

const working = () => new Machine().handedOff({ max_rescues: 0 }).work().shell(STORE).shell(PAGE).shell(ALL);

const PHASES = {
  idle: () => new Machine(),
  planning: () => new Machine().arm().edit().shell(STORE),
  checkpoint_ready: () => new Machine().checkpoint(),
  handoff_requested: () => new Machine({ holdsShifts: true }).handedOff(),
  executor_running: working,
  stale: () => Object.assign(working(), { at: 24 * 3600_000 }),
  incomplete: () => working().stop(STUCK),
};

const waiting = (outcome) => ({ checkpoint_ready: outcome, incomplete: outcome });
const atWork = (outcome) => ({ executor_running: outcome, stale: outcome });
const active = (outcome) => ({ handoff_requested: outcome, ...atWork(outcome) });
const SWAPS = 'handoff_requested begin notify';
const ENDS = 'incomplete restore notify';
const REPLANS = 'planning notify instruct';
const WAKES = { stale: 'executor_running' };
const arm = (machine) => ({ type: 'arm', ...machine.arming(), task: 'a task', now: false, packet: false });

/** Each event, with "next phase, then effects" by phase. `=` is the same phase, and `else` covers the phases left out. */
// biome-ignore format: one row per event
const TABLE = {
  arm: [arm, { idle: REPLANS, planning: '= archive notify instruct', else: '= answer' }],
  go: [{ type: 'go', ...handoff }, { ...waiting(SWAPS), else: '= answer' }],
  'go --now': [{ type: 'go', ...handoff, now: true }, { planning: SWAPS, ...waiting(SWAPS), else: '= answer' }],
  resume: [{ type: 'resume', currentModel: 'cheap', ...prepared }, { ...waiting('executor_running notify instruct'), else: '= answer' }],
  revise: [{ type: 'revise', changes: 'shorter' }, { planning: REPLANS, ...waiting(REPLANS), else: '= answer' }],
  'revise, no words': [{ type: 'revise', changes: ' ' }, { else: '= answer' }],
  reconcile: [{ type: 'reconcile', confirmation: null }, { else: '= answer' }],
  'reconcile, confirmed': [{ type: 'reconcile', confirmation: 'I looked' }, { ...active('incomplete restore answer'), else: '= answer' }],
  off: [{ type: 'off' }, { idle: '= answer', ...active('idle restore archive answer settle_receipt'), else: 'idle archive answer settle_receipt' }],
  set_auto: [{ type: 'set_auto', mode: 'on' }, { idle: '= answer consider_auto', else: '= answer' }],
  undone: [{ type: 'undone', all: false }, {}],
  tick: [{ type: 'tick' }, {}],
  glance: [{ type: 'glance' }, {}],
  session_started: [{ type: 'session_started', auto: 'off' }, {}],
  user_prompt: [{ type: 'user_prompt', text: 'Why a store?' }, waiting('= instruct')],
  'user_prompt, bare approval': [{ type: 'user_prompt', text: 'ok' }, { checkpoint_ready: '= prepare', incomplete: 'handoff_requested prepare' }],
  'root_free, nothing due': [{ type: 'root_free' }, {}],
  'prepared, nothing due': [{ type: 'prepared', ...prepared }, {}],
  route_refused: [(m) => ({ type: 'route_refused', reason: 'no', shiftToken: tokenOf(m), ...prepared }), { handoff_requested: '= restore request_launch notify' }],
  'launch_requested, no spawn': [(m) => launch(tokenOf(m)), { else: '= deny' }],
  'launch_succeeded, no spawn': [{ type: 'launch_succeeded', call: 'call', agent: 'a' }, {}],
  'launch_failed, no spawn': [{ type: 'launch_failed', call: 'call', reason: { kind: 'launch_refused', text: 'no' } }, {}],
  shift_started: [(m) => started(tokenOf(m)), { handoff_requested: 'executor_running instruct', else: '= answer' }],
  'shift_started, wrong token': [started('other'), { else: '= answer' }],
  model_seen: [modelSeen('cheap'), WAKES],
  'model_seen, wrong model': [modelSeen('strong'), atWork(`${ENDS} deny halt`)],
  request_finished: [root('request_finished', { request: 'r', contextTokens: 9, usd: 0 }), WAKES],
  model_settled: [{ type: 'model_settled' }, {}],
  log_opened: [{ type: 'log_opened', log: '/log' }, {}],
  said: [root('said', { text: DONE, cwd: '/project' }), WAKES],
  'tool_requested, web search': [root('tool_requested', { searchesWeb: true }), { planning: '= deny' }],
  tool_finished: [root('tool_finished', { shell: null, read: ['a'], wrote: [], mayWrite: false, job: null }), WAKES],
  'check_finished, none asked for': [{ type: 'check_finished', status: 'failed', output: '', job: null, cwd: '/project' }, WAKES],
  'check_withheld, none asked for': [{ type: 'check_withheld' }, {}],
  'job_ended, not its own': [{ type: 'job_ended', job: 'job' }, {}],
  'inspected, nothing claimed': [{ type: 'inspected', weakened: [], files: [] }, {}],
  'stopped, packet': [stopped(PACKET), { planning: 'checkpoint_ready announce_checkpoint', ...atWork('executor_running instruct') }],
  'stopped, no marker': [stopped('Done.'), { planning: '= notify', ...atWork('executor_running instruct') }],
  'stopped, complete': [stopped(DONE), { planning: 'executor_running inspect', ...atWork('executor_running inspect') }],
  'stopped, giving up': [stopped(STUCK), { planning: '= notify', ...atWork(ENDS) }],
  'stopped, a question': [stopped('PREWALK_QUESTION: A or B?'), { planning: '= notify', ...atWork(ENDS) }],
  'stopped, another agent': [{ ...stopped(DONE), agent: 'other' }, {}],
  broke_off: [root('broke_off', { reason: { kind: 'error', text: '500' } }), { planning: '= notify', ...atWork(ENDS) }],
  worker_gone: [(m) => gone(tokenOf(m)), active(ENDS)],
  'worker_gone, wrong token': [gone('other'), {}],
  'rewound, to before the run': [{ type: 'rewound', since: 0 }, { idle: '= follow_rewind', ...active('idle restore archive notify follow_rewind'), else: 'idle archive notify follow_rewind' }],
  'rewound, within the run': [(m) => ({ type: 'rewound', since: m.at }), { else: '= follow_rewind' }],
  compacted: [root('compacted'), WAKES],
  context_reopened: [root('context_reopened'), WAKES],
};

describe.each(Object.entries(PHASES))('in %s', (phase, reach) => {
  test.each(Object.entries(TABLE))('%s', (_name, [input, outcomes]) => {
    const machine = reach();
    expect(machine.phase).toBe(phase);
    expect(outcomeOf(machine, input)).toBe((outcomes[phase] ?? outcomes.else ?? '=').replace('=', phase));
  });
});

test("only the handoff's own token launches a subagent, and only once", () => {
  const machine = new Machine({ holdsShifts: true }).handedOff({ handoff_mode: 'spawn' });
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
