// Finds out whether an attempt has ended without any hook reporting it, as when the host crashed.

import type { Report } from '../machine/events.ts';
import { awaitsManualSwitch } from '../machine/facts/view.ts';
import { agentOf } from '../machine/state/attempt.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { codeOf } from '../system/errors.ts';
import { readText } from '../system/files.ts';
import type { HostRecords } from './host.ts';

/** Whether a process is running. A zombie is not: it has ended, but in a container its parent may never collect it. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0) && !/\) Z [^)]*$/.test(readText(`/proc/${pid}/stat`) ?? '');
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

/** Returns the event that ends the current attempt, if the host's logs or its exit prove that it is over. */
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
  if (logged) return { type: 'worker_gone', attemptToken, reason: logged };
  if (host_pid === null || isAlive(host_pid)) return null;
  return { type: 'worker_gone', attemptToken, reason: { kind: 'gone', text: 'the host exited during the attempt' } };
}
