// The end of a turn, in the root (Stop) or in a subagent (SubagentStop).

import { hookShell } from '../../../shared/hooks/arguments.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { isLaunched, plannersLaunchOf } from '../../../shared/machine/facts/view.ts';
import { isActive, type Run } from '../../../shared/machine/state/run.ts';
import { reportRootFree } from '../../../shared/runtime/turns.ts';
import { fieldOf } from '../../../shared/system/files.ts';
import { clip } from '../../../shared/text/display.ts';
import { isInPlanMode, type Log } from '../logs/rollout.ts';
import { payloadOf, rowsOfTurn } from '../logs/rows.ts';
import { FETCH_HELD_TEXT, KEEP_WAITING } from '../prompts.ts';
import { checkTextWasFetched } from './held-text.ts';
import type { Hook, HostNeeds } from './payload.ts';
import { reportProgress } from './progress.ts';
import { checkOnExecutor, waitForExecutor } from './waiting.ts';

/** A spawn that Codex refuses fires no hook. Its reason is the call's output in the rollout. */
function refusedLaunch(run: Run | null, log: Log): Report[] {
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

export async function onStop(hook: Hook, isNested: boolean): Promise<HostNeeds> {
  const { dispatcher, payload, agent, log } = hook;
  await reportProgress(hook);
  if (isNested) return {};

  // The last message of a model that has not read its instructions is no answer to them, and above all no verdict.
  const fetching = checkTextWasFetched(hook);
  if (fetching === 'ask again') return { instruction: FETCH_HELD_TEXT };
  const unread = { kind: 'error', text: 'the model did not fetch its instructions' } as const;
  const ending: Report = fetching === 'ignored' ? { type: 'broke_off', agent, reason: unread } : stopReport(hook);
  await dispatcher.dispatch(...(agent === null ? refusedLaunch(dispatcher.run, log) : []), ending);
  if (agent !== null) return {};

  // If the root's turn ended now, `codex exec` would kill the executor, and elsewhere its end would wake nobody.
  // A `wait_agent` call is the better way to wait, because it lets the user's words through.
  if (!payload.stop_hook_active && (await checkOnExecutor(dispatcher))) return { instruction: KEEP_WAITING };
  await waitForExecutor(dispatcher);
  await reportRootFree(dispatcher);
  return {};
}
