// Implements the runtime's `Host` for Claude Code. It serves the module, the command hooks and the command line alike.
import { join, resolve } from 'node:path';
import type { Parser } from '../../shared/config/document.ts';
import type { LogFormat } from '../../shared/cost/estimate/log-format.ts';
import type { Check } from '../../shared/doctor/check.ts';
import type { HostSupport } from '../../shared/machine/facts/routes.ts';
import type { ActiveRun, Planner, Run } from '../../shared/machine/state/run.ts';
import type { Settings } from '../../shared/machine/state/settings.ts';
import type { ModelRequest, Span } from '../../shared/model-request.ts';
import type { ModelChoice } from '../../shared/models.ts';
import type { Host, LoggedEnd } from '../../shared/runtime/host.ts';
import { ownHome, userHome } from '../../shared/system/files.ts';
import { waitUntil } from '../../shared/system/wait.ts';
import { tokenLine } from '../../shared/text/token.ts';
import { answeringModel } from './catalog.ts';
import { claudeHome, PREFIX } from './features.ts';
import { executorRuleFiles, recallTurn, userPrompts } from './logs/conversation.ts';
import { endInLogs, endsWithMessage, subagentHasAnswered, TRANSCRIPT_DELAY_MS } from './logs/transcript.ts';
import { claudeLogs, lastAnswer, requestsIn } from './logs/usage.ts';
import type { CheckCalls } from './module/protocol.ts';
import { EXECUTOR_AGENT } from './names.ts';
import { checkAgainstSettings } from './rules.ts';
import { SettingsFiles } from './settings.ts';
import { type ClaudeSetup, findSupport } from './support.ts';

const PRESET_FILE = 'prewalk-presets.json';

/** What only the module can get from the host. */
interface ModuleFacts {
  hasPlanTool: boolean;
  settings: object;
  addedFolders: string[];
  checkCalls: CheckCalls;
  /** The requests that it has reported in this turn. The transcript may not hold the latest of them yet. */
  requests: ModelRequest[];
}

interface ClaudeFacts {
  project: string;
  version: string | null;
  /** The executable, when prewalk runs outside a session. */
  program?: string;
  /** Null in a session of the command hooks, and absent outside a session. */
  module?: ModuleFacts | null;
  pid?: number | null;
  log?: string;
  model?: string;
  planMode?: boolean;
  effort?: string;
  lastMessage?: string | null;
}

/**
 * Identifies a request by its model and its prompt's token counts, since the module is not told the transcript's id for
 * it.
 */
const requestKey = ({ model, input, cache_read, cache_write }: ModelRequest): string =>
  `${model} ${input} ${cache_read} ${cache_write}`;

export class ClaudeHost implements Host {
  readonly name = 'claude';
  readonly prefix = PREFIX;
  readonly resumeCommand = 'claude --resume';
  readonly home: string = ownHome(claudeHome());
  readonly presetFile: string = join(this.home, PRESET_FILE);
  readonly projectPresetFile: string;
  readonly log: string | null;
  readonly planForm: 'tool' | 'turn';
  readonly planCall = null;
  readonly watchHint = null;
  private readonly facts: ClaudeFacts;

  constructor(facts: ClaudeFacts) {
    this.facts = facts;
    this.projectPresetFile = join(facts.project, '.claude', PRESET_FILE);
    this.planForm = facts.module?.hasPlanTool ? 'tool' : 'turn';
    this.log = facts.log || null;
  }

  private readSetup(): ClaudeSetup {
    const { project, version, module } = this.facts;
    const settings = new SettingsFiles(project, module?.settings);
    const byFiles: CheckCalls = async (calls) => calls.map((call) => checkAgainstSettings(call, settings, project));
    const hasModule = module === undefined ? null : module !== null;
    return { settings, version, hasModule, checkCalls: module?.checkCalls ?? byFiles };
  }

  async presetParser(): Promise<Parser> {
    return (await import('../../shared/config/document.ts')).parseJsonc;
  }

  async defaultExecutor(): Promise<string> {
    return 'haiku';
  }

  /**
   * Returns the logged requests. Where the module saw one too, its copy is used, since the transcript may be behind.
   */
  requestsIn(logs: string[], span: Span): ModelRequest[] {
    const logged = requestsIn(logs, span);
    const isThisSession = this.log !== null && logs.includes(this.log);
    const seen = (isThisSession ? (this.facts.module?.requests ?? []) : []).filter(
      ({ at }) => at >= span.from && at <= span.to,
    );
    for (const request of seen) {
      const copy = logged.findLastIndex(
        (each) => requestKey(each) === requestKey(request) && each.at >= request.at - request.ms,
      );
      if (copy >= 0) logged.splice(copy, 1);
    }
    return [...logged, ...seen];
  }

  async logFormat(): Promise<LogFormat> {
    return claudeLogs();
  }

  endInLogs(run: ActiveRun): LoggedEnd | null {
    return endInLogs(run);
  }

  async recallTurn(): Promise<{ prompt: string; read: string[] }> {
    return recallTurn(this.log);
  }

  userPrompts(): string[] {
    return userPrompts(this.log);
  }

  async currentModel(): Promise<Planner> {
    const { settings } = this.readSetup();
    const configured = settings.variable('CLAUDE_CODE_EFFORT_LEVEL') ?? settings.all('effortLevel')[0];
    const { model, planMode = false, effort } = this.facts;
    return {
      model: model ? answeringModel(model, planMode, settings) : null,
      effort: effort ?? configured?.value ?? null,
    };
  }

  async support(executor: ModelChoice, { executor_provider }: Settings): Promise<HostSupport> {
    const support = await findSupport(executor, this.readSetup(), this.facts.pid ?? null);
    if (!executor_provider) return support;
    // The host's settings say nothing about another server's models. Only `prewalk run` can reach that server, and it
    // sets PREWALK_SESSION for the session that it opens there.
    const asNamed = { executor: { ...executor, resolved: executor.model }, warnings: [] };
    const reachesProvider = Boolean(process.env.PREWALK_SESSION);
    return { ...support, ...asNamed, reachesProvider, defaultEffort: null, contextWindow: null };
  }

  async launchCall(_attempt: number, token: string): Promise<string> {
    return `Call the Agent tool once, with subagent_type "${EXECUTOR_AGENT}", description "Finish the plan", and this line as the whole prompt:\n${tokenLine(token)}\nIf it starts in the background, end your turn with one short sentence, and do not poll.`;
  }

  hasConversation(): boolean {
    return this.log !== null && lastAnswer(this.log) !== null;
  }

  /**
   * Returns the folders beside the project. A command hook cannot see `--add-dir`, so it has only those in the
   * settings.
   */
  addedFolders(): string[] {
    const { module, project } = this.facts;
    const named = this.readSetup()
      .settings.all('permissions')
      .flatMap(({ value }) => value.additionalDirectories ?? []);
    return module?.addedFolders ?? named.map((folder) => resolve(project, folder.replace(/^~(?=$|[\\/])/, userHome)));
  }

  async deniedToModels(paths: string[]): Promise<string[]> {
    const reads = paths.map((file_path) => ({ tool: 'Read', input: { file_path } }));
    const permissions = await this.readSetup().checkCalls(reads);
    // A file with an `ask` rule is kept back too, since a review would show it to a model without asking the user.
    return paths.filter((_, at) => {
      const { decision, rule } = permissions[at] ?? { decision: 'deny' };
      return decision === 'deny' || (decision === 'ask' && rule !== undefined);
    });
  }

  executorRuleFiles(run: Run): string[] {
    return executorRuleFiles(run);
  }

  async logWritten(run?: { logs: string[]; since: number }): Promise<void> {
    const { log, lastMessage, module } = this.facts;
    if (module) return;
    if (log && lastMessage) await waitUntil(() => endsWithMessage(log, lastMessage), TRANSCRIPT_DELAY_MS);
    if (run) await waitUntil(() => subagentHasAnswered(run.logs, run.since), TRANSCRIPT_DELAY_MS);
  }

  async checks(): Promise<Check[]> {
    return (await import('./doctor.ts')).claudeChecks(this.readSetup(), this.facts.program ?? null);
  }
}
