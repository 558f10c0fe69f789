import type { Input } from '../machine/events.ts';
import { printable } from '../text/display.ts';

export interface Launch {
  model: string;
  effort: string | null;
  inherits: boolean;
  brief: string;
}

/** A subagent that the adapter starts itself, and waits for. */
export interface AgentToStart {
  token: string;
  model: string;
  effort: string | null;
  inherits: boolean;
  /** With the work so far. */
  brief: string;
}

/** Everything that prewalk has to say to one event; the adapter puts it in the host's format. */
export interface Reply {
  notices: string[];
  /** Takes the place of a model request. */
  answer: string | null;
  /** For the model, in order. */
  instructions: string[];
  denial: string | null;
  launch: Launch | null;
  agent: AgentToStart | null;
  /** A subagent that has to be stopped. */
  stopAgent: string | null;
  /** Whether the root's turn is to end now, with no further request. */
  halts: boolean;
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
  checks: null,
  wakeAt: null,
});

export function addTo(reply: Reply, { notices = [], instructions = [], ...rest }: Partial<Reply>): void {
  reply.notices.push(...notices.filter(Boolean));
  reply.instructions.push(...instructions.filter(Boolean));
  Object.assign(
    reply,
    Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null && value !== false)),
  );
}

/** Whether the adapter has something to carry out, and to wait for. */
export const hasWorkForHost = ({ checks, agent }: Pick<Reply, 'checks' | 'agent'>): boolean => Boolean(checks ?? agent);

/** Whether the reply gives a model or the host something to do. */
export const hasWork = (reply: Reply): boolean => reply.instructions.length > 0 || hasWorkForHost(reply);

/** The notices and the answer as one text that is safe to print. */
export const textForUser = ({ notices, answer }: Reply): string =>
  printable([...notices, answer].filter(Boolean).join('\n'));

export const textForModel = ({ instructions }: Reply): string | null => instructions.join('\n\n') || null;
