// Finds in the rollout how a turn ended. An API error fires no hook, and neither does a subagent's interrupt.

import * as z from 'zod/mini';
import { isLaunched, plannersLaunchOf } from '../../../shared/machine/facts/view.ts';
import { agentOf } from '../../../shared/machine/state/attempt.ts';
import type { ActiveRun } from '../../../shared/machine/state/run.ts';
import type { LoggedEnd } from '../../../shared/runtime/host.ts';
import { type Log, maybeText, readableError, recent, threadFacts } from './rollout.ts';

const NO_RESULT: LoggedEnd = { kind: 'gone', text: 'the turn ended without a result' };

const endSchema = z.object({
  timestamp: z.string(),
  payload: z.object({
    type: z.enum(['task_complete', 'turn_aborted']),
    turn_id: maybeText,
    error: z.nullish(z.object({ message: z.string() })),
    last_agent_message: maybeText,
  }),
});

/** Returns how `turn` ended, or how the latest turn did if `turn` is null. An end before `since` is ignored. */
export function endOfTurn(file: Log, turn: string | null, since: number): LoggedEnd | null {
  for (const { timestamp, payload: end } of recent(file, ['"task_complete"', '"turn_aborted"'], endSchema)) {
    if (Date.parse(timestamp) < since) break;
    if (turn !== null && end.turn_id !== turn) continue;
    if (end.type === 'turn_aborted') return { kind: 'interrupt', text: 'the turn was interrupted' };
    if (end.error) return { kind: 'error', text: readableError(end.error.message) };
    return typeof end.last_agent_message === 'string'
      ? { kind: 'finished', message: end.last_agent_message }
      : NO_RESULT;
  }
  return null;
}

/**
 * Finds an Esc that no hook reported. Older versions have no Interrupt hook, and newer ones kill it after three
 * seconds.
 */
function rootInterruptSince(logs: string[], since: number): LoggedEnd | null {
  const rootLog = logs.findLast((log) => !threadFacts(log).source?.subagent);
  const end = endOfTurn(rootLog, null, since);
  return end?.kind === 'interrupt' ? end : null;
}

/** Returns how the model of the run's current attempt ended, or null if the rollouts show no end. */
export function endInLogs(run: ActiveRun): LoggedEnd | null {
  const { attempt, logs } = run;
  const agent = agentOf(attempt);
  const { turn_id, started_at, requested_at } = attempt;
  const neverLaunched = plannersLaunchOf(run) !== null && !isLaunched(run);
  if (started_at === null && !neverLaunched) return null;
  const log = attempt.log ?? (agent ? logs.find((file) => file.includes(agent)) : logs[0]);
  const end = endOfTurn(log, turn_id, started_at ?? requested_at);
  if (!end && agent) return rootInterruptSince(logs, requested_at);
  return neverLaunched && end?.kind === 'finished' ? NO_RESULT : end;
}
