// Talks to `claude -p` as its SDK does. Hooks that are registered this way call back, and the host waits for them.
import { type Meter, meterFor } from '../../../shared/cost/spend.ts';
import { fieldOf, parseJson } from '../../../shared/files.ts';
import type { Driver, Ending, Listener, Stop } from '../../../shared/headless/driver.ts';
import type { KeptProcess } from '../../../shared/headless/kept-process.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { clip } from '../../../shared/text/display.ts';
import type { Payload } from '../hooks/payload.ts';
import { answerIn } from '../logs/usage-rows.ts';
import { Calls } from './calls.ts';
import { answerLine, greeting, interruptLine, promptLine } from './input.ts';
import { blocksIn, hookIn, type Line, lineSchema, resultText } from './lines.ts';

/** The model gets only a preview of a hook's text that is longer. */
const MOST_CONTEXT_CHARS = 10_000;
const PERMISSIONS = '-- --permission-mode acceptEdits --allowedTools "Bash(npm test)"';

export class Follower {
  private readonly driver: Driver;
  private readonly host: KeptProcess;
  private readonly listener: Listener;
  private readonly spendOn: Meter;
  private readonly calls = new Calls();
  private readonly ending: Ending = { failure: null, cut: false };
  private readonly now: Omit<Stop, 'message'>;
  private session = '';
  private log: string | null = null;
  /** False under `--bare`, which runs no hook. */
  private hostWaits = false;
  private isOver = false;
  private patience: NodeJS.Timeout | undefined;

  constructor(driver: Driver, host: KeptProcess, listener: Listener) {
    this.driver = driver;
    this.host = host;
    this.listener = listener;
    this.spendOn = meterFor(driver.host.home);
    this.now = { cwd: driver.options.project, jobs: [], shell: 'posix' };
  }

  async follow(prompt: string): Promise<Ending> {
    this.host.write(greeting() + promptLine(prompt));
    for await (const text of this.host.lines) {
      const line = lineSchema.safeParse(parseJson(text)).data;
      if (line?.type === 'control_request') await this.answer(line);
      else if (line && !line.parent_tool_use_id && !this.isOver) await this.read(line);
    }
    clearTimeout(this.patience);
    await this.report(this.logFound());
    return this.ending;
  }

  private async report(reports: Report[], late = false): Promise<void> {
    if (reports.length > 0) await this.listener.heard(reports, { cwd: this.now.cwd, late });
  }

  private logFound(): Report[] {
    if (this.log || !this.session) return [];
    this.log = this.driver.logOf(this.session);
    return this.log ? [{ type: 'log_opened', log: this.log }] : [];
  }

  private async answer(line: Line): Promise<void> {
    const hook = hookIn(line);
    const output = hook && (hook.agent_id || this.isOver ? {} : await this.onHook(hook));
    this.host.write(answerLine(line.request_id, output));
  }

  private async onHook(hook: Payload): Promise<object> {
    const { hook_event_name: hookEventName, tool_use_id, tool_response: result, error = null } = hook;
    // The payload's folder is the one that the call left the shell in.
    const finished = tool_use_id ? this.calls.finished(tool_use_id, { result, error }, this.now.cwd) : [];
    this.hostWaits = true;
    this.now.cwd = hook.cwd;
    this.now.jobs = hook.background_tasks?.flatMap(({ id }) => id ?? []) ?? [];
    await this.report([...this.logFound(), ...finished]);
    const compacted = hook.source === 'compact';
    if (compacted)
      await this.report((['compacted', 'context_reopened'] as const).map((type) => ({ type, agent: null })));
    else if (hookEventName !== 'PostToolBatch') return {};

    const wish = this.listener.wish();
    if (wish.kind === 'tell' && wish.text.length <= MOST_CONTEXT_CHARS) {
      wish.told();
      return { hookSpecificOutput: { hookEventName, additionalContext: wish.text } };
    }
    if (compacted || (wish.kind !== 'tell' && wish.kind !== 'stop')) return {};
    this.ending.cut = true;
    return { continue: false, stopReason: 'A prewalk message follows.' };
  }

  private async read(line: Line): Promise<void> {
    const { type, subtype, session_id, model = null, tools = [] } = line;
    if (type === 'assistant') return this.onAnswer(line);
    if (type === 'user') return this.onResults(line);
    if (type === 'result') return this.onEnd(line);
    if (subtype === 'compact_boundary' && !this.hostWaits) return this.report([{ type: 'compacted', agent: null }]);
    if (subtype !== 'init' || !session_id || this.session) return;
    this.session = session_id;
    if (tools.includes('PowerShell') && !tools.includes('Bash')) this.now.shell = 'powershell';
    await this.listener.opened(session_id, model);
  }

  private async onAnswer(line: Line): Promise<void> {
    clearTimeout(this.patience);
    const { id, request } = answerIn({ ...line, timestamp: new Date().toISOString() }) ?? {};
    if (!request) return;
    const reports = requestReports({ ...request, id }, null, this.spendOn(request));
    for (const block of blocksIn(line)) {
      if (block.text) reports.push({ type: 'said', agent: null, text: block.text, cwd: this.now.cwd });
      if (block.type !== 'tool_use') continue;
      this.calls.begun(block);
      const subject = fieldOf(block.input, 'command') ?? fieldOf(block.input, 'file_path') ?? '';
      this.listener.activity(clip(`${block.name} ${subject.replace(`${this.driver.options.project}/`, '')}`, 100));
    }
    await this.report([...this.logFound(), ...reports]);
  }

  /** Only a call that fired no hook is still open. A host that runs none can only be interrupted. */
  private async onResults(line: Line): Promise<void> {
    const reports = blocksIn(line).flatMap((block) => {
      const outcome = { result: line.tool_use_result, error: block.is_error ? resultText(block) : null };
      return this.calls.finished(block.tool_use_id ?? '', outcome, this.now.cwd);
    });
    await this.report(reports, true);
    const mayInterrupt = !this.hostWaits && !this.ending.cut && !this.calls.areOpen && reports.length > 0;
    if (!mayInterrupt || this.listener.wish().kind === 'go_on') return;
    this.ending.cut = true;
    this.host.write(interruptLine());
  }

  private async onEnd({ result = '', is_error, subtype, errors = [], permission_denials = [] }: Line): Promise<void> {
    const denied = [...new Set(permission_denials.map(({ tool_name }) => tool_name))].join(', ');
    if (denied) this.listener.activity(`Claude Code denied ${denied}. Allow tools after --, as in: ${PERMISSIONS}`);
    await this.report([...this.logFound(), ...this.calls.denied(permission_denials.map((call) => call.tool_use_id))]);
    // The model's last words can come before an interrupt does.
    this.ending.cut &&= is_error || this.hostWaits;
    if (is_error && !this.ending.cut)
      this.ending.failure = result || errors.join(' ') || (subtype ?? 'the turn failed');
    if (is_error || this.ending.cut) return this.finish();
    await this.listener.stopped({ message: result, ...this.now });
    const wish = this.listener.wish();
    if (wish.kind === 'tell') {
      wish.told();
      this.host.write(promptLine(wish.text));
    } else if (wish.kind === 'wait') this.patience = setTimeout(() => this.finish(), Math.min(wish.ms, 2 ** 31 - 1));
    else this.finish();
  }

  private finish(): void {
    this.isOver = true;
    this.host.endInput();
    if (this.calls.startedJob) this.host.stop();
  }
}
