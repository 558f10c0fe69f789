// The way through a hook: a handler turns the payload into events for the machine, and the reply is then carried out.
import { readCommand } from '../../../shared/commands/options.ts';
import { hostPid, isScriptSession, storedSessionId } from '../../../shared/hooks/arguments.ts';
import type { HookAdapter } from '../../../shared/hooks/process.ts';
import { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { emptyReply } from '../../../shared/runtime/reply.ts';
import { PREFIX, tokenInTaskName } from '../features.ts';
import { CodexHost, prewalkHome } from '../host.ts';
import { parentOf, threadFacts } from '../logs/rollout.ts';
import { routeTextForModel } from './held-text.ts';
import { type CodexReply, render } from './output.ts';
import { type Hook, type HostNeeds, launchTokenIn, type Payload, payloadSchema } from './payload.ts';
import { enforceStops, watchPermissionPrompt } from './stopping.ts';
import { readThreadState, updateThreadState } from './thread-state.ts';
import { onToolFinished, onToolRequested } from './tools.ts';

/** The payload names the subagent, but not its task or its parent. The first line of its rollout does. */
async function onSubagentStart({ payload, dispatcher, home, thread, log = null }: Hook): Promise<void> {
  const { turn_id: turn = null, model = '' } = payload;
  const parent = parentOf(log);
  if (parent && parent !== payload.session_id) {
    const ancestor = readThreadState(home, parent).ancestor ?? parent;
    updateThreadState(home, thread, () => ({ ancestor }));
  }
  if (log) await dispatcher.dispatch({ type: 'log_opened', log });
  const attemptToken = tokenInTaskName(threadFacts(log).agent_path ?? '');
  if (!attemptToken) return;
  await dispatcher.dispatch(
    { type: 'agent_started', attemptToken, agent: thread, turn, log },
    { type: 'model_seen', agent: thread, model, answered: false },
  );
}

/** Handlers that a tool call does not need are loaded on demand. */
async function translate(hook: Hook): Promise<HostNeeds> {
  const { payload, dispatcher, agent } = hook;
  // A subagent of the executor's has a context of its own, and its end is not the executor's.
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
      return agent === null ? (await import('./prompts.ts')).onPrompt(hook) : {};
    case 'Stop':
    case 'SubagentStop':
      return (await import('./stops.ts')).onStop(hook, isNested);
    case 'SessionStart':
      if (payload.source !== 'compact' && agent === null) return (await import('./session.ts')).onSessionStart(hook);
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

async function handle(payload: Payload): Promise<CodexReply> {
  const { session_id, agent_id, cwd: project, transcript_path, model } = payload;
  // `/review` runs in a thread of its own, whose hooks pose as the root's. It is no part of the user's conversation.
  if (!agent_id && threadFacts(transcript_path).source?.subagent) return emptyReply();
  const pluginRoot = process.env.PLUGIN_ROOT;
  const host = new CodexHost({ project, log: transcript_path, model, pid: hostPid(), pluginRoot });
  const { home } = host;
  const caller = { host, id: storedSessionId(session_id), project, audible: !agent_id, headless: isScriptSession() };
  const hook: Hook = {
    payload,
    dispatcher: new Dispatcher(caller),
    home,
    thread: agent_id ?? session_id,
    // At SubagentStop, `transcript_path` is the root's.
    log: payload.agent_transcript_path ?? transcript_path,
    agent: agent_id ? (readThreadState(home, agent_id).ancestor ?? agent_id) : null,
  };
  const needs = await translate(hook);
  const forModel = routeTextForModel(hook, needs.instruction);
  await enforceStops(hook);
  return { ...hook.dispatcher.reply, ...needs, forModel };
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
