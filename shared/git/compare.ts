// Which files differ between two snapshots of a run.
import { dirname } from 'node:path';
import { isSame, type Version } from './blobs.ts';
import { importSnapshot, importVersion } from './import.ts';
import { isCovered, pathFrom } from './paths.ts';
import type { FollowedFile, Snapshot, SnapshotRecords } from './records.ts';
import { expired, isOldSnapshot } from './store.ts';

/** A change of one file. Null means that there is no file. */
export interface Step {
  before: Version | null;
  after: Version | null;
}

export interface FileChange extends Step, Pick<FollowedFile, 'changedAt' | 'pulled'> {
  /** The path from the project's folder, with forward slashes. */
  path: string;
  /** The absolute path. */
  file: string;
  tracked: boolean;
  ignored: boolean;
  /** It is in none of the folders that count as the project. */
  outside: boolean;
}

export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

/** Throws `LostSnapshot` if it has expired or is damaged. */
export const openSnapshot = (records: SnapshotRecords, id: string): Snapshot =>
  isOldSnapshot(id) ? importSnapshot(records.home, id) : records.open(id);

/** A snapshot of an older version lists every file that it could see, and says nothing of the rest. */
function blindSpotsOf({ id, roots }: Snapshot): (file: string) => boolean {
  if (!isOldSnapshot(id)) return () => false;
  const hidden = new Set(roots.flatMap((root) => [...root.ignored, ...root.unseen]));
  const folders = new Set(roots.map(({ folder }) => folder));
  return (file) => isCovered(hidden, file) || !isCovered(folders, file);
}

/** The changes from one snapshot to a later one, sorted by path. */
export function compareSnapshots(home: string, from: Snapshot, to: Snapshot): FileChange[] {
  // A snapshot that started afresh cannot be compared with those before it.
  if (!isOldSnapshot(from.id) && dirname(from.id) !== dirname(to.id)) throw expired();
  const [wasHidden, isHidden] = [blindSpotsOf(from), blindSpotsOf(to)];
  const folders = new Set(to.folders);
  const changes: FileChange[] = [];
  for (const file of isOldSnapshot(to.id) ? new Set([...from.files.keys(), ...to.files.keys()]) : to.files.keys()) {
    const [was, is] = [from.files.get(file), to.files.get(file)];
    const [before, after] = [was ? was.now : (is?.first ?? null), is?.now ?? null];
    if (isSame(before, after) || (!is && isHidden(file)) || (!was && isOldSnapshot(to.id) && wasHidden(file))) continue;
    changes.push({
      path: pathFrom(to.project, file),
      file,
      before: importVersion(home, before),
      after: importVersion(home, after),
      tracked: Boolean(was?.tracked || is?.tracked),
      ignored: Boolean(is?.ignored),
      outside: !isCovered(folders, file),
      changedAt: is?.changedAt,
      pulled: is?.pulled,
    });
  }
  return changes.sort(byPath);
}

export const changesBetween = (records: SnapshotRecords, from: string, to: string): FileChange[] =>
  compareSnapshots(records.home, openSnapshot(records, from), openSnapshot(records, to));
