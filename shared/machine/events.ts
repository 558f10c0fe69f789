// Everything that can happen to a session: the user's commands, the host's reports, and the answers to effects.

import type { Weakening } from '../checks/weakening.ts';
import type { ModelRequest } from '../model-request.ts';
import type { Proposal } from '../plan/read.ts';
import type { SnapshotReport } from './facts/files.ts';
import type { HostSupport } from './facts/routes.ts';
import type { Break, Reason } from './state/reasons.ts';
import type { NamedFile, Planner, Run, Shell } from './state/run.ts';
import type { AutoMode, Executor, Settings } from './state/settings.ts';

export interface ShellCall {
  command: string;
  /** The folder that the command started in. */
  folder: string;
  /** `unreported` means that the host did not say how the command ended. */
  status: 'passed' | 'failed' | 'running' | 'refused' | 'unreported';
  /** What it printed, as far as the host has kept it. */
  output: string;
  /** A file that holds all of a long output. */
  outputFile?: string;
}

export type CommandOutcome = Pick<ShellCall, 'status' | 'output' | 'outputFile'>;

export interface ToolCall {
  /** The host's id for the call. */
  call: string;
  /** The same for two calls with the same input and result. See `fingerprintCall`. */
  fingerprint: string;
  shell: ShellCall | null;
  read: string[];
  /** The files that an editing tool named. */
  wrote: string[];
  /** False for a tool that is known to change no file. It is ignored for a shell call, whose command decides. */
  mayWrite: boolean;
  /** The background job that it left running. */
  job: string | null;
}

/** The subagent that an event comes from, or null for the user's own conversation, which is called the root. */
type Agent = { agent: string | null };

/** What the host can do for an executor. `project` is null when the session is outside the run's project. */
export type Prepared = { support: HostSupport; project: string | null };

/** What a run needs to know of its surroundings when it starts. */
export interface Arming {
  id: string;
  project: string;
  config: Settings;
  planner: Planner;
  support: HostSupport;
  log: string | null;
  invocation?: Run['invocation'];
}

/** What the user asks for with a command. */
export type Command =
  /** Starts a run. With `now` it hands off at once, and `task` is then the user's words for the executor. */
  | ({ type: 'arm'; task: string; hasConversation: boolean; now: boolean; packet: boolean } & Arming)
  | ({ type: 'go'; now: boolean; packet: boolean; skip: number[]; words: string } & Prepared)
  | ({ type: 'resume'; currentModel: string | null } & Prepared)
  | { type: 'revise'; changes: string }
  | { type: 'reconcile'; confirmation: string | null }
  | { type: 'off' }
  /** `prewalk run` goes on with a stored run. `executor` is set where the user names another. */
  | { type: 'invoked'; invocation: Run['invocation']; executor: Executor | null; leavesServer: boolean }
  | { type: 'set_auto'; mode: AutoMode }
  /** An undo, or with `redo` its reversal, has rewritten the `restored` files. */
  | { type: 'undone'; all: boolean; restored?: string[]; redo?: boolean };

/** What the host reports. */
export type Report =
  /** Time has passed. `beforePrompt` is set when the user has just typed something, which is reported next. */
  | { type: 'tick'; beforePrompt?: boolean }
  /** Nothing has happened, but the caller wants the run brought up to date with the files. */
  | { type: 'snapshot_taken' }
  | { type: 'session_started'; auto: AutoMode }
  /** The user has taken back every turn that began after `since`. */
  | { type: 'rewound'; since: number }
  /** A waiting run follows the conversation into a branch, and then leaves the session that it came from. */
  | { type: 'run_arrived'; run: Run }
  | { type: 'run_left'; to: string }
  /** Words that a person typed, and that are no command. In a `readOnly` turn, such as plan mode, nothing is edited. */
  | { type: 'user_prompt'; text: string; readOnly?: boolean }
  /**
   * The root can be given an instruction, because it is about to make a request or has stopped. With `canEndTurn` all
   * of its calls have returned, and the adapter can end the turn in place of that request.
   */
  | { type: 'root_free'; canEndTurn?: boolean }
  /** The planner is making the call that starts the executor. */
  | ({ type: 'launch_requested'; launchToken: string | null; call: string } & Agent)
  | ({ type: 'launch_succeeded'; call: string } & Agent)
  | { type: 'launch_failed'; call: string; reason: Reason }
  /** The host would not start the subagent that the adapter asked for. */
  | { type: 'agent_refused'; attemptToken: string; text: string }
  /** A subagent has started. `attemptToken` is null where the host only shows that it is of the executor's type. */
  | ({ type: 'agent_started'; attemptToken: string | null; turn: string | null; log: string | null } & Agent)
  /** The host has said which model it is using, though no request of that model's has been seen yet. */
  | ({ type: 'model_chosen'; model: string } & Agent)
  | ({ type: 'request_finished'; request: string; model: string; contextTokens: number; usd: number } & Agent)
  /** A one-token request has kept the planner's cache alive. The host logs no such request. */
  | { type: 'cache_refreshed'; request: ModelRequest; usd: number }
  | { type: 'log_opened'; log: string }
  /** A model has called the plan tool. A denial in reply becomes the call's error, and instructions its result. */
  | ({ type: 'plan_called'; input: unknown; cwd: string } & Agent)
  /** The user has accepted a plan in the host's plan mode, or the model has written a todo list. */
  | ({ type: 'plan_written_elsewhere'; source: 'plan_mode' | 'todo_list' } & Agent)
  /** A model is about to make a call. For a shell tool, `command` is the line that it will run. */
  | ({ type: 'tool_requested'; searchesWeb: boolean; command: string | null } & Pick<
      ToolCall,
      'call' | 'mayWrite' | 'wrote'
    > &
      Agent)
  | ({ type: 'tool_finished' } & ToolCall & Agent)
  /** A check that the adapter started has gone to the background, and has printed nothing for `quietMs`. */
  | { type: 'check_running'; command: string; ranMs: number; quietMs: number }
  /** The host cannot carry this text of the last reply now. The adapter has asked the model to fetch it. */
  | ({ type: 'text_held'; text: string } & Agent)
  | { type: 'job_ended'; job: string }
  /** The host's auto permission mode has warned of something that a subagent did. */
  | ({ type: 'warning_raised'; text: string } & Agent)
  | ({
      type: 'stopped';
      message: string;
      cwd: string;
      /** The background jobs that are still running. */
      jobs: string[];
      /** Set where `jobs` has every running subagent too, so that an executor which is not among them has ended. */
      listsSubagents?: boolean;
      planMode: boolean;
      /** Whether the adapter can have the host run checks now, with no model request. */
      canRunChecks: boolean;
      /** The longest time that the host lets a command take, where the user has changed that. */
      longestTimeoutMs?: number;
      shell: Shell['kind'];
      /** Set for a stop that was found in a log afterwards, so that the model can be told nothing more. */
      isLast: boolean;
      /**
       * Set where the user's own Stop hooks may still send the model back to work. Such a stop can lead to checks or
       * instructions, but it cannot end an attempt.
       */
      provisional?: true;
    } & Agent)
  /** A turn has ended with no last message, through an error or an interrupt. */
  | ({ type: 'broke_off'; reason: Break } & Agent)
  /** The host's own records show that the model with this token is no longer running. */
  | { type: 'worker_gone'; attemptToken: string; reason: Break; beforePrompt?: boolean }
  | ({ type: 'compacted' } & Agent)
  /** A compacted conversation can take instructions again. */
  | ({ type: 'context_reopened' } & Agent);

export interface LineCount {
  path: string;
  /** Null for a binary file, or one too large to have been saved. */
  lines: { added: number; removed: number } | null;
}

/** A plan that automatic mode may make a run of, with what the host's log and the prices say about it. */
export interface PricedJob {
  proposal: Proposal;
  /** The user's words that led to the plan, and the files that the planner has read. */
  task: string;
  read: string[];
  /**
   * Why a handoff is not expected to pay, or to fit in the executor's window. It is null if nothing speaks against one.
   */
  keptBecause: string | null;
}

/** The runtime's answers to effects. */
export type Answer =
  | ({ type: 'prepared' } & Prepared)
  | {
      type: 'inspected';
      weakened: { path: string; how: Weakening }[];
      files: LineCount[];
      sinceHandoff: string[];
      /** Whether the model that accepted the work has a higher price than the planner. */
      reviewerCostsMore: boolean;
    }
  /** A review request has been put together. These changed files are not shown in it. */
  | { type: 'review_shown'; unread: string[]; named: NamedFile[]; hasGap: boolean }
  | { type: 'receipt_settled' }
  | ({ type: 'auto_considered'; routinePays: boolean; job: PricedJob | null } & Arming)
  | { type: 'auto_failed'; reason: string }
  | { type: 'changes_counted'; files: number };

/**
 * Marks a report that was read from a log, which several hooks may read at once. The run ignores it unless it is later
 * than the last one with the same `key`.
 */
export interface Logged {
  logged?: { key: string; at: number };
}

export type Input = (Command | Report | Answer) & Logged;

/** What the loop adds to every input, so that the machine needs no clock, no randomness and no disk. */
export interface Moment {
  type: Input['type'];
  at: number;
  /** A fresh token, for an attempt that the event may start. */
  token: string;
  /** Whether a notice would reach the user now. */
  audible: boolean;
  /** The project's files, if `needsSnapshot` asked for them. */
  snapshot: SnapshotReport | null;
}

export type Event = Input & Omit<Moment, 'type'>;
export type EventOf<T extends Event['type']> = Event & { type: T };
