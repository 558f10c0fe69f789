// Ties a shift to the turn or the subagent that carries its token.
import { MAX_REMINDERS } from '../limits.ts';
import { answer, deny, instruct, type Step, step } from './effects.ts';
import { endShift } from './ending.ts';
import type { EventOf } from './events.ts';
import { withGate } from './gate.ts';
import { type ActiveRun, isActive, type Run, type Shift } from './run.ts';
import { begun } from './starting.ts';
import { isDirect, isDismissed } from './view.ts';

export const isSpawned = ({ role, route }: Shift): boolean => role === 'executor' && route === 'spawn';

export const withLog = <R extends Run>(run: R, log: string | null): R =>
  log === null || run.logs.includes(log) ? run : { ...run, logs: [...run.logs, log] };

/** One token starts one subagent. Every other call that claims to be the handoff is denied. */
export function launchRequested(run: Run | null, { launchToken, call, agent, at }: EventOf<'launch_requested'>): Step {
  if (!isActive(run) || !isSpawned(run.shift) || run.shift.token !== launchToken || agent !== null) {
    return step(run, deny({ kind: 'bad_token' }));
  }
  const { shift } = run;
  if (shift.launched || (shift.call_id ?? call) !== call) return step(run, deny({ kind: 'already_launched' }));
  return step(
    { ...run, last_event_at: at, shift: { ...shift, call_id: call } },
    {
      type: 'launch',
      model: shift.executor?.model ?? run.executor.model,
      effort: shift.effort,
      inherits: shift.context === 'full',
    },
  );
}

export function launchSucceeded(run: ActiveRun, { call, agent, at }: EventOf<'launch_succeeded'>): Step {
  if (run.shift.call_id !== call || run.phase !== 'starting' || isDismissed(run, agent)) return step(run);
  return step(agent ? begun(run, at, { agent_id: agent }) : { ...run, shift: { ...run.shift, launched: true } });
}

function claimsShift(run: ActiveRun, { shiftToken, agent }: EventOf<'shift_started'>): boolean {
  const { shift } = run;
  const isOnRoot = shift.role !== 'executor' || shift.route === 'swap';
  if (agent === null) return isOnRoot && shiftToken === shift.token && run.phase === 'starting';
  if (isDirect(shift)) return shiftToken === shift.token;
  const isFree = (shift.agent_id ?? agent) === agent && !isDismissed(run, agent);
  return shift.call_id !== null && (shiftToken ?? shift.token) === shift.token && isFree;
}

export function shiftStarted(run: Run | null, event: EventOf<'shift_started'>): Step {
  const { agent, turn, log, at } = event;
  if (!isActive(run) || !claimsShift(run, event))
    return agent === null ? step(run, answer({ kind: 'handoff_gone' })) : step(run);
  const started = withLog(begun(run, at, { agent_id: agent, turn_id: turn, log }), log);
  return isDirect(run.shift) ? step(started) : step(started, instruct({ kind: 'brief' }));
}

/** The root has stopped while it owes the call that starts the executor. */
export function stoppedBeforeLaunch(run: ActiveRun, { at }: EventOf<'stopped'>): Step {
  const { shift, gate } = run;
  if (!isSpawned(shift) || shift.launched || isDirect(shift)) return step(run);
  if (shift.call_id !== null) return endShift(run, { kind: 'launch_refused', text: null }, at);
  if (gate.reminders >= MAX_REMINDERS) return endShift(run, { kind: 'not_launched' }, at);
  const reminded = withGate(run, { reminders: gate.reminders + 1 });
  return step(reminded, { type: 'request_launch', attempt: shift.attempt, token: shift.token });
}
