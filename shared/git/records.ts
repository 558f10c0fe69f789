// How a snapshot is stored. It lists only the files that may differ from the copied indexes, so it is small however
// large the project is. A run's later snapshots store only what differs from its first.
import { dirname } from 'node:path';
import { digest } from '../checks/digest.ts';
import { readText } from '../files.ts';
import type { Version } from './blobs.ts';
import type { Root } from './roots.ts';
import { damaged, expired, inStore, writePrivately } from './store.ts';

/** A file that snapshots follow. Once one snapshot of a run has it, all later ones do. */
export interface FollowedFile {
  /** What it was in every snapshot that does not list it. Null means that there was no file. */
  first: Version | null;
  now: Version | null;
  /** While the file has this stamp, it need not be read again. */
  stamp: string | null;
  changedAt?: number;
  tracked?: true;
  /** Git ignored it when it was first seen, so it may hold secrets. */
  ignored?: true;
  /** It differed from HEAD when it was first seen. */
  uncommitted?: true;
  /** Its latest change came from a pull or a switch of branch: all of that change, or a part. */
  pulled?: 'all' | 'part';
}

export interface Snapshot {
  /** The run's folder in the store, a slash, and the name of the record. */
  id: string;
  takenAt: number;
  project: string;
  /** The folders that count as the project: its own, those added to the session, and worktrees that it entered. */
  folders: string[];
  roots: Root[];
  /** By absolute path. */
  files: Map<string, FollowedFile>;
  /** Why git could not be used. Only the files that editing tools name are followed then. */
  gitFault: string | null;
}

type Rows = [string, FollowedFile][];

/** `roots` and `firstFiles` name other records, which most snapshots of a run share. */
type Stored = Omit<Snapshot, 'id' | 'roots' | 'files'> & { roots: string; firstFiles: string; files: Rows };

function writeRecord(home: string, store: string, record: unknown): string {
  const text = JSON.stringify(record);
  const id = `${store}/${digest(text)}`;
  writePrivately(inStore(home, `${id}.json`), text);
  return id;
}

function readRecord<T>(home: string, id: string): T {
  if (!/^run-\w+\/\w+$/.test(id)) throw damaged('its id is not one that prewalk gives');
  const file = inStore(home, `${id}.json`);
  const text = readText(file);
  if (text === null) throw expired();
  if (!id.endsWith(`/${digest(text)}`)) throw damaged(`${file} is not as it was written`);
  return JSON.parse(text);
}

/** Reads and writes snapshots. It remembers what it has read, so make a new one for each command or event. */
export class SnapshotRecords {
  readonly home: string;
  private readonly read = new Map<string, unknown>();

  constructor(home: string) {
    this.home = home;
  }

  private record<T>(id: string): T {
    if (!this.read.has(id)) this.read.set(id, readRecord(this.home, id));
    return this.read.get(id) as T;
  }

  open(id: string): Snapshot {
    const { roots, firstFiles, files, ...rest } = this.record<Stored>(id);
    return { ...rest, id, roots: this.record(roots), files: new Map([...this.record<Rows>(firstFiles), ...files]) };
  }

  /** Returns the snapshot with its id. `previous` is the last snapshot in the same folder of the store, if any. */
  write(store: string, snapshot: Omit<Snapshot, 'id'>, previous: string | null): Snapshot {
    const before = previous !== null && dirname(previous) === store ? this.record<Stored>(previous) : null;
    const firstFiles = before?.firstFiles ?? writeRecord(this.home, store, [...snapshot.files]);
    const first = new Map(before ? this.record<Rows>(firstFiles) : snapshot.files);
    const files = [...snapshot.files].filter(([file, followed]) => first.get(file) !== followed);
    const hasSameRoots = before && JSON.stringify(this.record(before.roots)) === JSON.stringify(snapshot.roots);
    const roots = hasSameRoots ? before.roots : writeRecord(this.home, store, snapshot.roots);
    const stored: Stored = { ...snapshot, roots, firstFiles, files };
    const isUnchanged = before && JSON.stringify({ ...stored, takenAt: before.takenAt }) === JSON.stringify(before);
    return isUnchanged ? this.open(previous as string) : { ...snapshot, id: writeRecord(this.home, store, stored) };
  }
}
