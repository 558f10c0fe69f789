import type { Weakening } from '../checks/weakening.ts';
import type { ModelRequest, Span } from '../model-request.ts';
import type { Todo } from '../plan/todos.ts';
import type { Break, Reason } from './reasons.ts';
import type { Offer } from './routes.ts';
import type { Planner, Run, Shell } from './run.ts';
import type { AutoMode, Executor, Settings } from './settings.ts';

export interface Change {
  path: string;
  /** Null for a file that is gone. */
  content: string | null;
  added: boolean;
  tracked: boolean;
  /** In the project's repository, but not in its folder. */
  outside: boolean;
}

/** The project's files just after an event. */
export type Look =
  | { fault: string }
  | {
      snapshot: string;
      /** Each with the time in which it was made, as far as the file system tells. */
      sinceLast: (Change & Span)[];
      /** The files that the call named, as the changes name them. */
      written: string[];
      /** When calls ran that only the host's logs tell of. */
      unreported: Span[];
      sinceStart: Change[];
      sinceHandoff: Change[];
      /** What differs from the last commit and may belong to the job. Asked only of a first look. */
      uncommitted: string[];
      root: string;
      checkouts: string[];
      /** False where a change may have been missed, or the host went on while the look was taken. */
      exact: boolean;
      gitMissing: boolean;
      /** Whether an earlier snapshot was gone, so that this look starts afresh. */
      lost: boolean;
      /** Whether it rests on another commit than the last. Either may be pruned, so its changes are kept apart. */
      rebased?: boolean;
    };

/** A look that did not fail. */
export type Seen = Exclude<Look, { fault: string }>;

export interface ShellCall {
  command: string;
  /** Where it started. */
  folder: string;
  /** `unreported` is the host's silence, not the model's doing. */
  status: 'passed' | 'failed' | 'running' | 'refused' | 'unreported';
  /** What it printed, as far as the host has kept it. */
  output: string;
  /** A file that holds all of a long output. */
  outputFile?: string;
}

export type Outcome = Pick<ShellCall, 'status' | 'output' | 'outputFile'>;

export interface Timed {
  /**
   * When it began to run, after any permission prompt. Null where it never ran, or where its doings are reported as
   * calls of their own. Left out where the host does not tell.
   */
  startedAt?: number | null;
}

export interface ToolCall extends Timed {
  /** Where a command can outlast later calls: when it was surely running. `startedAt` errs early, and this late. */
  runningBy?: number;
  shell: ShellCall | null;
  read: string[];
  /** The files that an editing tool named. */
  wrote: string[];
  /** False for a tool that is known to change no file. A shell line is judged by its text. */
  mayWrite: boolean;
  /** The background job that it left running. */
  job: string | null;
}

/** The subagent that an event comes from; null for the root conversation. */
type Agent = { agent: string | null };

/** `project` is null when the session is not in the folder that the run belongs to. */
export type Prepared = { offer: Offer; project: string | null };

export interface Arming {
  id: string;
  project: string;
  config: Settings;
  planner: Planner;
  offer: Offer;
  log: string | null;
  invocation?: Run['invocation'];
}

export type Command =
  /** `now` hands off at once, with `task` as the user's words. */
  | ({ type: 'arm'; task: string; hasConversation: boolean; now: boolean; packet: boolean } & Arming)
  | ({ type: 'go'; now: boolean; packet: boolean; skip: number[]; words: string } & Prepared)
  | ({ type: 'resume'; currentModel: string | null } & Prepared)
  | { type: 'revise'; changes: string }
  | { type: 'reconcile'; confirmation: string | null }
  | { type: 'off' }
  /** `prewalk run` goes on with a stored run. `executor` is set where the user names another. */
  | { type: 'invoked'; invocation: Run['invocation']; executor: Executor | null; leavesServer: boolean }
  | { type: 'set_auto'; mode: AutoMode }
  | { type: 'undone'; all: boolean };

/** What the host reports. */
export type Report =
  /** Time has passed. `beforePrompt` when the user has just typed something, which is reported next. */
  | { type: 'tick'; beforePrompt?: boolean }
  /** Asks only for a look at the files. */
  | { type: 'glance' }
  | { type: 'session_started'; auto: AutoMode }
  /** The user has taken back every turn that began after `since`. Reported once, before their next prompt or command. */
  | { type: 'rewound'; since: number }
  /** A waiting run follows the conversation into a branch, and then leaves the session that it came from. */
  | { type: 'run_arrived'; run: Run }
  | { type: 'run_left'; to: string }
  /** Words that a person typed, and that are no command. */
  | { type: 'user_prompt'; text: string }
  /** The root conversation can be prompted: its turn is ending, or a subagent's report has woken it. */
  | { type: 'root_free' }
  | ({ type: 'launch_requested'; launchToken: string | null; call: string } & Agent)
  | ({ type: 'launch_succeeded'; call: string } & Agent)
  | { type: 'launch_failed'; call: string; reason: Reason }
  /** `shiftToken` is null where the host only shows that the agent is of the executor's type. */
  | ({ type: 'shift_started'; shiftToken: string | null; turn: string | null; log: string | null } & Agent)
  /** `answered` is false when the host has only chosen the model, and no request has come back yet. */
  | ({ type: 'model_seen'; model: string; answered: boolean } & Agent)
  | ({ type: 'request_finished'; request: string; contextTokens: number; usd: number } & Agent)
  /** The session is on a model of the user's choosing, and would be resumed on it. */
  | { type: 'model_settled' }
  | { type: 'log_opened'; log: string }
  /** Text that a model wrote in mid-turn. `accepted` marks a plan that the user accepted in the host's plan mode. */
  | ({ type: 'said'; text: string; cwd: string; accepted?: boolean } & Agent)
  /** A call of the plan tool. A denial is the call's error, and the instructions are its result. */
  | ({ type: 'plan_called'; input: unknown; cwd: string } & Agent)
  /** A call of the host's own todo tool. Some give the whole list, and some one entry. */
  | ({ type: 'todos_changed'; todos: Todo[]; isWhole: boolean; cwd: string } & Agent)
  | ({ type: 'tool_requested'; searchesWeb: boolean; mayWrite?: boolean } & Agent)
  | ({ type: 'tool_finished' } & ToolCall & Agent)
  /**
   * The call that a `run_check` effect asked for has returned, or there is news of its background job: it has ended,
   * or it is still running and has printed nothing for `quietMs`. `cwd` is empty if unknown.
   */
  | ({ type: 'check_finished'; job: string | null; cwd: string; quietMs?: number } & Outcome & Timed)
  /** The host would run that call only as a model's own. */
  | { type: 'check_withheld' }
  | { type: 'job_ended'; job: string }
  | ({
      type: 'stopped';
      message: string;
      cwd: string;
      /** The background jobs that are still running. */
      jobs: string[];
      planMode: boolean;
      runner: Shell['runner'];
      shell: Shell['kind'];
      /** Set for a stop that is found in a log, whose model can be told nothing more. */
      isLast: boolean;
    } & Agent)
  /** The host would cut the review request short, were it put into the conversation now. */
  | { type: 'request_too_long' }
  /** The planner has answered what `ask_alone` asked. */
  | { type: 'answered_alone'; shiftToken: string; message: string; requests: ModelRequest[]; usd: number }
  | ({ type: 'broke_off'; reason: Break } & Agent)
  /** The host's own records show that this shift's model is no longer running. */
  | { type: 'worker_gone'; shiftToken: string; reason: Break }
  | ({ type: 'compacted' } & Agent)
  | ({ type: 'context_reopened' } & Agent);

export interface LineCount {
  path: string;
  /** Null for a binary file, or one too large to have been saved. */
  lines: { added: number; removed: number } | null;
}

/** What the runtime answers an effect with. */
export type Answer =
  | ({ type: 'prepared' } & Prepared)
  | ({ type: 'route_refused'; shiftToken: string; reason: string } & Prepared)
  | { type: 'inspected'; weakened: { path: string; how: Weakening }[]; files: LineCount[]; sinceHandoff: string[] }
  /** `lingers` where the host would still resume on the executor. */
  | { type: 'restored'; lingers: boolean }
  | { type: 'receipt_settled'; staysOpen: boolean }
  /** `keptBecause` is set when a handoff of the watched plan is not expected to pay or fit. */
  | ({ type: 'auto_considered'; keptBecause: string | null } & Arming)
  | { type: 'auto_failed'; reason: string }
  | { type: 'changes_counted'; files: number }
  | { type: 'turn_recalled'; prompt: string; read: string[] };

export type Input = Command | Report | Answer;

/** How long the planner's cache of the conversation lives, and whether it is still found after another model's turns. */
export interface PlannerCache {
  lifeMs: number;
  outlastsSwap: boolean;
}

export interface Moment {
  type: Input['type'];
  at: number;
  /** A fresh one, for a shift that the event may start. */
  token: string;
  /** Whether a notice would reach the user now. */
  audible: boolean;
  /** Set for an input of which `wantsLook` holds. */
  look: Look | null;
  /** Set where the host could now ask the planner alone, so that the cache decides. */
  cache?: PlannerCache;
}

export type Event = Input & Omit<Moment, 'type'>;
export type EventOf<T extends Event['type']> = Event & { type: T };
