import type { Options } from '../commands/options.ts';
import { UserError } from '../errors.ts';
import type { Command } from '../machine/events.ts';
import { standing } from '../machine/next.ts';
import { isActive, type Run } from '../machine/run.ts';
import type { Provider } from '../machine/settings.ts';
import { transition } from '../machine/transition.ts';
import { describeModel } from '../models.ts';
import { plannerRefresher } from '../prompts/planner.ts';
import type { Host } from '../runtime/host.ts';
import { armCommand } from '../session/arming.ts';
import { handOff } from '../session/commands.ts';
import { settleReceipt } from '../session/receipts.ts';
import { emptyReply, Session } from '../session/session.ts';
import { catchUp, rootIdle, stopped } from '../session/turns.ts';
import type { Driver, Progress, Turn } from './driver.ts';
import { checkHostArgs, invoke, type TurnResult } from './invoke.ts';
import { resumingHost } from './resuming-host.ts';

export interface HeadlessResult {
  session: Session;
  /** The model's last words. */
  message: string;
}

/** A whole run as a series of host invocations, with the host's output in place of hooks. */
export class HeadlessRun {
  private readonly driver: Driver;
  private readonly host: Host;
  private readonly signal: AbortSignal;
  private readonly say: (text: string) => void;
  private session: Session | null = null;
  /** The run as it last stood, since a review turn comes after it has left the state. */
  private lastKnown: Run | null = null;
  private logs: string[] = [];

  constructor(driver: Driver, signal: AbortSignal, say: (text: string) => void) {
    checkHostArgs(driver);
    this.driver = driver;
    this.host = resumingHost(driver.host);
    this.signal = signal;
    this.say = say;
  }

  private async checkServer(provider: Provider | null, models: string[]): Promise<void> {
    for (const warning of provider ? await this.driver.checkProvider(provider, models) : [])
      this.say(`Warning: ${warning}`);
  }

  /** Arms a run in memory only, so that every refusal comes before the host is started. */
  async rehearse(options: Options, task: string): Promise<{ arming: Command; run: Run }> {
    const asked = await armCommand(this.host, this.driver.options.project, { ...options, fast: true }, task);
    const arming: Command = {
      ...asked,
      settings: { ...asked.settings, handoff_mode: 'swap', executor_context: 'full' },
    };
    if (asked.settings.executor_context === 'packet') this.say('Warning: a headless run ignores executor_context.');
    const { executor, executor_provider, fallback_executors } = asked.settings;
    await this.checkServer(executor_provider, [executor.model, ...fallback_executors]);
    const { run, effects } = transition(null, { ...arming, at: Date.now(), prefix: this.host.prefix });
    if (!run)
      throw new UserError(effects.flatMap((effect) => (effect.type === 'answer' ? effect.text : [])).join('\n'));
    return { arming, run };
  }

  async start(options: Options, task: string): Promise<HeadlessResult> {
    const { arming, run } = await this.rehearse(options, task);
    this.lastKnown = run;
    // The host names the session, so the run is stored only once the host has started.
    const result = await this.takeTurn(plannerRefresher(run), async (id) => {
      this.session = new Session(this.host, id, this.driver.options.project);
      await this.session.dispatchAt(run.created_at, [arming]);
    });
    const { session } = this;
    if (!session || (result.failure && !this.signal.aborted && session.slot.run?.context_tokens === null)) {
      await session?.dispatch({ type: 'off' });
      if (session) settleReceipt(session);
      throw new UserError(result.failure ?? `${this.host.name} did not start a conversation.`);
    }
    return this.carryOn(session, result);
  }

  /** `words` go to a planner that has stalled or asked a question. */
  async resume(id: string, options: Options, words: string): Promise<HeadlessResult> {
    const session = new Session(this.host, id, this.driver.options.project);
    this.session = session;
    await catchUp(session);
    const { run } = session.slot;
    if (!run || isActive(run)) throw new UserError(`Cannot resume. ${standing(run)}`);
    if (run.project !== session.cwd) throw new UserError(`Resume this run from ${run.project ?? 'its own project'}.`);
    await this.checkServer(run.settings.executor_provider, [options.into ?? run.settings.executor.model]);
    this.logs = run.logs;
    this.flush(session);
    if (words || run.phase === 'planning') await session.dispatch({ type: 'revise', changes: words || 'Go on.' });
    else await handOff(session, run.phase === 'incomplete' ? 'retry' : 'go', options);
    if (session.reply.answer) throw new UserError(session.reply.answer);
    return this.carryOn(session, null);
  }

  /** Shows what the core had to say, and returns what it wants a model to be told. */
  private flush(session: Session): string | null {
    const { notices, answer, instruction } = session.reply;
    session.reply = emptyReply();
    this.lastKnown = session.slot.run ?? this.lastKnown;
    const typedInASession = `Next: ${this.host.prefix}`;
    for (const line of [...notices, answer ?? ''].join('\n').split('\n')) {
      if (line && !line.startsWith(typedInASession)) this.say(line);
    }
    return instruction;
  }

  private async carryOn(session: Session, first: TurnResult | null): Promise<HeadlessResult> {
    let message = '';
    for (let result = first; ; ) {
      if (result) {
        message = result.message || message;
        const byUser = this.signal.aborted;
        const reason = byUser ? 'you interrupted the run' : result.failure;
        if (reason) await session.dispatch({ type: 'broke_off', agent: null, reason, byUser });
        else await stopped(session, null, result.message, []);
        if (byUser) settleReceipt(session);
        else await rootIdle(session);
      }
      const { run } = session.slot;
      if (isActive(run) && run.attempt.started_at === null) {
        await session.dispatch({
          type: 'executor_started',
          token: run.attempt.token,
          agent: null,
          turn: null,
          log: null,
        });
      }
      const prompt = this.flush(session);
      if (prompt === null) return { session, message };
      result = await this.takeTurn(prompt);
    }
  }

  private turnFor(prompt: string): Turn {
    const run = this.session?.slot.run ?? null;
    const { logs, lastKnown } = this;
    if (isActive(run))
      return {
        prompt,
        logs,
        model: run.settings.executor,
        provider: run.settings.executor_provider,
        allowWebSearch: true,
      };
    const planner = this.driver.options.planner ?? lastKnown?.planner.model;
    const allowWebSearch = lastKnown?.settings.allow_web_search ?? false;
    return { prompt, logs, model: planner ? { model: planner, effort: null } : null, provider: null, allowWebSearch };
  }

  private async takeTurn(prompt: string, onConversation?: (id: string) => Promise<void>): Promise<TurnResult> {
    const turn = this.turnFor(prompt);
    const phase = this.session ? (this.session.slot.run?.phase.replace('_', ' ') ?? 'last turn') : 'planning';
    this.say(`[${phase}] ${turn.model ? describeModel(turn.model) : "the host's default model"}`);
    const wrongModel = new AbortController();
    const listen = async (progress: Progress, at: number): Promise<void> => {
      if (progress.kind === 'conversation' && !this.session) await onConversation?.(progress.id);
      if (progress.kind === 'activity') this.say(`  ${progress.text}`);
      if (progress.kind === 'event') await this.hear(progress, at);
      if (this.session?.reply.halt) wrongModel.abort();
      // Nothing can be said to a model in mid-turn here, so an instruction that arises now is dropped.
      if (this.session) this.flush(this.session);
    };
    return invoke(this.driver, turn, AbortSignal.any([this.signal, wrongModel.signal]), listen);
  }

  private async hear({ event }: Progress & { kind: 'event' }, at: number): Promise<void> {
    if (event.type === 'log_opened' && !this.logs.includes(event.log)) {
      this.logs = [...this.logs, event.log];
      this.host.log = event.log;
    }
    await this.session?.dispatchAt(at, [event]);
  }
}
