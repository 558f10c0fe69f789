import { join } from 'node:path';
import type { Parser } from '../../shared/config/document.ts';
import type { Check } from '../../shared/doctor/check.ts';
import type { LogFormat } from '../../shared/estimate/log-format.ts';
import type { PlannerCache } from '../../shared/machine/events.ts';
import type { Offer } from '../../shared/machine/routes.ts';
import type { ActiveRun, Planner, Run } from '../../shared/machine/run.ts';
import type { Settings } from '../../shared/machine/settings.ts';
import type { ModelRequest, Span } from '../../shared/model-request.ts';
import type { ModelChoice } from '../../shared/models.ts';
import type { Host, LoggedEnd } from '../../shared/runtime/host.ts';
import { tokenLine } from '../../shared/text/token.ts';
import { ownHome } from '../../shared/user-home.ts';
import { waitUntil } from '../../shared/wait.ts';
import { claudeHome, EXECUTOR_AGENT, PREFIX } from './features.ts';
import { recallTurn, unreportedCalls } from './logs/calls.ts';
import { openingChars } from './logs/opening.ts';
import { endInLogs, endsWithMessage, subagentHasAnswered, TRANSCRIPT_DELAY_MS } from './logs/transcript.ts';
import { lastAnswer, requestsIn } from './logs/usage.ts';
import type { Circumstances } from './offer.ts';
import { answeringModel } from './plan-model.ts';
import { SettingsFiles } from './settings.ts';

const PRESET_FILE = 'prewalk-presets.json';

export interface ClaudeFacts {
  project: string;
  version: string | null;
  /** The executable, when prewalk runs outside a session. */
  program?: string;
  hasModule?: boolean;
  hasPlanTool?: boolean;
  pid?: number | null;
  log?: string;
  model?: string;
  planMode?: boolean;
  effort?: string;
  lastMessage?: string | null;
  cache?: PlannerCache;
}

export class ClaudeHost implements Host {
  readonly name = 'claude';
  readonly prefix = PREFIX;
  readonly resumeCommand = 'claude --resume';
  readonly home: string = ownHome(claudeHome());
  readonly presetFile: string = join(this.home, PRESET_FILE);
  readonly projectPresetFile: string;
  readonly log: string | null;
  readonly endsTurns: boolean;
  readonly planForm: 'tool' | 'turn';
  readonly cache?: PlannerCache;
  private readonly facts: ClaudeFacts;

  constructor(facts: ClaudeFacts) {
    this.facts = facts;
    this.projectPresetFile = join(facts.project, '.claude', PRESET_FILE);
    this.endsTurns = facts.hasModule ?? false;
    this.planForm = facts.hasPlanTool ? 'tool' : 'turn';
    this.log = facts.log ?? null;
    this.cache = facts.cache;
  }

  private circumstances(): Circumstances {
    const { project, version, hasModule } = this.facts;
    return { settings: new SettingsFiles(project), version, hasModule: hasModule ?? null };
  }

  async presetParser(): Promise<Parser> {
    return (await import('../../shared/config/document.ts')).parseJsonc;
  }

  async defaultExecutor(): Promise<string> {
    return 'haiku';
  }

  requestsIn(logs: string[], span: Span): ModelRequest[] {
    return requestsIn(logs, span);
  }

  openingChars(log: string): number | null {
    return openingChars(log);
  }

  async logFormat(): Promise<LogFormat> {
    return (await import('./logs/usage-tasks.ts')).claudeLogs();
  }

  endInLogs(run: ActiveRun): LoggedEnd | null {
    return endInLogs(run);
  }

  unreportedCalls(run: Run): Span[] {
    return unreportedCalls(run, this.facts.hasModule ?? false);
  }

  async recallTurn(): Promise<{ prompt: string; read: string[] }> {
    return recallTurn(this.log);
  }

  async currentModel(): Promise<Planner> {
    const { settings } = this.circumstances();
    const configured = settings.variable('CLAUDE_CODE_EFFORT_LEVEL') ?? settings.all('effortLevel')[0];
    const { model, planMode = false, effort } = this.facts;
    return {
      model: model ? answeringModel(model, planMode, settings) : null,
      effort: effort ?? configured?.value ?? null,
    };
  }

  async offer(executor: ModelChoice, { executor_provider }: Settings): Promise<Offer> {
    const { hasModule, model, effort = null, pid = null } = this.facts;
    // What the session asks for. A router may answer under another name, and no answer says `[1m]`.
    const own = hasModule && model ? { model, effort } : null;
    const offer = { ...(await import('./offer.ts')).offerOf(executor, this.circumstances(), pid), own };
    // The host's settings say nothing about another server's models.
    return executor_provider ? { ...offer, defaultEffort: null, contextWindow: null } : offer;
  }

  async launchCall(_attempt: number, token: string): Promise<string> {
    return `Call the Agent tool once, with subagent_type "${EXECUTOR_AGENT}", description "Finish the plan", and this line as the whole prompt:\n${tokenLine(token)}`;
  }

  hasConversation(): boolean {
    return this.log !== null && lastAnswer(this.log) !== null;
  }

  /** The hooks module reads the model from the session's note, so a swap needs no call. */
  async begin(): Promise<'now'> {
    return 'now';
  }

  /** Nothing was changed, but the host resumes a session on the model that answered last. */
  async restore(): Promise<{ lingers: boolean }> {
    return { lingers: this.facts.hasModule ?? true };
  }

  async logWritten(run?: { logs: string[]; since: number }): Promise<void> {
    const { log, lastMessage } = this.facts;
    if (log && lastMessage) await waitUntil(() => endsWithMessage(log, lastMessage), TRANSCRIPT_DELAY_MS);
    if (run) await waitUntil(() => subagentHasAnswered(run.logs, run.since), TRANSCRIPT_DELAY_MS);
  }

  async checks(): Promise<Check[]> {
    return (await import('./doctor.ts')).claudeChecks(this.circumstances(), this.facts.program ?? null);
  }
}
