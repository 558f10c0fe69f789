import { readCommand } from '../../shared/commands/options.ts';
import { OPENAI_CACHE } from '../../shared/cost/cache.ts';
import { hostPid } from '../../shared/hooks/arguments.ts';
import { runHook } from '../../shared/hooks/process.ts';
import { callOf } from '../../shared/machine/starting.ts';
import { Dispatcher } from '../../shared/runtime/dispatcher.ts';
import { ownHome } from '../../shared/user-home.ts';
import { codexHome, PREFIX } from './features.ts';
import { onHook } from './hooks/events.ts';
import { type CodexReply, render } from './hooks/output.ts';
import { launchTokenIn, type Payload, payloadSchema } from './hooks/payload.ts';
import { CodexHost } from './host.ts';

async function handle(payload: Payload): Promise<CodexReply> {
  const { hook_event_name: event, session_id: thread, cwd: project, transcript_path: log, model } = payload;
  // Only a Stop hook may take as long as a model's answer.
  const cache = event === 'Stop' ? OPENAI_CACHE : undefined;
  const host = new CodexHost({
    project,
    thread,
    log,
    model,
    cache,
    pid: hostPid(),
    pluginRoot: process.env.PLUGIN_ROOT,
  });
  const dispatcher = new Dispatcher({
    host,
    id: thread,
    project,
    audible: !payload.agent_id && event !== 'PrewalkWatch',
    // An interrupt's hook cannot call the daemon. After a session's start, the prompt's own hook gives the model back.
    restores: event !== 'Interrupt' && event !== 'SessionStart',
  });
  await onHook(dispatcher, payload);
  const { run, reply } = dispatcher;
  return { ...reply, awaitsSubagent: !payload.agent_id && callOf(run) !== null };
}

void runHook({
  home: ownHome(codexHome()),
  parse: (value: unknown): Payload => payloadSchema.parse(value),
  handle,
  render,
  kindOf: (payload: Payload) => {
    if (!payload.agent_id && readCommand(payload.prompt ?? '', PREFIX)) return 'command';
    return payload.hook_event_name === 'PreToolUse' && launchTokenIn(payload) ? 'launch' : 'other';
  },
});
