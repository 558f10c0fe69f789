// The one lock that every process takes before it writes the state, a note or the history.
import { lstatSync, mkdirSync, rmdirSync, rmSync, utimesSync } from 'node:fs';
import { lockSync } from 'proper-lockfile';
import { codeOf, UserError } from '../system/errors.ts';
import { lockFolder } from './paths.ts';
import { onceFree, pause } from './write.ts';

/** A lock this old was left by a dead process. No write takes so long, and a hook can still wait for it in time. */
const DEAD_AFTER_MS = 5000;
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
    return onceFree(() => lockSync(folder, { ...LOCK_OPTIONS, lockfilePath: folder, stale }));
  } catch (error) {
    if (codeOf(error) === 'ELOCKED') return null;
    throw error;
  }
}

function isDead(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return stats !== undefined && Math.abs(Date.now() - stats.mtimeMs) > DEAD_AFTER_MS;
}

/** Removes a dead lock, under a second lock. With the library's own takeover, one waiter can remove another's fresh lock. */
function removeIfDead(folder: string): void {
  if (!isDead(folder)) return;
  const release = tryLock(`${folder}-takeover`, DEAD_AFTER_MS);
  if (!release) return;
  try {
    if (isDead(folder)) removeLock(folder);
  } finally {
    release();
  }
}

export function acquireLock(home: string): Release {
  const folder = lockFolder(home);
  const deadline = Date.now() + GIVE_UP_AFTER_MS;
  mkdirSync(home, { recursive: true });
  // The pauses grow, so that many waiting processes do not take the processor from the one that holds the lock.
  for (let wait = 10; ; wait = Math.min(wait * 1.3, LONGEST_PAUSE_MS)) {
    const release = tryLock(folder, Infinity);
    if (release) return release;
    if (Date.now() > deadline) throw new UserError(`${folder} stayed locked by another process. Try again.`);
    removeIfDead(folder);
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
