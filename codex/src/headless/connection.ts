// Connects to the app server that `CodexLauncher` has started, and follows its messages until the turn ends.
import { once } from 'node:events';
import { existsSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { KeptProcess } from '../../../shared/headless/kept-process.ts';
import type { SessionListener, SessionResult } from '../../../shared/headless/session.ts';
import { isObject, parseJson } from '../../../shared/system/files.ts';
import { waitUntil } from '../../../shared/system/wait.ts';
import { Rpc } from '../app-server/rpc.ts';
import { connectToSocket } from '../app-server/socket.ts';
import { readNotification } from './notifications.ts';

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
