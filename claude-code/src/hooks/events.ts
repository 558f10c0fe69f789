// Turns each command hook's input into the machine's events.
import { mayChangeFolder } from '../../../shared/checks/command.ts';
import { commandNamed, readCommand, type TypedCommand } from '../../../shared/commands/options.ts';
import { meterFor } from '../../../shared/cost/prices.ts';
import { hookShell } from '../../../shared/hooks/arguments.ts';
import type { Report } from '../../../shared/machine/events.ts';
import type { Reason } from '../../../shared/machine/state/reasons.ts';
import { isActive } from '../../../shared/machine/state/run.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { reportRootFree, reportSessionStart, reportUserPrompt, requestReport } from '../../../shared/runtime/turns.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import { PREFIX } from '../features.ts';
import { folderOfCall, transcriptOf } from '../logs/transcript.ts';
import { lastAnswer } from '../logs/usage.ts';
import { EXECUTOR_AGENT } from '../names.ts';
import { claimsHandoff, finishedReports, handoffTokenIn, isAgentTool, requestedReport, tagIn } from '../tool-calls.ts';
import type { Payload } from './payload.ts';

export function commandIn({ command_name, command_args }: Payload): TypedCommand | null {
  return command_name?.startsWith('prewalk:')
    ? commandNamed(command_name.slice('prewalk:'.length), command_args ?? '')
    : null;
}

/**
 * Returns the events for a thread's latest model request. No hook reports a request, so it is read from the transcript.
 * Several hooks may find the same one, and the machine counts it once.
 */
function latestRequestReports(dispatcher: Dispatcher, payload: Payload): Report[] {
  const { transcript_path: log, agent_id: agent = null, model } = payload;
  if (!log) return [];
  const { run } = dispatcher.peek();
  const since = isActive(run) ? run.attempt.requested_at : (run?.created_at ?? 0);
  const logged = lastAnswer(transcriptOf(log, agent));
  const opened: Report = { type: 'log_opened', log };
  if (!logged || logged.at <= since) return model ? [opened, { type: 'model_chosen', agent, model }] : [opened];
  return [opened, requestReport(logged, logged.id, agent, meterFor(dispatcher.host.home)(logged))];
}

async function onSessionStart(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { source, agent_id: agent = null } = payload;
  if (source === 'compact')
    return dispatcher.dispatch({ type: 'compacted', agent }, { type: 'context_reopened', agent });
  await reportSessionStart(dispatcher, { comesBeforeTyping: true });
}

/** Reports the host's notice that a background job or a subagent has ended. The root makes a request next. */
async function reportNotification(dispatcher: Dispatcher, notification: string): Promise<void> {
  const [job, status] = [tagIn(notification, 'task-id'), tagIn(notification, 'status')];
  await dispatcher.dispatch({ type: 'job_ended', job });
  if (['failed', 'killed', 'stopped'].includes(status)) {
    const reason = { kind: status === 'failed' ? 'error' : 'interrupt', text: tagIn(notification, 'summary') } as const;
    await dispatcher.dispatch({ type: 'broke_off', agent: job, reason });
  }
  await reportRootFree(dispatcher);
}

/**
 * Reports a prompt. A command hook is not told who sent it, so the host's own messages are recognised by their opening
 * tag. Commands are left to the UserPromptExpansion hook.
 */
async function reportPrompt(dispatcher: Dispatcher, { prompt = '', permission_mode }: Payload): Promise<void> {
  if ((readCommand(prompt, PREFIX) ?? readCommand(prompt, '/')) || /^<(?:agent|teammate)-message /.test(prompt)) return;
  if (prompt.startsWith('<task-notification>')) return reportNotification(dispatcher, prompt);
  return reportUserPrompt(dispatcher, prompt, permission_mode === 'plan');
}

async function reportToolRequest(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { tool_name: name = '', tool_input: input, tool_use_id: call = '', agent_id: agent = null } = payload;
  // In auto permission mode a subagent stops with this call. If it were denied, the host would ask for it again and
  // again.
  if (name === 'SubagentHandback') return;
  if (claimsHandoff(name, input))
    return dispatcher.dispatch({ type: 'launch_requested', launchToken: handoffTokenIn(input), call, agent });
  await dispatcher.dispatch(...latestRequestReports(dispatcher, payload), requestedReport(name, input, call, agent));
}

/** Returns the events for an `Agent` call that has returned. The machine ignores a call that is not its launch. */
function launchReports({ tool_use_id: call = '', tool_response, error, is_interrupt }: Payload): Report[] {
  if (error !== undefined) {
    const kind = is_interrupt || error.startsWith('[Request interrupted') ? 'interrupt' : 'error';
    const isRefused = /denied|doesn't want to proceed/.test(error);
    const reason: Reason = isRefused ? { kind: 'launch_refused', text: null } : { kind, text: error };
    return [{ type: 'launch_failed', call, reason }];
  }
  const agent = fieldOf(tool_response, 'agentId');
  const model = fieldOf(tool_response, 'resolvedModel');
  const named: Report[] = agent && model ? [{ type: 'model_chosen', agent, model }] : [];
  return [{ type: 'launch_succeeded', call, agent }, ...named];
}

async function reportToolResult(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { tool_name: name = '', tool_input: input, tool_use_id: id = '', agent_id: agent = null } = payload;
  const { transcript_path: log, tool_response: result, error = null } = payload;
  // The payload has the folder that the command ended in. After a `cd`, the transcript has the one that it started in.
  const hasMoved = log && mayChangeFolder(fieldOf(input, 'command') ?? '');
  const cwd = (hasMoved && (await folderOfCall(transcriptOf(log, agent), id))) || payload.cwd;
  await dispatcher.dispatch(
    ...(isAgentTool(name) ? launchReports(payload) : latestRequestReports(dispatcher, payload)),
    ...(payload.is_interrupt ? [] : finishedReports({ id, name, input, result, error, cwd }, agent)),
  );
  // After a failed call the hook cannot deliver a long instruction whole, so whatever is due waits for the next hook.
  if (agent === null && error === null) await reportRootFree(dispatcher);
}

async function reportStop(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { background_tasks, agent_id: agent = null, cwd } = payload;
  if (agent === null) await dispatcher.host.logWritten();
  const jobs = background_tasks?.flatMap(({ id }) => id ?? []) ?? [];
  await dispatcher.dispatch(...latestRequestReports(dispatcher, payload), {
    type: 'stopped',
    agent,
    message: payload.last_assistant_message ?? '',
    cwd,
    jobs,
    listsSubagents: background_tasks !== undefined,
    planMode: payload.permission_mode === 'plan',
    canRunChecks: false,
    shell: hookShell(),
    isLast: false,
  });
  if (agent === null) await reportRootFree(dispatcher);
}

export async function reportHook(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { agent_id: agent = null } = payload;
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return onSessionStart(dispatcher, payload);
    case 'UserPromptSubmit':
      return reportPrompt(dispatcher, payload);
    case 'UserPromptExpansion': {
      const command = commandIn(payload);
      if (command) await (await import('../../../shared/commands/run-command.ts')).runCommand(dispatcher, command);
      return;
    }
    case 'PreToolUse':
      return reportToolRequest(dispatcher, payload);
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return reportToolResult(dispatcher, payload);
    case 'SubagentStart':
      if (payload.agent_type !== EXECUTOR_AGENT || agent === null) return;
      return dispatcher.dispatch({ type: 'agent_started', attemptToken: null, agent, turn: null, log: null });
    case 'Stop':
    case 'SubagentStop':
      return reportStop(dispatcher, payload);
    case 'StopFailure': {
      const text = `${payload.error ?? 'API error'}: ${payload.last_assistant_message ?? 'the request failed'}`;
      return dispatcher.dispatch({ type: 'broke_off', agent, reason: { kind: 'error', text } });
    }
  }
}
