// Holds all that the module remembers between its hooks. The run itself is in the store, which only Node reads.

import type { Report } from '../../../shared/machine/events.ts';
import type { Reply } from '../../../shared/runtime/reply.ts';
import type { Note } from '../../../shared/store/note.ts';
import type { Child, Timer, TurnEnd } from './api.ts';
import type { Action } from './protocol.ts';

export type Launch = NonNullable<Reply['agent']>;
type FinishedReport = Report & { type: 'tool_finished' };

/** One thing that the executor said or did, as it is drawn. */
export type Activity =
  | { kind: 'sentence'; text: string }
  | {
      kind: 'call';
      title: string;
      status: 'running' | 'done' | 'failed';
      output?: string;
      diff?: string;
      path?: string;
    };

/**
 * The executor's work, as the row of a `work` call draws it. It outlives the executor, since the row stays on the
 * screen.
 */
export interface Progress {
  model: string;
  activities: Activity[];
  items: Note['items'];
  isOver: boolean;
}

/** A subagent that the module has started, or is about to start. */
export interface Executor {
  launch: Launch;
  /**
   * The id of the `Agent` call that the module put into the conversation. It is null where the `work` tool starts it.
   */
  launchCall: string | null;
  /** The host's id for the subagent, once it has started. */
  id: string | null;
  /** What the session had cost just before the `work` tool started it. */
  costBefore: number | null;
  /** Why the host did not start it. */
  refusal: string | null;
  /** Once this is set, its requests are answered in the model's place and its calls are denied. */
  isDismissed: boolean;
  isRunning: boolean;
  /** The end of its latest turn, until the machine has been told. */
  end: (TurnEnd & { at: number }) | null;
  /** How far the host is with the executor's closing report. In auto permission mode its review may raise a warning. */
  reportStatus: 'none' | 'in_review' | 'reviewed';
  lastMessage: string;
  /** When to stop waiting for a background job that it left running. */
  wakeAt: number | null;
  progress: Progress;
}

/** What is known of the main thread, or of one subagent's. */
export interface Thread {
  /** The last message of a model whose checks are running. Its stop is reported again when they have ended. */
  stoppedWith: string | null;
  /** The background jobs that it has started, each with the file that a command prints to. */
  jobs: Map<string, string | null>;
  /** The checks that outlasted their timeout, and run on in the background. */
  slowChecks: { report: FinishedReport; file: string; startedAt: number }[];
  /** The thread's previous step. `detectCompaction` compares the next one with it. */
  lastStep: { index: number; messageCount: number } | null;
  wasCompacted: boolean;
}

/** What a call that the module has put into a conversation is for. */
export type Purpose =
  { kind: 'launch' | 'check' | 'wait_for_executor' | 'wait_for_checks' } | { kind: 'instruct'; instructions: string[] };

/** What is known of the main thread's current turn. */
interface Turn {
  /** The executor that the machine has asked for, until the next step starts it. */
  launch: Launch | null;
  /** Instructions that the next step must bring to the user's model. */
  unsent: string[];
  /**
   * Notices that the user has not seen. They are shown before the next piece of work, or else at the end of the turn.
   */
  notices: string[];
  /** The last message of the user's model, if checks ran after it. The turn's closing message repeats it. */
  lastWords: string;
  /** The executor's last message. */
  executorsMessage: string;
  /**
   * Set when the executor or the checks are done. The module then ends the turn itself, unless `needsRequest` is set.
   */
  mayClose: boolean;
  /** Whether the user's model has instructions or typed words that it has not read yet. */
  needsRequest: boolean;
  /**
   * Whether a step has ended the turn in the normal way. Esc, an error, or a "No" at a permission prompt leaves it
   * false.
   */
  hasEnded: boolean;
  /** When the main thread's latest step began. Words that were typed before then have been delivered. */
  stepAt: number;
}

export const newTurn = (): Turn => ({
  launch: null,
  unsent: [],
  notices: [],
  lastWords: '',
  executorsMessage: '',
  mayClose: false,
  needsRequest: false,
  hasEnded: false,
  stepAt: 0,
});

class State {
  /** False where the module leaves the session to the command hooks. */
  isUsable = false;
  /** The host's id of the session that the module has taken over from the command hooks. */
  session = '';
  /** The session that this one replaced when its context was cleared, until the first turn. */
  clearedFrom: string | null = null;
  /** The folder that holds prewalk's files, once it has been found. */
  home: string | null = null;
  /** The effort of the main thread's latest step. */
  effort: string | undefined;
  note: Note | null = null;
  /** Whether the conversation has had a note, in this process or an earlier one. */
  usesPrewalk = false;
  turn: Turn = newTurn();
  /** Instructions for the user's model that go with the next prompt. */
  forNextPrompt: string[] = [];
  /** Words that were typed over a running turn, and that no model has been sent yet. */
  typedAhead: { text: string; waitsForNextTurn: boolean }[] = [];
  /** The executor that the main thread waits for. */
  executor: Executor | null = null;
  /** Every executor so far, under its own id and under those of the subagents that it started. */
  executors = new Map<string, Executor>();
  threads = new Map<string | null, Thread>();
  /** The calls that the module has put into a conversation, by id. */
  ownCalls = new Map<string, Purpose>();
  /** The calls that are waiting at a permission prompt. */
  atPrompt = new Set<string>();
  /** The work that each row draws, by the id of the row's call. */
  rows = new Map<string, Progress>();
  /** The steps that the module has answered in the main thread since its last model request. */
  addedSteps = 0;
  /** When a request last read the planner's cache, and the timer for the next refresh. */
  cache: { readAt: number | null; timer: Timer | null } = { readAt: null, timer: null };
  node: Child | null = null;
  /** Actions that need no answer of their own, and go to Node with the next one. */
  heldActions: Action[] = [];
  /** Work under way that later hooks have to wait for. */
  pending: Record<'action' | 'spawn' | 'turnEnd', Promise<unknown>> = {
    action: Promise.resolve(),
    spawn: Promise.resolve(),
    turnEnd: Promise.resolve(),
  };
  /** The status line that the host is showing. */
  status: string | null = null;
  /** The user's own compaction window, saved while the executor's is in force. */
  usersWindow: { size: string | undefined } | null = null;
  tools: { dispose(): Promise<unknown> }[] = [];
  hasPlanTool = false;
  /** Whether the tools were added after the host had listed those of the coming turn. */
  hasUnlistedTools = false;
}

export const state: State = new State();

/** Forgets everything, as loading the module afresh would. */
export const resetState = (): void => void Object.assign(state, new State());

export function threadOf(agent: string | null): Thread {
  const thread = state.threads.get(agent) ?? {
    stoppedWith: null,
    jobs: new Map(),
    slowChecks: [],
    lastStep: null,
    wasCompacted: false,
  };
  state.threads.set(agent, thread);
  return thread;
}

export const executorOf = (agent: string | null | undefined): Executor | undefined => state.executors.get(agent ?? '');

/** The id that the machine knows an agent by. What an executor's own subagents do counts as the executor's. */
export const reportedAs = (agent: string | null | undefined): string | null => executorOf(agent)?.id ?? agent ?? null;
