// What the shared code needs from a host. Claude Code's and Codex's adapters each implement `Host`.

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

/** How an attempt ended when no hook reported it: the model was cut off, or it finished with this last message. */
export type LoggedEnd = Break | { kind: 'finished'; message: string };

/** What is known of a host without being inside one of its sessions. */
export interface HostRecords extends PresetSource {
  name: string;
  /** What the user types before a command's name. */
  prefix: string;
  /** The command that resumes a session. The session's id follows it. */
  resumeCommand: string;
  /** The host's configuration folder, where prewalk keeps its files too. */
  home: string;
  /** Returns the model requests that these logs record in a span of time. */
  requestsIn(logs: string[], span: Span): ModelRequest[];
  /** Loads the reader for all of the host's logs, which the estimate and the report use. */
  logFormat(): Promise<LogFormat>;
  /** Returns how the current attempt ended, if the host's logs prove that it has. */
  endInLogs(run: ActiveRun): LoggedEnd | null;
}

/** A host as one session sees it. Adapters supply facts and carry out effects, and they decide nothing. */
export interface Host extends HostRecords {
  /** The log that the root conversation is writing. */
  log: string | null;
  /** Whether the planner gives its plan by calling the plan tool, or in the last message of its turn. */
  planForm: PlanForm;
  /** How to call the plan tool, where the model is not shown its signature. */
  planCall: string | null;
  /** A sentence that tells the user where to watch the executor, where the conversation does not show its work. */
  watchHint: string | null;
  /** The model that the root conversation is on now, as far as the host tells. */
  currentModel(): Promise<Planner>;
  /** Whether a model has answered in this conversation. */
  hasConversation(): boolean;
  /** Returns the user's latest prompt, and the files that the conversation has read. */
  recallTurn(): Promise<{ prompt: string; read: string[] }>;
  /** All that the user has typed in this conversation, oldest first, without commands. */
  userPrompts(): string[];
  /** Says which hooks that a run needs are turned off, and how to fix it. Only Codex can have just some of them on. */
  silentHooks?(): Promise<string | null>;
  /** Finds out whether and how the host can run this executor. */
  support(executor: ModelChoice, settings: Settings): Promise<HostSupport>;
  /** Returns the text that tells the planner how to start the subagent, and how to wait for it. */
  launchCall(attempt: number, token: string): Promise<string>;
  /** The folders that the user has added to the session, beside the project. */
  addedFolders(): string[];
  /** Which of these absolute paths the user's rules keep from the models. */
  deniedToModels(paths: string[]): Promise<string[]>;
  /** The files of written rules that the executor has loaded and the planner has not. */
  executorRuleFiles(run: Run): string[];
  /** Waits until the log holds the turn that just ended. Given a run, it also waits for the subagent's last answer. */
  logWritten(run?: { logs: string[]; since: number }): Promise<void>;
  /** Runs the doctor's checks that are particular to this host. */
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
