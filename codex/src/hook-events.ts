import { fieldOf, parseJson } from '../../shared/files.ts';
import type { Happening } from '../../shared/machine/events.ts';
import { hookStartedAt } from '../../shared/session/hook-process.ts';
import { answeredEvents } from '../../shared/session/request-events.ts';
import type { Session } from '../../shared/session/session.ts';
import { readTokenLine } from '../../shared/text/token.ts';
import { tokenInTaskName } from './features.ts';
import { isSpawnTool, isWebTool, type Payload } from './hooks/payload.ts';
import { commandOutcome, threadFacts } from './logs/rollout.ts';

/** Multi-agent v2 encrypts the message, so there the token travels in the task's name. */
export function launchTokenIn({ tool_name, tool_input }: Payload): string | null {
  if (!isSpawnTool(tool_name)) return null;
  return tokenInTaskName(fieldOf(tool_input, 'task_name') ?? '') ?? readTokenLine(fieldOf(tool_input, 'message') ?? '');
}

function sightings({ model, agent_id }: Payload): Happening[] {
  const agent = agent_id ?? null;
  return model ? [{ type: 'model_seen', agent, model, answered: true }] : [];
}

function onToolRequested(session: Session, payload: Payload): Promise<void> {
  const { tool_name, tool_use_id: call = '', agent_id: agent = null } = payload;
  const token = launchTokenIn(payload);
  if (token) return session.dispatch({ type: 'launch_requested', token, call, agent });
  return session.dispatch(...sightings(payload), { type: 'tool_requested', agent, searchesWeb: isWebTool(tool_name) });
}

function onToolFinished(session: Session, payload: Payload): Promise<void> {
  const {
    tool_name,
    tool_input,
    tool_response,
    transcript_path,
    tool_use_id: call = '',
    agent_id: agent = null,
  } = payload;
  if (isSpawnTool(tool_name)) {
    return session.dispatch({
      type: 'launch_succeeded',
      call,
      agent: fieldOf(parseJson(String(tool_response)), 'agent_id'),
    });
  }
  const outcome = tool_name === 'Bash' ? commandOutcome(transcript_path, call) : null;
  const shell = outcome && { command: fieldOf(tool_input, 'command') ?? '', status: outcome.status };
  const finished: Happening = {
    type: 'tool_finished',
    agent,
    shell,
    read: outcome?.read ?? [],
    edited: tool_name === 'apply_patch',
  };
  return session.dispatchAt(hookStartedAt(), [finished]);
}

async function onRequestFinished(session: Session, payload: Payload): Promise<void> {
  const { kind, status, token_usage, model = '', request_id: request = '', thread_id = session.id } = payload;
  if (kind !== 'sampling' || status !== 'completed') return;
  const agent = thread_id === session.id ? null : thread_id;
  const contextTokens = (token_usage?.input_tokens ?? 0) + (token_usage?.output_tokens ?? 0);
  await session.dispatch(...answeredEvents(agent, model, request, contextTokens));
}

/** The payload names the child but not its task; the first line of its rollout does. */
async function onSubagentStart(session: Session, payload: Payload): Promise<void> {
  const { agent_id: agent = '', turn_id: turn = null, transcript_path: log = null, model = '' } = payload;
  const token = tokenInTaskName(threadFacts(log).agent_path ?? '');
  const events: Happening[] = log ? [{ type: 'log_opened', log }] : [];
  if (token)
    events.push(
      { type: 'executor_started', token, agent, turn, log },
      { type: 'model_seen', agent, model, answered: false },
    );
  await session.dispatch(...events);
}

async function onStop(session: Session, payload: Payload): Promise<void> {
  const { rootIdle, stopped } = await import('../../shared/session/turns.ts');
  const { agent_id: agent = null } = payload;
  await stopped(session, agent, payload.last_assistant_message ?? '', sightings(payload));
  if (agent !== null) return;
  await (await import('./daemon/watch.ts')).awaitSubagent(session);
  await rootIdle(session);
}

export async function onHook(session: Session, payload: Payload): Promise<void> {
  const { hook_event_name: event, agent_id: agent = null } = payload;
  session.unheard = agent !== null || event === 'PostModelRequest';
  session.hostIsBusy = event === 'Interrupt';
  switch (event) {
    case 'SessionStart':
      return payload.source === 'compact' ? session.dispatch({ type: 'context_reopened', agent }) : undefined;
    case 'PostCompact':
      return session.dispatch({ type: 'compacted', agent });
    case 'UserPromptSubmit':
      return agent === null ? (await import('./prompt-events.ts')).onPrompt(session, payload) : undefined;
    case 'PreToolUse':
      return onToolRequested(session, payload);
    case 'PostToolUse':
      return onToolFinished(session, payload);
    case 'PostModelRequest':
      return onRequestFinished(session, payload);
    case 'SubagentStart':
      return onSubagentStart(session, payload);
    case 'Stop':
    case 'SubagentStop':
      return onStop(session, payload);
    case 'Interrupt':
      return session.dispatch({ type: 'broke_off', agent: null, reason: 'you interrupted the turn', byUser: true });
    case 'PrewalkWatch':
      return (await import('./daemon/watch.ts')).watch(session, payload.token ?? '');
  }
}
