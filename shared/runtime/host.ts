import type { PresetSource } from '../config/presets.ts';
import type { LogFormat } from '../cost/estimate/log-format.ts';
import type { Check } from '../doctor/check.ts';
import type { HostSupport } from '../machine/facts/routes.ts';
import type { Break } from '../machine/state/reasons.ts';
import type { ActiveRun, Planner, Run } from '../machine/state/run.ts';
import type { Session } from '../machine/state/session.ts';
import type { Settings } from '../machine/state/settings.ts';
import type { Voice } from '../messages/next.ts';
import type { ModelRequest, Span } from '../model-request.ts';
import type { ModelChoice } from '../models.ts';
import type { PlanForm } from '../prompts/planner.ts';

/** How a shift's model ended unheard: cut off, or with a last message that no hook delivered. */
export type LoggedEnd = Break | { kind: 'finished'; message: string };

/** What is known of a host without being inside one of its sessions. */
export interface HostRecords extends PresetSource {
  name: string;
  /** What the user types before a command's name. */
  prefix: string;
  /** What opens a session again, before its id. */
  resumeCommand: string;
  /** The host's configuration folder, where prewalk keeps its files too. */
  home: string;
  requestsIn(logs: string[], span: Span): ModelRequest[];
  /** For reading all of the host's logs. */
  logFormat(): Promise<LogFormat>;
  /** What the host's logs prove about the shift's model having ended. */
  endInLogs(run: ActiveRun): LoggedEnd | null;
}

/** A host as one session sees it. Adapters supply facts and carry out effects; they decide nothing. */
export interface Host extends HostRecords {
  /** The log that the root conversation is writing. */
  log: string | null;
  planForm: PlanForm;
  /** How to call the plan tool, where the model is not shown its signature. */
  planCall: string | null;
  /** A sentence that tells the user where to watch the executor, where the conversation does not show its work. */
  watchHint: string | null;
  /** The model that the root conversation is on now, as far as the host tells. */
  currentModel(): Promise<Planner>;
  /** Whether a model has answered in this conversation. */
  hasConversation(): boolean;
  /** The user's latest words, and the files that the conversation has read. */
  recallTurn(): Promise<{ prompt: string; read: string[] }>;
  /** All that the user has typed in this conversation, oldest first, without commands. */
  userPrompts(): string[];
  /** Why some of the hooks that a run needs will not be called, with the fix, where a host can have only some on. */
  silentHooks?(): Promise<string | null>;
  support(executor: ModelChoice, settings: Settings): Promise<HostSupport>;
  /** Tells the planner how to start the subagent, and how to wait for it. */
  launchCall(attempt: number, token: string): Promise<string>;
  /** The folders that the user has added to the session, beside the project. */
  addedFolders(): string[];
  /** Which of these absolute paths the user's rules keep from the models. */
  deniedToModels(paths: string[]): Promise<string[]>;
  /** The files of written rules that the executor has loaded and the planner has not. */
  executorRuleFiles(run: Run): string[];
  /** Resolves once the log holds the turn that just ended, and a run's logs its subagent's last answer. */
  logWritten(run?: { logs: string[]; since: number }): Promise<void>;
  checks(): Promise<Check[]>;
}

/** A session as it stands when an effect is performed. */
export interface Situation {
  readonly host: Host;
  readonly id: string;
  readonly project: string;
  readonly cwd: string;
  readonly voice: Voice;
  readonly session: Session;
  readonly run: Run | null;
}
