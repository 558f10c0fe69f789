// Connects to the app server that `CodexLauncher` has started, and follows its messages until the turn ends.

import { once } from 'node:events';
import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { KeptProcess } from '../../../shared/headless/kept-process.ts';
import type { SessionListener, SessionResult } from '../../../shared/headless/session.ts';
import { isObject, parseJson } from '../../../shared/system/files.ts';
import { waitUntil } from '../../../shared/system/wait.ts';
import { Rpc } from '../app-server/rpc.ts';
import { connectToSocket } from '../app-server/socket.ts';
import { readableError } from '../logs/rollout.ts';

/** A thread starts only when its required MCP servers have, which can take a while. */
const CALL_LIMIT_MS = 120_000;

/**
 * Returns a path in a new private folder for the app server to listen on, so that hooks can interrupt a subagent. On
 * Windows they cannot reach a socket, so there is no path and the app server's standard input is used.
 */
export const makeSocketPath = (): string | undefined =>
  process.platform === 'win32' ? undefined : join(mkdtempSync(join(tmpdir(), 'prewalk-')), 'codex.sock');

/**
 * Connects through the socket at `path`, or through standard input if there is none. `turnEnd` resolves to true when
 * the session's turn ends, and to false if the app server exits first.
 */
export async function connectToServer(
  running: KeptProcess,
  path: string | undefined,
  listener: SessionListener,
  result: SessionResult,
): Promise<{ rpc: Rpc; turnEnd: Promise<boolean> }> {
  let send = (message: string): void => running.write(`${message}\n`);
  let rpc = new Rpc(send, CALL_LIMIT_MS);
  let hasExited = false;
  let endTurn = (_hasEnded: boolean): void => {};
  const turnEnd = new Promise<boolean>((resolve) => {
    endTurn = resolve;
  });

  function readMessage(json: string): void {
    const message = parseJson(json);
    // The app server waits for an answer to each request of its own, such as one for an approval.
    if (isObject(message) && message.method && 'id' in message)
      send(JSON.stringify({ id: message.id, error: { code: -32000, message: 'Nobody is here to answer.' } }));
    else if (readNotification(json, listener, result)) endTurn(true);
  }

  async function readUntilExit(): Promise<void> {
    for await (const line of running.lines) {
      rpc.receive(line);
      readMessage(line);
    }
    hasExited = true;
    rpc.failAll(new Error('the app server exited'));
    endTurn(false);
  }

  void readUntilExit();
  if (!path) return { rpc, turnEnd };

  await waitUntil(() => hasExited || existsSync(path), CALL_LIMIT_MS);
  if (hasExited) throw new Error('the app server exited');
  const { socket, rpc: overSocket } = connectToSocket(path, CALL_LIMIT_MS);
  rpc = overSocket;
  send = (message) => socket.send(message);
  socket.on('message', (data) => readMessage(String(data)));
  await once(socket, 'open');
  return { rpc, turnEnd };
}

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
