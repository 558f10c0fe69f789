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

/** What the planner is asked outside the conversation. */
export interface Question {
  token: string;
  model: string;
  prompt: string;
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
  question: Question | null;
  /** The executor's, to be shown again as the run's last. */
  lastWords: string | null;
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
  question: null,
  lastWords: null,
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

/** Whether the adapter has something to carry out, and to wait for. */
export const hasWorkForHost = ({ check, agent, question }: Pick<Reply, 'check' | 'agent' | 'question'>): boolean =>
  Boolean(check ?? agent ?? question);

/** Whether the reply gives a model or the host something to do. */
export const hasWork = (reply: Reply): boolean => reply.instructions.length > 0 || hasWorkForHost(reply);

/** The notices and the answer as one text that is safe to print. */
export const textForUser = ({ notices, answer }: Reply): string =>
  printable([...notices, answer].filter(Boolean).join('\n'));

/** The executor's words, if any, and then prewalk's own. */
export const closingText = (lastWords: string | null, notice: string): string =>
  [
    printable(lastWords ?? '')
      .replace(/^\W*PREWALK_[A-Z]+\b.*$/gm, '')
      .trim(),
    notice && `prewalk: ${notice}`,
  ]
    .filter(Boolean)
    .join('\n\n');

export const textForModel = ({ instructions }: Reply): string | null => instructions.join('\n\n') || null;
