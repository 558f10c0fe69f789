// Calls an app server over its Unix socket. Nothing that a hook prints can end a turn, so hooks ask the app server that
// runs their thread: the daemon behind the terminal UI, or the one that `prewalk run` started.
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import WebSocket from 'ws';
import { isScriptSession } from '../../../shared/hooks/arguments.ts';
import { codexHome } from '../features.ts';
import { Rpc } from './rpc.ts';

const CONNECT_LIMIT_MS = 2000;

export function connectToSocket(link: string, limitMs?: number): { socket: WebSocket; rpc: Rpc } {
  // Codex publishes the socket as a symbolic link, whose own path may be too long for a socket address.
  const path = realpathSync(link);
  const options = {
    createConnection: () => connect(path),
    handshakeTimeout: limitMs ?? CONNECT_LIMIT_MS,
    perMessageDeflate: false,
  };
  const socket = new WebSocket('ws://localhost/', options);
  const rpc = new Rpc((message) => socket.send(message), limitMs);
  socket.on('message', (data) => rpc.receive(String(data)));
  socket.on('error', (error) => rpc.failAll(error));
  socket.on('close', () => rpc.failAll(new Error('the daemon closed the connection')));
  return { socket, rpc };
}

/** Returns the socket of this session's app server. A session of `prewalk run` must never call the user's daemon. */
function socketOfSession(): string | undefined {
  const usersOwn = join(codexHome(), 'app-server-control', 'app-server-control.sock');
  return process.env.PREWALK_CODEX_SOCKET || (isScriptSession() ? undefined : usersOwn);
}

/** Makes one call, and returns whether it succeeded. It fails where there is no app server, as under `codex exec`. */
async function tryCall(method: string, params: object): Promise<boolean> {
  const link = socketOfSession();
  if (!link || !existsSync(link)) return false;
  const { socket, rpc } = connectToSocket(link);
  try {
    await once(socket, 'open');
    await rpc.initialize();
    await rpc.call(method, params);
    return true;
  } catch {
    return false;
  } finally {
    socket.terminate();
  }
}

/** Ends whichever turn the thread is running. */
export const interruptThread = (threadId: string): Promise<boolean> =>
  tryCall('turn/interrupt', { threadId, turnId: '' });

/** Adds a message to a running turn, as if the user had typed it. That ends a `wait_agent` call. */
export const steerTurn = (threadId: string, expectedTurnId: string, text: string): Promise<boolean> =>
  tryCall('turn/steer', { threadId, expectedTurnId, input: [{ type: 'text', text }] });
