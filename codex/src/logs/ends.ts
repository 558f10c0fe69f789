// How turns ended. An API error fires no hook, and neither does a subagent's interrupt.

import { fieldOf } from '../../../shared/files.ts';
import type { ActiveRun } from '../../../shared/machine/run.ts';
import { agentOf } from '../../../shared/machine/shift.ts';
import { callOf, isLaunched } from '../../../shared/machine/starting.ts';
import type { LoggedEnd } from '../../../shared/runtime/host.ts';
import { type Log, readableError } from './rollout.ts';
import { payloadOf, rowsBackTo } from './rows.ts';

const NO_RESULT: LoggedEnd = { kind: 'gone', text: 'the turn ended without a result' };

/** The end of `turn`, or else of the latest turn that has one, if it came at `since` or later. */
export function endOfTurn(file: Log, turn: string | null, since: number): LoggedEnd | null {
  for (const row of rowsBackTo(file, since)) {
    if (row.kind !== 'task_complete' && row.kind !== 'turn_aborted') continue;
    const end = payloadOf(row);
    if (turn !== null && end.turn_id !== turn) continue;
    if (row.kind === 'turn_aborted') return { kind: 'interrupt', text: 'the turn was interrupted' };
    const [error, message] = [fieldOf(end.error, 'message'), fieldOf(end, 'last_agent_message')];
    if (error !== null) return { kind: 'error', text: readableError(error) };
    return message === null ? NO_RESULT : { kind: 'finished', message };
  }
  return null;
}

export function endInLogs(run: ActiveRun): LoggedEnd | null {
  const { shift, logs } = run;
  const agent_id = agentOf(shift);
  const { turn_id, started_at, requested_at } = shift;
  const neverLaunched = callOf(run) !== null && !isLaunched(run);
  if (started_at === null && !neverLaunched) return null;
  const log = shift.log ?? (agent_id ? logs.find((file) => file.includes(agent_id)) : logs[0]);
  const end = endOfTurn(log, turn_id, started_at ?? requested_at);
  return neverLaunched && end?.kind === 'finished' ? NO_RESULT : end;
}
