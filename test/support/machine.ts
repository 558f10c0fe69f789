import { PACKET } from '../../scripts/rig/example.ts';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { transition } from '../../shared/machine/transition.ts';

export const OFFER = { unpinned: null, appliesEffort: true, inherits: true, sameTurn: false };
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

export const armEvent = (settings = {}) => ({
  type: 'arm',
  id: 'run',
  task: 'the task',
  project: '/project',
  gitHead: null,
  settings: { ...DEFAULT_SETTINGS, executor: offer().executor, ...settings },
  planner: OWN,
  offer: offer(),
  log: null,
});

export const shellEvent = (command, status = 'passed', agent = null) => ({
  type: 'tool_finished',
  agent,
  shell: { command, status },
  read: [],
  edited: false,
});

/** The state machine with a clock, and a workspace that is only the time of its last change. */
export class Machine {
  run = null;
  effects = [];
  at = 1000;
  changedAt = null;

  send(event) {
    this.at += 10;
    ({ run: this.run, effects: this.effects } = transition(this.run, { ...event, at: this.at, prefix: '/' }));
    return this;
  }
  arm(settings?) {
    return this.send(armEvent(settings));
  }
  edit() {
    this.changedAt = ++this.at;
    return this;
  }
  shell(command, status?, agent?) {
    return this.send(shellEvent(command, status, agent));
  }
  stop(message, agent = null) {
    return this.send({ type: 'stopped', agent, message, changes: { files: [], lastAt: this.changedAt } });
  }
  checkpoint(settings?) {
    return this.arm(settings).edit().shell('node --test test/store.test.js').stop(PACKET);
  }
  go() {
    return this.send({ type: 'go', offer: offer(), token: 'token', project: '/project', packetOnly: false });
  }
  swapIn() {
    return this.go().send({ type: 'executor_started', token: 'token', agent: null, turn: null, log: null });
  }
  work(agent?) {
    return this.edit().shell('node --test test/page.test.js', 'passed', agent).shell('node --test', 'passed', agent);
  }
  get said() {
    return this.effects.map((effect) => effect.text ?? effect.reason ?? '').join('\n');
  }
  get ending() {
    return this.effects.find(({ type }) => type === 'archive')?.ending;
  }
}
