// Finds single facts in a rollout, the JSON Lines log that Codex keeps for each thread. Most searches start at its end.
import * as z from 'zod/mini';
import { linesOf, recentLinesOf } from '../../../shared/store/json-lines.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';

/** The path of a rollout. It is missing for a thread that keeps none. */
export type Log = string | null | undefined;

export const maybeText = z.nullish(z.string());

/** Yields the rows that fit the schema, newest first. Only lines that contain one of `needles` are parsed. */
export function* recent<T>(file: Log, needles: string[], schema: z.ZodMiniType<T>): Generator<T> {
  for (const line of file ? recentLinesOf(file) : []) {
    const row = needles.some((needle) => line.includes(needle)) ? schema.safeParse(parseJson(line.toString())) : null;
    if (row?.success) yield row.data;
  }
}

export function latest<T>(file: Log, needles: string[], schema: z.ZodMiniType<T>): T | undefined {
  const [row] = recent(file, needles, schema);
  return row;
}

const factsSchema = z.object({
  originator: maybeText,
  model_provider: maybeText,
  agent_path: maybeText,
  history_mode: maybeText,
  timestamp: maybeText,
  cwd: maybeText,
  /** The project's folder, and those that `--add-dir` added. */
  runtime_workspace_roots: z.nullish(z.array(z.string())),
  thread_source: maybeText,
  /** Says how a subagent was started. In the user's own thread Codex puts a string here, which is dropped. */
  source: z.catch(z.optional(z.object({ subagent: z.unknown() })), undefined),
  forked_from_id: maybeText,
  /** The part of another rollout that this one continues. That file's name ends with `thread_id`. */
  history_base: z.nullish(z.object({ thread_id: z.string(), end_ordinal_exclusive: z.number() })),
});

export type ThreadFacts = z.infer<typeof factsSchema>;

/** Reads the first line of a rollout, which describes its thread. */
export function threadFacts(file: Log): ThreadFacts {
  const [first] = file ? linesOf(file) : [];
  return z.object({ payload: factsSchema }).safeParse(parseJson(first?.toString() ?? null)).data?.payload ?? {};
}

/** Returns the thread that spawned this one. */
export function parentOf(file: Log): string | null {
  const { subagent } = threadFacts(file).source ?? {};
  return isObject(subagent) ? fieldOf(subagent.thread_spawn, 'parent_thread_id') : null;
}

const turnSchema = z.object({
  type: z.literal('task_started'),
  root_turn_id: maybeText,
  turn_attribution: z.optional(z.object({ turn_trigger: maybeText })),
  collaboration_mode_kind: maybeText,
});

export const latestTurn = (file: Log): z.infer<typeof turnSchema> | undefined =>
  latest(file, ['"task_started"'], z.object({ payload: turnSchema }))?.payload;

/**
 * Whether `codex exec` runs this turn. The turn's own record comes first, since the thread may have begun elsewhere.
 */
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

/** Whether a model has said anything or called a tool in this thread. */
export function hasAnswer(file: Log): boolean {
  const answers = [z.object({ role: z.literal('assistant') }), z.object({ call_id: z.string() })] as const;
  return latest(file, ['"assistant"', '"call_id"'], z.object({ payload: z.union(answers) })) !== undefined;
}

/** Returns the text of a provider's error, which may arrive as JSON inside the message. */
export function readableError(message: string): string {
  const body = parseJson(message);
  return isObject(body) && isObject(body.error) && typeof body.error.message === 'string'
    ? body.error.message
    : message;
}

/** Whether the latest turn already has a prompt, which means that a new one was typed while that turn was running. */
export function isMidTurn(file: Log): boolean {
  const schema = z.object({ payload: z.object({ type: z.enum(['task_started', 'item_completed', 'user_message']) }) });
  const last = latest(file, ['"task_started"', '"UserMessage"', '"user_message"'], schema);
  return last !== undefined && last.payload.type !== 'task_started';
}

/** Yields what the user has typed, newest first. Older versions log it in another form. */
export function* recentPrompts(file: Log): Generator<string> {
  const message = z.object({ type: z.literal('UserMessage'), content: z.array(z.object({ text: maybeText })) });
  const forms = [
    z.object({ item: message }),
    z.object({ type: z.literal('user_message'), message: z.string() }),
  ] as const;
  for (const { payload } of recent(file, ['"UserMessage"', '"user_message"'], z.object({ payload: z.union(forms) })))
    yield 'item' in payload ? payload.item.content.map(({ text }) => text ?? '').join('') : payload.message;
}
