// Looks up single facts in a thread's rollout, from its end.
import * as z from 'zod/mini';
import { isObject, parseJson } from '../../../shared/files.ts';
import { linesOf, recentLinesOf } from '../../../shared/store/json-lines.ts';

/** Null for a thread that keeps no rollout. */
export type Log = string | null | undefined;

export const maybeText = z.nullish(z.string());

/** Lines are searched as bytes first, so that only the few that matter are parsed. */
export function latest<T>(file: Log, needles: string[], schema: z.ZodMiniType<T>): T | undefined {
  for (const line of file ? recentLinesOf(file) : []) {
    const row = needles.some((needle) => line.includes(needle)) ? schema.safeParse(parseJson(line.toString())) : null;
    if (row?.success) return row.data;
  }
  return undefined;
}

export interface ThreadFacts {
  originator?: string | null;
  model_provider?: string | null;
  agent_path?: string | null;
  history_mode?: string | null;
  timestamp?: string | null;
  cwd?: string | null;
  thread_source?: string | null;
  forked_from_id?: string | null;
  /** The rows of another rollout that this one goes on from. `thread_id` is how that file's name ends. */
  history_base?: { thread_id: string; end_ordinal_exclusive: number } | null;
}

export function threadFacts(file: Log): ThreadFacts {
  const [first] = file ? linesOf(file) : [];
  const schema = z.object({
    payload: z.object({
      originator: maybeText,
      model_provider: maybeText,
      agent_path: maybeText,
      history_mode: maybeText,
      timestamp: maybeText,
      cwd: maybeText,
      thread_source: maybeText,
      forked_from_id: maybeText,
      history_base: z.nullish(z.object({ thread_id: z.string(), end_ordinal_exclusive: z.number() })),
    }),
  });
  return schema.safeParse(parseJson(first?.toString() ?? null)).data?.payload ?? {};
}

function latestTurn(
  file: Log,
): { turn_attribution?: { turn_trigger?: string | null }; collaboration_mode_kind?: string | null } | undefined {
  const schema = z.object({
    payload: z.object({
      type: z.literal('task_started'),
      turn_attribution: z.optional(z.object({ turn_trigger: maybeText })),
      collaboration_mode_kind: maybeText,
    }),
  });
  return latest(file, ['"task_started"'], schema)?.payload;
}

/** The thread may have been created by another front end, so its latest turn is asked first. */
export function isUnderExec(file: Log): boolean {
  const turn = latestTurn(file)?.turn_attribution;
  return turn ? turn.turn_trigger === 'exec' : !file || threadFacts(file).originator === 'codex_exec';
}

export const isInPlanMode = (file: Log): boolean => latestTurn(file)?.collaboration_mode_kind === 'plan';

export function latestEffort(file: Log): string | null {
  const schema = z.object({
    type: z.literal('turn_context'),
    payload: z.object({ model: z.string(), effort: maybeText }),
  });
  return latest(file, ['"turn_context"'], schema)?.payload.effort ?? null;
}

export function hasAnswer(file: Log): boolean {
  const answers = [z.object({ role: z.literal('assistant') }), z.object({ call_id: z.string() })] as const;
  return latest(file, ['"assistant"', '"call_id"'], z.object({ payload: z.union(answers) })) !== undefined;
}

/** Providers' errors arrive as JSON inside the message. */
export function readableError(message: string): string {
  const body = parseJson(message);
  return isObject(body) && isObject(body.error) && typeof body.error.message === 'string'
    ? body.error.message
    : message;
}

/** Whether the latest turn has taken in a prompt already, so that one arriving now was typed into it. */
export function isMidTurn(file: Log): boolean {
  const schema = z.object({ payload: z.object({ type: z.enum(['task_started', 'item_completed', 'user_message']) }) });
  const last = latest(file, ['"task_started"', '"UserMessage"', '"user_message"'], schema);
  return last !== undefined && last.payload.type !== 'task_started';
}
