// Reads what a Codex app server reports while a turn runs.
import * as z from 'zod/mini';
import type { SessionListener, SessionResult } from '../../../shared/headless/session.ts';
import { parseJson } from '../../../shared/system/files.ts';
import { readableError } from '../logs/rollout.ts';

const errorSchema = z.object({ message: z.string(), additionalDetails: z.nullish(z.string()) });

const itemSchema = z.object({
  type: z.string(),
  text: z.optional(z.string()),
  command: z.optional(z.string()),
  changes: z.optional(z.array(z.object({ path: z.string() }))),
});

const notificationSchema = z.object({
  method: z.string(),
  params: z.partial(
    z.object({
      threadId: z.nullable(z.string()),
      error: errorSchema,
      fromModel: z.string(),
      toModel: z.string(),
      item: itemSchema,
      turn: z.object({ status: z.string(), error: z.nullish(errorSchema) }),
      run: z.object({ eventName: z.string(), entries: z.array(z.object({ kind: z.string(), text: z.string() })) }),
    }),
  ),
});

/**
 * Returns an error's cause. An error that Codex will retry says only "Reconnecting", and has the cause in its details.
 */
const describeError = ({ message, additionalDetails }: z.infer<typeof errorSchema>): string =>
  readableError(additionalDetails || message);

function describeCall({ type, command, changes }: z.infer<typeof itemSchema>): string | null {
  // Codex reports the shell that it starts, with the model's line as the last argument.
  if (type === 'commandExecution') return `$ ${command?.replace(/^\S+ -l?c (['"]?)(.*)\1$/s, '$2')}`;
  return type === 'fileChange' ? `Edit: ${changes?.map(({ path }) => path).join(', ')}` : null;
}

/**
 * Passes one notification on to `listener` and `result`. Returns whether it ends the turn of the session's own thread.
 */
export function readNotification(json: string, listener: SessionListener, result: SessionResult): boolean {
  const { method, params = {} } = notificationSchema.safeParse(parseJson(json)).data ?? {};
  const { threadId, error, fromModel: from, toModel: to, item, turn, run } = params;
  const isOwnThread = threadId === result.conversation;
  if (method === 'error' && error) result.refusals.push(describeError(error));
  if (from && to) result.reroutes.push({ from, to });
  const call = method === 'item/started' && item && describeCall(item);
  if (call) listener.onActivity?.(call);
  if (method === 'item/completed' && isOwnThread && item?.type === 'agentMessage') result.message = item.text ?? '';
  const hookEntries = method === 'hook/completed' && run ? run.entries : [];
  for (const { kind, text } of hookEntries) {
    if (kind === 'warning' || kind === 'error') listener.onNotice?.(text);
    else if (kind !== 'context' && run?.eventName === 'userPromptSubmit') result.answer = text;
  }
  if (method !== 'turn/completed' || !isOwnThread) return false;
  if (turn?.status === 'failed') result.failure = turn.error ? describeError(turn.error) : 'the turn failed';
  return true;
}
