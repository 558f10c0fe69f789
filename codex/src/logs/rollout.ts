import * as z from 'zod/mini';
import type { ShellStatus } from '../../../shared/evidence/observations.ts';
import { isObject, parseJson } from '../../../shared/files.ts';
import type { ActiveRun } from '../../../shared/machine/run.ts';
import type { Gone } from '../../../shared/runtime/host.ts';
import { linesOf, recentLinesOf } from '../../../shared/store/json-lines.ts';

const maybeText = z.nullish(z.string());

/** Lines are searched as bytes first, so that only the few that matter are parsed. */
function latest<T>(file: string | null | undefined, needles: string[], schema: z.ZodMiniType<T>): T | undefined {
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
}

export function threadFacts(file: string | null | undefined): ThreadFacts {
  const [first] = file ? linesOf(file) : [];
  const schema = z.object({
    payload: z.object({ originator: maybeText, model_provider: maybeText, agent_path: maybeText }),
  });
  return schema.safeParse(parseJson(first?.toString() ?? null)).data?.payload ?? {};
}

/** The thread may have been created by another front end, so its latest turn is asked first. */
export function isUnderExec(file: string | null | undefined): boolean {
  const attribution = z.optional(z.object({ turn_trigger: maybeText }));
  const schema = z.object({ payload: z.object({ type: z.literal('task_started'), turn_attribution: attribution }) });
  const turn = latest(file, ['"task_started"'], schema)?.payload.turn_attribution;
  return turn ? turn.turn_trigger === 'exec' : !file || threadFacts(file).originator === 'codex_exec';
}

export function latestEffort(file: string | null | undefined): string | null {
  const schema = z.object({
    type: z.literal('turn_context'),
    payload: z.object({ model: z.string(), effort: maybeText }),
  });
  return latest(file, ['"turn_context"'], schema)?.payload.effort ?? null;
}

/** Hook payloads carry no exit code, but the rollout has it by the time PostToolUse runs. */
export function commandOutcome(file: string | null | undefined, call: string): { status: ShellStatus; read: string[] } {
  const parsed_cmd = z.optional(z.array(z.object({ type: z.string(), path: maybeText })));
  const schema = z.object({
    payload: z.object({ item: z.object({ id: z.literal(call), exit_code: z.number(), parsed_cmd }) }),
  });
  const item = latest(file, [call], schema)?.payload.item;
  if (!item) return { status: 'unreported', read: [] };
  const read = item.parsed_cmd?.flatMap(({ type, path }) => (type === 'read' && path ? path : [])) ?? [];
  return { status: item.exit_code === 0 ? 'passed' : 'failed', read };
}

/** Providers' errors arrive as JSON inside the message. */
export function readableError(message: string): string {
  const body = parseJson(message);
  return isObject(body) && isObject(body.error) && typeof body.error.message === 'string'
    ? body.error.message
    : message;
}

export function endInLogs({ attempt, logs }: ActiveRun): Gone | null {
  const { agent_id, turn_id, started_at, requested_at } = attempt;
  const neverLaunched = attempt.route === 'spawn' && !attempt.launched;
  if (started_at === null && !neverLaunched) return null;
  const log = attempt.log ?? (agent_id ? logs.find((file) => file.includes(agent_id)) : logs[0]);
  const schema = z.object({
    timestamp: z.string(),
    payload: z.object({
      type: z.enum(['task_complete', 'turn_aborted']),
      turn_id: turn_id ? z.literal(turn_id) : maybeText,
      error: z.nullish(z.object({ message: z.string() })),
    }),
  });
  const end = latest(log, ['"task_complete"', '"turn_aborted"'], schema);
  if (!end || Date.parse(end.timestamp) < (started_at ?? requested_at)) return null;
  if (end.payload.type === 'turn_aborted') return { reason: 'the turn was interrupted', byUser: true };
  const { error } = end.payload;
  return {
    reason: error ? readableError(error.message) : "the executor's turn ended without a result",
    byUser: !error,
  };
}

/** Whether the latest turn has taken in a prompt already, so that one arriving now was typed into it. */
export function isMidTurn(file: string | null | undefined): boolean {
  const schema = z.object({ payload: z.object({ type: z.enum(['task_started', 'item_completed', 'user_message']) }) });
  const last = latest(file, ['"task_started"', '"UserMessage"', '"user_message"'], schema);
  return last !== undefined && last.payload.type !== 'task_started';
}
