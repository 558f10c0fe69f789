// Drives a Claude Code session through its streaming JSON interface.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fieldOf, parseJson } from '../../shared/system/files.ts';
import { Conversation } from './conversation.ts';
import type { Rig } from './rig.ts';

const STREAMING = [
  '-p',
  '--verbose',
  '--input-format',
  'stream-json',
  '--output-format',
  'stream-json',
  '--include-hook-events',
];

/** One long-lived `claude -p`. Every permission prompt is recorded, and allowed unless `declines` says otherwise. */
export class ClaudeConversation extends Conversation {
  /** The host's own account of tokens and cost, per model. */
  modelUsage: Record<string, { costUSD: number }> = {};
  declines: (tool: string, input: object) => boolean = () => false;
  /** The text of the calls that failed or were refused, in any thread. */
  readonly toolErrors: string[] = [];
  /** The text of the model's messages, as a front end would show it. */
  readonly said: string[] = [];
  private readonly rig: Rig;
  private readonly child: ChildProcessWithoutNullStreams;
  private isIdle = true;
  private backgroundTasks = 0;

  constructor(rig: Rig, args: string[]) {
    super(() => rig.requests);
    this.rig = rig;
    this.child = rig.box.start(rig.program, [...STREAMING, '--permission-prompt-tool', 'stdio', ...args], {
      CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
    });
    this.child.stderr.on('data', (text) => this.shown.push(String(text)));
    createInterface({ input: this.child.stdout }).on('line', (line) => line.startsWith('{') && this.readEvent(line));
  }

  /**
   * Also waits for the host to say that it is idle, since a queued prompt starts its turn a while after the last one
   * ends. That wait is skipped while a background task runs, which may never end.
   */
  protected override isWorking(): boolean {
    return super.isWorking() || (!this.isIdle && this.backgroundTasks === 0);
  }

  private write(message: object): void {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  private readEvent(line: string): void {
    const event = JSON.parse(line);
    this.lastEventAt = Date.now();
    this.id = event.session_id ?? this.id;
    if (event.subtype === 'init') this.busy = true;
    if (event.subtype === 'session_state_changed') this.isIdle = event.state === 'idle';
    if (event.subtype === 'background_tasks_changed') this.backgroundTasks = event.tasks.length;
    if (event.subtype === 'ui_log') this.shown.push(event.text);
    if (event.subtype === 'hook_response') {
      const said = fieldOf(parseJson(event.stdout), 'systemMessage') ?? event.stderr;
      if (said) this.shown.push(said);
    }
    for (const block of Array.isArray(event.message?.content) ? event.message.content : []) {
      if (block.is_error) this.toolErrors.push(JSON.stringify(block.content));
      if (event.type === 'assistant' && block.text) this.said.push(block.text);
    }
    if (event.type === 'result') {
      this.shown.push(event.result ?? '');
      this.modelUsage = event.modelUsage;
      this.turnsEnded++;
      this.busy = false;
    }
    if (event.type === 'control_request' && event.request.subtype === 'can_use_tool') {
      this.permissionsAsked.push(event.request.tool_name);
      const response = this.declines(event.request.tool_name, event.request.input)
        ? { behavior: 'deny', message: 'The user said no.' }
        : { behavior: 'allow', updatedInput: event.request.input };
      this.write({
        type: 'control_response',
        response: { subtype: 'success', request_id: event.request_id, response },
      });
    }
  }

  async type(content: string | object[]): Promise<void> {
    this.write({ type: 'user', message: { role: 'user', content } });
  }

  async interrupt(): Promise<void> {
    this.write({ type: 'control_request', request_id: crypto.randomUUID(), request: { subtype: 'interrupt' } });
  }

  /** Changes the permission mode, as Shift+Tab does in the terminal. */
  setPermissionMode(mode: string): void {
    const request = { subtype: 'set_permission_mode', mode };
    this.write({ type: 'control_request', request_id: crypto.randomUUID(), request });
  }

  async switchModel(model: string): Promise<void> {
    await this.send(`/model ${model}`);
  }

  async compact(): Promise<void> {
    await this.send('/compact');
  }

  kill(): Promise<void> {
    return this.rig.box.kill(this.child);
  }
}
