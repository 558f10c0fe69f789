import { hostPid } from '../../shared/hooks/arguments.ts';
import { runHook } from '../../shared/hooks/process.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { emptyReply, type Reply } from '../../shared/runtime/reply.ts';
import { ownHome } from '../../shared/user-home.ts';
import { claudeHome, hasModule, runningVersion } from './features.ts';
import { commandIn, onHook } from './hooks/events.ts';
import { render } from './hooks/output.ts';
import { type Payload, payloadSchema } from './hooks/payload.ts';
import { postponeLongReview } from './hooks/prompt-events.ts';
import { launchIn } from './hooks/tool-events.ts';
import { ClaudeHost } from './host.ts';
import { plannerCache } from './planner-cache.ts';

/** The planner is about to read the conversation in any case, so asking it alone would save nothing. */
const ROOT_IS_WOKEN = ['PostToolUse', 'ModuleNotification'];

async function handle(payload: Payload): Promise<Reply> {
  const { module, session_id, cwd } = payload;
  // Where the module runs, it reports every event itself.
  if (!module && hasModule(session_id)) return emptyReply();
  const project = module?.project ?? (process.env.CLAUDE_PROJECT_DIR || cwd);
  const host = new ClaudeHost({
    project,
    version: runningVersion(),
    hasModule: module !== undefined,
    hasPlanTool: module?.hasPlanTool,
    pid: hostPid(),
    log: payload.transcript_path,
    model: module?.model ?? payload.model,
    planMode: payload.permission_mode === 'plan',
    effort: module?.effort,
    lastMessage: payload.last_assistant_message,
    cache: module && !ROOT_IS_WOKEN.includes(payload.hook_event_name) ? plannerCache(module.cacheLife) : undefined,
  });
  // The module can show a notice from anywhere.
  const audible = (!payload.agent_id || module !== undefined) && payload.hook_event_name !== 'StopFailure';
  const dispatcher = new Dispatcher({ host, id: session_id, project, cwd, audible });
  await onHook(dispatcher, payload);
  if (!module) await postponeLongReview(dispatcher, payload);
  return dispatcher.reply;
}

void runHook({
  home: ownHome(claudeHome()),
  parse: (value: unknown): Payload => payloadSchema.parse(value),
  handle,
  render,
  kindOf: (payload: Payload) => {
    if (commandIn(payload)) return 'command';
    return payload.hook_event_name === 'PreToolUse' && launchIn(payload) ? 'launch' : 'other';
  },
});
