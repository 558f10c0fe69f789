// Replaces files so that a crash or a full disk never leaves half of one.
import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { codeOf, messageOf, UserError } from '../system/errors.ts';

const WINDOWS_RETRIES = 40;
const BUSY_CODES = ['EPERM', 'EBUSY', 'EACCES'];

/** Blocks the process for this long. */
export function pause(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/**
 * Runs `work`, and on Windows retries it for a second. Windows refuses to replace a file, or to make a folder again,
 * while a reader or a virus scanner has the old one open.
 */
export function retryWhileBusy<T>(work: () => T, platform: string = process.platform): T {
  for (let left = platform === 'win32' ? WINDOWS_RETRIES : 0; ; left--) {
    try {
      return work();
    } catch (error) {
      if (left === 0 || !BUSY_CODES.includes(codeOf(error) ?? '')) throw error;
      pause(25);
    }
  }
}

const CAUSES: Record<string, string> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'the file size limit was reached',
  EROFS: 'the file system is read-only',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
};

export const causeOf = (error: unknown): string => CAUSES[codeOf(error) ?? ''] ?? messageOf(error);

export function cannotWrite(file: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  return new UserError(`Cannot write ${file}: ${causeOf(error)}. What was stored is unchanged.`);
}

/** Removes the temporary files, named `<name>.<digits>`, that killed writers left. This is safe only under the lock. */
function removeLeftovers(file: string): void {
  const prefix = `${basename(file)}.`;
  for (const name of readdirSync(dirname(file))) {
    const isLeftover = name.startsWith(prefix) && /^\d+$/.test(name.slice(prefix.length));
    if (isLeftover) rmSync(join(dirname(file), name), { force: true });
  }
}

/** Replaces a file whole or not at all. A link is followed, and with no `mode` the file keeps its own. */
export function writeWhole(file: string, content: string, mode?: number): void {
  // The library treats a partial write as a success, so it only makes and renames the file. `appendFileSync` writes the
  // text, and throws if it cannot write all of it.
  const tmpfileCreated = (temporary: string): void => appendFileSync(temporary, content);
  retryWhileBusy(() => writeFileAtomic.sync(file, '', { mode, tmpfileCreated }));
}

/** Replaces one of prewalk's own files, and makes it private. The caller holds the lock. */
export function replaceFile(file: string, content: string): void {
  try {
    removeLeftovers(file);
    writeWhole(file, content, 0o600);
  } catch (error) {
    throw cannotWrite(file, error);
  }
}
