// Opens the snapshots and undo records of versions 0.6 and 0.7, which kept a store of their own design.
// A snapshot becomes a tree when it is first needed.

import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../checks/digest.ts';
import { isObject, parseJson, readText } from '../system/files.ts';
import { GitDir, gitModeOf, LINK, readBlobs, unsavedId, type Version, withCrlf } from './blobs.ts';
import { joinFields, unlessGitFails } from './command.ts';
import { blobId, damaged, expired, inStore, randomName, writePrivately } from './store.ts';
import type { Snapshot } from './tree.ts';
import { createRoot, type Root } from './tree.ts';

const IMPORTED_UNDOS = 'undo-imported';

/** `id` starts with `stat-` if the file was not read. `blob` is a committed blob that equals it but for line ends. */
type OldEntry = { id: string; mode: number; blob?: string; unsaved?: true };
type OldFiles = [path: string, { now: OldEntry | null }][];
type OldBase = { head: string | null; modes: { plain: number; executable: number }; files: OldFiles };
type OldArea = { root: string; base: string; files: OldFiles; unseen: string[]; joined?: object };
type OldVersion = OldEntry & { root: string };
type OldTrail = { path: string; file: string; steps: Record<'before' | 'after', OldVersion | null>[] };

/** Makes sure that git has the bytes of an old entry, as far as they can still be had. */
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

/** An old snapshot has three layers for each root: a commit, the files that differ from it, and later changes. */
function importArea(home: string, store: string, area: OldArea, ignored: string[]): Root {
  const { head, modes, files } = readOldRecord<OldBase>(home, 'bases', area.base);
  const root = { ...createRoot(home, store, area.root), usualModes: [modes.plain, modes.executable] };
  const [gitDir, inRoot] = [new GitDir(home, root.gitDir), (path: string): string => join(area.root, path)];
  const entries = [...new Map([...files, ...area.files])].map(([path, { now }]) => {
    if (!now) return `0 ${root.tree}\t${path}`;
    if (now.mode !== LINK && !root.usualModes.includes(now.mode)) root.modes[inRoot(path)] = now.mode;
    return `${gitModeOf(now.mode)} ${importEntry(home, root, now).id}\t${path}`;
  });
  const index = join(gitDir.folder, `index-${randomName()}`);
  if (head && !unlessGitFails(null, () => gitDir.run(['read-tree', head], { index })))
    throw damaged('the commit that it rests on is gone');
  gitDir.run(['update-index', '--replace', '-z', '--index-info'], { index, input: joinFields(entries) });
  const tree = String(gitDir.run(['write-tree', '--missing-ok'], { index, alone: true })).trim();
  rmSync(index, { force: true });
  const repository =
    root.kind === 'checkout'
      ? { stamp: '', head, branch: null, merging: null, moves: Number.MAX_SAFE_INTEGER, staged: [] }
      : null;
  return { ...root, tree, ignored: ignored.map(inRoot), unseen: area.unseen.map(inRoot), repository };
}

export function importSnapshot(home: string, oldId: string): Snapshot {
  const { project, areas } = readOldRecord<{ project: string; areas: OldArea[] }>(home, 'snapshots', oldId);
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
    folders: [project, ...areas.flatMap(({ root, joined }) => (joined ? root : []))],
    roots: areas.map((area) => importArea(home, store, area, ignored.get(area.root) ?? [])),
    gitFault: null,
    isImported: true,
  };
  writePrivately(inStore(home, `${id}.json`), JSON.stringify(snapshot));
  return snapshot;
}

export const oldUndoFile = (home: string, run: string): string => inStore(home, 'undo', blobId(JSON.stringify(run)));

/** The undos of a run that can still be taken back, or null if an older version recorded none. */
export function importUndos(home: string, run: string) {
  const text = readText(oldUndoFile(home, run));
  if (text === null) return null;
  const record = parseJson(text);
  if (!isObject(record) || record.id !== blobId(JSON.stringify(record.journal ?? null)))
    throw damaged(`${oldUndoFile(home, run)}, the record of the last undo, is not as it was written`);
  const { undos, unfinished } = record.journal as { undos: OldTrail[][]; unfinished: string | null };
  const roots = new Map<string, Root>();
  const convert = (old: OldVersion | null): Version | null => {
    if (old && !roots.has(old.root)) roots.set(old.root, createRoot(home, IMPORTED_UNDOS, old.root));
    return old && importEntry(home, roots.get(old.root) as Root, old);
  };
  const convertTrail = ({ path, file, steps }: OldTrail) => ({
    path,
    file,
    steps: steps.map(({ before, after }) => ({ before: convert(before), after: convert(after) })),
  });
  return { undos: undos.map((trails) => trails.map(convertTrail)), unfinished };
}
