import type { PresetSource } from '../config/presets.ts';
import type { ModelRequest, Span } from '../cost/request.ts';
import type { Check } from '../doctor/check.ts';
import type { Effect } from '../machine/effects.ts';
import type { Offer } from '../machine/offer.ts';
import type { ActiveRun, Run } from '../machine/run.ts';
import type { Settings } from '../machine/settings.ts';
import type { ModelChoice } from '../models.ts';

export interface Gone {
  reason: string;
  byUser: boolean;
}

/** What is known of a host without being inside one of its sessions. */
export interface HostRecords extends PresetSource {
  name: string;
  /** What the user types before a command's name. */
  prefix: string;
  /** The host's configuration folder, where prewalk keeps its files too. */
  home: string;
  requestsIn(logs: string[], span: Span): ModelRequest[];
  /** What the host's logs prove about the attempt's executor having ended. */
  endInLogs(run: ActiveRun): Gone | null;
}

/** A host as one session sees it. Adapters supply facts and carry out effects; they decide nothing. */
export interface Host extends HostRecords {
  /** The log that the root conversation is writing. */
  log: string | null;
  /** The model that the root conversation is on now, as far as the host tells. */
  currentModel(): Promise<Run['planner']>;
  offer(executor: ModelChoice, settings: Settings): Promise<Offer>;
  /** Tells the planner how to start the subagent. */
  launchCall(attempt: number, token: string): Promise<string>;
  /** Starts the executor and returns what to tell it in this turn, if anything. Throws when the host refuses. */
  swap(effect: Effect & { type: 'swap' }): Promise<string | null>;
  /** Gives the session its model back. Throws when it cannot, for now. */
  restore(own: ModelChoice, from: string): Promise<void>;
  /** Prompts the planner after a swap has ended, and returns the text if it belongs in this turn. */
  promptAfterSwap(text: string): Promise<string | null>;
  /** Resolves once the log holds the turn that just ended. */
  logWritten(): Promise<void>;
  checks(): Promise<Check[]>;
}
