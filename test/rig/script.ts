// The scripted model: a test lists its answers in words that fit either host, and a `Protocol` puts them on the wire.
import type { IncomingHttpHeaders } from 'node:http';

/** One thing that the scripted model does. */
export type Move =
  | { say: string }
  /** A plan as a numbered list. It becomes a call of the plan tool where the request offers that tool. */
  | { plan: string }
  | { shell: string; input?: object }
  | { read: string }
  | { write: string; content: string }
  /** Starts a subagent that has nothing to do with prewalk. */
  | { delegate: string }
  | { searchWeb: string }
  | { tool: string; input: object }
  | { think: string }
  | { httpError: number }
  | { hang: true };

/** Several moves make one answer, with its tool calls in parallel. */
export type Answer = Move | Move[];
/** An answer, or a function that makes one from the request. */
export type Line = Answer | ((request: Request) => Answer | Promise<Answer>);

export interface PromptBill {
  input: number;
  cacheWrite: number;
  cacheRead: number;
  /** Why the cache did not hold all that this thread had sent this model before. */
  missed?: 'beyond the look-back' | 'the history was changed' | 'it had expired';
}

export interface Bill extends PromptBill {
  output: number;
}

export interface Request {
  model: string;
  effort: string | undefined;
  /** The subagent that sent it, if one did. */
  agent: string | undefined;
  /** A refresh asks for one token, only to keep the conversation in the cache. */
  kind: 'turn' | 'compaction' | 'refresh' | 'housekeeping';
  /** The whole body, as sent. */
  body: string;
  /** What was added since the model last spoke. */
  latest: string;
  headers: IncomingHttpHeaders;
  /** Set once it has been answered. */
  bill?: Bill;
}

/** How a host talks to its model server. */
export interface Protocol {
  path: string;
  describe(body: string, headers: IncomingHttpHeaders): Request;
  /** The tool call that the planner has just been asked to hand off with, if any. */
  launchIn(request: Request): Move | null;
  /** A call that the host's plumbing asks of a model, such as waiting for a subagent. It takes no line of the script. */
  routineCallIn?(request: Request): Move | null;
  /** Why the vendor would refuse the request. `extraTokens` are billed as part of the prompt without being sent. */
  refusal?(request: Request, extraTokens: number): string | null;
  /** Reads and writes the vendor's cache, for a request that began at that time on the server's clock. */
  bill(request: Request, extraTokens: number, startedAt: number): PromptBill;
  respond(request: Request, moves: Move[], bill: Bill): { type: string; text: string };
}

export const ACCEPT: Move = { say: 'That is the job.\n\nPREWALK_ACCEPT' };

/**
 * Answers each request with the next line of one of three lists: the planner's, its reviews, or every other model's.
 */
export class Script {
  planner: Line[] = [];
  executor: Line[] = [];
  /** Once these run out, the planner accepts. */
  reviews: Line[] = [];
  /** Replaces the call that the planner is told to hand off with. */
  launch: (call: Move) => Answer = (call) => call;
  /** Replaces a routine call. */
  routine: (call: Move, request: Request) => Answer = (call) => call;
  private readonly plannerModel: string;

  constructor(plannerModel: string) {
    this.plannerModel = plannerModel;
  }

  isPlanner({ model, agent }: Request): boolean {
    return !agent && model.includes(this.plannerModel);
  }

  isReview(request: Request): boolean {
    return this.isPlanner(request) && request.latest.includes('PREWALK_ACCEPT');
  }

  private nextLine(request: Request): Line | undefined {
    if (this.isReview(request)) return this.reviews.shift() ?? ACCEPT;
    return (this.isPlanner(request) ? this.planner : this.executor).shift();
  }

  async answer(request: Request, protocol: Protocol): Promise<Move[]> {
    // Auto permission mode asks a classifier about a call that no model made.
    if (request.kind === 'housekeeping' && request.latest.includes('<severity>'))
      return [{ say: '<severity>0</severity>' }];
    if (request.kind === 'refresh') return [{ say: 'OK' }];
    if (request.kind !== 'turn')
      return [{ say: request.kind === 'compaction' ? '<summary>Earlier work.</summary>' : '{"title":"Scripted"}' }];
    const routine = protocol.routineCallIn?.(request);
    if (routine) return [this.routine(routine, request)].flat();
    const call = request.agent ? null : protocol.launchIn(request);
    const line = call ? this.launch(call) : this.nextLine(request);
    return [typeof line === 'function' ? await line(request) : (line ?? { say: 'Noted.' })].flat();
  }
}

const PLAN_ITEM = /^\d+\. \[(.)\] (.*?)(?: - verify: (?:`(.*)`|.*))?$/gm;

/** Turns the text of a `plan` move into the plan tool's input. */
export function planInput(plan: string): object {
  const items = [...plan.matchAll(PLAN_ITEM)].map(([, box, text, check]) => ({
    text,
    check,
    ...(box === 'x' && { done: true }),
  }));
  return { items, notes: /^Notes: (.*)/m.exec(plan)?.[1] };
}

export function serverEvents(events: [string, object][]): { type: string; text: string } {
  const text = events.map(([type, data]) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`).join('');
  return { type: 'text/event-stream', text };
}

export const newId = (prefix: string): string => `${prefix}_${crypto.randomUUID().replaceAll('-', '').slice(0, 20)}`;

/** All the text anywhere in a piece of a request. */
export function textIn(value: unknown): string {
  if (typeof value === 'string') return value;
  return typeof value === 'object' && value !== null ? Object.values(value).map(textIn).join('\n') : '';
}
