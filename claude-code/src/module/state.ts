// All that the module remembers between its hooks. The run itself is in the store, and the note shows it.
import type { Note } from '../../../shared/store/note.ts';
import type { Child, ModuleReply, Queued, Registration, TurnEnd } from './api.ts';

/** Words of prewalk's own that take the place of the root's next request, and what the stop after them is for. */
export type Interlude =
  /** The planner has made its first edit, which counts as its stop. */
  | { text: string; next: 'planner_stops' }
  /** A subagent, a check or a question is due. Only a Stop hook can wait for one, and ask the user's own Stop hooks. */
  | { text: string; next: 'carry_out'; reply: ModuleReply }
  | { text: string; next: 'turn_ends' };

/** A subagent that the module has started. */
export interface Agent {
  model: string;
  effort: string | null;
  /** Set while the root waits for it. At any other time its requests are answered in the model's place. */
  ended: ((end: TurnEnd) => void) | null;
  /** The background jobs at its latest stop. */
  jobs: string[];
  /** Its requests since it was last awaited. */
  requests: number;
}

interface Turn {
  isRunning: boolean;
  /** Whether the plan tool was added after the host had listed this turn's tools. */
  lacksPlanTool: boolean;
  /** Waits for the root's next step. */
  coming: Interlude | null;
  /** Has just been said, so the next stop is not a model's. */
  said: Interlude | null;
  /** What it means if the turn ends with no stop that the machine has heard of. */
  unheardEnd: string | null;
  /** The executor's last message. */
  lastWords: string | null;
  /** Subagents and jobs of the module's own that have to be stopped as the turn ends. */
  leftRunning: string[];
  /** For the root's model, with the result of its next call. */
  withNextCall: string[];
}

interface State {
  session: string;
  /** The session that this one replaced, when its context was cleared. */
  cleared?: string;
  transcript?: string;
  home?: string;
  effort?: string;
  /** Within a turn only the module's own calls change it, so requests and tool calls need not read it again. */
  note: Note | null;
  /** Whether the session has had a note, in this process or before it. */
  usesPrewalk: boolean;
  queued: Queued[];
  turn: Turn;
  /** For the root's model, with the next prompt. */
  withNextPrompt: string[];
  /** Words typed over a running turn, by ticket. Null once they have been heard. */
  typedAhead: (string | null)[];
  /** What the executor has done in a subagent, which the planner has not been told. */
  record: string[];
  agents: Map<string, Agent>;
  /** The background jobs that ran checks, each with whoever waits for the notification of its end. */
  checkJobs: Map<string, (notification: string) => void>;
  /** The error that each loop's StopFailure named. The root's is under null. */
  failures: Map<string | null, string>;
  /** The planner's call that the machine has accepted as the executor's launch. */
  launchCall: string | null;
  /** Whether auto permission mode's verdicts have been seen to come with the model's own answers. */
  isJudgedByServer: boolean;
  callStarts: Map<string, number>;
  /** What is under way, and has to be over before the next thing of its kind. */
  pending: Record<'call' | 'lateReport' | 'turnEnd' | 'spawn', Promise<unknown>>;
  node: Child | null;
  /** What the module has set up in the host. */
  set: { status: string | null; window: { users: string | undefined } | null; planTool: Registration | null };
}

export const freshTurn = (): Turn => ({
  isRunning: false,
  lacksPlanTool: false,
  coming: null,
  said: null,
  unheardEnd: null,
  lastWords: null,
  leftRunning: [],
  withNextCall: [],
});

export function freshState(): State {
  const over = Promise.resolve();
  return {
    session: '',
    cleared: undefined,
    transcript: undefined,
    home: undefined,
    effort: undefined,
    note: null,
    usesPrewalk: false,
    queued: [],
    turn: freshTurn(),
    withNextPrompt: [],
    typedAhead: [],
    record: [],
    agents: new Map(),
    checkJobs: new Map(),
    failures: new Map(),
    launchCall: null,
    isJudgedByServer: false,
    callStarts: new Map(),
    pending: { call: over, lateReport: over, turnEnd: over, spawn: over },
    node: null,
    set: { status: null, window: null, planTool: null },
  };
}

export const state: State = freshState();
