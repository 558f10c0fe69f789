import { handOff } from '../commands/handoff.ts';
import type { Options } from '../commands/options.ts';
import { UserError } from '../errors.ts';
import { armed, armingObstacle } from '../machine/arming.ts';
import type { Arming } from '../machine/events.ts';
import { isActive, type Run } from '../machine/run.ts';
import { standing } from '../messages/next.ts';
import { wordNotice } from '../messages/notices.ts';
import { plannerRefresher } from '../messages/planner-prompts.ts';
import { armingFacts } from '../runtime/arming.ts';
import { Dispatcher } from '../runtime/dispatcher.ts';
import type { Host } from '../runtime/host.ts';
import { emptyReply, textForModel, textForUser } from '../runtime/reply.ts';
import { catchUp, turnEnded } from '../runtime/turns.ts';
import type { Driver, Progress } from './driver.ts';
import { checkHostArgs, invoke, type TurnResult } from './invoke.ts';
import { resumingHost } from './resuming-host.ts';

export interface HeadlessResult {
  dispatcher: Dispatcher;
  /** The model's last words. */
  message: string;
}

/** A whole run as a series of host invocations, with the host's output in place of hooks. */
export class HeadlessRun {
  private readonly driver: Driver;
  private readonly host: Host;
  private readonly signal: AbortSignal;
  private readonly say: (text: string) => void;
  private dispatcher: Dispatcher | null = null;

  constructor(driver: Driver, signal: AbortSignal, say: (text: string) => void) {
    checkHostArgs(driver);
    this.driver = driver;
    this.host = resumingHost(driver.host);
    this.signal = signal;
    this.say = say;
  }

  async rehearse(options: Options, task: string): Promise<{ arming: Arming; run: Run }> {
    const asked = await armingFacts(this.host, this.driver.options.project, { ...options, fast: true });
    const arming: Arming = { ...asked, config: { ...asked.config, handoff_mode: 'swap', executor_context: 'full' } };
    const { executor, executor_provider, fallback_executors } = arming.config;
    if (executor_provider) await this.driver.checkProvider(executor_provider, [executor.model, ...fallback_executors]);
    const obstacle = armingObstacle(arming);
    const voice = { prefix: this.host.prefix, headless: true };
    if (obstacle) throw new UserError(wordNotice({ kind: 'not_armed', obstacle }, null, voice));
    return { arming, run: armed(arming, task, Date.now()) };
  }

  private open(id: string): Dispatcher {
    this.dispatcher = Object.assign(new Dispatcher(this.host, id, this.driver.options.project), { headless: true });
    return this.dispatcher;
  }

  async start(options: Options, task: string): Promise<HeadlessResult> {
    const { arming, run } = await this.rehearse(options, task);
    const result = await this.takeTurn(plannerRefresher(run), (id) =>
      this.open(id).dispatch({ type: 'arm', ...arming, task, hasConversation: false, now: false, packet: false }),
    );
    if (!this.dispatcher) throw new UserError(result.failure ?? `${this.host.name} did not start a conversation.`);
    this.flush(this.dispatcher);
    return this.carryOn(this.dispatcher, result);
  }

  async resume(id: string, options: Options, words: string): Promise<HeadlessResult> {
    const dispatcher = this.open(id);
    await catchUp(dispatcher);
    const { run } = dispatcher;
    if (!run || isActive(run)) throw new UserError(`Cannot resume. ${standing(run)}`);
    if (run.phase === 'planning') await dispatcher.dispatch({ type: 'revise', changes: words || 'Go on.' });
    else await handOff(dispatcher, run.phase === 'blocked' ? 'retry' : 'go', options, words);
    return this.carryOn(dispatcher, null);
  }

  private flush(dispatcher: Dispatcher): string | null {
    const { reply } = dispatcher;
    dispatcher.reply = emptyReply();
    if (textForUser(reply)) this.say(textForUser(reply));
    return textForModel(reply);
  }

  private async carryOn(dispatcher: Dispatcher, first: TurnResult | null): Promise<HeadlessResult> {
    let message = '';
    for (let result = first; ; ) {
      if (result) {
        message = result.message || message;
        const kind = this.signal.aborted ? 'interrupt' : 'error';
        const text = this.signal.aborted ? 'you interrupted the run' : result.failure;
        const gate = { cwd: dispatcher.cwd, jobs: [], planMode: false, runner: null, deaf: false };
        await dispatcher.dispatch(
          text
            ? { type: 'broke_off', agent: null, reason: { kind, text } }
            : { type: 'stopped', agent: null, message: result.message, shell: this.driver.shell, ...gate },
        );
        await turnEnded(dispatcher);
      }
      const prompt = this.flush(dispatcher);
      if (prompt === null) return { dispatcher, message };
      result = await this.takeTurn(prompt);
    }
  }

  private takeTurn(prompt: string, onConversation?: (id: string) => Promise<void>): Promise<TurnResult> {
    const run = this.dispatcher?.run ?? null;
    const executor = isActive(run) && run.shift.executor && { ...run.shift.executor, effort: run.shift.effort };
    const planner = this.driver.options.planner ?? run?.planner.model;
    const turn = {
      prompt,
      logs: run?.logs ?? [],
      model: executor || (planner ? { model: planner, effort: null } : null),
      provider: executor ? run.config.executor_provider : null,
      allowWebSearch: Boolean(executor) || (run?.config.allow_web_search ?? false),
    };
    return invoke(this.driver, turn, this.signal, async (progress: Progress) => {
      if (progress.kind === 'conversation' && !this.dispatcher) await onConversation?.(progress.id);
      if (progress.kind === 'activity') this.say(`  ${progress.text}`);
      if (progress.kind === 'event') await this.dispatcher?.dispatch(progress.event);
    });
  }
}
