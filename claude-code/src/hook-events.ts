import { commandNamed, readCommand, type TypedCommand } from '../../shared/commands/options.ts';
import { fieldOf } from '../../shared/files.ts';
import type { Happening } from '../../shared/machine/events.ts';
import { nextLine, standing } from '../../shared/machine/next.ts';
import { isActive } from '../../shared/machine/run.ts';
import { hookStartedAt } from '../../shared/session/hook-process.ts';
import type { Session } from '../../shared/session/session.ts';
import { readTokenLine } from '../../shared/text/token.ts';
import { comebackNotice } from './comeback.ts';
import { EXECUTOR_AGENT, hasModule, PREFIX } from './features.ts';
import { isAgentTool, type Payload, toolOutcome } from './hooks/payload.ts';
import { sightings } from './sightings.ts';

/** Loaded on demand, so that the hooks around every tool call start quickly. */
export const turns = (): Promise<typeof import('../../shared/session/turns.ts')> =>
  import('../../shared/session/turns.ts');

export function commandIn({ command_name, command_args }: Payload): TypedCommand | null {
  return command_name?.startsWith('prewalk:')
    ? commandNamed(command_name.slice('prewalk:'.length), command_args ?? '')
    : null;
}

export async function answerCommand(session: Session, payload: Payload): Promise<void> {
  const command = commandIn(payload);
  if (command) await (await import('../../shared/session/commands.ts')).runCommand(session, command);
}

export function launchIn({ tool_name, tool_input }: Payload): { token: string | null } | null {
  if (!isAgentTool(tool_name)) return null;
  const token = readTokenLine(fieldOf(tool_input, 'prompt') ?? '');
  return token !== null || fieldOf(tool_input, 'subagent_type') === EXECUTOR_AGENT ? { token } : null;
}

/** A subagent has reported back, and the root is about to make a request anyway. */
async function rootWoken(session: Session): Promise<void> {
  const { advance, releaseHeld } = await turns();
  releaseHeld(session);
  await advance(session);
}

async function onSessionStart(session: Session, { source, agent_id }: Payload): Promise<void> {
  const agent = agent_id ?? null;
  if (source === 'compact') return session.dispatch({ type: 'compacted', agent }, { type: 'context_reopened', agent });
  await (await turns()).catchUp(session);
  const { run } = session.slot;
  if (run && session.reply.notices.length === 0)
    session.reply.notices.push(`${standing(run)} ${nextLine(run, PREFIX)}`);
  session.reply.notices.push(...comebackNotice(session));
}

async function onPrompt(session: Session, { prompt = '' }: Payload): Promise<void> {
  if (readCommand(prompt, PREFIX) ?? readCommand(prompt, '/')) return;
  if (prompt.startsWith('<agent-message ')) return;
  if (!prompt.startsWith('<task-notification>')) return (await turns()).prompted(session, prompt);

  const tag = (name: string): string => new RegExp(`<${name}>([^<]*)`).exec(prompt)?.[1] ?? '';
  const status = tag('status');
  const broke: Happening = {
    type: 'broke_off',
    agent: tag('task-id'),
    reason: tag('summary'),
    byUser: status !== 'failed',
  };
  await session.dispatch(['failed', 'killed', 'stopped'].includes(status) ? broke : { type: 'tick' });
  await rootWoken(session);
}

function onToolRequested(session: Session, payload: Payload): Promise<void> {
  const { tool_name, tool_use_id: call = '', agent_id: agent = null } = payload;
  const launch = launchIn(payload);
  if (launch) return session.dispatch({ type: 'launch_requested', token: launch.token, call, agent });
  return session.dispatch(...sightings(session, payload), {
    type: 'tool_requested',
    agent,
    searchesWeb: tool_name === 'WebSearch',
  });
}

async function onAgentCallEnded(session: Session, payload: Payload): Promise<void> {
  const { tool_use_id: call = '', tool_response, error, is_interrupt = false } = payload;
  const agent = fieldOf(tool_response, 'agentId');
  const model = hasModule(session.id) ? null : fieldOf(tool_response, 'resolvedModel');
  const events: Happening[] = [
    error === undefined
      ? { type: 'launch_succeeded', call, agent }
      : { type: 'launch_failed', call, reason: error, byUser: is_interrupt },
  ];
  if (agent && model) events.push({ type: 'model_seen', agent, model, answered: false });
  await session.dispatch(...events);
  if (!payload.agent_id) await rootWoken(session);
}

function onToolFinished(session: Session, payload: Payload): Promise<void> {
  const { tool_name, tool_input, tool_response, hook_event_name, agent_id: agent = null } = payload;
  if (isAgentTool(tool_name)) return onAgentCallEnded(session, payload);
  const outcome = toolOutcome(tool_name, tool_input, tool_response, hook_event_name === 'PostToolUseFailure');
  return session.dispatchAt(hookStartedAt(), [
    ...sightings(session, payload),
    { type: 'tool_finished', agent, ...outcome },
  ]);
}

async function onStop(session: Session, payload: Payload): Promise<void> {
  const { rootIdle, stopped } = await turns();
  const { background_tasks, agent_id: agent = null } = payload;
  if (agent === null && !hasModule(session.id)) await session.host.logWritten();
  await stopped(session, agent, payload.last_assistant_message ?? '', sightings(session, payload));
  if (agent !== null) return;
  const { run } = session.slot;
  if (isActive(run) && run.attempt.agent_id && background_tasks?.every(({ id }) => id !== run.attempt.agent_id)) {
    const reason = 'the host no longer lists the executor as running';
    await session.dispatch({ type: 'executor_gone', token: run.attempt.token, reason, byUser: true });
  }
  await rootIdle(session);
}

export async function onHook(session: Session, payload: Payload): Promise<void> {
  const { agent_id: agent = null } = payload;
  session.unheard = agent !== null || payload.hook_event_name === 'StopFailure';
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return onSessionStart(session, payload);
    case 'UserPromptSubmit':
      return onPrompt(session, payload);
    case 'UserPromptExpansion':
      return hasModule(session.id) ? undefined : answerCommand(session, payload);
    case 'PreToolUse':
      return onToolRequested(session, payload);
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return onToolFinished(session, payload);
    case 'SubagentStart':
      if (payload.agent_type !== EXECUTOR_AGENT || agent === null) return;
      return session.dispatch({ type: 'executor_started', token: null, agent, turn: null, log: null });
    case 'Stop':
    case 'SubagentStop':
      return onStop(session, payload);
    case 'StopFailure': {
      const reason = `${payload.error ?? 'API error'}: ${payload.last_assistant_message ?? 'the request failed'}`;
      return session.dispatch({ type: 'broke_off', agent, reason, byUser: false });
    }
  }
}
