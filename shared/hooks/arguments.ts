// What a hook process learns from its arguments and its environment. Its arguments are the host's process id and the
// kind of hook. Claude Code's module starts its process directly, and so passes no id.
import type { Shell } from '../machine/state/run.ts';

/** Stands in for the process id, which PowerShell 5.1 cannot cheaply tell. */
export const FROM_POWERSHELL = 'powershell';

export const isFromPowerShell = (): boolean => process.argv[2] === FROM_POWERSHELL;

export const hookKind = (): string => process.argv[3] ?? 'other';

/** A host gives its hooks the shell that it gives its model. */
export const hookShell = (): Shell['kind'] => (isFromPowerShell() ? 'powershell' : 'posix');

/**
 * Returns the host's process id. On Windows, Git Bash reports every parent as 1, so there it is null, or the id of the
 * `prewalk run` that the host cannot outlive.
 */
export function hostPid(): number | null {
  if (!process.argv[2]) return process.ppid;
  return process.platform === 'win32'
    ? Number(process.env.PREWALK_SCRIPT_PID) || null
    : Number(process.argv[2]) || null;
}

/**
 * Returns the id under which a session's run and note are stored. `prewalk run` sets PREWALK_SESSION for a conversation
 * that it copied to another server, so that the copy works on the original's run.
 */
export const storedSessionId = (hostSessionId: string): string => process.env.PREWALK_SESSION || hostSessionId;

/** Whether `prewalk run` started this session, so that no person is there to answer. */
export const isScriptSession = (): boolean => process.env.PREWALK_SCRIPT === '1';
