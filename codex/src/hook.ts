import { readCommand } from '../../shared/commands/options.ts';
import { isActive } from '../../shared/machine/run.ts';
import { hostPid, runHook } from '../../shared/session/hook-process.ts';
import { type Reply, Session } from '../../shared/session/session.ts';
import { codexHome, PREFIX } from './features.ts';
import { launchTokenIn, onHook } from './hook-events.ts';
import { render } from './hooks/output.ts';
import { type Payload, payloadSchema } from './hooks/payload.ts';
import { CodexHost } from './host.ts';

async function handle(payload: Payload): Promise<Reply> {
  const { session_id: thread, cwd: project, transcript_path: log, model } = payload;
  const session = new Session(new CodexHost({ project, thread, log, model, pid: hostPid() }), thread, project);
  await onHook(session, payload);
  const { run } = session.slot;
  return { ...session.reply, awaitsSubagent: !payload.agent_id && isActive(run) && run.attempt.route === 'spawn' };
}

void runHook({
  home: codexHome(),
  parse: (value: unknown): Payload => payloadSchema.parse(value),
  handle,
  render,
  kindOf: (payload: Payload) => {
    if (!payload.agent_id && readCommand(payload.prompt ?? '', PREFIX)) return 'command';
    return payload.hook_event_name === 'PreToolUse' && launchTokenIn(payload) ? 'launch' : 'other';
  },
});
