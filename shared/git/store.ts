// The private folder that holds the snapshots. Each run and each undo has a subfolder, which expires as a whole.
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SNAPSHOTS_FOLDER } from '../store/paths.ts';
import { cannotWrite } from '../store/write.ts';
import { UserError } from '../system/errors.ts';

export const KEPT_DAYS = 7;
const HOUR_MS = 3_600_000;
/** Above this size the oldest runs lose their snapshots early. */
const CROWDED_BYTES = 768 << 20;
/** Versions 0.6 and 0.7 kept the data of all runs in these folders, so the folders expire together. */
const OLD_FOLDERS = ['snapshots', 'ignored', 'bases', 'files', 'seen', 'undo', 'patches', 'tally'];

export class LostSnapshot extends UserError {}

export const damaged = (what: string): LostSnapshot => new LostSnapshot(`A snapshot is damaged: ${what}.`);

/** Calls `read`, and returns `otherwise` if a snapshot that it needs has expired or is damaged. */
export function unlessLost<T>(otherwise: T, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof LostSnapshot) return otherwise;
    throw error;
  }
}

export const expired = (): LostSnapshot =>
  new LostSnapshot(`A snapshot has expired or was deleted. Snapshots are kept for ${KEPT_DAYS} days at most.`);

export const storeFolder = (home: string): string => join(home, SNAPSHOTS_FOLDER);

export const inStore = (home: string, ...path: string[]): string => join(storeFolder(home), ...path);

/** Whether this is the id of a snapshot that version 0.6 or 0.7 took. */
export const isOldSnapshot = (id: string): boolean => /^[0-9a-f]{40}$/.test(id);

export const randomName = (): string => Math.random().toString(36).slice(2).padEnd(8, '0');

/** The id that git gives these bytes. */
export function blobId(bytes: Buffer | string, algorithm = 'sha1'): string {
  const hash = process.getBuiltinModule('node:crypto').createHash(algorithm);
  return hash
    .update(`blob ${Buffer.byteLength(bytes)}\0`)
    .update(bytes)
    .digest('hex');
}

/** Writes a file that only the user can read, whole or not at all. `flush` is for what must outlast a power cut. */
export function writePrivately(file: string, content: Buffer | string, flush = false): string {
  const temporary = `${file}.${randomName()}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    try {
      writeFileSync(temporary, content, { mode: 0o600, flush });
      renameSync(temporary, file);
    } finally {
      rmSync(temporary, { force: true });
    }
    return file;
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

/** Saves a file for a person or a model to read, such as a check's long output, and returns its path. */
export const saveForReading = (home: string, name: string, content: Buffer | string): string =>
  writePrivately(
    inStore(home, `${blobId(content).slice(0, 12)}-${name.replace(/[^\w.-]/g, '_').slice(-100)}`),
    content,
  );

function sizeOf(path: string): number {
  const stat = statSync(path, { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return stat?.size ?? 0;
  return readdirSync(path).reduce((sum, name) => sum + sizeOf(join(path, name)), 0);
}

/**
 * Deletes what is older than `KEPT_DAYS`. If the store is crowded, the oldest runs go early. The runs of the snapshots
 * in `inUse` are always kept.
 */
export function expireSnapshots(home: string, now: number, inUse: string[]): void {
  if (!existsSync(storeFolder(home))) return;
  const kept = new Set(inUse.flatMap((id) => (isOldSnapshot(id) ? OLD_FOLDERS : dirname(id))));
  const ageOf = (name: string): number =>
    now - (statSync(inStore(home, name), { throwIfNoEntry: false })?.mtimeMs ?? 0);
  const entries = readdirSync(storeFolder(home)).map((name) => ({
    name,
    age: OLD_FOLDERS.includes(name) ? Math.min(...OLD_FOLDERS.map(ageOf)) : ageOf(name),
  }));
  try {
    let bytes = 0;
    for (const { name, age } of entries.sort((a, b) => a.age - b.age)) {
      bytes += sizeOf(inStore(home, name));
      // An undo's folder may hold the only copy of a file, and a very new folder may belong to a run that is starting.
      const mayGoEarly = age > HOUR_MS && !name.startsWith('undo-') && !OLD_FOLDERS.includes(name);
      const isDue = age > KEPT_DAYS * 24 * HOUR_MS || (mayGoEarly && bytes > CROWDED_BYTES);
      if (isDue && !kept.has(name)) rmSync(inStore(home, name), { recursive: true, force: true });
    }
    if (readdirSync(storeFolder(home)).length === 0) rmdirSync(storeFolder(home));
  } catch (error) {
    throw cannotWrite(storeFolder(home), error);
  }
}
