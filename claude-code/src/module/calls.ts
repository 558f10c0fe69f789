// Handles tool calls. It answers the calls of prewalk's own two tools, and reports every other call to the machine
// before and after it runs.

import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { TAG } from '../../../shared/prompts/plumbing.ts';
import { WORK_TOOL_NAME } from '../names.ts';
import { claimsHandoff, finishedReports, jobFileIn, mayChangeFiles, requestedReport } from '../tool-calls.ts';
import { type Engine, type Next, type Permission, PLUGIN_CALL_PREFIX, type ToolInput, type ToolResult } from './api.ts';
import { finishActivity, showPlan, startActivity } from './drawing.ts';
import { breakOff, NO_VERDICT, waitForExecutor } from './executor.ts';
import { deliverReply, giveInstructions, readMode, reportEvents, sendAction, showNotices } from './machine.ts';
import { waitWithoutLimit } from './node.ts';
import { type Executor, executorOf, reportedAs, state, threadOf } from './state.ts';
import { reportStop, waitForChecks } from './stops.ts';

type NextCall = Next<ToolInput, Promise<ToolResult>>;

const WORK_STOPPED = `${TAG} Your work has been stopped, so this call was not run.`;
const DECLINED = { kind: 'interrupt', text: 'you declined a permission prompt' } as const;

/**
 * Matches the host's error for a "No" at a permission prompt. In auto permission mode these words are the only way to
 * tell that from a refusal by the host's classifier.
 */
const USER_SAID_NO = /doesn't want to proceed|user (?:rejected|denied|declined)/i;

const inputOf = ({ tool: _tool, tool_use_id: _id, agentId: _agent, ...input }: ToolInput): object => input;
const errorOf = ({ deny, isError, text }: ToolResult): string | null => deny ?? (isError ? (text ?? '') : null);

/** Runs the `work` tool, which only the module calls. What a call is for was recorded when the module made it up. */
export async function onWorkCall($: Engine, call: ToolInput, { signal }: NextCall): Promise<ToolResult> {
  const agent = call.agentId ?? null;
  const purpose = state.ownCalls.get(call.tool_use_id);
  if (agent === null && !state.executor?.isDismissed) await showNotices($);
  switch (purpose?.kind) {
    case 'wait_for_executor':
      return { result: await waitWithoutLimit($, waitForExecutor($, signal)) };
    case 'wait_for_checks':
      await waitWithoutLimit($, waitForChecks($, agent, signal));
      return { result: `${TAG} The wait for the checks is over.` };
    case 'instruct':
      if (purpose.instructions.length === 0) return { result: `${TAG} Go on with the task.` };
      await giveInstructions($, agent, purpose.instructions);
      return { result: `${TAG} Follow the note below.` };
    default:
      return { deny: `${TAG} Only prewalk calls this tool. Go on without it.` };
  }
}

/** Runs the plan tool. The machine's denial is the call's error, and its instructions are the call's result. */
async function recordPlan($: Engine, call: ToolInput): Promise<ToolResult> {
  const input = inputOf(call);
  const agent = reportedAs(call.agentId);
  const reply = await reportEvents($, { type: 'plan_called', input, agent, cwd: await $.session.cwd() });
  if (!reply.denial && !reply.failed) await showPlan($, input);
  await showNotices($);
  if (reply.failed) return { deny: `${TAG} The plan could not be stored. Tell the user, and stop.` };
  return reply.denial ? { deny: reply.denial } : { result: reply.instructions.join('\n\n') };
}

/** Remembers each call that the host asks the user about. If the call then never runs, the user declined it. */
export async function trackPermissionPrompt(
  $: Engine,
  { tool_use_id, approver }: { tool_use_id?: string; approver?: string },
  permission: Permission,
): Promise<Permission> {
  const mayAsk = tool_use_id && approver && permission.decision === 'ask' && state.note?.hears === 'run';
  if (mayAsk && !['auto', 'dontAsk'].includes((await readMode($)) ?? '')) state.atPrompt.add(tool_use_id);
  return permission;
}

/**
 * Runs when a call has been allowed. If it waited at a permission prompt, it is reported again for a new snapshot,
 * because the user may have edited files while the prompt was open.
 */
export async function onToolRun($: Engine, call: ToolInput, next: NextCall): Promise<ToolResult> {
  if (executorOf(call.agentId)?.isDismissed) return { deny: WORK_STOPPED };
  if (state.atPrompt.delete(call.tool_use_id) && mayChangeFiles(call.tool, call))
    await reportEvents($, requestedReport(call.tool, call, call.tool_use_id, reportedAs(call.agentId)));
  return next(call);
}

function wasDeclined(call: ToolInput, result: ToolResult): boolean {
  const error = errorOf(result);
  const neverLeftPrompt = state.atPrompt.delete(call.tool_use_id);
  if (error === null) return false;
  // An error that starts with an exit code is a command's own output, which may hold any words.
  return neverLeftPrompt || (!error.startsWith('Exit code') && USER_SAID_NO.test(error));
}

/**
 * Runs the module's own `Agent` call. If it starts no executor, the reason is kept for the `work` call that follows.
 */
async function runLaunch($: Engine, call: ToolInput, next: NextCall): Promise<ToolResult> {
  const { executor } = state;
  await showNotices($);
  const result = await next(call);
  if (executor?.id !== null) return result;
  executor.refusal = errorOf(result);
  if (wasDeclined(call, result)) await breakOff($, executor, DECLINED);
  return result;
}

/**
 * Reports a `SubagentHandback` call as a stop, and denies it if the executor has more to do. In auto permission mode a
 * subagent that is not a fork ends its turn with this call instead of a last message.
 */
async function runHandback($: Engine, executor: Executor, call: ToolInput, next: NextCall): Promise<ToolResult> {
  executor.lastMessage = String(call.message ?? '');
  const options = { canAddCalls: false, provisional: true } as const;
  const { instructions } = await reportStop($, executor.id, executor.lastMessage, options);
  return instructions.length > 0 ? { deny: instructions.join('\n\n') } : next(call);
}

/** Asks the machine about a call where the note says so, and returns its denial, if any. */
async function askBeforeCall($: Engine, call: ToolInput): Promise<string | null> {
  const { tool, tool_use_id: id } = call;
  const agent = reportedAs(call.agentId);
  // The module starts the executor itself. A model's call is reported with no token, so the machine refuses it.
  if (claimsHandoff(tool, call))
    return (await reportEvents($, { type: 'launch_requested', launchToken: null, call: id, agent })).denial;
  const { guard, hears } = state.note ?? {};
  const mustAsk =
    guard === 'all' || (guard === 'web' && tool === 'WebSearch') || (hears === 'run' && mayChangeFiles(tool, call));
  return mustAsk ? (await reportEvents($, requestedReport(tool, call, id, agent))).denial : null;
}

/** Reports a finished call, and remembers any background job that it left running. */
async function reportCall($: Engine, call: ToolInput, result: ToolResult, cwd: string, at: number): Promise<void> {
  const agent = call.agentId ?? null;
  const error = errorOf(result);
  const isCheck = state.ownCalls.get(call.tool_use_id)?.kind === 'check';
  // The user switched to auto permission mode after the module made up this check, so the host refused it. It is not
  // reported, and the model will be asked to run the check itself.
  if (isCheck && NO_VERDICT.test(error ?? '') && (await readMode($)) === 'auto') return;
  const finished = { id: call.tool_use_id, name: call.tool, input: inputOf(call), result: result.result, error, cwd };
  const reports = finishedReports(finished, reportedAs(agent));
  const [outcome] = reports;
  const file = jobFileIn(result.result);
  if (outcome.job !== null) threadOf(reportedAs(agent)).jobs.set(outcome.job, file);
  if (isCheck && file) threadOf(agent).slowChecks.push({ report: outcome, file, startedAt: at });
  const mustReport = state.note?.hears === 'run' || reports.length > 1 || mayChangeFiles(call.tool, call);
  if (mustReport) await deliverReply($, agent, await sendAction($, { type: 'events', events: reports }));
}

export async function onToolCall($: Engine, call: ToolInput, next: NextCall): Promise<ToolResult> {
  const { tool, tool_use_id: id } = call;
  if (!state.isUsable || tool === WORK_TOOL_NAME || id.startsWith(PLUGIN_CALL_PREFIX)) return next(call);
  if (state.ownCalls.get(id)?.kind === 'launch') return runLaunch($, call, next);
  const executor = executorOf(call.agentId);
  if (executor?.isDismissed) return { deny: WORK_STOPPED };
  if (tool === PLAN_TOOL_NAME) return recordPlan($, call);
  if (tool === 'SubagentHandback')
    return executor && executor.id === call.agentId ? runHandback($, executor, call, next) : next(call);
  const denial = await askBeforeCall($, call);
  if (denial) return { deny: denial };
  if (!state.note || state.note.hears === 'prompts') return next(call);

  const activity = executor && (await startActivity($, executor, tool, call));
  const cwd = await $.session.cwd();
  const startedAt = Date.now();
  const result = await next(call);
  if (activity) finishActivity($, activity, result);
  const isDeclined = wasDeclined(call, result);
  // A call that Esc cut off is not reported. The snapshot at the end of the turn picks up whatever it changed.
  if (!next.signal.aborted) await reportCall($, call, result, cwd, startedAt);
  if (executor && isDeclined && !executor.isDismissed) await breakOff($, executor, DECLINED);
  return result;
}
