// The contents of files, kept as blobs in git directories of prewalk's own. Each of those also reads the objects of
// the user's repository, so a committed file needs no copy.
import {
  type BigIntStats,
  closeSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { runGit } from './command.ts';
import { onDisk, stampOf } from './paths.ts';
import { blobId, inStore, writePrivately } from './store.ts';

export const LINK = 0o120000;
export const MAX_COPIED_BYTES = 16 << 20;
/** A larger file than `MAX_COPIED_BYTES` can still come back from a commit. */
const MAX_COMMITTED_BYTES = 128 << 20;
const BATCH_BYTES = 16 << 20;

/** One state of a file. */
export interface Version {
  /** The blob id of its bytes as they are on disk. An unsaved version may have any text that tells it from others. */
  id: string;
  /** Its permission bits, or `LINK`. Git itself would keep only the bit for executing. */
  mode: number;
  size: number;
  /** The git directory that can give its bytes, as a path in the store. */
  gitDir: string;
  /** Why its bytes cannot be had. Only the user's own git can turn a `filtered` blob into the file. */
  unsaved?: 'too_large' | 'filtered' | 'unknown';
  /** Set where its bytes are the user's own object, which their git deletes once no commit holds it. */
  committed?: true;
}

export const isSame = (a: Version | null, b: Version | null): boolean => a?.id === b?.id && a?.mode === b?.mode;

export const unknownVersion = (gitDir: string): Version => ({
  id: 'unknown',
  mode: 0,
  size: 0,
  gitDir,
  unsaved: 'unknown',
});

export const modeOf = (stat: BigIntStats): number => (stat.isSymbolicLink() ? LINK : Number(stat.mode) & 0o7777);

export const gitModeOf = (mode: number): string => (mode === LINK ? '120000' : mode & 0o100 ? '100755' : '100644');

export const withCrlf = (bytes: Buffer): Buffer =>
  Buffer.from(bytes.toString('latin1').replace(/\r?\n/g, '\r\n'), 'latin1');

/** A git directory's name ends in the hash function that its ids use. */
export const algorithmOf = (gitDir: string): string => (basename(gitDir).endsWith('sha256') ? 'sha256' : 'sha1');

/** Makes a git directory that converts no file, whatever the project's attributes say. */
export function createGitDir(home: string, gitDir: string, userObjects: string | null): void {
  const folder = inStore(home, gitDir);
  if (existsSync(join(folder, 'HEAD'))) return;
  const format =
    algorithmOf(gitDir) === 'sha1' ? '' : 'repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n';
  writePrivately(join(folder, 'config'), `[core]\n${format}`);
  writePrivately(join(folder, 'info/attributes'), '* -filter -text -ident !diff !working-tree-encoding\n');
  writePrivately(join(folder, 'objects/info/alternates'), userObjects ? `${userObjects}\n` : '');
  mkdirSync(join(folder, 'refs'), { recursive: true, mode: 0o700 });
  writePrivately(join(folder, 'HEAD'), 'ref: refs/heads/none\n');
}

/** The variables that make git use one of prewalk's directories. */
export const usingGitDir = (home: string, gitDir: string): Record<string, string> => ({
  GIT_DIR: inStore(home, gitDir),
});

/**
 * Stores bytes as a loose object, and returns their id. `git hash-object` would skip what the user's repository has
 * for now, such as a staged file, and would change the times of the user's objects.
 */
export function writeBlob(home: string, gitDir: string, bytes: Buffer, flush = false): string {
  const id = blobId(bytes, algorithmOf(gitDir));
  const object = Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]);
  const packed = process.getBuiltinModule('node:zlib').deflateSync(object, { level: 1 });
  writePrivately(inStore(home, gitDir, 'objects', id.slice(0, 2), id.slice(2)), packed, flush);
  return id;
}

/** A link's bytes are its target. Returns null if the file cannot be read. */
export function readBytes(file: string, stat: BigIntStats): Buffer | null {
  try {
    if (stat.isSymbolicLink()) return readlinkSync(onDisk(file), 'buffer');
    const descriptor = openSync(onDisk(file), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      return readFileSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return null;
  }
}

/**
 * Identifies a file on disk, and returns its bytes unless they are too many to copy. If the file equals one of the
 * `known` versions, the result says where that one is kept.
 */
export function readVersion(
  file: string,
  stat: BigIntStats,
  gitDir: string,
  known: (Version | null | undefined)[],
): { version: Version; bytes: Buffer | null; isKnown: boolean } {
  const [mode, size] = [modeOf(stat), Number(stat.size)];
  const mayBeCommitted = known.some((version) => version?.committed && version.size === size);
  const bytes = size <= (mayBeCommitted ? MAX_COMMITTED_BYTES : MAX_COPIED_BYTES) ? readBytes(file, stat) : null;
  const id = bytes ? blobId(bytes, algorithmOf(gitDir)) : stampOf(stat);
  const match = known.find((version) => version?.id === id);
  const copy = size <= MAX_COPIED_BYTES ? bytes : null;
  const version: Version = match
    ? { ...match, mode }
    : { id, mode, size, gitDir, ...(!copy && { unsaved: 'too_large' }) };
  return { version, bytes: copy, isKnown: Boolean(match) };
}

/** Asks git for several blobs at once. One that is missing or damaged is left out. */
function fetchBlobs(home: string, gitDir: string, ids: string[]): Map<string, Buffer> {
  const found = new Map<string, Buffer>();
  if (!existsSync(inStore(home, gitDir, 'HEAD'))) return found;
  const options = { input: `${ids.join('\n')}\n`, env: usingGitDir(home, gitDir) };
  const output = runGit(inStore(home, gitDir), ['cat-file', '--buffer', '--batch=%(objectsize)'], options);
  let position = 0;
  for (const id of ids) {
    const start = output.indexOf('\n', position) + 1;
    const size = Number(output.toString('latin1', position, start));
    const bytes = size >= 0 ? output.subarray(start, start + size) : null;
    if (bytes && blobId(bytes, algorithmOf(gitDir)) === id) found.set(id, bytes);
    position = bytes ? start + size + 1 : start;
  }
  return found;
}

/**
 * Returns a function that gives the bytes of each of `versions`, or null where they cannot be had. If it is called in
 * their order, it seldom starts git and holds little in memory.
 */
export function readBlobs(home: string, versions: (Version | null)[]): (version: Version) => Buffer | null {
  const saved = versions.flatMap((version) => (version && !version.unsaved ? version : []));
  let batch = { gitDir: '', ids: new Set<string>(), blobs: new Map<string, Buffer>() };
  return (version) => {
    const { id, gitDir } = version;
    if (version.unsaved || version.size > MAX_COMMITTED_BYTES) return null;
    if (batch.gitDir !== gitDir || !batch.ids.has(id)) {
      const ids = new Set([id]);
      let bytes = version.size;
      for (const next of saved.slice(saved.indexOf(version) + 1).filter((each) => each.gitDir === gitDir)) {
        bytes += next.size;
        if (bytes > BATCH_BYTES) break;
        ids.add(next.id);
      }
      batch = { gitDir, ids, blobs: fetchBlobs(home, gitDir, [...ids]) };
    }
    return batch.blobs.get(id) ?? null;
  };
}
