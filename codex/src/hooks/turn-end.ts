// Handles the end of a turn, in the root (Stop) or in a subagent (SubagentStop).
import { hookShell } from '../../../shared/hooks/arguments.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { isLaunched, plannersLaunchOf } from '../../../shared/machine/facts/view.ts';
import { isActive, type Run } from '../../../shared/machine/state/run.ts';
import { reportRootFree } from '../../../shared/runtime/turns.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import { clip } from '../../../shared/text/display.ts';
import { isInPlanMode, type Log } from '../logs/rollout.ts';
import { payloadOf, rowsOfTurn } from '../logs/rows.ts';
import { KEEP_WAITING } from '../prompts.ts';
import type { CodexExtras, Hook } from './payload.ts';
import { reportProgress } from './progress.ts';
import { checkOnExecutor, waitForExecutor } from './waiting.ts';

/** Returns the event for a spawn that Codex refused. That fires no hook, so the reason is read from the rollout. */
function findRefusedLaunch(run: Run | null, log: Log): Report[] {
  const call = plannersLaunchOf(run)?.call;
  if (!isActive(run) || !call || isLaunched(run)) return [];
  const outputs = rowsOfTurn(log, run.attempt.requested_at).filter(({ kind }) => kind.endsWith('_output'));
  const text = fieldOf(
    outputs.map(payloadOf).find(({ call_id }) => call_id === call),
    'output',
  );
  return text ? [{ type: 'launch_failed', call, reason: { kind: 'launch_refused', text: clip(text) } }] : [];
}

function stopReport({ payload, agent, log }: Hook): Report {
  return {
    type: 'stopped',
    agent,
    message: payload.last_assistant_message ?? '',
    cwd: payload.cwd,
    // The end of a background command wakes no turn, so there is nothing to wait for.
    jobs: [],
    planMode: agent === null && isInPlanMode(log),
    canRunChecks: false,
    shell: hookShell(),
    isLast: false,
  };
}

export async function onStop(hook: Hook, isNested: boolean): Promise<CodexExtras> {
  const { dispatcher, payload, agent, log } = hook;
  await reportProgress(hook);
  if (isNested) return {};

  await dispatcher.dispatch(...(agent === null ? findRefusedLaunch(dispatcher.run, log) : []), stopReport(hook));
  if (agent !== null) return {};

  // The root's turn must last while the executor works: `codex exec` would kill the executor, and elsewhere nothing
  // would wake the planner. The planner is first asked to call `wait_agent`, which lets the user type. If it stops
  // again, this hook does the waiting.
  if (!payload.stop_hook_active && (await checkOnExecutor(dispatcher))) return { instruction: KEEP_WAITING };
  await waitForExecutor(dispatcher);
  await reportRootFree(dispatcher);
  return {};
}
