import { codeOf } from '../errors.ts';
import type { Happening } from '../machine/events.ts';
import { awaitsManualSwitch, isActive, type Run } from '../machine/run.ts';
import type { HostRecords } from '../runtime/host.ts';

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** The event that the host's own records justify for an executor that has ended unheard, if any. */
export function proofOfEnd(host: HostRecords, run: Run | null): Happening | null {
  if (!isActive(run) || awaitsManualSwitch(run)) return null;
  const { host_pid, token } = run.attempt;
  const hostExited = host_pid !== null && !isAlive(host_pid);
  const gone =
    host.endInLogs(run) ?? (hostExited ? { reason: 'the host exited during the attempt', byUser: true } : null);
  return gone && { type: 'executor_gone', token, ...gone };
}
