import { commandNamed, type TypedCommand } from '../../../shared/commands/options.ts';
import { hookShell } from '../../../shared/hooks/arguments.ts';
import { isActive } from '../../../shared/machine/run.ts';
import { agentOf } from '../../../shared/machine/shift.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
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

/** The module is still in the root's Stop hook. What follows a run's end waits for the turn's last stop. */
const goOn = async (dispatcher: Dispatcher): Promise<void> => (dispatcher.run ? turnEnded(dispatcher) : undefined);

/** A subagent's summary would be written by the planner, from a cold cache. The brief and the diff take its place. */
async function onAgentFull(dispatcher: Dispatcher, agent: string | null): Promise<void> {
  await dispatcher.dispatch({ type: 'compacted', agent }, { type: 'context_reopened', agent });
  const { run, host, reply } = dispatcher;
  const work = run && (await import('../../../shared/runtime/inspection.ts')).workSoFar(host.home, run);
  if (work) reply.instructions.push(work);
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
    runner: module?.runner ?? null,
    shell: module?.shell ?? hookShell(),
    isLast: false,
  });
  if (agent !== null) return payload.hook_event_name === 'ModuleAgentStop' ? goOn(dispatcher) : undefined;
  const { run } = dispatcher;
  const worker = isActive(run) && agentOf(run.shift);
  if (isActive(run) && worker && background_tasks && !jobs.includes(worker)) {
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
  const queued = await queuedReports(dispatcher, payload);
  // Any event brings an old note up to date.
  if (event === 'ModuleReports')
    return dispatcher.dispatch(...(queued.length > 0 ? queued : [{ type: 'tick' } as const]));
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
    case 'ModuleAgentStop':
      return onStop(dispatcher, payload);
    case 'StopFailure': {
      const text = `${payload.error ?? 'API error'}: ${payload.last_assistant_message ?? 'the request failed'}`;
      return dispatcher.dispatch({ type: 'broke_off', agent, reason: { kind: 'error', text } });
    }
    case 'ModuleTurnEnd':
      return onTurnEnd(dispatcher, payload);
    case 'ModuleAgentRefused':
      return dispatcher.refused(payload.source ?? '', payload.error ?? '');
    case 'ModuleAgentFull':
      return onAgentFull(dispatcher, agent);
    case 'ModuleRewound':
      return dispatcher.dispatch({ type: 'rewound', since: payload.since ?? 0 });
    case 'ModuleBranched':
      return (await import('./branches.ts')).onBranched(dispatcher, payload.source ?? '', payload.since ?? 0);
    case 'ModuleGoOn':
      return goOn(dispatcher);
  }
}
