import { printable } from '../text/display.ts';

export interface Launch {
  model: string;
  effort: string | null;
  inherits: boolean;
  brief: string;
}

/** A subagent that the adapter starts itself, and waits for. */
export interface AgentOrder {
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
  agent: AgentOrder | null;
  /** Cut the turn short, as after an answer from the wrong model. */
  halts: boolean;
  /** End the turn once its tool calls have returned, and report that as a stop. */
  endsTurn: boolean;
  /** Have the host's own shell tool run this, and report `check_finished`. */
  check: { line: string; timeoutMs: number } | null;
  /** When to stop waiting for a background job. */
  wakeAt: number | null;
  /** Whether a shift has been started in the root conversation, in this turn or in one of its own. */
  begins: boolean;
  /** Set when the hook failed, so that the event may not have been stored. */
  failed?: true;
}

export const emptyReply = (): Reply => ({
  notices: [],
  answer: null,
  instructions: [],
  denial: null,
  launch: null,
  agent: null,
  halts: false,
  endsTurn: false,
  check: null,
  wakeAt: null,
  begins: false,
});

export function addTo(reply: Reply, { notices = [], instructions = [], ...rest }: Partial<Reply>): void {
  reply.notices.push(...notices.filter(Boolean));
  reply.instructions.push(...instructions.filter(Boolean));
  Object.assign(
    reply,
    Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null && value !== false)),
  );
}

/** Whether the reply gives a model or the host something to do. */
export const hasWork = ({ instructions, check, agent }: Reply): boolean =>
  instructions.length > 0 || check !== null || agent !== null;

/** The notices and the answer as one text that is safe to print. */
export const textForUser = ({ notices, answer }: Reply): string =>
  printable([...notices, answer].filter(Boolean).join('\n'));

export const textForModel = ({ instructions }: Reply): string | null => instructions.join('\n\n') || null;
