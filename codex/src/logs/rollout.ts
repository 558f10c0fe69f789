// Looks up single facts in a thread's rollout, from its end.
import * as z from 'zod/mini';
import { linesOf, recentLinesOf } from '../../../shared/store/json-lines.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';

/** Null for a thread that keeps no rollout. */
export type Log = string | null | undefined;

export const maybeText = z.nullish(z.string());

/** Yields the rows that hold one of the needles and fit the schema, newest first. Only those lines are parsed. */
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
  /** For a thread that the user started, this is only the front end's name, which is left out. */
  source: z.catch(z.optional(z.object({ subagent: z.unknown() })), undefined),
  forked_from_id: maybeText,
  /** The rows of another rollout that this one goes on from. `thread_id` is how that file's name ends. */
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

/** Whether `codex exec` runs this turn. Another front end may have created the thread, so the turn is asked first. */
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

/** Returns the text of a provider's error, which may arrive as JSON inside the message. */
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
