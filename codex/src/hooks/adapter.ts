// Handles one call of a hook: a handler turns the payload into events for the machine, and its reply is carried out.
import { readCommand } from '../../../shared/commands/options.ts';
import { hostPid, isScriptSession, storedSessionId } from '../../../shared/hooks/arguments.ts';
import type { HookAdapter } from '../../../shared/hooks/process.ts';
import { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { emptyReply } from '../../../shared/runtime/reply.ts';
import { PREFIX, tokenInTaskName } from '../features.ts';
import { CodexHost, prewalkHome } from '../host.ts';
import { type Log, parentOf, threadFacts } from '../logs/rollout.ts';
import { splitTextForModel } from './held-text.ts';
import { enforceStops, watchPermissionPrompt } from './interrupts.ts';
import { render } from './output.ts';
import { type CodexExtras, type CodexReply, type Hook, launchTokenIn, type Payload, payloadSchema } from './payload.ts';
import { onToolFinished, onToolRequested } from './tools.ts';

/** Reports a new subagent. Its task comes from its rollout's first row, since the payload lacks it. */
async function onSubagentStart({ payload, dispatcher, thread, log = null }: Hook): Promise<void> {
  const { turn_id: turn = null, model = '' } = payload;
  if (log) await dispatcher.dispatch({ type: 'log_opened', log });
  const attemptToken = tokenInTaskName(threadFacts(log).agent_path ?? '');
  if (!attemptToken) return;
  await dispatcher.dispatch(
    { type: 'agent_started', attemptToken, agent: thread, turn, log },
    { type: 'model_chosen', agent: thread, model },
  );
}

/** Calls the event's handler. Handlers that a tool call does not need are loaded on demand. */
async function translate(hook: Hook): Promise<CodexExtras> {
  const { payload, dispatcher, agent } = hook;
  // The executor may start subagents too. When one of those stops or compacts, the executor itself has not.
  const isNested = agent !== null && agent !== hook.thread;
  switch (payload.hook_event_name) {
    case 'PreToolUse':
      return onToolRequested(hook);
    case 'PostToolUse':
      return onToolFinished(hook);
    case 'SubagentStart':
      await onSubagentStart(hook);
      break;
    case 'UserPromptSubmit':
      return agent === null ? (await import('./user-prompt.ts')).onPrompt(hook) : {};
    case 'Stop':
    case 'SubagentStop':
      return (await import('./turn-end.ts')).onStop(hook, isNested);
    case 'SessionStart':
      if (payload.source !== 'compact' && agent === null) await (await import('./session.ts')).onSessionStart(hook);
      if (payload.source === 'compact' && !isNested) await dispatcher.dispatch({ type: 'context_reopened', agent });
      break;
    case 'PermissionRequest':
      await watchPermissionPrompt(hook);
      break;
    case 'PostCompact':
      if (!isNested) await dispatcher.dispatch({ type: 'compacted', agent });
      break;
    case 'Interrupt':
      await dispatcher.dispatch({
        type: 'broke_off',
        agent: null,
        reason: { kind: 'interrupt', text: 'you interrupted the turn' },
      });
  }
  return {};
}

/** Returns the subagent that the root started, and from which this one descends. That is usually the subagent itself. */
function ancestorOf(thread: string, log: Log, root: string, dispatcher: Dispatcher): string {
  const parent = parentOf(log);
  if (!parent || parent === root || parent === thread) return thread;
  const parentsLog = dispatcher.peek().run?.logs.find((file) => file.includes(parent));
  return ancestorOf(parent, parentsLog, root, dispatcher);
}

async function handle(payload: Payload): Promise<CodexReply> {
  const { session_id, agent_id, cwd: project, transcript_path, model } = payload;
  // Codex's `/review` runs in a thread of its own, whose payloads name no subagent. Prewalk ignores that thread.
  if (!agent_id && threadFacts(transcript_path).source?.subagent) return emptyReply();
  const pluginRoot = process.env.PLUGIN_ROOT;
  const host = new CodexHost({ project, log: transcript_path, model, pid: hostPid(), pluginRoot });
  const caller = { host, id: storedSessionId(session_id), project, audible: !agent_id, headless: isScriptSession() };
  const dispatcher = new Dispatcher(caller);
  // At SubagentStop, `transcript_path` is the root's.
  const log = payload.agent_transcript_path ?? transcript_path;
  const agent = agent_id ? ancestorOf(agent_id, log, session_id, dispatcher) : null;
  const hook: Hook = { payload, dispatcher, thread: agent_id ?? session_id, log, agent };
  const reply = { ...(await translate(hook)), ...dispatcher.reply };
  const { later } = splitTextForModel(payload, reply);
  if (later) await dispatcher.dispatch({ type: 'text_held', agent, text: later });
  await enforceStops(hook);
  return reply;
}

export const codexAdapter = (): HookAdapter<Payload> => ({
  home: prewalkHome(),
  parse: (value) => payloadSchema.parse(value),
  handle,
  render,
  kindOf: (payload) => {
    if (!payload.agent_id && readCommand(payload.prompt ?? '', PREFIX)) return 'command';
    return payload.hook_event_name === 'PreToolUse' && launchTokenIn(payload) ? 'launch' : 'other';
  },
});
