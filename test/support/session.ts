import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { readCommand } from '../../shared/commands/options.ts';
import { runCommand } from '../../shared/commands/run-command.ts';
import { parseJsonc } from '../../shared/config/document.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { textForModel, textForUser } from '../../shared/runtime/reply.ts';
import { prompted, turnEnded } from '../../shared/runtime/turns.ts';
import { readSession } from '../../shared/store/store.ts';
import { writeFiles } from '../rig/sandbox.ts';
import { OWN, offer } from './machine.ts';

const CLEAR_MS = 25;

const hostIn = (home, { offered, model: current, unreported }) => ({
  name: 'A host',
  prefix: '/',
  resumeCommand: 'host --resume',
  home,
  presetFile: join(home, 'prewalk-presets.json'),
  projectPresetFile: null,
  log: null,
  endsTurns: true,
  planForm: 'text',
  presetParser: async () => parseJsonc,
  defaultExecutor: async () => 'cheap',
  requestsIn: () => [],
  logFormat: async () => ({ folders: [] }),
  endInLogs: ({ shift }) =>
    unreported.some(({ from }) => from >= shift.started_at) ? { kind: 'gone', text: 'the host was killed' } : null,
  unreportedCalls: () => unreported,
  recallTurn: async () => ({ prompt: 'the task', read: [] }),
  currentModel: async () => current,
  hasConversation: () => true,
  offer: async ({ model }) => offer(model, offered),
  launchCall: async (_attempt, token) => `Launch ${token}`,
  begin: async () => 'now',
  restore: async () => ({ lingers: false }),
  logWritten: async () => {},
});

/** The real dispatcher, store and snapshots, in a project of `projectWith`. The test is the host, and runs the checks. */
export class Session {
  offered = {};
  model = OWN;
  unreported = [];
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
    return this.act((dispatcher) => (command ? runCommand(dispatcher, command) : prompted(dispatcher, text)));
  }

  call(facts) {
    const call = { type: 'tool_finished', agent: null, shell: null, read: [], wrote: [], mayWrite: true, job: null };
    return this.act((dispatcher) => dispatcher.dispatch({ ...call, ...facts }));
  }

  write(path, content, agent = null) {
    writeFiles(this.cwd, { [path]: content });
    return this.call({ agent, wrote: [join(this.cwd, path)] });
  }

  /** `effect` stands in for what the command does. */
  shell(command, effect = () => this.exitOf(command)) {
    const startedAt = Date.now();
    return this.call({ startedAt, shell: { command, folder: this.cwd, status: 'passed', output: '', ...effect() } });
  }

  /** The host dies during a command, which only its log tells of. Without `timeoutMs`, that has passed on return. */
  diesIn(effect, timeoutMs = 0) {
    const from = Date.now();
    effect();
    this.unreported.push({ from, to: Date.now() + timeoutMs });
  }

  /** What someone else does between two calls, further from both than the clock of file times can blur. */
  async meanwhile(effect) {
    await setTimeout(CLEAR_MS);
    effect();
    await setTimeout(CLEAR_MS);
  }

  /** A stop that leads to a review is followed by the planner's acceptance, and gives what is told after that. */
  async stop(message, agent = null) {
    const told = await this.stopOnce(message, agent);
    if (this.run?.shift?.role !== 'reviewer') return told;
    this.reviewRequest = told;
    return this.stopOnce('PREWALK_ACCEPT');
  }

  stopOnce(message, agent = null) {
    const host = {
      cwd: this.cwd,
      jobs: [],
      planMode: false,
      runner: { timeout_ms: 1000 },
      shell: 'posix',
      isLast: false,
    };
    return this.endTurn({ type: 'stopped', agent, message, ...host });
  }

  resultOf(line) {
    return { type: 'check_finished', startedAt: Date.now(), ...this.exitOf(line), job: null, cwd: this.cwd };
  }

  checkEnded(line) {
    return this.endTurn(this.resultOf(line));
  }

  endTurn(report) {
    return this.act(async (dispatcher) => {
      await dispatcher.dispatch(report);
      for (const { reply } = dispatcher; reply.check; ) {
        const { line } = reply.check;
        reply.check = null;
        await dispatcher.dispatch(this.resultOf(line));
      }
      await turnEnded(dispatcher);
    });
  }
}
