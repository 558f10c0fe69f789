import { join } from 'node:path';
import { readCommand } from '../../shared/commands/options.ts';
import { runCommand } from '../../shared/commands/run-command.ts';
import { parseJsonc } from '../../shared/config/document.ts';
import { mayWrite } from '../../shared/machine/facts/snapshots.ts';
import { agentOf } from '../../shared/machine/state/attempt.ts';
import { isActive } from '../../shared/machine/state/run.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { textForModel, textForUser } from '../../shared/runtime/reply.ts';
import { reportRootFree, reportUserPrompt } from '../../shared/runtime/turns.ts';
import { readSession } from '../../shared/store/store.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { OWN, support } from './machine.ts';

const hostIn = (home, { supported, model: current, isDead, addedFolders, isDenied, ruleFiles }) => ({
  name: 'A host',
  prefix: '/',
  resumeCommand: 'host --resume',
  home,
  presetFile: join(home, 'prewalk-presets.json'),
  projectPresetFile: null,
  log: null,
  planForm: 'tool',
  planCall: null,
  watchHint: null,
  presetParser: async () => parseJsonc,
  defaultExecutor: async () => 'cheap',
  requestsIn: () => [],
  logFormat: async () => ({ folders: [] }),
  endInLogs: () => (isDead ? { kind: 'gone', text: 'the host was killed' } : null),
  userPrompts: () => ['the task'],
  addedFolders: () => addedFolders,
  deniedToModels: async (paths) => paths.filter(isDenied),
  executorRuleFiles: () => ruleFiles,
  recallTurn: async () => ({ prompt: 'the task', read: [] }),
  currentModel: async () => current,
  hasConversation: () => true,
  support: async ({ model }) => support(model, supported),
  launchCall: async (_attempt, token) => `Launch ${token}`,
  logWritten: async () => {},
});

/** The real dispatcher, store and snapshots, in a project of `projectWith`. The test is the host, and runs the checks. */
export class Session {
  supported = {};
  model = OWN;
  /** Set while the host's log is to show that it was killed. */
  isDead = false;
  addedFolders = [];
  isDenied = (_path) => false;
  ruleFiles = [];
  calls = 0;
  reviewRequest = null;

  constructor(project, id = 'session') {
    Object.assign(this, { project, id, cwd: project.project });
  }

  get run() {
    return readSession(this.project.home, this.id).run;
  }

  /** Each action has a dispatcher of its own, as each hook has. Returns what the user and the model are told. */
  async act(work) {
    const { project, home } = this.project;
    const dispatcher = new Dispatcher({ host: hostIn(home, this), id: this.id, project, cwd: this.cwd });
    await work(dispatcher);
    const { agent: assignment } = dispatcher.reply;
    if (assignment) {
      this.brief = assignment.brief;
      await dispatcher.dispatch({
        type: 'agent_started',
        attemptToken: assignment.token,
        agent: `fork-${assignment.token}`,
        turn: null,
        log: null,
      });
    }
    return [textForUser(dispatcher.reply), textForModel(dispatcher.reply)].filter(Boolean).join('\n');
  }

  exitOf(line) {
    try {
      return { status: 'passed', output: this.project.sh(`cd '${this.cwd}'; ${line}`) };
    } catch (error) {
      return { status: 'failed', output: error.stdout + error.stderr };
    }
  }

  type(text) {
    const command = readCommand(text, '/');
    return this.act((dispatcher) => (command ? runCommand(dispatcher, command) : reportUserPrompt(dispatcher, text)));
  }

  /** The subagent that is at work, or null for the root. */
  get agent() {
    const { run } = this;
    return isActive(run) ? agentOf(run.attempt) : null;
  }

  /** Reports that a call is about to run, and returns the report of its end. */
  async request(dispatcher, facts) {
    const id = `call-${++this.calls}`;
    const call = {
      agent: this.agent,
      call: id,
      fingerprint: id,
      shell: null,
      read: [],
      wrote: [],
      mayWrite: true,
      job: null,
      ...facts,
    };
    const { agent, wrote, shell } = call;
    await dispatcher.dispatch({
      type: 'tool_requested',
      agent,
      call: id,
      wrote,
      command: shell?.command ?? null,
      mayWrite: mayWrite(call),
      searchesWeb: false,
    });
    return { type: 'tool_finished', ...call };
  }

  /** `effect` is what the call does. For a command it may return how that ended. */
  async perform(dispatcher, facts, effect) {
    const call = await this.request(dispatcher, facts);
    const ended = await effect();
    await dispatcher.dispatch({ ...call, shell: call.shell && { ...call.shell, ...ended } });
  }

  call(facts, effect = () => {}) {
    return this.act((dispatcher) => this.perform(dispatcher, facts, effect));
  }

  write(path, content) {
    return this.call({ wrote: [join(this.cwd, path)] }, () => writeFiles(this.cwd, { [path]: content }));
  }

  shellCall(command) {
    return { shell: { command, folder: this.cwd, status: 'passed', output: '' } };
  }

  /** `effect` stands in for what the command does. */
  shell(command, effect = () => this.exitOf(command)) {
    return this.call(this.shellCall(command), effect);
  }

  /** The host dies during a command, whose end is never reported. */
  async diesIn(effect, command = 'make') {
    await this.act((dispatcher) => this.request(dispatcher, this.shellCall(command)));
    effect();
    this.isDead = true;
  }

  plan(input) {
    return this.act((dispatcher) =>
      dispatcher.dispatch({ type: 'plan_called', agent: this.agent, input, cwd: this.cwd }),
    );
  }

  /** The root's calls have returned, and it is about to make its next request. */
  nextRequest() {
    return this.act((dispatcher) => reportRootFree(dispatcher, true));
  }

  /** A stop that leads to a review is followed by the planner's acceptance, and gives what is told after that. */
  async stop(message) {
    const told = await this.stopOnce(message);
    if (this.run?.attempt?.role !== 'reviewer') return told;
    this.reviewRequest = told;
    return this.stopOnce('PREWALK_ACCEPT');
  }

  stopOnce(message) {
    const host = { cwd: this.cwd, jobs: [], planMode: false, canRunChecks: true, shell: 'posix', isLast: false };
    return this.endTurn({ type: 'stopped', agent: this.agent, message, ...host });
  }

  endTurn(report) {
    return this.act(async (dispatcher) => {
      await dispatcher.dispatch(report);
      for (const { reply } = dispatcher; reply.checks; ) {
        const { lines } = reply.checks;
        reply.checks = null;
        for (const line of lines) await this.perform(dispatcher, this.shellCall(line), () => this.exitOf(line));
        await dispatcher.dispatch(report);
      }
      await reportRootFree(dispatcher);
    });
  }
}
