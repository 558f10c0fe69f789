// Codex as the shared runtime sees it: its files, its logs, its models and its permissions.
import { basename, join, resolve } from 'node:path';
import type { Parser } from '../../shared/config/document.ts';
import type { LogFormat } from '../../shared/cost/estimate/log-format.ts';
import type { Check } from '../../shared/doctor/check.ts';
import { isScriptSession } from '../../shared/hooks/arguments.ts';
import type { HostSupport } from '../../shared/machine/facts/routes.ts';
import type { ActiveRun, Planner, Run } from '../../shared/machine/state/run.ts';
import type { Settings } from '../../shared/machine/state/settings.ts';
import type { ModelRequest, Span } from '../../shared/model-request.ts';
import type { ModelChoice } from '../../shared/models.ts';
import type { Host, LoggedEnd } from '../../shared/runtime/host.ts';
import { ownHome, userHome } from '../../shared/system/files.ts';
import { waitUntil } from '../../shared/system/wait.ts';
import { parseToml, readConfig } from './config.ts';
import { codexHome, PREFIX, runningProgram } from './features.ts';
import { filesReadIn } from './logs/commands.ts';
import { endInLogs } from './logs/ends.ts';
import { hasAnswer, isInPlanMode, latestEffort, recentPrompts, threadFacts } from './logs/rollout.ts';
import { isLastAnswerCounted } from './logs/rows.ts';
import { codexLogs, requestsIn } from './logs/usage.ts';
import { EXECUTOR_STOPPED, launchByMessage, launchByName, PLAN_CALL } from './prompts.ts';

const PRESET_FILE = 'prewalk-presets.toml';
const RULE_FILES = ['AGENTS.md', 'AGENTS.override.md'];
/** How many of the rollout's last rows are searched for the files that the conversation has read. */
const RECALLED_ROWS = 400;
const LONGEST_WAIT_FOR_LOG_MS = 1500;

/** Returns the folder that holds prewalk's files. */
export const prewalkHome = (): string => ownHome(codexHome());

interface CodexFacts {
  project: string;
  /** The executable, when prewalk runs outside a session. */
  program?: string;
  /** The installed plugin's folder, inside a session. */
  pluginRoot?: string;
  pid?: number | null;
  log?: string | null;
  /** The model of the turn in progress. */
  model?: string;
  /** The model provider, where the command line overrides config.toml. */
  provider?: string;
}

/** Answers the runtime's questions about Codex. Modules that a tool call's hook does not need are loaded on demand. */
export class CodexHost implements Host {
  readonly name = 'codex';
  readonly prefix = PREFIX;
  readonly resumeCommand = 'codex resume';
  readonly planForm = 'tool';
  readonly planCall: string = PLAN_CALL;
  readonly watchHint: string | null = isScriptSession() ? null : 'Type /subagents to watch it work.';
  readonly home: string = prewalkHome();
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
    return parseToml;
  }

  async defaultExecutor(planner?: string | null): Promise<string> {
    const { catalogEntry, executorsFor } = await import('./catalog.ts');
    const models = executorsFor(planner ?? this.facts.model ?? readConfig().model);
    const entries = models.map((model) => catalogEntry(this.program, model, this.facts.provider));
    return entries.find(Boolean)?.slug ?? models[0];
  }

  requestsIn(logs: string[], span: Span): ModelRequest[] {
    return requestsIn(logs, span);
  }

  async logFormat(): Promise<LogFormat> {
    return codexLogs();
  }

  endInLogs(run: ActiveRun): LoggedEnd | null {
    return endInLogs(run);
  }

  async recallTurn(): Promise<{ prompt: string; read: string[] }> {
    const [prompt = ''] = recentPrompts(this.log);
    return { prompt, read: filesReadIn(this.log, RECALLED_ROWS) };
  }

  userPrompts(): string[] {
    const isUsersOwn = (prompt: string): boolean =>
      !prompt.trimStart().startsWith(PREFIX) && prompt !== EXECUTOR_STOPPED;
    return [...recentPrompts(this.log)].filter(isUsersOwn).reverse();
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

  /** `prewalk run` trusts its hooks on the command line, so config.toml says nothing about them. */
  async silentHooks(): Promise<string | null> {
    const { pluginRoot } = this.facts;
    if (!pluginRoot || isScriptSession()) return null;
    return (await import('./hook-trust.ts')).silentHooks(readConfig(), pluginRoot);
  }

  async support(executor: ModelChoice, { executor_provider }: Settings): Promise<HostSupport> {
    const { model: planner = null, pid = null } = this.facts;
    const ownProvider =
      this.facts.provider ?? threadFacts(this.log).model_provider ?? readConfig().model_provider ?? 'openai';
    const provider = typeof executor_provider === 'string' ? executor_provider : ownProvider;
    const { findSupport } = await import('./support.ts');
    const support = findSupport(executor, {
      program: this.program,
      planner,
      provider,
      reachesProvider: executor_provider === ownProvider,
      isOnOtherServer: provider !== ownProvider,
      pid,
    });
    return { ...support, forbidsEdits: isInPlanMode(this.log) };
  }

  async launchCall(attempt: number, token: string): Promise<string> {
    const { usesMultiAgentV2 } = await import('./support.ts');
    const isV2 = usesMultiAgentV2(this.program, this.facts.model ?? null);
    return isV2 ? launchByName(attempt, token) : launchByMessage(token);
  }

  /**
   * Returns the folders from `--add-dir`. Codex logs them together with the writable roots of config.toml, which are
   * left out because they are more often caches than projects.
   */
  addedFolders(): string[] {
    const { runtime_workspace_roots, cwd } = threadFacts(this.log);
    const added = runtime_workspace_roots?.filter((folder) => folder !== cwd && folder !== this.facts.project) ?? [];
    const configured = added.length > 0 ? (readConfig().sandbox_workspace_write?.writable_roots ?? []) : [];
    const writableRoots = configured.map((folder) => resolve(codexHome(), folder.replace(/^~(?=\/|$)/, userHome)));
    return added.filter((folder) => !writableRoots.includes(folder));
  }

  async deniedToModels(paths: string[]): Promise<string[]> {
    return (await import('./permissions.ts')).deniedPaths(this.log, paths);
  }

  /**
   * Returns the rule files that the executor read with a command and the planner did not. The files that Codex loads by
   * itself are the same in every thread, so they cannot differ.
   */
  executorRuleFiles({ logs: [root, ...subagents] }: Run): string[] {
    const ruleFilesIn = (log: string | undefined): string[] =>
      filesReadIn(log).filter((path) => RULE_FILES.includes(basename(path)));
    const read = [...new Set(subagents.flatMap(ruleFilesIn))];
    const known = read.length > 0 ? ruleFilesIn(root) : [];
    return read.filter((path) => !known.includes(path));
  }

  /** Waits for a subagent's rollout to catch up. The calling thread's own rollout is written before its hook runs. */
  async logWritten(run?: { logs: string[] }): Promise<void> {
    if (run) await waitUntil(() => run.logs.every(isLastAnswerCounted), LONGEST_WAIT_FOR_LOG_MS);
  }

  async checks(): Promise<Check[]> {
    return (await import('./doctor.ts')).runCodexChecks(this.program, this.facts.project);
  }
}
