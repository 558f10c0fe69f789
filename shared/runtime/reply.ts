// The reply that an adapter gets for each event, in a form that is the same for both hosts.

import type { Input } from '../machine/events.ts';
import { printable } from '../text/display.ts';

/** What the adapter sets in the planner's own call that starts the executor. */
export interface Launch {
  model: string;
  effort: string | null;
  /** Whether the executor is a fork, which inherits the conversation. */
  inherits: boolean;
  brief: string;
}

/** A subagent that the adapter starts itself, and waits for. */
interface AgentToStart extends Launch {
  token: string;
}

/** Everything that prewalk has to say to one event. The adapter puts it in the host's format. */
export interface Reply {
  /** Text for the user, shown while the host goes on. */
  notices: string[];
  /** Text for the user that takes the place of a model request. */
  answer: string | null;
  /** Text for the model, in order. */
  instructions: string[];
  /** Why the tool call is refused, for the model to read. */
  denial: string | null;
  launch: Launch | null;
  agent: AgentToStart | null;
  /** A subagent that has to be stopped. */
  stopAgent: string | null;
  /** Whether the root's turn is to end now, with no further request. */
  halts: boolean;
  /** Whether the turn that the event came from is to be ended by force, where a denial alone has not stopped it. */
  cutsOff: boolean;
  /** Lines for the host's own shell tool. The adapter reports each call, and then the same stop again. */
  checks: { lines: string[]; timeoutMs: number } | null;
  /** When to stop waiting for a model's background job. */
  wakeAt: number | null;
  /** Set when the hook failed, so that the event may not have been stored. */
  failed?: true;
}

/** What performing an effect adds to the reply, and the events that answer it. */
export type EffectResult = Partial<Reply> & { answers?: Input[] };

export const emptyReply = (): Reply => ({
  notices: [],
  answer: null,
  instructions: [],
  denial: null,
  launch: null,
  agent: null,
  stopAgent: null,
  halts: false,
  cutsOff: false,
  checks: null,
  wakeAt: null,
});

/** Merges a part into the reply. Notices and instructions are appended, and other fields are replaced if set. */
export function addToReply(reply: Reply, { notices = [], instructions = [], ...rest }: Partial<Reply>): void {
  reply.notices.push(...notices.filter(Boolean));
  reply.instructions.push(...instructions.filter(Boolean));
  const setFields = Object.entries(rest).filter(([, value]) => value !== null && value !== false);
  Object.assign(reply, Object.fromEntries(setFields));
}

/** Whether the reply gives a model or the host something to do. */
export const hasWork = ({ instructions, checks, agent }: Reply): boolean =>
  instructions.length > 0 || Boolean(checks ?? agent);

/** Joins the notices and the answer into one text that is safe to print. */
export const textForUser = ({ notices, answer }: Reply): string =>
  printable([...notices, answer].filter(Boolean).join('\n'));

export const textForModel = ({ instructions }: Reply): string | null => instructions.join('\n\n') || null;

/** What a hook tells its model `now`, and what it cannot carry. The adapter reports the `later` part as `text_held`. */
export interface SplitText {
  now?: string;
  later?: string;
}
