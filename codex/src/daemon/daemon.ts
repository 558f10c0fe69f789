import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import WebSocket from 'ws';
import * as z from 'zod/mini';
import type { ModelChoice } from '../../../shared/models.ts';
import { codexHome } from '../features.ts';
import { Rpc } from './rpc.ts';

const CONNECT_LIMIT_MS = 2000;
const NOT_ON_DAEMON = "this session does not run on Codex's daemon";

/** One thread, as the daemon behind the terminal UI lets a hook steer it. */
class DaemonThread {
  private readonly rpc: Rpc;
  private readonly threadId: string;

  constructor(rpc: Rpc, threadId: string) {
    this.rpc = rpc;
    this.threadId = threadId;
  }

  private call(method: string, params: object = {}): Promise<unknown> {
    return this.rpc.call(method, { threadId: this.threadId, ...params });
  }

  async model(): Promise<ModelChoice> {
    const thread = z.object({ model: z.string(), reasoningEffort: z.nullable(z.string()) });
    const read = z.object({ thread }).safeParse(await this.call('thread/read')).data;
    if (!read) throw new Error("the daemon does not tell the thread's model");
    return { model: read.thread.model, effort: read.thread.reasoningEffort };
  }

  /** Throws where the experimental interface is missing. */
  async probeQueue(): Promise<void> {
    await this.call('thread/queue/list');
  }

  /** The daemon reads a null effort as "unchanged". Only setting the whole mode takes one away. */
  async setModel({ model, effort }: ModelChoice): Promise<void> {
    const losesEffort = effort === null && (await this.model()).effort !== null;
    const collaborationMode = { mode: 'default', settings: { model, reasoning_effort: null } };
    await this.call('thread/settings/update', losesEffort ? { collaborationMode } : { model, effort });
  }

  async queueTurn(text: string): Promise<void> {
    await this.call('thread/queue/add', { clientUserMessageId: crypto.randomUUID(), input: [{ type: 'text', text }] });
  }
}

/** `doctor --live` has an app-server of its own. The name is short, as a socket's path has to be. */
export const liveSocket = (home: string): string => join(home, 'socket');

export function connectTo(link: string, limitMs?: number): { socket: WebSocket; rpc: Rpc } {
  // The link's own path may be too long for a socket address.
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

export async function withThread<T>(threadId: string, work: (thread: DaemonThread) => Promise<T>): Promise<T> {
  if (process.platform === 'win32') throw new Error("on Windows, Node.js cannot open the socket of Codex's daemon");
  const live = process.env.PREWALK_LIVE_HOME;
  const link = live ? liveSocket(live) : join(codexHome(), 'app-server-control', 'app-server-control.sock');
  if (!existsSync(link)) throw new Error(NOT_ON_DAEMON);
  const { socket, rpc } = connectTo(link);
  try {
    await once(socket, 'open');
    await rpc.initialize();
    const loaded = z.object({ data: z.array(z.string()) }).safeParse(await rpc.call('thread/loaded/list', {})).data;
    if (!loaded?.data.includes(threadId)) throw new Error(NOT_ON_DAEMON);
    return await work(new DaemonThread(rpc, threadId));
  } finally {
    socket.terminate();
  }
}
