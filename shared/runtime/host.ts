import type { PresetSource } from '../config/presets.ts';
import type { Check } from '../doctor/check.ts';
import type { LogFormat } from '../estimate/log-format.ts';
import type { EffectOf } from '../machine/effects.ts';
import type { PlannerCache } from '../machine/events.ts';
import type { Break } from '../machine/reasons.ts';
import type { Offer } from '../machine/routes.ts';
import type { ActiveRun, Planner, Run } from '../machine/run.ts';
import type { Settings } from '../machine/settings.ts';
import type { PlanForm } from '../messages/planner-prompts.ts';
import type { ModelRequest, Span } from '../model-request.ts';
import type { ModelChoice } from '../models.ts';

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
  /** The size of the host's own instructions and tools, where its log tells. */
  openingChars?(log: string): number | null;
  /** For reading all of the host's logs. */
  logFormat(): Promise<LogFormat>;
  /** What the host's logs prove about the shift's model having ended. */
  endInLogs(run: ActiveRun): LoggedEnd | null;
  /** When calls of the run that may have written were running, where no hook has told: each until its timeout at most. */
  unreportedCalls(run: Run): Span[];
}

/** A host as one session sees it. Adapters supply facts and carry out effects; they decide nothing. */
export interface Host extends HostRecords {
  /** The log that the root conversation is writing. */
  log: string | null;
  /** Whether the adapter ends a turn itself when a reply says `endsTurn`. Otherwise the model is asked to. */
  endsTurns: boolean;
  planForm: PlanForm;
  /** Set where the adapter will carry out a reply's `question`. */
  cache?: PlannerCache;
  /** The model that the root conversation is on now, as far as the host tells. */
  currentModel(): Promise<Planner>;
  /** Whether a model has answered in this conversation. */
  hasConversation(): boolean;
  /** The user's latest words, and the files that the conversation has read. */
  recallTurn(): Promise<{ prompt: string; read: string[] }>;
  /** Why some of the hooks that a run needs will not be called, with the fix, where a host can have only some on. */
  silentHooks?(): Promise<string | null>;
  offer(executor: ModelChoice, settings: Settings): Promise<Offer>;
  /** Tells the planner how to start the subagent. */
  launchCall(attempt: number, token: string): Promise<string>;
  /**
   * Puts the root on the shift's model. `now` means that the reply's instruction will reach that model; `queued`,
   * that a later turn will present the token as `shift_started`. Throws when the host refuses.
   */
  begin(effect: EffectOf<'begin'>): Promise<'now' | 'queued'>;
  /** Gives the session its model back, if it is on one of `lent`. Throws when it cannot, for now. */
  restore(own: ModelChoice, lent: string[]): Promise<{ lingers: boolean }>;
  /** Resolves once the log holds the turn that just ended, and a run's logs its subagent's last answer. */
  logWritten(run?: { logs: string[]; since: number }): Promise<void>;
  checks(): Promise<Check[]>;
}
