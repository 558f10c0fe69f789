import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { NO_FILES } from '../../shared/machine/fresh.ts';
import { wantsLook } from '../../shared/machine/observing.ts';
import { IDLE_SESSION } from '../../shared/machine/session.ts';
import { transition } from '../../shared/machine/transition.ts';
import { wordNotice } from '../../shared/messages/notices.ts';
import { wordPrompt } from '../../shared/messages/prompts.ts';
import { MemoryProject } from './memory-project.ts';

export const OFFER = { unpinned: null, appliesEffort: true, inherits: true };
export const DIRECT = { ...OFFER, direct: true };
export const OWN = { model: 'strong', effort: 'high' };

export const offer = (model = 'cheap', changes = {}) => ({
  executor: { model, effort: null, resolved: model },
  refusal: null,
  known: true,
  defaultEffort: null,
  warnings: [],
  swap: OFFER,
  spawn: OFFER,
  reachesProvider: false,
  own: OWN,
  hostPid: null,
  contextWindow: null,
  ...changes,
});

const MOST_EFFECTS_OF_ONE_INPUT = 200;

/** The machine with a clock, and a host that answers its effects as the runtime and an adapter do. */
export class MemoryHost {
  session = IDLE_SESSION;
  project = new MemoryProject();
  at = 1000;
  /** The model that the root conversation is on. */
  model = OWN.model;
  /** The lines that the host has run for the gate. */
  ran = [];
  ending = null;
  /** What the latest action led to: the effects, and their words. */
  effects = [];
  toUser = '';
  toModel = '';

  /** Whether the host can be made to call its own shell tool. */
  runner = true;
  /** What the host's shell does with a line in place of running it: `refused`, `running`, or null for no answer. */
  outcomes = {};
  offered = {};
  /** Whether a shift waits for the test to start it. */
  holdsShifts = false;
  /** Why the host will not start a subagent for the adapter. */
  refusesAgents = null;
  failsToRestore = false;
  keptBecause = null;
  presets = {};

  constructor(traits = {}) {
    Object.assign(this, traits);
  }

  get run() {
    return this.session.run;
  }

  offerOf(model = this.run?.executor.model) {
    const own = this.model === OWN.model ? OWN : { model: this.model, effort: null };
    return offer(model, { own, ...this.offered });
  }

  arming(settings = {}) {
    const offered = this.offerOf('cheap');
    const config = { ...DEFAULT_SETTINGS, executor: offered.executor, ...this.presets, ...settings };
    return { id: `run-${this.at}`, project: '/project', config, planner: offered.own, offer: offered, log: null };
  }

  /** Starts the record of effects afresh. */
  act(work) {
    Object.assign(this, { effects: [], toUser: '', toModel: '' });
    work();
    return this;
  }

  lookFor(input) {
    if (!wantsLook(this.session, input)) return null;
    const startsAfresh = input.type === 'arm' || (!this.run && input.type === 'user_prompt');
    return this.project.look(startsAfresh ? { ...NO_FILES, earlier: null } : (this.run ?? this.session.watch).files);
  }

  /** One transition, whose effects go unanswered. */
  step(input) {
    this.at += 10;
    const moment = { at: this.at, token: `token-${this.at}`, audible: !input.agent, look: this.lookFor(input) };
    const { session, effects } = transition(this.session, { ...input, ...moment });
    this.session = session;
    this.effects.push(...effects);
    if (this.effects.length > MOST_EFFECTS_OF_ONE_INPUT) throw new Error('The machine is in a loop.');
    return effects;
  }

  dispatch(input) {
    for (const effect of this.step(input)) this.perform(effect);
  }

  perform(effect) {
    const { run } = this;
    if (effect.notice) this.toUser += `${wordNotice(effect.notice, run, { prefix: '/', headless: false })}\n`;
    if (effect.prompt) this.toModel += `${wordPrompt(effect.prompt, run, { prefix: '/', planForm: 'text' })}\n`;
    const answers = {
      archive: () => Object.assign(this, { ending: effect.ending }),
      prepare: () =>
        this.dispatch({ type: 'prepared', offer: this.offerOf(effect.executor.model), project: '/project' }),
      begin: () => this.begin(effect),
      request_launch: () => this.launch(effect),
      start_agent: () => this.startAgent(effect),
      run_check: () => this.runCheck(effect),
      inspect: () => this.dispatch({ type: 'inspected', ...this.project.inspect(run.files, effect.commands) }),
      restore: () => this.restore(effect),
      consider_auto: () => this.dispatch({ type: 'auto_considered', ...this.arming(), keptBecause: this.keptBecause }),
      settle_receipt: () => this.dispatch({ type: 'receipt_settled', staysOpen: false }),
    };
    answers[effect.type]?.();
  }

  begin({ token: shiftToken, model }) {
    if (!model && this.session.home?.owed)
      return this.dispatch({ type: 'worker_gone', shiftToken, reason: { kind: 'gone', text: 'not put back' } });
    this.model = model?.model ?? this.model;
    if (!this.holdsShifts) this.dispatch({ type: 'shift_started', shiftToken, agent: null, turn: null, log: null });
  }

  launch({ token }) {
    if (this.holdsShifts) return;
    this.dispatch({ type: 'launch_requested', launchToken: token, call: `call-${token}`, agent: null });
    this.dispatch({ type: 'shift_started', shiftToken: token, agent: `agent-${token}`, turn: null, log: null });
  }

  startAgent() {
    if (this.holdsShifts) return;
    const { token: shiftToken } = this.run.shift;
    const { refusesAgents: reason } = this;
    if (reason)
      return this.dispatch({ type: 'route_refused', shiftToken, reason, offer: this.offerOf(), project: '/project' });
    this.dispatch({ type: 'shift_started', shiftToken, agent: `fork-${shiftToken}`, turn: null, log: null });
  }

  runCheck({ line }) {
    const outcome = this.outcomes[line];
    if (outcome === null) return;
    if (outcome === 'withheld') return this.dispatch({ type: 'check_withheld' });
    if (outcome !== 'refused') this.ran.push(line);
    const status = outcome ?? (this.project.passes(line) ? 'passed' : 'failed');
    const job = status === 'running' ? 'check-job' : null;
    this.dispatch({ type: 'check_finished', status, output: `output of ${line}`, job, cwd: '/project' });
  }

  restore({ own, lent }) {
    if (this.failsToRestore || !this.session.home?.owed) return;
    if (lent.includes(this.model)) this.model = own.model;
    this.dispatch({ type: 'restored', lingers: false });
  }
}
