// Talks to `claude -p` as its SDK does. Hooks that are registered this way call back, and the host waits for them.

import { type Meter, meterFor } from '../../../shared/cost/spend.ts';
import { fieldOf, parseJson } from '../../../shared/files.ts';
import type { Driver, Ending, Listener, Stop, Verdict, Wish } from '../../../shared/headless/driver.ts';
import type { KeptProcess } from '../../../shared/headless/kept-process.ts';
import { USUAL_TIMEOUT_MS } from '../../../shared/limits.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { clip } from '../../../shared/text/display.ts';
import type { Payload } from '../hooks/payload.ts';
import { answerIn } from '../logs/usage-rows.ts';
import { startOf } from '../tool-calls.ts';
import { Calls } from './calls.ts';
import { answerLine, greeting, interruptLine, promptLine } from './input.ts';
import { blocksIn, hookIn, type Line, lineSchema, resultText } from './lines.ts';
import { servePlanTool } from './plan-server.ts';

/** The model gets only a preview of a hook's text that is longer. */
const MOST_CONTEXT_CHARS = 10_000;
const JOB_POLL_MS = 5000;
const PERMISSIONS = '-- --permission-mode acceptEdits --allowedTools "Bash(npm test)"';

export class Follower {
  private readonly driver: Driver;
  private readonly host: KeptProcess;
  private readonly listener: Listener;
  private readonly spendOn: Meter;
  private readonly calls = new Calls();
  private readonly ending: Ending = { failure: null, cut: false };
  private readonly now: Omit<Stop, 'message'>;
  /** The subagent behind a call of the plan tool, which only the call's hook names. */
  private readonly callers = new Map<string, string>();
  /** Calls that prewalk denied, which no permission would have let through. */
  private readonly forbidden = new Set<string>();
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

  async follow(prompt: string, offersPlanTool: boolean): Promise<Ending> {
    this.host.write(greeting(offersPlanTool) + promptLine(prompt));
    for await (const text of this.host.lines) {
      const line = lineSchema.safeParse(parseJson(text)).data;
      if (line?.type === 'control_request') await this.answer(line);
      else if (line && !line.parent_tool_use_id && !this.isOver) await this.read(line);
    }
    clearInterval(this.patience);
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
    this.host.write(answerLine(line.request_id, await this.outputFor(line)));
  }

  private async outputFor(line: Line): Promise<object | undefined> {
    if (line.request?.subtype === 'mcp_message')
      return servePlanTool(line.request.message, (input, callId) => this.onPlan(input, callId));
    const hook = hookIn(line);
    if (hook?.hook_event_name === 'PreToolUse') return this.beforeCall(hook);
    return hook && (hook.agent_id || this.isOver ? {} : this.onHook(hook));
  }

  private onPlan(input: unknown, callId: string): Promise<Verdict> {
    const agent = this.callers.get(callId) ?? null;
    return this.listener.asked({ type: 'plan_called', input, cwd: this.now.cwd, agent });
  }

  private async beforeCall({ tool_name, tool_use_id = '', agent_id }: Payload): Promise<object> {
    const decided = (permissionDecision: string, permissionDecisionReason?: string): object => ({
      hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, permissionDecisionReason },
    });
    if (tool_name === PLAN_TOOL_NAME) {
      if (agent_id) this.callers.set(tool_use_id, agent_id);
      return decided('allow');
    }
    const searchesWeb = tool_name === 'WebSearch';
    const { denial } = await this.listener.asked({ type: 'tool_requested', agent: agent_id ?? null, searchesWeb });
    if (denial === null) return {};
    this.forbidden.add(tool_use_id);
    return decided('deny', denial);
  }

  private async onHook(hook: Payload): Promise<object> {
    const { hook_event_name: hookEventName, tool_use_id, tool_response: result, error = null } = hook;
    // The payload's folder is the one that the call left the shell in.
    const outcome = { result, error, startedAt: startOf(hook.duration_ms, Date.now()) };
    const finished = tool_use_id ? this.calls.finished(tool_use_id, outcome, this.now.cwd) : [];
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
    // A deny rule or a policy can take the tool away.
    this.driver.host.planForm = tools.includes(PLAN_TOOL_NAME) ? 'tool' : 'turn';
    await this.listener.opened(session_id, model);
  }

  private async onAnswer(line: Line): Promise<void> {
    clearInterval(this.patience);
    const { id, request } = answerIn({ ...line, timestamp: new Date().toISOString() }) ?? {};
    if (!request) return;
    const reports = requestReports({ ...request, id }, null, this.spendOn(request));
    for (const block of blocksIn(line)) {
      if (block.text) reports.push({ type: 'said', agent: null, text: block.text, cwd: this.now.cwd });
      if (block.type !== 'tool_use') continue;
      this.calls.begun(block);
      if (block.name === PLAN_TOOL_NAME) continue;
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
    const byHost = permission_denials.filter(({ tool_use_id = '' }) => !this.forbidden.has(tool_use_id));
    const denied = [...new Set(byHost.map(({ tool_name }) => tool_name))].join(', ');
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
    } else if (wish.kind === 'wait') this.awaitJobs(wish);
    else this.finish();
  }

  private awaitJobs({ ms, isInVain }: Wish & { kind: 'wait' }): void {
    const until = Date.now() + ms;
    const timeoutMs = Number(process.env.BASH_MAX_TIMEOUT_MS) || USUAL_TIMEOUT_MS;
    const look = (): void => {
      if (Date.now() >= until || isInVain((job) => this.calls.timesOf(job), timeoutMs)) this.finish();
    };
    clearInterval(this.patience);
    this.patience = setInterval(look, Math.min(ms, JOB_POLL_MS));
  }

  private finish(): void {
    clearInterval(this.patience);
    this.isOver = true;
    this.host.endInput();
    if (this.calls.startedJob) this.host.stop();
  }
}
