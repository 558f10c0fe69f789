import { commandNamed, type TypedCommand } from '../../../shared/commands/options.ts';
import { isActive } from '../../../shared/machine/run.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { hookShell } from '../../../shared/runtime/hook-arguments.ts';
import { prompted, turnEnded } from '../../../shared/runtime/turns.ts';
import { EXECUTOR_AGENT } from '../features.ts';
import type { Payload } from './payload.ts';
import { onNotification, onPlanAccepted, onSessionStart, onUntracedPrompt } from './prompt-events.ts';
import { queuedReports, sayings, sightings, transcriptFor } from './sightings.ts';
import { onToolFinished, onToolRequested } from './tool-events.ts';

export function commandIn({ command_name, command_args }: Payload): TypedCommand | null {
  return command_name?.startsWith('prewalk:')
    ? commandNamed(command_name.slice('prewalk:'.length), command_args ?? '')
    : null;
}

async function onStop(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { background_tasks, agent_id: agent = null, module, cwd } = payload;
  if (agent === null && !module) await dispatcher.host.logWritten();
  const jobs = background_tasks?.flatMap(({ id }) => id ?? []) ?? [];
  const transcript = transcriptFor(dispatcher, payload);
  await dispatcher.dispatch(...sightings(transcript, payload), ...(await sayings(transcript, payload)), {
    type: 'stopped',
    agent,
    message: payload.last_assistant_message ?? '',
    cwd,
    jobs,
    planMode: payload.permission_mode === 'plan',
    runner: agent === null ? (module?.runner ?? null) : null,
    shell: module?.shell ?? hookShell(),
    deaf: false,
  });
  if (agent !== null) return;
  const { run } = dispatcher;
  if (isActive(run) && run.shift.agent_id && background_tasks && !jobs.includes(run.shift.agent_id)) {
    const reason = { kind: 'gone', text: 'the host no longer lists the executor as running' } as const;
    await dispatcher.dispatch({ type: 'worker_gone', shiftToken: run.shift.token, reason });
  }
  await turnEnded(dispatcher);
}

/** An interrupt fires no command hook. `answer` is an end that the machine has heard of already. */
async function onTurnEnd(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { reason: end, agent_id: agent = null } = payload;
  const reason =
    end === 'aborted'
      ? ({ kind: 'interrupt', text: 'you interrupted the turn' } as const)
      : ({ kind: 'error', text: `the turn ended in ${end}` } as const);
  if (end !== 'answer') await dispatcher.dispatch({ type: 'broke_off', agent, reason });
  if (agent === null) await turnEnded(dispatcher);
}

export async function onHook(dispatcher: Dispatcher, payload: Payload): Promise<void> {
  const { agent_id: agent = null, hook_event_name: event } = payload;
  dispatcher.audible = agent === null && event !== 'StopFailure';
  const queued = await queuedReports(dispatcher, payload);
  if (event === 'ModuleReports') {
    await dispatcher.dispatch(...queued);
    // Any event brings an old note up to date. Otherwise only a check that is awaited can be overdue.
    return queued.length === 0 || dispatcher.run?.gate.pending ? dispatcher.dispatch({ type: 'tick' }) : undefined;
  }
  if (event === 'PostToolUse' || event === 'PostToolUseFailure') return onToolFinished(dispatcher, payload, queued);
  // A command answers for itself when nothing can be stored.
  await dispatcher.dispatch(...queued).catch((error: unknown) => {
    if (!commandIn(payload)) throw error;
    dispatcher.reply.failed = true;
  });
  switch (event) {
    case 'SessionStart':
      return onSessionStart(dispatcher, payload);
    case 'UserPromptSubmit':
      return onUntracedPrompt(dispatcher, payload);
    case 'ModulePrompt':
      return prompted(dispatcher, payload.prompt ?? '');
    case 'ModulePlanAccepted':
      return onPlanAccepted(dispatcher, payload);
    case 'ModuleNotification':
      return onNotification(dispatcher, payload);
    case 'UserPromptExpansion':
    case 'ModuleCommand': {
      const command = commandIn(payload);
      return command
        ? (await import('../../../shared/commands/run-command.ts')).runCommand(dispatcher, command)
        : undefined;
    }
    case 'PreToolUse':
      return onToolRequested(dispatcher, payload);
    case 'SubagentStart':
      if (payload.agent_type !== EXECUTOR_AGENT || agent === null) return;
      return dispatcher.dispatch({ type: 'shift_started', shiftToken: null, agent, turn: null, log: null });
    case 'Stop':
    case 'SubagentStop':
      return onStop(dispatcher, payload);
    case 'StopFailure': {
      const text = `${payload.error ?? 'API error'}: ${payload.last_assistant_message ?? 'the request failed'}`;
      return dispatcher.dispatch({ type: 'broke_off', agent, reason: { kind: 'error', text } });
    }
    case 'ModuleTurnEnd':
      return onTurnEnd(dispatcher, payload);
    case 'ModuleCheckWithheld':
      await dispatcher.dispatch({ type: 'check_withheld' });
      return payload.source === 'Stop' ? turnEnded(dispatcher) : undefined;
    case 'ModuleWake':
      await dispatcher.dispatch({ type: 'tick' });
      return turnEnded(dispatcher);
  }
}
