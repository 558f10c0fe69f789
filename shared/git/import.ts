// Opens the snapshots and undo records of versions 0.6 and 0.7, which kept a store of their own design.
// A snapshot becomes a tree when it is first needed.

import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../checks/digest.ts';
import { isObject, parseJson, readText } from '../system/files.ts';
import { GitDir, gitModeOf, LINK, readBlobs, unsavedId, type Version, withCrlf } from './blobs.ts';
import { joinFields, unlessGitFails } from './command.ts';
import { blobId, damaged, expired, inStore, randomName, writePrivately } from './store.ts';
import { createRoot, type Root, type Snapshot } from './tree.ts';

const IMPORTED_UNDOS = 'undo-imported';

/**
 * A file's old record. `id` starts with `stat-` if the file was not read. `blob` is its committed copy, line ends
 * apart.
 */
type OldEntry = { id: string; mode: number; blob?: string; unsaved?: true };
type OldFiles = [path: string, { now: OldEntry | null }][];
type OldBase = { head: string | null; modes: { plain: number; executable: number }; files: OldFiles };
type OldRoot = { root: string; base: string; files: OldFiles; unseen: string[]; joined?: object };
type OldSnapshot = { project: string; areas: OldRoot[] };
type OldVersion = OldEntry & { root: string };
type OldHistory = { path: string; file: string; steps: Record<'before' | 'after', OldVersion | null>[] };

/** Turns an old entry into a version, and gives git its bytes if they still exist. */
function importEntry(home: string, { gitDir }: Root, { id, mode, blob, unsaved }: OldEntry): Version {
  if (unsaved) return { id: unsavedId('not_saved', id, gitDir), mode, gitDir };
  const [committed, copy] = [blob ? { id: blob, mode, gitDir } : null, inStore(home, 'files', id)];
  if (committed && (blob === id || id.startsWith('stat-'))) return committed;
  const withLf = committed && readBlobs(home, [committed])(committed);
  const bytes = withLf ? withCrlf(withLf) : existsSync(copy) && readFileSync(copy);
  if (bytes) new GitDir(home, gitDir).writeBlob(bytes);
  return { id, mode, gitDir };
}

function readOldRecord<T>(home: string, folder: string, id: string): T {
  const text = readText(inStore(home, folder, id));
  if (text === null) throw expired();
  if (blobId(text) !== id) throw damaged(`${inStore(home, folder, id)} is not as it was written`);
  return JSON.parse(text);
}

/** Builds a root's tree from its three old layers: a commit, the files that differ from it, and later changes. */
function importRoot(home: string, store: string, old: OldRoot, ignored: string[]): Root {
  const { head, modes, files } = readOldRecord<OldBase>(home, 'bases', old.base);
  const root = { ...createRoot(home, store, old.root), usualModes: [modes.plain, modes.executable] };
  const [gitDir, inRoot] = [new GitDir(home, root.gitDir), (path: string): string => join(old.root, path)];
  const entries = [...new Map([...files, ...old.files])].map(([path, { now }]) => {
    if (!now) return `0 ${root.tree}\t${path}`;
    if (now.mode !== LINK && !root.usualModes.includes(now.mode)) root.modes[inRoot(path)] = now.mode;
    return `${gitModeOf(now.mode)} ${importEntry(home, root, now).id}\t${path}`;
  });
  const index = join(gitDir.folder, `index-${randomName()}`);
  if (head && !unlessGitFails(null, () => gitDir.run(['read-tree', head], { index })))
    throw damaged('the commit that it rests on is gone');
  gitDir.run(['update-index', '--replace', '-z', '--index-info'], { index, input: joinFields(entries) });
  const tree = String(gitDir.run(['write-tree', '--missing-ok'], { index, ownObjectsOnly: true })).trim();
  rmSync(index, { force: true });
  const repository =
    root.kind === 'checkout'
      ? { stamp: '', head, branch: null, merging: null, moves: Number.MAX_SAFE_INTEGER, staged: [] }
      : null;
  return { ...root, tree, ignored: ignored.map(inRoot), unseen: old.unseen.map(inRoot), repository };
}

/** Converts an old snapshot, and stores the result so that it is converted only once. */
export function importSnapshot(home: string, oldId: string): Snapshot {
  const { project, areas: oldRoots } = readOldRecord<OldSnapshot>(home, 'snapshots', oldId);
  const store = `run-imported${digest(project)}`;
  const id = `${store}/${oldId}`;
  const imported = parseJson(readText(inStore(home, `${id}.json`)));
  if (imported) return imported as Snapshot;
  const lists = parseJson(readText(inStore(home, 'ignored', oldId)));
  if (!Array.isArray(lists)) throw damaged('its list of ignored files is lost');
  const ignored = new Map<string, string[]>(lists);
  const snapshot: Snapshot = {
    id,
    takenAt: statSync(inStore(home, 'snapshots', oldId)).mtimeMs,
    project,
    folders: [project, ...oldRoots.flatMap(({ root, joined }) => (joined ? root : []))],
    roots: oldRoots.map((old) => importRoot(home, store, old, ignored.get(old.root) ?? [])),
    gitFault: null,
    isImported: true,
  };
  writePrivately(inStore(home, `${id}.json`), JSON.stringify(snapshot));
  return snapshot;
}

export const oldUndoFile = (home: string, run: string): string => inStore(home, 'undo', blobId(JSON.stringify(run)));

/** Converts the undos that an older version recorded for a run. Returns null if there are none. */
export function importUndos(home: string, run: string) {
  const text = readText(oldUndoFile(home, run));
  if (text === null) return null;
  const record = parseJson(text);
  if (!isObject(record) || record.id !== blobId(JSON.stringify(record.journal ?? null)))
    throw damaged(`${oldUndoFile(home, run)}, the record of the last undo, is not as it was written`);
  const { undos, unfinished } = record.journal as { undos: OldHistory[][]; unfinished: string | null };
  const roots = new Map<string, Root>();
  const convert = (old: OldVersion | null): Version | null => {
    if (old && !roots.has(old.root)) roots.set(old.root, createRoot(home, IMPORTED_UNDOS, old.root));
    return old && importEntry(home, roots.get(old.root) as Root, old);
  };
  const convertHistory = ({ path, file, steps }: OldHistory) => ({
    path,
    file,
    steps: steps.map(({ before, after }) => ({ before: convert(before), after: convert(after) })),
  });
  return { undos: undos.map((histories) => histories.map(convertHistory)), unfinished };
}
