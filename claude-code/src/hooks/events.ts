// Turns each command hook's input into the machine's events.
import { mayChangeFolder } from '../../../shared/checks/command.ts';
import { commandNamed, readCommand, type TypedCommand } from '../../../shared/commands/options.ts';
import { meterFor } from '../../../shared/cost/prices.ts';
import { hookShell } from '../../../shared/hooks/arguments.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { agentOf } from '../../../shared/machine/state/attempt.ts';
import { isActive } from '../../../shared/machine/state/run.ts';
import { describeStanding, nextLine } from '../../../shared/messages/next.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { reportRootFree, reportSessionStart, reportUserPrompt, requestReports } from '../../../shared/runtime/turns.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import { lines } from '../../../shared/text/display.ts';
import { EXECUTOR_AGENT, PREFIX } from '../features.ts';
import { folderOfCall, transcriptOf } from '../logs/transcript.ts';
import { lastAnswer } from '../logs/usage.ts';
import { claimsHandoff, finishedReports, handoffTokenIn, isAgentTool, requestedReport, tagIn } from '../tool-calls.ts';
import type { Payload } from './payload.ts';

export function commandIn({ command_name, command_args }: Payload): TypedCommand | null {
  return command_name?.startsWith('prewalk:')
    ? commandNamed(command_name.slice('prewalk:'.length), command_args ?? '')
    : null;
}

/** No hook tells of a model request, so the latest one is read from the transcript. The machine counts it once. */
function latestRequestReports(dispatcher: Dispatcher, payload: Payload): Report[] {
  const { transcript_path: log, agent_id: agent = null, model } = payload;
  if (!log) return [];
  const { run } = dispatcher.peek();
  const since = isActive(run) ? run.attempt.requested_at : (run?.created_at ?? 0);
  const logged = lastAnswer(transcriptOf(log, agent));
  const opened: Report = { type: 'log_opened', log };
  if (logged && logged.at > since)
    return [opened, ...requestReports(logged, agent, meterFor(dispatcher.host.home)(logged))];
  return model ? [opened, { type: 'model_seen', agent, model, answered: true }] : [opened];
}

async function onSessionStart(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { source, agent_id: agent = null } = payload;
  if (source === 'compact')
    return dispatcher.dispatch({ type: 'compacted', agent }, { type: 'context_reopened', agent });
  await reportSessionStart(dispatcher);
  const { run, reply, voice } = dispatcher;
  if (run && reply.notices.length === 0) reply.notices.push(lines(describeStanding(run), nextLine(run, voice)));
}

/** A background job or a subagent has ended, and the root is about to make a request. */
async function reportNotification(dispatcher: Dispatcher, notification: string): Promise<void> {
  const [job, status] = [tagIn(notification, 'task-id'), tagIn(notification, 'status')];
  await dispatcher.dispatch({ type: 'job_ended', job });
  if (['failed', 'killed', 'stopped'].includes(status)) {
    const reason = { kind: status === 'failed' ? 'error' : 'interrupt', text: tagIn(notification, 'summary') } as const;
    await dispatcher.dispatch({ type: 'broke_off', agent: job, reason });
  }
  await reportRootFree(dispatcher);
}

/** A command hook is not told who sent a prompt, so the host's own are known by their wrapping. */
async function reportPrompt(dispatcher: Dispatcher, { prompt = '', permission_mode }: Payload): Promise<void> {
  if ((readCommand(prompt, PREFIX) ?? readCommand(prompt, '/')) || /^<(?:agent|teammate)-message /.test(prompt)) return;
  if (prompt.startsWith('<task-notification>')) return reportNotification(dispatcher, prompt);
  return reportUserPrompt(dispatcher, prompt, permission_mode === 'plan');
}

async function reportToolRequest(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { tool_name: name = '', tool_input: input, tool_use_id: call = '', agent_id: agent = null } = payload;
  // In auto permission mode this call is how a subagent stops, and the host would ask for it again and again.
  if (name === 'SubagentHandback') return;
  if (claimsHandoff(name, input))
    return dispatcher.dispatch({ type: 'launch_requested', launchToken: handoffTokenIn(input), call, agent });
  await dispatcher.dispatch(...latestRequestReports(dispatcher, payload), requestedReport(name, input, call, agent));
}

function launchReports({ tool_use_id: call = '', tool_response, error, is_interrupt }: Payload): Report[] {
  if (error !== undefined) {
    const kind = is_interrupt || error.startsWith('[Request interrupted') ? 'interrupt' : 'error';
    const isRefused = /denied|doesn't want to proceed/.test(error);
    return [
      {
        type: 'launch_failed',
        call,
        reason: isRefused ? { kind: 'launch_refused', text: null } : { kind, text: error },
      },
    ];
  }
  const [agent, model] = [fieldOf(tool_response, 'agentId'), fieldOf(tool_response, 'resolvedModel')];
  const named: Report[] = agent && model ? [{ type: 'model_seen', agent, model, answered: false }] : [];
  return [{ type: 'launch_succeeded', call, agent }, ...named];
}

async function reportToolResult(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { tool_name: name = '', tool_input: input, tool_use_id: id = '', agent_id: agent = null } = payload;
  const { transcript_path: log, tool_response: result, error = null } = payload;
  // The payload's folder is the one that the call left the shell in.
  const hasMoved = log && mayChangeFolder(fieldOf(input, 'command') ?? '');
  const cwd = (hasMoved && (await folderOfCall(transcriptOf(log, agent), id))) || payload.cwd;
  await dispatcher.dispatch(
    ...(isAgentTool(name) ? launchReports(payload) : latestRequestReports(dispatcher, payload)),
    ...(payload.is_interrupt ? [] : finishedReports({ id, name, input, result, error, cwd }, agent)),
  );
  // The hook of a failed call could not give a long instruction whole, so what is due waits for the next hook.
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
    planMode: payload.permission_mode === 'plan',
    canRunChecks: false,
    shell: hookShell(),
    isLast: false,
  });
  if (agent !== null) return;
  const { run } = dispatcher;
  const executor = isActive(run) && agentOf(run.attempt);
  if (isActive(run) && executor && background_tasks && !jobs.includes(executor)) {
    const reason = { kind: 'gone', text: 'the host no longer lists the executor as running' } as const;
    await dispatcher.dispatch({ type: 'worker_gone', attemptToken: run.attempt.token, reason });
  }
  await reportRootFree(dispatcher);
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
