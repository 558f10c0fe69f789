// Opens the snapshots and undo records of versions 0.6 and 0.7, which kept a store of their own design.
// Their contents move into a git directory as they are needed.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../checks/digest.ts';
import { isObject, parseJson, readText } from '../files.ts';
import { createGitDir, LINK, readBlobs, unknownVersion, type Version, withCrlf, writeBlob } from './blobs.ts';
import { listWithGit, unlessGitFails } from './command.ts';
import { commonDirectoryOf } from './paths.ts';
import type { FollowedFile, Snapshot } from './records.ts';
import type { Root } from './roots.ts';
import { blobId, damaged, expired, inStore } from './store.ts';

/** `id` starts with `stat-` if the file was not read. `blob` is a committed blob that equals it but for line ends. */
type OldEntry = { id: string; mode: number; blob?: string; unsaved?: true };
type OldFiles = [path: string, { now: OldEntry | null; tracked: boolean; uncommitted: boolean }][];
type OldBase = { head: string | null; modes: { plain: number; executable: number }; files: OldFiles };
type OldArea = { root: string; inGit: boolean; base: string; files: OldFiles; unseen: string[]; joined?: object };
type OldVersion = OldEntry & { root: string };
type OldTrail = { path: string; file: string; steps: Record<'before' | 'after', OldVersion | null>[] };

/** A version whose bytes are still in the old store, or are a committed blob with other line ends. */
type Pending = Version & { pending?: { crlfOf: string | null } };

/** It lies in one of the old folders, and so expires with them. */
function gitDirFor(home: string, root: string, id: string): string {
  const gitDir = `seen/${digest(root)}.${id.length === 64 ? 'sha256' : 'sha1'}`;
  const common = commonDirectoryOf(root);
  createGitDir(home, gitDir, common && join(common, 'objects'));
  return gitDir;
}

function convertEntry({ id, mode, blob, unsaved }: OldEntry, gitDir: string, size = 0): Pending {
  if (unsaved) return id === 'stat-unknown' ? unknownVersion(gitDir) : { id, mode, size, gitDir, unsaved: 'too_large' };
  if (blob && (blob === id || id.startsWith('stat-'))) return { id: blob, mode, size, gitDir, committed: true };
  return { id, mode, size, gitDir, pending: { crlfOf: blob ?? null } };
}

/** Makes sure that git can give the bytes of a version. Only one from an old snapshot needs any work. */
export function importVersion(home: string, version: Pending | null): Version | null {
  if (!version?.pending) return version;
  const { pending, ...imported } = version;
  const blob = pending.crlfOf && readBlobs(home, [])({ ...imported, id: pending.crlfOf });
  const copy = inStore(home, 'files', version.id);
  const bytes = blob ? withCrlf(blob) : existsSync(copy) ? readFileSync(copy) : null;
  if (bytes) writeBlob(home, version.gitDir, bytes);
  return { ...imported, size: bytes?.length ?? 0 };
}

function readOldRecord<T>(home: string, folder: string, id: string): T {
  const file = inStore(home, folder, id);
  const text = readText(file);
  if (text === null) throw expired();
  if (blobId(text) !== id) throw damaged(`${file} is not as it was written`);
  return JSON.parse(text);
}

/** An old snapshot has three layers for each root: a commit, the files that differ from it, and later changes. */
function importArea(home: string, area: OldArea, ignored: string[], files: Map<string, FollowedFile>): Root {
  const { head, modes, ...base } = readOldRecord<OldBase>(home, 'bases', area.base);
  const gitDir = gitDirFor(home, area.root, head ?? '');
  const inRoot = (path: string): string => join(area.root, path);
  const committed = head ? unlessGitFails(null, () => listWithGit(area.root, ['ls-tree', '-r', '-l', '-z', head])) : [];
  if (!committed) throw damaged('the commit that it rests on is gone');
  for (const line of committed) {
    const tab = line.indexOf('\t');
    const [kind, type, id = '', size] = line.slice(0, tab).split(/ +/);
    const mode = kind === '120000' ? LINK : kind === '100755' ? modes.executable : modes.plain;
    const now: Version = { id, mode, size: Number(size), gitDir, committed: true };
    if (type === 'blob') files.set(inRoot(line.slice(tab + 1)), { first: null, now, stamp: null, tracked: true });
  }
  for (const [path, { now, tracked, uncommitted }] of [...base.files, ...area.files]) {
    const version = now && convertEntry(now, gitDir, files.get(inRoot(path))?.now?.size);
    files.set(inRoot(path), {
      first: null,
      now: version,
      stamp: null,
      ...(tracked && { tracked }),
      ...(uncommitted && { uncommitted }),
    });
  }
  return {
    ...{
      folder: area.root,
      gitDir,
      settings: [],
      excludeFile: null,
      copiedAt: null,
      submodules: [],
      assumedUnchanged: [],
    },
    ignored: ignored.map(inRoot),
    unseen: area.unseen.map(inRoot),
    repository: area.inGit ? { stamp: '', head, branch: null, moves: 0, staged: [] } : null,
  };
}

export function importSnapshot(home: string, id: string): Snapshot {
  const { project, areas } = readOldRecord<{ project: string; areas: OldArea[] }>(home, 'snapshots', id);
  const lists = parseJson(readText(inStore(home, 'ignored', id)));
  if (!Array.isArray(lists)) throw damaged('its list of ignored files is lost');
  const ignored = new Map<string, string[]>(lists);
  const files = new Map<string, FollowedFile>();
  return {
    id,
    takenAt: statSync(inStore(home, 'snapshots', id)).mtimeMs,
    project,
    folders: [project, ...areas.flatMap(({ root, joined }) => (joined ? root : []))],
    roots: areas.map((area) => importArea(home, area, ignored.get(area.root) ?? [], files)),
    files,
    gitFault: null,
  };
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
  const convert = (old: OldVersion | null): Version | null =>
    old && importVersion(home, convertEntry(old, gitDirFor(home, old.root, old.blob ?? old.id)));
  const convertTrail = ({ path, file, steps }: OldTrail) => ({
    path,
    file,
    steps: steps.map(({ before, after }) => ({ before: convert(before), after: convert(after) })),
  });
  return { undos: undos.map((trails) => trails.map(convertTrail)), unfinished };
}
