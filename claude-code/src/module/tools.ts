// Each tool call. Node hears of one at once only if it may have changed a file.

import { STAND_DOWN } from '../../../shared/messages/reminders.ts';
import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import type { Note } from '../../../shared/store/note.ts';
import {
  describeCall,
  type FinishedCall,
  isAgentTool,
  mayChangeFiles,
  planReports,
  requestedCall,
  toolCallOf,
} from '../tool-calls.ts';
import type { Engine, ModuleReply, Next, Permission, ToolInput, ToolResult } from './api.ts';
import { flush, forward, log, queue, show } from './bridge.ts';
import { OWN_CALL, takeStart } from './call-times.ts';
import { isLoadingCall, LOADED, planCalled } from './plan-tool.ts';
import { state } from './state.ts';
import { forNextRequest } from './turns.ts';

/** Far looser than the plan reader, which has the last word. */
export const mayHoldPlan = (text: string): boolean =>
  (text.match(/^\W*(?:[-*+•|]|(?:\w+ )?\d+[.):])/gm)?.length ?? 0) >= 2;

export const hasQueuedPlan = (): boolean => state.queued.some((item) => item.type === 'said' && mayHoldPlan(item.text));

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

async function reported($: Engine, note: Note, e: ToolInput, call: FinishedCall): Promise<ModuleReply | null> {
  const agent = e.agentId ?? null;
  const plans = planReports(call, agent);
  const plan = plans.length > 0;
  queue(...plans);
  if (isAgentTool(e.tool) && note.hears === 'run') {
    const { agentId, status } = (call.result ?? {}) as Record<string, unknown>;
    const outcome = call.error === null ? { tool_response: { agentId, status } } : { error: call.error };
    const { tool: tool_name, tool_use_id, agentId: agent_id } = e;
    return forward($, { hook_event_name: 'PostToolUse', tool_name, tool_use_id, agent_id, ...outcome });
  }
  const facts = toolCallOf(call);
  const writes = mayChangeFiles(facts);
  if (!plan && !isPlanned(note) && !(writes && note.counts_files)) return null;
  queue({ type: 'tool_finished', agent, ...facts });
  if (writes && !plan && note.routine && note.pin?.agent === agent) {
    // The files are looked at while the model thinks. The next report that is waited for would meet the same fault.
    state.pending.lateReport = flush($, agent).then(
      (reply) => show($, reply),
      () => {},
    );
    return null;
  }
  const requests = state.queued.filter((item) => item.type === 'request' && item.agent === agent).length;
  return writes || plan || requests >= (note.quiet_requests ?? Infinity) ? flush($, agent) : null;
}

/** Sets up the root's next step as the reply asks, and gives what goes with the call's result. */
function heeded($: Engine, reply: ModuleReply | null, agent: string | null): string[] {
  const { turn } = state;
  if (agent !== null) return reply ? show($, reply).instructions : [];
  if (reply?.endsTurn) turn.coming = { text: 'Handing over.', next: 'planner_stops' };
  const owed = reply?.endsTurn ? [] : turn.withNextCall.splice(0);
  if (!reply?.halts) return [...owed, ...(reply ? forNextRequest($, reply) : [])];
  turn.coming = { text: reply.text, next: 'turn_ends' };
  return reply.instructions;
}

/** Auto mode has no verdict on a call that a hook rewrote. The launch is allowed, as the command hook allows it. */
export function permitted({ tool_use_id }: { tool_use_id?: string }, verdict: Permission): Permission {
  const isLeftToMode = verdict.decision === 'ask' && !verdict.rule && !verdict.hook;
  return isLeftToMode && tool_use_id === state.launchCall ? { decision: 'allow' } : verdict;
}

/** The host shows nothing of a subagent's calls. */
async function showProgress($: Engine, model: string, tool: string, input: object): Promise<void> {
  const line = describeCall(tool, input, await $.session.root());
  log($, `${model} ▸ ${line}`);
  if (tool !== 'Read') state.record.push(line);
}

export async function onToolCall(
  $: Engine,
  e: ToolInput,
  next: Next<ToolInput, Promise<ToolResult>>,
): Promise<ToolResult> {
  const { tool, tool_use_id, agentId, ...input } = e;
  const agent = agentId ?? null;
  // The module's own checks and launches come by here too.
  if (tool_use_id.startsWith(OWN_CALL)) return next(e);
  if (isLoadingCall(tool_use_id)) return { result: LOADED };
  const own = state.agents.get(agentId ?? '');
  if (own && !own.ended) return { deny: STAND_DOWN };
  // A look must not see the next call's changes.
  const mayWrite = mayChangeFiles(requestedCall(tool, input));
  if (mayWrite) await state.pending.lateReport;
  // Under `prewalk run` the tool is that command's own.
  if (tool === PLAN_TOOL_NAME && state.session !== '') {
    const reply = await planCalled($, input, agent);
    if (reply.denial) return { deny: show($, reply).denial ?? '' };
    return { result: heeded($, reply, agent).join('\n\n') || 'The plan could not be stored yet. Go on.' };
  }
  const { note } = state;
  let call = e;
  if (needsAsking(note, e)) {
    const tool_input = isAgentTool(tool) ? input : {};
    const request = { hook_event_name: 'PreToolUse', tool_name: tool, tool_use_id, agent_id: agentId, tool_input };
    const { denial, toolInput } = show($, await forward($, request));
    if (denial) return { deny: denial };
    call = { ...e, ...toolInput };
    if (toolInput) state.launchCall = tool_use_id;
  }
  if (!note || note.hears === 'prompts') return next(call);
  // The first snapshot of a watched job comes just before its first edit.
  if (mayWrite && note.guard === 'writes' && isPlanned(note)) {
    queue({ type: 'tool_requested', agent, searchesWeb: false, mayWrite });
    show($, await flush($, agent));
  }
  if (own) await showProgress($, own.model, tool, input);
  const cwd = await $.session.cwd();
  const calledAt = Date.now();
  const result = await next(call);
  const error = result.deny ?? (result.isError ? (result.text ?? '') : null);
  const finished = { name: tool, input, result: result.result, error, cwd };
  const startedAt = takeStart(tool_use_id, finished, calledAt);
  const reply = await reported($, state.note ?? note, e, { ...finished, startedAt });
  return withContext(result, heeded($, reply, agent));
}
