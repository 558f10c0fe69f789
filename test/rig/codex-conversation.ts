// Drives a Codex thread through the app server, as the terminal UI does.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import WebSocket from 'ws';
import { Rpc } from '../../codex/src/app-server/rpc.ts';
import { Conversation, type Exchange, until } from './conversation.ts';
import type { Rig } from './rig.ts';

const CALL_LIMIT_MS = 60_000;

/** The app server behind the terminal UI. It listens on the socket where prewalk's hooks expect it. */
export class Daemon {
  readonly child: ChildProcessWithoutNullStreams;
  readonly socket: string;

  constructor(rig: Rig) {
    this.socket = join(rig.configHome, 'app-server-control', 'app-server-control.sock');
    rmSync(this.socket, { force: true });
    this.child = rig.box.start(rig.program, ['app-server', '--listen', 'unix://']);
    this.child.stdout.resume();
    this.child.stderr.resume();
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }
}

/** A client of the daemon, as the terminal UI is. Approval requests are recorded, and answered with `decision`. */
export class CodexConversation extends Conversation {
  private readonly rig: Rig;
  private readonly daemon: Daemon;
  private socket: WebSocket | undefined;
  private readonly rpc = new Rpc((message) => this.socket?.send(message), CALL_LIMIT_MS);
  private turnId = '';
  isWaitingForSubagent = false;
  decision: 'accept' | 'decline' | 'cancel' = 'decline';

  constructor(rig: Rig, daemon: Daemon) {
    super(() => rig.requests);
    this.rig = rig;
    this.daemon = daemon;
  }

  async connect(resume: string | undefined): Promise<this> {
    await until('the daemon', () => existsSync(this.daemon.socket));
    const path = realpathSync(this.daemon.socket);
    this.socket = new WebSocket('ws://localhost/', { createConnection: () => connect(path), perMessageDeflate: false });
    this.socket.on('message', (data) => this.readMessage(String(data))).on('error', () => {});
    await once(this.socket, 'open');
    await this.rpc.initialize();
    const params = { threadId: resume, cwd: this.rig.box.project, sandbox: 'workspace-write' };
    const started = await this.rpc.call(resume ? 'thread/resume' : 'thread/start', params);
    this.id = (started as { thread: { id: string } }).thread.id;
    return this;
  }

  private readMessage(message: string): void {
    this.rpc.receive(message);
    const { id, method, params } = JSON.parse(message);
    if (method && id !== undefined) {
      this.permissionsAsked.push(method);
      this.socket?.send(JSON.stringify({ id, result: { decision: this.decision } }));
    }
    if (!method || params?.threadId !== this.id) return;
    this.lastEventAt = Date.now();
    if (method === 'turn/started') [this.busy, this.turnId] = [true, params.turn.id];
    if (method === 'turn/completed') [this.busy, this.turnsEnded] = [false, this.turnsEnded + 1];
    if (method === 'item/completed' && params.item.type === 'agentMessage') this.shown.push(params.item.text);
    if (params.item?.tool === 'wait') this.isWaitingForSubagent = method === 'item/started';
    if (method !== 'hook/completed') return;
    if (params.run.status === 'failed') this.rig.server.faults.push(new Error(`A hook failed: ${message}`));
    for (const { kind, text } of params.run.entries) if (kind !== 'context') this.shown.push(text);
  }

  private async call(method: string, params: object = {}): Promise<void> {
    await this.rpc.call(method, { threadId: this.id, ...params });
  }

  type(text: string): Promise<void> {
    return this.call('turn/start', { input: [{ type: 'text', text }] });
  }

  interrupt(): Promise<void> {
    return this.call('turn/interrupt', { turnId: this.turnId });
  }

  switchModel(model: string, effort?: string): Promise<void> {
    return this.call('thread/settings/update', { model, effort });
  }

  switchMode(mode: 'plan' | 'default'): Promise<void> {
    return this.call('thread/settings/update', { collaborationMode: { mode, settings: { model: this.rig.planner } } });
  }

  /** Types `/review`. */
  review(): Promise<Exchange> {
    return this.exchange(() => this.call('review/start', { target: { type: 'uncommittedChanges' } }));
  }

  async compact(): Promise<void> {
    await this.exchange(() => this.call('thread/compact/start'));
  }

  kill(): Promise<void> {
    return this.rig.box.kill(this.daemon.child);
  }
}
