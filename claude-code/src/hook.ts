import { hostPid, runHook } from '../../shared/session/hook-process.ts';
import { type Reply, Session } from '../../shared/session/session.ts';
import { claudeHome, hasModule, runningVersion } from './features.ts';
import { commandIn, launchIn, onHook } from './hook-events.ts';
import { render } from './hooks/output.ts';
import { type Payload, payloadSchema } from './hooks/payload.ts';
import { ClaudeHost } from './host.ts';
import { onModule } from './module-events.ts';

async function handle(payload: Payload): Promise<Reply> {
  const project = process.env.CLAUDE_PROJECT_DIR || payload.cwd;
  const fromModule = payload.hook_event_name.startsWith('Module');
  const host = new ClaudeHost({
    project,
    version: runningVersion(),
    hasModule: hasModule(payload.session_id),
    pid: hostPid(),
    log: payload.transcript_path,
    model: payload.model,
    effort: payload.session_effort,
    lastMessage: payload.last_assistant_message,
  });
  const session = new Session(host, payload.session_id, project);
  await (fromModule ? onModule : onHook)(session, payload);
  return session.reply;
}

void runHook({
  home: claudeHome(),
  parse: (value: unknown): Payload => payloadSchema.parse(value),
  handle,
  render,
  kindOf: (payload: Payload) => {
    if (commandIn(payload)) return 'command';
    return payload.hook_event_name === 'PreToolUse' && launchIn(payload) ? 'launch' : 'other';
  },
});
