// `prewalk run`: types the plugin's own command into a session, and reads from the store how the run stands afterwards.
// One session does a whole run, unless the executor needs a session of its own, on another server or switched to by hand.

import { sep } from 'node:path';
import type { Options } from '../commands/options.ts';
import { configure } from '../config/presets.ts';
import { awaitsManualSwitch, publicPhase, whyStopped } from '../machine/facts/view.ts';
import { type ExecutorAttempt, isExecutor } from '../machine/state/attempt.ts';
import type { Break } from '../machine/state/reasons.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import type { Executor, Settings } from '../machine/state/settings.ts';
import { describeModel } from '../models.ts';
import { withoutMarkers } from '../plan/markers.ts';
import { plannerPrompt } from '../prompts/planner.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import { prepareHandoff } from '../runtime/project.ts';
import { textForModel, textForUser } from '../runtime/reply.ts';
import { type HistoryEntry, lastEntry } from '../store/history.ts';
import { readSession } from '../store/store.ts';
import { UserError } from '../system/errors.ts';
import { clip } from '../text/display.ts';
import type { RunEnding } from './exit-code.ts';
import type { KeptProcess } from './kept-process.ts';
import { Lease } from './lease.ts';
import { prepareResume } from './resume.ts';
import {
  emptyResult,
  type Launcher,
  loggedRequests,
  runSession,
  type SessionRequest,
  type SessionResult,
} from './session.ts';
import { typeCommand } from './typed-commands.ts';

const POLL_MS = 250;

/** The reason to abort with when the time is up. Any other reason is an interrupt. */
export const TIMED_OUT = 'timeout';

export interface ScriptResult extends RunEnding {
  /** Null when it was stopped before the host had started a conversation. */
  session: string | null;
  entry: HistoryEntry | null;
  /** The closing summary, or else the last that a model said, with no marker. */
  message: string;
}

/** Reads the settings of a new run and checks its other server, so that a mistake is found before anything is paid for. */
export async function checkSettings(
  launcher: Launcher,
  options: Options,
  say: (text: string) => void,
): Promise<Settings> {
  const { settings } = await configure(launcher.host, { ...options, fast: true }, launcher.options.planner);
  const { executor, executor_provider: provider, fallback_executors } = settings;
  const warnings = provider ? await launcher.checkProvider(provider, [executor.model, ...fallback_executors]) : [];
  for (const warning of warnings) say(`Warning: ${warning}`);
  return settings;
}

/** Returns the attempt that waits for a session on the executor's own model, if there is one. */
function awaitedExecutor(run: Run | null): ExecutorAttempt | null {
  return isActive(run) && awaitsManualSwitch(run) && isExecutor(run.attempt) ? run.attempt : null;
}

/** Whether the run goes on as soon as the planner's session is open again. */
const awaitsPlanner = (run: Run): boolean => run.phase === 'due' || whyStopped(run)?.kind === 'done';

function describeStage(run: Run): string {
  if (!isActive(run)) return run.phase === 'planning' && run.planner.model ? `[planning] ${run.planner.model}` : '';
  if (!isExecutor(run.attempt)) return `[${run.attempt.role}] ${run.planner.model ?? ''}`.trim();
  if (run.phase === 'starting') return '';
  return `[${publicPhase(run, run.last_event_at).replace('_', ' ')}] ${describeModel(run.attempt.executor)}`;
}

/** One `prewalk run`, from its first session to its last. `say` prints a line of progress. */
export class ScriptRun {
  private readonly launcher: Launcher;
  private readonly abort: AbortSignal;
  private readonly say: (text: string) => void;
  /** The id that the run is stored under, which is that of its first conversation. */
  private session: string | null = null;
  /** The planner's conversation. It differs from `session` only if the host has lost the first one. */
  private conversation: string | null = null;
  private lease: Lease | null = null;
  private message = '';
  private stage = '';

  constructor(launcher: Launcher, abort: AbortSignal, say: (text: string) => void) {
    this.launcher = launcher;
    this.abort = abort;
    this.say = say;
  }

  async start(options: Options, task: string): Promise<ScriptResult> {
    const { host } = this.launcher;
    const prompt = typeCommand(host.prefix, 'prewalk', { ...options, fast: true }, task);
    await checkSettings(this.launcher, options, this.say);
    try {
      const first = await this.promptPlanner(prompt);
      if (!this.abort.aborted) await this.checkStarted(first);
      return await this.finish();
    } finally {
      this.lease?.release();
    }
  }

  async resume(session: string, options: Options, words: string): Promise<ScriptResult> {
    this.session = session;
    this.lease = await Lease.take(this.launcher.host.home, session);
    try {
      const request = { options, words, say: this.say };
      const { conversation, prompt } = await prepareResume(this.launcher, this.dispatcher(), request);
      this.conversation = conversation;
      if (prompt !== null) {
        const before = this.progressMark();
        const { answer, failure } = await this.promptPlanner(prompt);
        if (answer && !failure && this.progressMark() === before) throw new UserError(answer);
      }
      return await this.finish();
    } finally {
      this.lease?.release();
    }
  }

  private readRun(): Run | null {
    return this.session === null ? null : readSession(this.launcher.host.home, this.session).run;
  }

  private readEntry(): HistoryEntry | null {
    return this.session === null ? null : lastEntry(this.launcher.host.home, this.session);
  }

  /**
   * Returns a dispatcher for the run. It is not audible, so any notices that are waiting stay for the plugin to show.
   */
  private dispatcher(): Dispatcher {
    const { host, options } = this.launcher;
    return new Dispatcher({ host, id: this.session ?? '', project: options.project, headless: true, audible: false });
  }

  /**
   * Returns a text that changes whenever the run moves on, so comparing two shows whether a session achieved anything.
   */
  private progressMark(): string {
    const run = this.readRun();
    return run ? [run.phase, run.attempts.length, run.last_request].join() : '';
  }

  /** Throws when the plugin refused the command or the first request failed, since there is then nothing to resume. */
  private async checkStarted({ answer, failure }: SessionResult): Promise<void> {
    const run = this.readRun();
    const hasAnswer = loggedRequests(this.launcher, this.conversation).length > 0;
    const hasStarted = run ? !failure || hasAnswer : this.readEntry() !== null;
    if (hasStarted) return;
    if (run) await this.dispatcher().dispatch({ type: 'off' });
    const notLoaded = `The plugin started no run. See why with: prewalk doctor --host ${this.launcher.host.name}`;
    throw new UserError(hasAnswer ? notLoaded : (failure ?? (answer || notLoaded)));
  }

  /** Opens the sessions that the run still needs. It stops when one of them leaves the run where it was. */
  private async finish(): Promise<ScriptResult> {
    const { abort, launcher } = this;
    let before = '';
    for (let run = this.readRun(); run && !abort.aborted && this.progressMark() !== before; run = this.readRun()) {
      before = this.progressMark();
      const executor = awaitedExecutor(run);
      if (!executor && !awaitsPlanner(run)) break;
      const { answer, failure } = await (executor
        ? this.promptExecutor(run, executor)
        : this.promptPlanner(typeCommand(launcher.host.prefix, 'pw-go')));
      if (answer || (failure && this.progressMark() === before)) this.say(answer || (failure ?? ''));
    }
    const unfinished = this.readRun();
    return {
      session: this.session,
      unfinished,
      entry: unfinished ? null : this.readEntry(),
      message: withoutMarkers(this.message).trim(),
      stoppedBy: !abort.aborted ? null : abort.reason === TIMED_OUT ? 'timeout' : 'interrupt',
    };
  }

  private promptPlanner(prompt: string): Promise<SessionResult> {
    const name = this.launcher.options.planner;
    const model = name ? { model: name, effort: null } : null;
    return this.openSession({ prompt, conversation: this.conversation, model, provider: null }, true);
  }

  /**
   * Opens a session on the executor's model. Another server gets a new copy of the conversation each time, so the
   * planner's own conversation and its cache stay as they were.
   */
  private async promptExecutor(run: Run, { executor, effort }: ExecutorAttempt): Promise<SessionResult> {
    const { launcher } = this;
    const { prefix, planCall } = launcher.host;
    const provider = run.config.executor_provider;
    const model = { model: executor.model, effort };
    const request = { prompt: typeCommand(prefix, 'pw-resume'), conversation: this.conversation, model, provider };
    if (!provider) return this.openSession(request, false);
    const log = this.conversation && launcher.findLog(this.conversation);
    // The copy leaves out the planning prompt. Which of its two wordings the planner got is not stored, so both are
    // removed.
    const instructions = (['tool', 'turn'] as const).map((planForm) => plannerPrompt(run, { planForm, planCall }));
    const copy = log ? launcher.copyConversation(log, { provider, model: model.model }, instructions) : null;
    const prompt = launcher.sendsBriefAsPrompt ? await this.startAttempt(run, executor) : request.prompt;
    return this.openSession({ ...request, conversation: copy, prompt }, false);
  }

  /** Does what `pw-resume` does in a session, and returns the executor's brief. */
  private async startAttempt(run: Run, executor: Executor): Promise<string> {
    const dispatcher = this.dispatcher();
    const { support, project } = await prepareHandoff(dispatcher, run, executor);
    await dispatcher.dispatch({
      type: 'resume',
      support: { ...support, hostPid: process.pid },
      project,
      currentModel: null,
    });
    const brief = textForModel(dispatcher.reply);
    if (brief === null) throw new UserError(textForUser(dispatcher.reply));
    return brief;
  }

  /** Runs one session of the host, printing its progress, and records a break if it leaves a model at work. */
  private async openSession(request: Omit<SessionRequest, 'plugin'>, isPlanners: boolean): Promise<SessionResult> {
    const { launcher, session, abort } = this;
    const env: Record<string, string> = session && session !== request.conversation ? { PREWALK_SESSION: session } : {};
    let running: KeptProcess;
    let polling = Promise.resolve();
    // An error in reading the store is ignored here. It is reported when the store is read again, after the session.
    const queuePoll = (): void => {
      polling = polling.then(() => this.pollRun()).catch(() => {});
    };
    const timer = setInterval(queuePoll, POLL_MS);
    const listener = {
      onProcess: (started: KeptProcess): void => {
        running = started;
        this.lease?.addHost(running);
      },
      onConversation: async (id: string): Promise<void> => {
        if (isPlanners) this.conversation = id;
        // A run's cost is read from its logs, and the plugin would not otherwise learn of the executor's.
        const log = !isPlanners && launcher.findLog(id);
        if (log) await this.dispatcher().dispatch({ type: 'log_opened', log });
        if (this.session !== null) return;
        this.session = id;
        this.lease = await Lease.take(launcher.host.home, id);
        this.lease.addHost(running);
        this.say(`Session ${id}`);
      },
      onActivity: (line: string): void => {
        // If the plugin started no run, the host is stopped: it would do the whole task at the planner's price, with no
        // checks.
        if (!this.showStage() && !this.readEntry()) running.stop();
        this.say(`  ${clip(line.replaceAll(`${launcher.options.project}${sep}`, ''), 160)}`);
      },
      onNotice: this.say,
    };
    const result = await runSession(launcher, { ...request, plugin: 'packaged', env }, listener, abort)
      .catch((error: unknown): SessionResult => {
        // A host that cannot be started again must still leave a run that can be resumed.
        if (session === null || !(error instanceof UserError)) throw error;
        return { ...emptyResult(), failure: error.message };
      })
      .finally(() => clearInterval(timer));
    queuePoll();
    await polling;
    this.message = result.message || this.message;
    await this.recordBreak(result.failure, isPlanners);
    return result;
  }

  /** Prints a heading when another model has the run. Returns the run. */
  private showStage(): Run | null {
    const run = this.readRun();
    const stage = run ? describeStage(run) : '';
    if (stage && stage !== this.stage) this.say(stage);
    this.stage = stage || this.stage;
    return run;
  }

  /**
   * Shows the stage, and stores how the host was started as soon as there is a run, so that `--resume` works after a
   * kill.
   */
  private async pollRun(): Promise<void> {
    const run = this.showStage();
    const { conversation } = this;
    if (!run || run.invocation?.conversation === conversation) return;
    const { program, planner, hostArgs } = this.launcher.options;
    const invocation = { program, planner: planner ?? run.planner.model, host_args: hostArgs, conversation };
    await this.dispatcher().dispatch({ type: 'invoked', invocation, executor: null, leavesServer: false });
  }

  /** Tells the machine that the host has exited, if the store still shows a model at work. */
  private async recordBreak(failure: string | null, isPlanners: boolean): Promise<void> {
    const { abort } = this;
    const run = this.readRun();
    if (!run || (isPlanners && awaitedExecutor(run))) return;
    const wasPlanning = run.phase === 'planning' && !whyStopped(run) && (abort.aborted || failure !== null);
    if (!isActive(run) && !wasPlanning) return;
    const stopped = abort.reason === TIMED_OUT ? 'the time of --timeout was up' : 'you interrupted the run';
    const reason: Break = abort.aborted
      ? { kind: abort.reason === TIMED_OUT ? 'gone' : 'interrupt', text: stopped }
      : { kind: failure ? 'error' : 'gone', text: failure ?? 'the host exited before the work was done' };
    await this.dispatcher().dispatch(
      isActive(run)
        ? { type: 'worker_gone', attemptToken: run.attempt.token, reason }
        : { type: 'broke_off', agent: null, reason },
    );
  }
}
