import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { codeOf, messageOf, UserError } from '../errors.ts';
import { onceFree } from './busy.ts';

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

/** A killed writer leaves `<name>.<digits>` behind. Safe only under the lock. */
function sweepLitter(file: string): void {
  const prefix = `${basename(file)}.`;
  for (const name of readdirSync(dirname(file))) {
    const isLitter = name.startsWith(prefix) && /^\d+$/.test(name.slice(prefix.length));
    if (isLitter) rmSync(join(dirname(file), name), { force: true });
  }
}

/** Replaces a file whole or not at all. A link is followed, and with no `mode` the file keeps its own. */
export function writeWhole(file: string, pieces: (string | Buffer)[], mode?: number): void {
  // The library takes a short write for a success; `appendFileSync` throws on one.
  const tmpfileCreated = (temporary: string): void => {
    for (const piece of pieces) appendFileSync(temporary, piece);
  };
  onceFree(() => writeFileAtomic.sync(file, '', { mode, tmpfileCreated }));
}

/** For prewalk's own files. The caller holds the lock. */
export function replaceFile(file: string, ...pieces: (string | Buffer)[]): void {
  try {
    sweepLitter(file);
    writeWhole(file, pieces, 0o600);
  } catch (error) {
    throw cannotWrite(file, error);
  }
}
