// Sends each hook to its handler. Those that a tool call does not need are loaded on demand.

import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { sessionStarted } from '../../../shared/runtime/turns.ts';
import { tokenInTaskName } from '../features.ts';
import { threadFacts } from '../logs/rollout.ts';
import type { Payload } from './payload.ts';
import { onToolFinished, onToolRequested } from './tools.ts';

/** The payload names the child but not its task; the first line of its rollout does. */
async function onSubagentStart(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { agent_id: agent = '', turn_id: turn = null, transcript_path: log = null, model = '' } = payload;
  const shiftToken = tokenInTaskName(threadFacts(log).agent_path ?? '');
  if (log) await dispatcher.dispatch({ type: 'log_opened', log });
  if (!shiftToken) return;
  await dispatcher.dispatch(
    { type: 'shift_started', shiftToken, agent, turn, log },
    { type: 'model_seen', agent, model, answered: false },
  );
}

export async function onHook(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { hook_event_name: event, agent_id: agent = null } = payload;
  switch (event) {
    case 'SessionStart':
      if (payload.source === 'compact') return dispatcher.dispatch({ type: 'context_reopened', agent });
      if (agent !== null) return;
      await sessionStarted(dispatcher);
      return (await import('./lineage.ts')).followLineage(dispatcher, payload.transcript_path);
    case 'PostCompact':
      return dispatcher.dispatch({ type: 'compacted', agent });
    case 'UserPromptSubmit':
      return agent === null ? (await import('./prompts.ts')).onPrompt(dispatcher, payload) : undefined;
    case 'PreToolUse':
      return onToolRequested(dispatcher, payload);
    case 'PostToolUse':
      return onToolFinished(dispatcher, payload);
    case 'SubagentStart':
      return onSubagentStart(dispatcher, payload);
    case 'Stop':
    case 'SubagentStop':
      return (await import('./stops.ts')).onStop(dispatcher, payload);
    case 'Interrupt':
      return dispatcher.dispatch({
        type: 'broke_off',
        agent: null,
        reason: { kind: 'interrupt', text: 'you interrupted the turn' },
      });
    case 'PrewalkWatch':
      return (await import('../daemon/watch.ts')).watch(dispatcher, payload);
  }
}
