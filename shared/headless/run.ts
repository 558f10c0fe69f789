import type { Options } from '../commands/options.ts';
import { UserError } from '../errors.ts';
import { isActive, type Run } from '../machine/run.ts';
import { isExecutor } from '../machine/shift.ts';
import { publicPhase } from '../machine/view.ts';
import { type PlanForm, plannerPrompt, plannerRefresher } from '../messages/planner-prompts.ts';
import { describeModel } from '../models.ts';
import { tidyUp } from '../runtime/arming.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import type { OneShot } from '../runtime/questions.ts';
import { askAlone } from '../runtime/questions.ts';
import { emptyReply } from '../runtime/reply.ts';
import type { Driver, Ending, Turn } from './driver.ts';
import { checkHostArgs, invoke } from './invoke.ts';
import type { KeptProcess } from './kept-process.ts';
import { Lease } from './lease.ts';
import { headlessDispatcher, invocationOf, rehearse, type Say } from './rehearsal.ts';
import { pickUp, returnFromServer, savedLogs } from './resume.ts';
import { Supervisor } from './supervisor.ts';

export interface HeadlessResult {
  /** Null when the user interrupted before the host had named a session. */
  dispatcher: Dispatcher | null;
  /** The model's last words. */
  message: string;
}

function turnFor(run: Run, prompt: string, logs: string[], planForm: PlanForm): Turn {
  const { config, invocation, planner } = run;
  if (isActive(run) && isExecutor(run.shift)) {
    const model = { model: run.shift.executor.model, effort: run.shift.effort };
    return {
      prompt,
      logs,
      model,
      provider: config.executor_provider,
      allowWebSearch: true,
      offersPlanTool: true,
      hidden: plannerPrompt(run, planForm),
    };
  }
  const name = invocation?.planner ?? planner.model;
  const model = name ? { model: name, effort: null } : null;
  return {
    prompt,
    logs,
    model,
    provider: null,
    allowWebSearch: config.allow_web_search,
    offersPlanTool: true,
    hidden: null,
  };
}

function heading(run: Run, { model }: Turn): string {
  const role = isActive(run) && run.shift.role !== 'executor' && run.shift.role;
  const stage = role || publicPhase(run, run.last_event_at).replace('_', ' ');
  return `[${stage}] ${model ? describeModel(model) : "the host's default model"}`;
}

/** A whole run as a series of host invocations, with the host's output in place of hooks. */
export class HeadlessRun {
  private readonly driver: Driver;
  private readonly abort: AbortSignal;
  private readonly say: Say;
  private supervisor: Supervisor | null = null;
  private lease: Lease | null = null;

  constructor(driver: Driver, abort: AbortSignal, say: Say) {
    this.driver = driver;
    this.abort = abort;
    this.say = say;
  }

  private async open(session: string): Promise<Dispatcher> {
    this.lease = await Lease.take(this.driver.host.home, session);
    this.supervisor = new Supervisor(headlessDispatcher(this.driver, session), this.abort, this.say);
    return this.supervisor.dispatcher;
  }

  async start(options: Options, task: string): Promise<HeadlessResult> {
    const { driver, abort } = this;
    const { command, look, run } = await rehearse(driver, options, task, this.say);
    const { planForm } = driver.host;
    const arm = async (session: string, model: string | null): Promise<void> => {
      const dispatcher = await this.open(session);
      const invocation = { ...invocationOf(driver), planner: driver.options.planner ?? model };
      const planner = { ...command.planner, model: command.planner.model ?? model };
      await dispatcher.dispatchIn({ rehearsed: { look, at: run.created_at } }, { ...command, invocation, planner });
      // The host's default may turn out to be the executor.
      if (dispatcher.reply.answer) throw new UserError(dispatcher.reply.answer);
      dispatcher.reply.notices.push(...tidyUp(driver.host.home));
      // The planner has been given its instruction already, unless that named a tool which the host turned out to withhold.
      if (driver.host.planForm === planForm) this.supervisor?.takePrompt();
    };
    try {
      const ending = await this.takeTurn(run, plannerRefresher(run, planForm), arm);
      const { supervisor } = this;
      const wasAnswered = supervisor && !(ending.failure && supervisor.dispatcher.run?.last_request === null);
      if (!wasAnswered && !abort.aborted) {
        await supervisor?.dispatcher.dispatch({ type: 'off' });
        throw new UserError(ending.failure ?? `${driver.host.name} did not start a conversation.`);
      }
      await supervisor?.hostExited(ending);
      return await this.carryOn();
    } finally {
      this.lease?.release();
    }
  }

  async resume(session: string, options: Options, words: string): Promise<HeadlessResult> {
    checkHostArgs(this.driver);
    try {
      await pickUp(this.driver, await this.open(session), { options, words, say: this.say });
      return await this.carryOn();
    } finally {
      this.lease?.release();
    }
  }

  private async nextPrompt(supervisor: Supervisor): Promise<string | null> {
    const { dispatcher } = supervisor;
    supervisor.showNotices();
    const shotFor = (model: string): OneShot => {
      this.say(`[reviewer] ${model}`);
      return this.driver.oneShot(model);
    };
    await askAlone(dispatcher, shotFor, this.abort);
    return supervisor.takePrompt();
  }

  private async carryOn(): Promise<HeadlessResult> {
    const { supervisor } = this;
    if (!supervisor) return { dispatcher: null, message: '' };
    const { dispatcher } = supervisor;
    for (
      let prompt = await this.nextPrompt(supervisor);
      prompt !== null && dispatcher.run;
      prompt = await this.nextPrompt(supervisor)
    ) {
      // With a run under way, even a host that cannot be started leaves one that can be resumed.
      const ending = await this.takeTurn(dispatcher.run, prompt).catch((error: unknown): Ending => {
        if (!(error instanceof UserError)) throw error;
        dispatcher.reply = emptyReply();
        return { failure: error.message, cut: false };
      });
      await supervisor.hostExited(ending);
    }
    return { dispatcher, message: supervisor.message };
  }

  private takeTurn(
    run: Run,
    prompt: string,
    arm?: (id: string, model: string | null) => Promise<void>,
  ): Promise<Ending> {
    const turn = turnFor(run, prompt, savedLogs(this.driver, run), this.driver.host.planForm);
    if (!turn.provider) returnFromServer(this.driver, run);
    let host: KeptProcess;
    this.say(heading(run, turn));
    return invoke(this.driver, turn, this.abort, {
      started: (started) => {
        host = started;
        this.lease?.cover(host);
      },
      opened: async (session, model) => {
        if (this.supervisor) return;
        await arm?.(session, model);
        this.lease?.cover(host);
      },
      activity: (text) => this.say(`  ${text}`),
      heard: async (reports, where) => {
        await this.supervisor?.heard(reports, where);
        if (this.supervisor?.dispatcher.reply.halts) host.stop();
      },
      asked: async (call) => this.supervisor?.asked(call) ?? { denial: null, text: '' },
      stopped: async (stop) => this.supervisor?.stopped(stop),
      wish: () => this.supervisor?.wish() ?? { kind: 'stop' },
    });
  }
}
