// The one lock that every process takes before it writes the state, a note or the history.
import { lstatSync, mkdirSync, rmdirSync, rmSync, utimesSync } from 'node:fs';
import { lockSync } from 'proper-lockfile';
import { codeOf, UserError } from '../system/errors.ts';
import { lockFolder } from './paths.ts';
import { pause, retryWhileBusy } from './write.ts';

/** A lock this old was left by a process that died. No write takes so long, and a hook has time to wait for it. */
const ABANDONED_AFTER_MS = 5000;
const GIVE_UP_AFTER_MS = 20_000;
const LONGEST_PAUSE_MS = 150;

type Release = () => void;

/** Removes the lock. It should be an empty folder, but a backup tool or a file manager may have left anything there. */
function removeLock(lock: string): void {
  try {
    rmdirSync(lock);
  } catch {
    rmSync(lock, { recursive: true, force: true });
  }
}

/** `fs` is given because the library would otherwise copy all of Node's, which loads streams in every hook. */
const LOCK_OPTIONS = {
  fs: { mkdirSync, rmdirSync: removeLock, statSync: lstatSync, utimesSync },
  realpath: false,
  update: 1000,
  onCompromised: (): void => {},
};

function tryLock(folder: string, stale: number): Release | null {
  try {
    return retryWhileBusy(() => lockSync(folder, { ...LOCK_OPTIONS, lockfilePath: folder, stale }));
  } catch (error) {
    if (codeOf(error) === 'ELOCKED') return null;
    throw error;
  }
}

function isAbandoned(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > ABANDONED_AFTER_MS;
}

/**
 * Removes an abandoned lock while holding a second lock. With the library's own takeover, one waiting process could
 * remove the lock that another has just taken.
 */
function removeIfAbandoned(folder: string): void {
  if (!isAbandoned(folder)) return;
  const release = tryLock(`${folder}-takeover`, ABANDONED_AFTER_MS);
  if (!release) return;
  try {
    if (isAbandoned(folder)) removeLock(folder);
  } finally {
    release();
  }
}

/** Waits for the lock, and returns the function that releases it. */
export function acquireLock(home: string): Release {
  const folder = lockFolder(home);
  const deadline = Date.now() + GIVE_UP_AFTER_MS;
  mkdirSync(home, { recursive: true });
  // The pauses grow, so that many waiting processes do not take the processor from the one that holds the lock.
  for (let wait = 10; ; wait = Math.min(wait * 1.3, LONGEST_PAUSE_MS)) {
    const release = tryLock(folder, Infinity);
    if (release) return release;
    if (Date.now() > deadline) throw new UserError(`${folder} stayed locked by another process. Try again.`);
    removeIfAbandoned(folder);
    pause(wait * (1 + Math.random()));
  }
}

export function withLock<T>(home: string, work: () => T): T {
  const release = acquireLock(home);
  try {
    return work();
  } finally {
    release();
  }
}
