import { join } from 'node:path';
import type { Parser } from '../../shared/config/document.ts';
import type { Check } from '../../shared/doctor/check.ts';
import type { LogFormat } from '../../shared/estimate/log-format.ts';
import type { EffectOf } from '../../shared/machine/effects.ts';
import type { PlannerCache } from '../../shared/machine/events.ts';
import type { Offer } from '../../shared/machine/routes.ts';
import type { ActiveRun, Planner, Run } from '../../shared/machine/run.ts';
import type { Settings } from '../../shared/machine/settings.ts';
import { TURN_OPENING } from '../../shared/messages/plumbing.ts';
import type { ModelRequest, Span } from '../../shared/model-request.ts';
import type { ModelChoice } from '../../shared/models.ts';
import type { Host, LoggedEnd } from '../../shared/runtime/host.ts';
import { tokenLine } from '../../shared/text/token.ts';
import { ownHome } from '../../shared/user-home.ts';
import { codexHome, PREFIX, runningProgram, taskName } from './features.ts';
import { recallTurn, unreportedCalls } from './logs/calls.ts';
import { endInLogs } from './logs/ends.ts';
import { hasAnswer, latestEffort, threadFacts } from './logs/rollout.ts';
import { requestsIn } from './logs/usage.ts';

const PRESET_FILE = 'prewalk-presets.toml';

export interface CodexFacts {
  project: string;
  /** The executable, when prewalk runs outside a session. */
  program?: string;
  /** The installed plugin's folder, inside a session. */
  pluginRoot?: string;
  thread?: string;
  pid?: number | null;
  log?: string | null;
  /** The model of the root's turn in progress. */
  model?: string;
  /** The model provider, where the command line overrides config.toml. */
  provider?: string;
  cache?: PlannerCache;
}

export class CodexHost implements Host {
  readonly name = 'codex';
  readonly prefix = PREFIX;
  readonly resumeCommand = 'codex resume';
  readonly endsTurns = false;
  readonly planForm = 'text';
  readonly home: string = ownHome(codexHome());
  readonly presetFile: string = join(this.home, PRESET_FILE);
  readonly projectPresetFile: string;
  readonly log: string | null;
  readonly cache?: PlannerCache;
  private readonly facts: CodexFacts;
  /** Set once the model has been given back during a turn that keeps the stand-in. */
  private turnIsOnStandIn = false;

  constructor(facts: CodexFacts) {
    this.facts = facts;
    this.projectPresetFile = join(facts.project, '.codex', PRESET_FILE);
    this.log = facts.log ?? null;
    this.cache = facts.cache;
  }

  private get program(): string {
    return this.facts.program ?? runningProgram();
  }

  async presetParser(): Promise<Parser> {
    return (await import('./config.ts')).parseToml;
  }

  async defaultExecutor(planner?: string | null): Promise<string> {
    const { catalogEntry } = await import('./catalog.ts');
    const { executorsFor } = await import('./default-executor.ts');
    const models = executorsFor(planner ?? this.facts.model ?? (await import('./config.ts')).readConfig().model);
    const entries = models.map((model) => catalogEntry(this.program, model, this.facts.provider));
    return entries.find(Boolean)?.slug ?? models[0];
  }

  requestsIn(logs: string[], span: Span): ModelRequest[] {
    return requestsIn(logs, span);
  }

  async logFormat(): Promise<LogFormat> {
    return (await import('./logs/usage-tasks.ts')).codexLogs();
  }

  endInLogs(run: ActiveRun): LoggedEnd | null {
    return endInLogs(run);
  }

  unreportedCalls(run: Run): Span[] {
    return unreportedCalls(run);
  }

  async recallTurn(): Promise<{ prompt: string; read: string[] }> {
    return recallTurn(this.log);
  }

  async currentModel(): Promise<Planner> {
    const { catalogEntry } = await import('./catalog.ts');
    const model = this.facts.model ?? null;
    const effort = latestEffort(this.log) ?? catalogEntry(this.program, model)?.default_reasoning_level;
    return { model, effort: effort ?? null };
  }

  hasConversation(): boolean {
    return hasAnswer(this.log);
  }

  async silentHooks(): Promise<string | null> {
    const { pluginRoot } = this.facts;
    if (!pluginRoot) return null;
    return (await import('./hook-trust.ts')).silentHooks((await import('./config.ts')).readConfig(), pluginRoot);
  }

  async offer(executor: ModelChoice, { executor_provider }: Settings): Promise<Offer> {
    const { thread = null, model: planner = null, pid = null } = this.facts;
    const { readConfig } = await import('./config.ts');
    const own = this.facts.provider ?? threadFacts(this.log).model_provider ?? readConfig().model_provider ?? 'openai';
    const provider = typeof executor_provider === 'string' ? executor_provider : own;
    const now = { program: this.program, thread, planner, provider, reachesProvider: executor_provider === own, pid };
    return (await import('./offer.ts')).offerOf(executor, now);
  }

  async launchCall(attempt: number, token: string): Promise<string> {
    const { usesMultiAgentV2 } = await import('./offer.ts');
    return usesMultiAgentV2(this.program, this.facts.model ?? null)
      ? `Call spawn_agent once, with task_name "${taskName(attempt, token)}" and the message "Finish the plan."`
      : `Call spawn_agent once, with this line as the whole message:\n${tokenLine(token)}`;
  }

  /** The queued turn carries no token, since it shows as the user's message. Its hook knows it by its text. */
  async begin({ model, swaps, words }: EffectOf<'begin'>): Promise<'now' | 'queued'> {
    if (!swaps && !this.turnIsOnStandIn) return 'now';
    await (await import('./daemon/swap.ts')).queueTurn(this.facts.thread ?? '', words ?? TURN_OPENING, model);
    return 'queued';
  }

  async restore(own: ModelChoice, lent: string[]): Promise<{ lingers: boolean }> {
    const { thread = '', model } = this.facts;
    this.turnIsOnStandIn = model === undefined || lent.includes(model);
    try {
      await (await import('./daemon/swap.ts')).swapBack(thread, this.program, own, lent);
    } catch (error) {
      // A thread that was resumed away from the daemon is on the user's default model already.
      if (this.turnIsOnStandIn) throw error;
    }
    return { lingers: false };
  }

  /** Codex writes its rollout before it calls a hook. */
  async logWritten(run?: { logs: string[] }): Promise<void> {
    if (run) await (await import('./logs/counted.ts')).answersCounted(run.logs);
  }

  async checks(): Promise<Check[]> {
    return (await import('./doctor.ts')).codexChecks(this.program, this.facts.project);
  }
}
