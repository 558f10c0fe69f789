// Each tool call: those of prewalk's own two tools, and the reports before and after any other.

import { PLAN_TOOL_NAME } from '../../../shared/plan/tool.ts';
import { TAG } from '../../../shared/prompts/plumbing.ts';
import { WORK_TOOL_NAME } from '../names.ts';
import { claimsHandoff, finishedReports, jobFileIn, mayChangeFiles, requestedReport } from '../tool-calls.ts';
import type { Engine, Next, Permission, ToolInput, ToolResult } from './api.ts';
import { finishActivity, showPlan, startActivity } from './drawing.ts';
import { breakOff, NO_VERDICT, waitForExecutor } from './executor.ts';
import { deliverReply, instruct, readMode, report, send, showNotices } from './machine.ts';
import { waitWithoutLimit } from './node.ts';
import { type Executor, executorOf, reportedAs, state, threadOf } from './state.ts';
import { reportStop, waitForChecks } from './stops.ts';

type NextCall = Next<ToolInput, Promise<ToolResult>>;

const STAND_DOWN = `${TAG} Your work has been stopped, so this call was not run.`;
const DECLINED = { kind: 'interrupt', text: 'you declined a permission prompt' } as const;

/** The host's words for a "No" at a prompt. In auto permission mode only these tell it from the classifier's refusal. */
const USER_SAID_NO = /doesn't want to proceed|user (?:rejected|denied|declined)/i;

const inputOf = ({ tool: _tool, tool_use_id: _id, agentId: _agent, ...input }: ToolInput): object => input;
const errorOf = ({ deny, isError, text }: ToolResult): string | null => deny ?? (isError ? (text ?? '') : null);

/** The body of the tool that only the module calls. */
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
      await instruct($, agent, purpose.instructions);
      return {
        result: `${TAG} ${purpose.instructions.length > 0 ? 'Follow the note below.' : 'Go on with the task.'}`,
      };
    default:
      return { deny: `${TAG} Only prewalk calls this tool. Go on without it.` };
  }
}

async function recordPlan($: Engine, call: ToolInput): Promise<ToolResult> {
  const input = inputOf(call);
  const agent = reportedAs(call.agentId);
  const reply = await report($, { type: 'plan_called', input, agent, cwd: await $.session.cwd() });
  if (!reply.denial && !reply.failed) await showPlan($, input);
  await showNotices($);
  if (reply.failed) return { deny: `${TAG} The plan could not be stored. Tell the user, and stop.` };
  return reply.denial ? { deny: reply.denial } : { result: reply.instructions.join('\n\n') };
}

/** Notes the calls that the host puts to a person. One that then never runs was declined. */
export async function notePrompt(
  $: Engine,
  { tool_use_id, approver }: { tool_use_id?: string; approver?: string },
  permission: Permission,
): Promise<Permission> {
  const mayAsk = tool_use_id && approver && permission.decision === 'ask' && state.note?.hears === 'run';
  if (mayAsk && !['auto', 'dontAsk'].includes((await readMode($)) ?? '')) state.atPrompt.add(tool_use_id);
  return permission;
}

/** A call has been allowed. The files are saved again, since the user may have edited some while the prompt was open. */
export async function onToolRun($: Engine, call: ToolInput, next: NextCall): Promise<ToolResult> {
  if (executorOf(call.agentId)?.isDismissed) return { deny: STAND_DOWN };
  if (state.atPrompt.delete(call.tool_use_id) && mayChangeFiles(call.tool, call))
    await report($, requestedReport(call.tool, call, call.tool_use_id, reportedAs(call.agentId)));
  return next(call);
}

function wasDeclined(call: ToolInput, result: ToolResult): boolean {
  const error = errorOf(result);
  return (
    (state.atPrompt.delete(call.tool_use_id) && error !== null) ||
    USER_SAID_NO.test(error?.startsWith('Exit code') ? '' : (error ?? ''))
  );
}

async function runLaunch($: Engine, call: ToolInput, next: NextCall): Promise<ToolResult> {
  const { executor } = state;
  await showNotices($);
  const result = await next(call);
  if (executor?.id !== null) return result;
  executor.refusal = errorOf(result);
  if (wasDeclined(call, result)) await breakOff($, executor, DECLINED);
  return result;
}

/** In auto permission mode a subagent that is no fork ends its turn with this call, in place of a last message. */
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
  // The module starts the executor itself, so a model's own attempt is always refused.
  if (claimsHandoff(tool, call))
    return (await report($, { type: 'launch_requested', launchToken: null, call: id, agent })).denial;
  const { guard, hears } = state.note ?? {};
  const mustAsk =
    guard === 'all' || (guard === 'web' && tool === 'WebSearch') || (hears === 'run' && mayChangeFiles(tool, call));
  return mustAsk ? (await report($, requestedReport(tool, call, id, agent))).denial : null;
}

async function reportCall($: Engine, call: ToolInput, result: ToolResult, cwd: string, at: number): Promise<void> {
  const agent = call.agentId ?? null;
  const error = errorOf(result);
  const isCheck = state.ownCalls.get(call.tool_use_id)?.kind === 'check';
  // The user has switched to auto permission mode since the check was made up. The model will be asked to run it.
  if (isCheck && NO_VERDICT.test(error ?? '') && (await readMode($)) === 'auto') return;
  const finished = { id: call.tool_use_id, name: call.tool, input: inputOf(call), result: result.result, error, cwd };
  const reports = finishedReports(finished, reportedAs(agent));
  const [outcome] = reports;
  const file = jobFileIn(result.result);
  if (outcome.job !== null) threadOf(reportedAs(agent)).jobs.set(outcome.job, file);
  if (isCheck && file) threadOf(agent).slowChecks.push({ report: outcome, file, startedAt: at });
  const isHeard = state.note?.hears === 'run' || reports.length > 1 || mayChangeFiles(call.tool, call);
  if (isHeard) await deliverReply($, agent, await send($, { type: 'events', events: reports }));
}

export async function onToolCall($: Engine, call: ToolInput, next: NextCall): Promise<ToolResult> {
  const { tool, tool_use_id: id } = call;
  // The host names the calls that a module makes through `$.agent.call`.
  if (!state.isUsable || tool === WORK_TOOL_NAME || id.startsWith('toolu_plugin_')) return next(call);
  if (state.ownCalls.get(id)?.kind === 'launch') return runLaunch($, call, next);
  const executor = executorOf(call.agentId);
  if (executor?.isDismissed) return { deny: STAND_DOWN };
  if (tool === PLAN_TOOL_NAME) return recordPlan($, call);
  if (tool === 'SubagentHandback')
    return executor && executor.id === call.agentId ? runHandback($, executor, call, next) : next(call);
  const denial = await askBeforeCall($, call);
  if (denial) return { deny: denial };
  if (!state.note || state.note.hears === 'prompts') return next(call);

  const activity = executor && (await startActivity($, executor, tool, call));
  const [cwd, startedAt] = [await $.session.cwd(), Date.now()];
  const result = await next(call);
  if (activity) finishActivity($, activity, result);
  const isDeclined = wasDeclined(call, result);
  // A call that Esc has cut off is taken in with the end of the turn.
  if (!next.signal.aborted) await reportCall($, call, result, cwd, startedAt);
  if (executor && isDeclined && !executor.isDismissed) await breakOff($, executor, DECLINED);
  return result;
}
