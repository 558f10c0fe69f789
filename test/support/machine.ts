import { publicPhase } from '../../shared/machine/facts/view.ts';
import { agentOf, routeOf } from '../../shared/machine/state/attempt.ts';
import { packetWith } from '../rig/example.ts';
import { MemoryHost } from './memory-host.ts';
import { ALL, PAGE, STORE } from './memory-project.ts';

export { BY_PLANNER, DIRECT, OWN, support } from './memory-host.ts';
export { A_TEST, ALL, needs, PAGE, STORE } from './memory-project.ts';

export const DONE = 'All done.\nPREWALK_COMPLETE';
export const ACCEPT = 'It does the job.\nPREWALK_ACCEPT';
export const STUCK = 'PREWALK_INCOMPLETE: stuck';

export const ITEMS = [
  `Add the store in src/store.js - verify: \`${STORE}\``,
  `Add the page in src/page.js - verify: \`${PAGE}\``,
  `Add the route in src/routes.js - verify: \`${ALL}\``,
];

/** An item that starts with `[x] ` stays ticked. */
export const planOf = (...items) =>
  items.map((item, at) => `${at + 1}. ${item.startsWith('[x] ') ? '' : '[ ] '}${item}`).join('\n');

export const PLAN = planOf(...ITEMS);
/** The same items as a call of the plan tool. */
export const callOf = (...items) => ({
  items: items.map((item) => {
    const [text, check] = item.replace('[x] ', '').split(/ - verify: `|`$/);
    return { text, check, done: item.startsWith('[x] ') };
  }),
});
export const PLAN_CALL = callOf(...ITEMS);
export const PACKET = packetWith(STORE, PAGE, ALL);

/** A user and the model at work. Each action returns the machine, with what that action led to. */
export class Machine extends MemoryHost {
  /** The background jobs that are running. */
  jobs = [];

  constructor(traits = {}) {
    super();
    Object.assign(this, traits);
  }

  get agent() {
    return this.run?.attempt ? agentOf(this.run.attempt) : null;
  }
  get phase() {
    return this.run ? publicPhase(this.run, this.at) : 'idle';
  }
  get route() {
    return this.run?.attempt?.launch ? routeOf(this.run.attempt) : null;
  }

  get role() {
    return this.run?.attempt?.role ?? null;
  }
  /** The executor's model while it has the work, and otherwise the session's. */
  get worker() {
    return this.role === 'executor' ? this.run.attempt.executor.model : this.model;
  }
  get states() {
    return (this.run ?? this.ending.run).plan.items.map(({ state }) => state);
  }
  /** The kinds of what a model has just been told. */
  get prompts() {
    return this.effects.flatMap(({ prompt }) => prompt?.kind ?? []);
  }
  /** `verified`, `unverified: <warnings>`, `incomplete: <reason>`, another outcome, or the phase of a run that goes on. */
  get result() {
    if (this.phase === 'incomplete') return `incomplete: ${this.run.why.kind}`;
    if (this.run || !this.ending) return this.phase;
    const { outcome, evidence, warnings } = this.ending.summary;
    const verdict = [evidence, warnings.map(({ kind }) => kind).join(', ')].filter(Boolean).join(': ');
    return outcome === 'complete' ? verdict : [outcome, outcome !== 'abandoned' && verdict].filter(Boolean).join(', ');
  }
  has(type) {
    return this.effects.some((effect) => effect.type === type);
  }
  send(...inputs) {
    return this.act(() => {
      for (const input of inputs) this.dispatch(input);
    });
  }

  // The user.
  command(input) {
    return this.send({ type: 'tick', beforePrompt: true }, input);
  }
  arm(settings = {}, facts = {}) {
    const typed = { task: 'the task', hasConversation: true, now: false, packet: false };
    return this.command({ type: 'arm', ...this.arming(settings), ...typed, ...facts });
  }
  go({ into = undefined, ...options } = {}) {
    const typed = { now: false, packet: false, skip: [], words: '' };
    return this.command({ type: 'go', support: this.supportFor(into), project: '/project', ...typed, ...options });
  }
  switchTo(model) {
    this.model = model;
    return this.command({ type: 'resume', support: this.supportFor(), project: '/project', currentModel: model });
  }
  type(text, facts = {}) {
    return this.command({ type: 'user_prompt', text, ...facts });
  }
  /** A change that no tool call reports. */
  byHand(changes) {
    this.project.write(changes);
    for (const path of Object.keys(changes)) this.project.writtenAt[path] = this.at;
    return this;
  }
  breakOff(kind = 'interrupt') {
    return this.endTurn({ type: 'broke_off', reason: { kind, text: `an ${kind}` } });
  }

  // The model at work.
  plan(input = PLAN_CALL, facts = {}) {
    return this.send({ type: 'plan_called', agent: this.agent, input, cwd: '/project', ...facts });
  }
  call(facts = {}, perform = () => undefined) {
    const { agent = this.agent, ...call } = facts;
    return this.act(() => this.dispatchCall(agent, call, perform));
  }
  edit(path = 'src/store.js', content = 'works') {
    return this.call({ wrote: [`/project/${path}`] }, () => void this.byHand({ [path]: content }));
  }
  /** `changes` are what the command does to the files. */
  shell(command, { changes = {}, job = null, ...facts } = {}) {
    if (job) this.jobs.push(job);
    return this.call({ job, shell: { command, folder: '/project', ...this.outputOf(command), ...facts } }, () => {
      this.byHand(changes);
      return { status: facts.status ?? (job ? 'running' : this.project.passes(command) ? 'passed' : 'failed') };
    });
  }
  /** The root's calls have returned, and it is about to make its next request. */
  nextRequest(canEndTurn = true) {
    return this.send({ type: 'root_free', canEndTurn });
  }
  request(model = this.role === 'executor' ? this.run.attempt.executor.model : this.model, usd = 0) {
    const { agent, at } = this;
    return this.send({ type: 'request_finished', agent, request: `request-${at}`, model, contextTokens: 9, usd });
  }
  stop(message = 'That is it.', facts = {}) {
    const isHosted = this.agent === null || this.run.attempt.launch.kind === 'direct';
    const host = { cwd: '/project', jobs: this.jobs, planMode: false, shell: 'posix', isLast: false };
    return this.endTurn({ type: 'stopped', message, canRunChecks: this.runner && isHosted, ...host, ...facts });
  }
  endTurn(report) {
    return this.act(() => this.dispatchTurnEnd({ agent: this.agent, ...report }));
  }

  // Stretches of an ordinary run.
  checkpoint(settings = {}, plan = PACKET) {
    return this.arm(settings).edit().shell(STORE).stop(plan);
  }
  /** The executor is at work, and task 1 is done. */
  handedOff(settings = {}, plan = PLAN) {
    this.checkpoint(settings, plan);
    return this.phase === 'checkpoint_ready' ? this.go() : this;
  }
  work() {
    return this.edit('src/page.js').edit('src/routes.js');
  }
  /** Says that it is done and runs the lines that it is asked for, until it is told nothing more. */
  finish() {
    const { token } = this.run.attempt;
    for (let stops = 0; stops < 20; stops++) {
      const asked = this.stop(DONE).effects.flatMap(({ prompt }) => prompt?.lines ?? []);
      if (this.run?.attempt?.token !== token) return this;
      for (const line of asked) this.shell(line, this.outcomes[line] ? { status: this.outcomes[line] } : {});
    }
    throw new Error('The gate never let go.');
  }
}
