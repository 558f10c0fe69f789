// `codex exec` waits for nobody and takes no word in mid-turn. So it is interrupted between two responses instead.
import { relative } from 'node:path';
import { parseJson } from '../../../shared/files.ts';
import type { Driver, Ending, Listener } from '../../../shared/headless/driver.ts';
import type { KeptProcess } from '../../../shared/headless/kept-process.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { clip } from '../../../shared/text/display.ts';
import { sleep } from '../../../shared/wait.ts';
import { readableError } from '../logs/rollout.ts';
import { callReport, type Item, lineSchema, scriptOf, statusOf } from './items.ts';
import { RolloutTail } from './rollout-tail.ts';

const POLL_MS = 5;
/** An interrupt throws away the request in flight. Words can wait this long for an answer that may end the turn. */
const PATIENCE_MS = 500;
const OTHER_TOOLS = ['mcp_tool_call', 'collab_tool_call'];

export class Follower {
  private readonly driver: Driver;
  private readonly host: KeptProcess;
  private readonly listener: Listener;
  private readonly tail: RolloutTail;
  private readonly ending: Ending = { failure: null, cut: false };
  private thread: string | null = null;
  private log: string | null = null;
  private message = '';
  private isComplete = false;

  /** `logged` is the size of the thread's rollout before this turn. */
  constructor(driver: Driver, host: KeptProcess, listener: Listener, logged: number) {
    this.driver = driver;
    this.host = host;
    this.listener = listener;
    this.tail = new RolloutTail(driver.host.home, driver.options.project, logged);
  }

  async follow(prompt: string): Promise<Ending> {
    const { host, listener, ending, tail } = this;
    host.write(prompt);
    host.endInput();
    for (let line = await this.nextLine(); !line.done; line = await this.nextLine()) await this.read(line.value);
    await this.report();
    if (!this.isComplete) return ending;
    const shell = process.platform === 'win32' ? 'powershell' : 'posix';
    await listener.stopped({ message: this.message, cwd: tail.cwd, jobs: [], shell });
    return { failure: null, cut: false };
  }

  /** While it waits, it watches for the moment to stop the host, if that is wished. */
  private async nextLine(): Promise<IteratorResult<string>> {
    const next = this.host.lines.next();
    let busyAt = Date.now();
    while (this.thread && !this.isComplete && !this.ending.cut && this.listener.wish().kind !== 'go_on') {
      await this.report();
      if (!this.tail.isAtRest) busyAt = Date.now();
      const isUrgent = this.listener.wish().kind === 'stop';
      this.ending.cut = this.tail.isAtRest && (isUrgent || Date.now() - busyAt > PATIENCE_MS);
      if (this.ending.cut) this.host.stop();
      else if (await Promise.race([next, sleep(POLL_MS)])) break;
    }
    return next;
  }

  /** What the rollout has gained comes first. */
  private async report(own: () => Report[] = () => []): Promise<void> {
    const found = !this.log && this.thread ? this.driver.logOf(this.thread) : null;
    this.log ??= found;
    const reports: Report[] = [
      ...(found ? [{ type: 'log_opened' as const, log: found }] : []),
      ...(this.log ? this.tail.read(this.log) : []),
      ...own(),
    ];
    if (reports.length > 0) await this.listener.heard(reports, { cwd: this.tail.cwd, late: true });
  }

  private async read(line: string): Promise<void> {
    const { type, thread_id, item, error } = lineSchema.safeParse(parseJson(line)).data ?? {};
    if (type === 'thread.started' && thread_id) {
      this.thread = thread_id;
      await this.listener.opened(thread_id, null);
    }
    if (type === 'turn.completed') this.isComplete = true;
    if (type === 'turn.failed') this.ending.failure = readableError(error?.message ?? 'the turn failed');
    await this.report(() => (type === 'item.completed' && item ? this.reportsOf(item) : []));
  }

  private reportsOf(item: Item): Report[] {
    const { type, text = '', changes = [] } = item;
    const { listener, tail } = this;
    if (type === 'agent_message') {
      this.message = text;
      return [{ type: 'said', agent: null, text, cwd: tail.cwd }];
    }
    if (type === 'command_execution') {
      const command = scriptOf(item.command ?? '');
      const output = item.aggregated_output ?? '';
      listener.activity(clip(`run ${command}`, 100));
      const shell = { command, folder: tail.folderOf(command), status: statusOf(item), output };
      return [callReport({ shell, startedAt: tail.takeStart(command) })];
    }
    if (type !== 'file_change') return OTHER_TOOLS.includes(type) ? [callReport({})] : [];
    const wrote = changes.map(({ path }) => path);
    listener.activity(clip(`edit ${wrote.map((path) => relative(tail.cwd, path)).join(', ')}`, 100));
    return [callReport({ wrote })];
  }
}
