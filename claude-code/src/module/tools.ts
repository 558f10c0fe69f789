// Each tool call. Node is started only after one that may have changed a file.
import { isReadOnly, mayChangeFolder } from '../../../shared/checks/read-only.ts';
import type { ToolCall } from '../../../shared/machine/events.ts';
import type { Note } from '../../../shared/store/note.ts';
import { acceptedPlanIn, type FinishedCall, isAgentTool, toolCallOf } from '../tool-calls.ts';
import type { Engine, ModuleReply, Next, Permission, ToolInput, ToolResult } from './api.ts';
import { flush, forward, queue, seen, show } from './bridge.ts';
import { forwardToGate } from './checks.ts';
import { startEarly } from './node.ts';
import { afterCheck, turn } from './steps.ts';
import { coming, wakeAt } from './turns.ts';

/** Whether automatic mode has let calls change files without looking. */
let isBehind = false;

/** The call that the machine has accepted as the executor's launch. */
let launchCall: string | null = null;

/** The report that the executor has gone on without. */
let lateReport: Promise<void> | null = null;

/** Far looser than the plan reader, which has the last word. */
export const mayHoldPlan = (text: string): boolean =>
  (text.match(/^\W*(?:[-*+•|]|(?:\w+ )?\d+[.):])/gm)?.length ?? 0) >= 2;

const mayChangeFiles = ({ shell, mayWrite }: ToolCall): boolean => (shell ? !isReadOnly(shell.command) : mayWrite);

export const hasQueuedPlan = (): boolean => seen.queued.some((item) => item.type === 'said' && mayHoldPlan(item.text));

/** Whether a change to the files has to be looked at. */
const isPlanned = (note: Note): boolean => note.hears === 'run' || Boolean(note.watch?.plan) || hasQueuedPlan();

function withContext(result: ToolResult, texts: string[]): ToolResult {
  return texts.length === 0 || result.deny !== undefined
    ? result
    : { ...result, context: [...(result.context ?? []), ...texts] };
}

function needsAsking(note: Note | null, { tool, prompt, subagent_type }: ToolInput): boolean {
  if (isAgentTool(tool) && /PREWALK_HANDOFF_TOKEN|prewalk:executor/.test(`${prompt} ${subagent_type}`)) return true;
  return note?.guard === 'all' || (note?.guard === 'web' && tool === 'WebSearch');
}

async function checkReturned($: Engine, call: FinishedCall): Promise<string[]> {
  const { shell, job } = toolCallOf(call);
  turn.checkCall = null;
  if (!shell || /^\[Request interrupted|^Interrupted/.test(call.error ?? '')) return [];
  // A hook is told only the folder that the shell was in when the hook began.
  const cwd = mayChangeFolder(shell.command) ? '' : call.cwd;
  queue({ type: 'check_finished', status: shell.status, output: shell.output, job, cwd });
  const reply = await forwardToGate($, { hook_event_name: 'ModuleReports' });
  if (reply.wakeAt !== null) wakeAt($, reply.wakeAt);
  return afterCheck($, reply);
}

/** The files are looked at while the model thinks. */
function reportLate($: Engine, agent: string | null): void {
  lateReport = flush($, agent).then(
    (reply) => void show($, reply),
    // The next report that is waited for meets the same fault.
    () => {},
  );
}

async function reported($: Engine, note: Note, e: ToolInput, call: FinishedCall): Promise<ModuleReply | null> {
  const agent = e.agentId ?? null;
  const plan = acceptedPlanIn(call);
  if (plan) queue({ type: 'said', agent, text: plan, cwd: call.cwd, accepted: true });
  if (isAgentTool(e.tool) && note.hears === 'run') {
    const { agentId, status } = (call.result ?? {}) as Record<string, unknown>;
    const outcome = call.error === null ? { tool_response: { agentId, status } } : { error: call.error };
    return forward($, {
      hook_event_name: 'PostToolUse',
      tool_name: e.tool,
      tool_use_id: e.tool_use_id,
      agent_id: e.agentId,
      ...outcome,
    });
  }
  const facts = toolCallOf(call);
  const writes = mayChangeFiles(facts);
  if (writes && note.hears === 'watch' && !isPlanned(note)) {
    isBehind = true;
    return null;
  }
  queue({ type: 'tool_finished', agent, ...facts });
  if (writes && !plan && note.routine && note.pin?.agent === agent) {
    reportLate($, agent);
    return null;
  }
  const requests = seen.queued.filter((item) => item.type === 'request' && item.agent === agent).length;
  return writes || plan || requests >= (note.quiet_requests ?? Infinity) ? flush($, agent) : null;
}

/** Auto mode has no verdict on a call that a hook rewrote. The launch is allowed, as the command hook allows it. */
export function permitted({ tool_use_id }: { tool_use_id?: string }, verdict: Permission): Permission {
  const isLeftToMode = verdict.decision === 'ask' && !verdict.rule && !verdict.hook;
  return isLeftToMode && tool_use_id === launchCall ? { decision: 'allow' } : verdict;
}

export async function onToolCall(
  $: Engine,
  e: ToolInput,
  next: Next<ToolInput, Promise<ToolResult>>,
): Promise<ToolResult> {
  const { tool, tool_use_id, agentId, ...input } = e;
  const mayWrite = (): boolean => mayChangeFiles(toolCallOf({ name: tool, input, result: null, error: null, cwd: '' }));
  // A look must not see the next call's changes.
  if (lateReport && mayWrite()) await lateReport;
  const { note } = seen;
  let call = e;
  if (needsAsking(note, e)) {
    const asked = await forward($, {
      hook_event_name: 'PreToolUse',
      tool_name: tool,
      tool_use_id,
      agent_id: agentId,
      tool_input: isAgentTool(tool) ? input : {},
    });
    if (show($, asked).denial) return { deny: asked.denial ?? '' };
    call = { ...e, ...asked.toolInput };
    if (asked.toolInput) launchCall = tool_use_id;
  }
  if (!note || note.hears === 'prompts') return next(call);
  // What was changed before the plan was written must not be taken for its first edit.
  if (isBehind && isPlanned(note)) {
    isBehind = false;
    if (note.hears === 'watch') seen.queued.unshift({ type: 'glance' });
    if (note.hears === 'watch') show($, await flush($, agentId ?? null));
  }
  if (isPlanned(note) && !note.routine && !isAgentTool(tool) && tool_use_id !== turn.checkCall && mayWrite())
    startEarly($);
  const cwd = await $.session.cwd();
  const result = await next(call);
  const error = result.deny ?? (result.isError ? (result.text ?? '') : null);
  const finished = { name: tool, input, result: result.result, error, cwd };
  if (tool_use_id === turn.checkCall) return withContext(result, await checkReturned($, finished));
  const reply = await reported($, seen.note ?? note, e, finished);
  const owed = agentId || reply?.endsTurn ? [] : coming.withNextCall.splice(0);
  if (!reply) return withContext(result, owed);
  if (reply.endsTurn && !agentId) turn.next = { say: 'Handing over.', judged: false };
  if (reply.halts && !agentId) turn.next = { say: reply.text, judged: true };
  else show($, reply);
  return withContext(result, [...owed, ...reply.instructions]);
}
