import { existsSync, writeFileSync } from 'node:fs';
import { heartbeatFile, noteFile } from '../store/paths.ts';
import { hookKind } from './hook-arguments.ts';

function beat(home: string): void {
  try {
    writeFileSync(heartbeatFile(home), '');
  } catch {
    // The doctor reports a folder that cannot be written.
  }
}

/** gate.sh's job, for a hook that PowerShell started. Node runs already, so this only keeps idle sessions off the lock. */
export function passesLateGate(home: string, session: string, isCommandOrLaunch: boolean): boolean {
  if (process.env.PREWALK_HEADLESS) return false;
  const mayBegin = ['start', 'prompt'].includes(hookKind());
  if (mayBegin) beat(home);
  return mayBegin || isCommandOrLaunch || existsSync(noteFile(home, session));
}
