import type { Report } from '../machine/events.ts';
import { awaitsManualSwitch } from '../machine/facts/view.ts';
import { agentOf } from '../machine/state/attempt.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { codeOf } from '../system/errors.ts';
import { readText } from '../system/files.ts';
import type { HostRecords } from './host.ts';

/** A process that has ended stays listed until its parent collects it, which in a container may never happen. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0) && !/\) Z [^)]*$/.test(readText(`/proc/${pid}/stat`) ?? '');
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** The report that the host's own records justify for a shift that has ended unheard, if any. */
export function proofOfEnd(host: HostRecords, run: Run | null): Report | null {
  if (!isActive(run) || awaitsManualSwitch(run)) return null;
  const { host_pid, token: attemptToken } = run.attempt;
  const agent = agentOf(run.attempt);
  const logged = host.endInLogs(run);
  if (logged?.kind === 'finished') {
    const { cwd, kind: shell } = run.shell;
    return {
      type: 'stopped',
      agent,
      message: logged.message,
      cwd: cwd || (run.project ?? ''),
      jobs: [],
      planMode: false,
      canRunChecks: false,
      shell,
      isLast: true,
    };
  }
  const hostExited = host_pid !== null && !isAlive(host_pid);
  const reason =
    logged ?? (hostExited ? ({ kind: 'gone', text: 'the host exited during the attempt' } as const) : null);
  return reason && { type: 'worker_gone', attemptToken, reason };
}
