import { appendFileSync, mkdirSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../errors.ts';
import { parseJson, readText } from '../files.ts';
import { SNAPSHOTS_FOLDER } from '../store/paths.ts';
import { cannotWrite } from '../store/write.ts';
import { KEPT_DAYS, MAX_STORE_BYTES } from './limits.ts';

export class LostSnapshot extends UserError {}

export type Shelf = 'snapshots' | 'ignored' | 'bases' | 'files' | 'seen' | 'undo' | 'patches';
export type Algorithm = 'sha1' | 'sha256';

export const BLOCK = 4096;

export const storeFolder = (home: string): string => join(home, SNAPSHOTS_FOLDER);
export const stored = (home: string, shelf: Shelf, name = ''): string => join(storeFolder(home), shelf, name);

/** One byte for each block in the store: parallel writers append to it, and its size tells the total at once. */
export const tallyFile = (home: string): string => join(storeFolder(home), 'tally');
export const storeBytes = (home: string): number =>
  (statSync(tallyFile(home), { throwIfNoEntry: false })?.size ?? 0) * BLOCK;

export const hasRoom = (home: string, bytes: number): boolean => storeBytes(home) + bytes <= MAX_STORE_BYTES;

export const damaged = (what: string): LostSnapshot => new LostSnapshot(`A snapshot is damaged: ${what}.`);

/** The id that git would give these bytes, so that a file compares with a commit's copy unread. */
export function blobId(bytes: Buffer, algorithm: Algorithm = 'sha1'): string {
  const hash = process.getBuiltinModule('node:crypto').createHash(algorithm);
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

export const hasId = (bytes: Buffer, id: string): boolean => blobId(bytes, id.length > 40 ? 'sha256' : 'sha1') === id;

/** Whole or not at all, and safe without a lock. `flush` is for what must outlast a power cut. */
export function put(home: string, shelf: Shelf, name: string, content: Buffer | string, flush = false): string {
  const file = stored(home, shelf, name);
  const temporary = `${file}.${process.pid}-${Math.random().toString(36).slice(2)}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    const replaced = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    try {
      writeFileSync(temporary, content, { mode: 0o600, flush });
      renameSync(temporary, file);
    } finally {
      rmSync(temporary, { force: true });
    }
    const blocks = Math.ceil(Buffer.byteLength(content) / BLOCK) - Math.ceil(replaced / BLOCK);
    if (blocks > 0) appendFileSync(tallyFile(home), Buffer.alloc(blocks));
    return file;
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

/** Starts a stored file's time again. False if it is not there at this size. */
export function renew(home: string, shelf: Shelf, name: string, size: number): boolean {
  const file = stored(home, shelf, name);
  try {
    if (statSync(file).size !== size) return false;
    utimesSync(file, new Date(), new Date());
    return true;
  } catch {
    return false;
  }
}

export const recordId = (record: unknown): string => blobId(Buffer.from(JSON.stringify(record)));

export function putRecord(home: string, shelf: Shelf, record: unknown): string {
  const id = recordId(record);
  put(home, shelf, id, JSON.stringify(record));
  return id;
}

/** `verify` loads node:crypto, which a hook that finds no change does without. */
export function openRecord<T>(home: string, shelf: Shelf, id: string, verify: boolean): T {
  if (!/^[0-9a-f]{40}$/.test(id)) throw damaged('its id is not one that prewalk gives');
  const file = stored(home, shelf, id);
  const text = readText(file);
  if (text === null)
    throw new LostSnapshot(`A snapshot has expired or was deleted. Snapshots are kept for ${KEPT_DAYS} days at most.`);
  const record = parseJson(text);
  if (!record || (verify && !hasId(Buffer.from(text), id))) throw damaged(`${file} is not as it was written`);
  return record as T;
}
