// The entry of the command hooks, which serve a session where the hooks module does not run. They also report the start
// of every session. Each hook is a new process: events.ts reports its input, and output.ts renders the reply.
import { hostPid, isScriptSession, storedSessionId } from '../../../shared/hooks/arguments.ts';
import type { HookAdapter } from '../../../shared/hooks/process.ts';
import { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { emptyReply, type Reply } from '../../../shared/runtime/reply.ts';
import { ownHome } from '../../../shared/system/files.ts';
import { claudeHome, hasModule, runningVersion } from '../features.ts';
import { ClaudeHost } from '../host.ts';
import { claimsHandoff } from '../tool-calls.ts';
import { commandIn, reportHook } from './events.ts';
import { render, splitTextForModel } from './output.ts';
import { type Payload, payloadSchema } from './payload.ts';

async function handleHook(payload: Payload): Promise<Reply> {
  const { session_id, cwd, agent_id, hook_event_name: event } = payload;
  if (hasModule(session_id)) return emptyReply();
  const id = storedSessionId(session_id);
  const project = process.env.CLAUDE_PROJECT_DIR || cwd;
  const host = new ClaudeHost({
    project,
    version: runningVersion(),
    module: null,
    pid: hostPid(),
    log: payload.transcript_path,
    model: payload.model,
    planMode: payload.permission_mode === 'plan',
    lastMessage: payload.last_assistant_message,
  });
  // The host shows nothing that a hook says inside a subagent, or after a failed request.
  const audible = !agent_id && event !== 'StopFailure';
  const dispatcher = new Dispatcher({ host, id, project, cwd, audible, headless: isScriptSession() });
  await reportHook(dispatcher, payload);
  const { later } = splitTextForModel(payload, dispatcher.reply);
  if (later) await dispatcher.dispatch({ type: 'text_held', agent: null, text: later });
  return dispatcher.reply;
}

export const commandHooks = (): HookAdapter<Payload> => ({
  home: ownHome(claudeHome()),
  parse: (value) => payloadSchema.parse(value),
  handle: handleHook,
  render,
  kindOf(payload) {
    if (commandIn(payload)) return 'command';
    const isLaunch = payload.hook_event_name === 'PreToolUse' && claimsHandoff(payload.tool_name, payload.tool_input);
    return isLaunch ? 'launch' : 'other';
  },
});
