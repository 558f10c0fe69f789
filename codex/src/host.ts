import { join } from 'node:path';
import type { Parser } from '../../shared/config/document.ts';
import type { ModelRequest, Span } from '../../shared/cost/request.ts';
import type { Check } from '../../shared/doctor/check.ts';
import type { Effect } from '../../shared/machine/effects.ts';
import type { Offer } from '../../shared/machine/offer.ts';
import type { ActiveRun, Run } from '../../shared/machine/run.ts';
import type { Settings } from '../../shared/machine/settings.ts';
import type { ModelChoice } from '../../shared/models.ts';
import type { Gone, Host } from '../../shared/runtime/host.ts';
import { tokenLine } from '../../shared/text/token.ts';
import { codexHome, DEFAULT_EXECUTORS, PREFIX, runningProgram, taskName } from './features.ts';
import { endInLogs, latestEffort, threadFacts } from './logs/rollout.ts';
import { requestsIn } from './logs/usage.ts';

const PRESET_FILE = 'prewalk-presets.toml';

export interface CodexFacts {
  project: string;
  /** The executable, when prewalk runs outside a session. */
  program?: string;
  thread?: string;
  pid?: number;
  log?: string | null;
  /** The model of the root's turn in progress. */
  model?: string;
  /** The model provider, where the command line overrides config.toml. */
  provider?: string;
}

export class CodexHost implements Host {
  readonly name = 'codex';
  readonly prefix = PREFIX;
  readonly home: string = codexHome();
  readonly presetFile: string = join(this.home, PRESET_FILE);
  readonly projectPresetFile: string;
  readonly log: string | null;
  private readonly facts: CodexFacts;

  constructor(facts: CodexFacts) {
    this.facts = facts;
    this.projectPresetFile = join(facts.project, '.codex', PRESET_FILE);
    this.log = facts.log ?? null;
  }

  private get program(): string {
    return this.facts.program ?? runningProgram();
  }

  async presetParser(): Promise<Parser> {
    return (await import('./config.ts')).parseToml;
  }

  async defaultExecutor(): Promise<string> {
    const { catalogEntry } = await import('./catalog.ts');
    const entries = DEFAULT_EXECUTORS.map((model) => catalogEntry(this.program, model, this.facts.provider));
    return entries.find(Boolean)?.slug ?? DEFAULT_EXECUTORS[0];
  }

  requestsIn(logs: string[], span: Span): ModelRequest[] {
    return requestsIn(logs, span);
  }

  endInLogs(run: ActiveRun): Gone | null {
    return endInLogs(run);
  }

  async currentModel(): Promise<Run['planner']> {
    const { catalogEntry } = await import('./catalog.ts');
    const model = this.facts.model ?? null;
    const effort = latestEffort(this.log) ?? catalogEntry(this.program, model)?.default_reasoning_level;
    return { model, effort: effort ?? null };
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

  /** The executor gets its brief when the queued turn presents its token. */
  async swap({ executor, token }: Effect & { type: 'swap' }): Promise<null> {
    await (await import('./daemon/swap.ts')).swapIn(this.facts.thread ?? '', this.program, executor, token);
    return null;
  }

  async restore(own: ModelChoice, from: string): Promise<void> {
    const { thread = '', model } = this.facts;
    try {
      await (await import('./daemon/swap.ts')).swapBack(thread, this.program, own, from);
    } catch (error) {
      // A thread that was resumed away from the daemon is on the user's default model already.
      if (model === undefined || model === from) throw error;
    }
  }

  /** A model change starts with the next turn, so the planner needs a turn of its own. */
  async promptAfterSwap(text: string): Promise<null> {
    await (await import('./daemon/swap.ts')).queueTurn(this.facts.thread ?? '', text);
    return null;
  }

  /** Codex writes its rollout before it calls a hook. */
  async logWritten(): Promise<void> {}

  async checks(): Promise<Check[]> {
    return (await import('./doctor.ts')).codexChecks(this.program, this.facts.project);
  }
}
