// Takes a snapshot: git lists the files that may have changed, and those that did are saved.
import type { BigIntStats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../errors.ts';
import { once } from '../once.ts';
import { printable } from '../text/display.ts';
import {
  algorithmOf,
  createGitDir,
  isSame,
  modeOf,
  readBytes,
  readVersion,
  unknownVersion,
  type Version,
  writeBlob,
} from './blobs.ts';
import { runGit, unlessGitFails, whyGitFails } from './command.ts';
import { openSnapshot } from './compare.ts';
import {
  checkoutOf,
  commonDirectoryOf,
  encodeName,
  gitDirectoryOf,
  isCovered,
  isLinkedWorktree,
  isWithin,
  pathFrom,
  realPath,
  stampOf,
  statFiles,
  statOf,
} from './paths.ts';
import type { FollowedFile, Snapshot, SnapshotRecords } from './records.ts';
import { listPulled, readRepository } from './repository.ts';
import { hasSettled, isHomeFolder, listRoot, type Root, readTracked, startRoot, versionsAtStart } from './roots.ts';
import { blobId, inStore, isOldSnapshot, LostSnapshot, randomName } from './store.ts';

/** What one snapshot may copy, and how many untracked files it may begin to follow in one root. */
const MAX_NEW_BYTES = 256 << 20;
const MAX_NEW_FILES = 10_000;
const MAX_NEW_FILES_AT_HOME = 1_000;
const MAX_ROOTS = 32;

export interface SnapshotRequest {
  project: string;
  /** The run's last snapshot. If it is lost, this one starts afresh. */
  previous: string | null;
  /** Folders that were added to the session. */
  added?: string[];
  /** Where the session is working. One of these in another worktree of the project brings that worktree in. */
  places?: string[];
  /** Files that an editing tool is about to write. They are saved wherever they are. */
  toBeWritten?: string[];
  /** Files that an editing tool has written. */
  written?: string[];
}

/** The state of one snapshot while it is being taken. */
interface Draft {
  home: string;
  store: string;
  takenAt: number;
  previous: Snapshot | null;
  /** What the previous snapshot could not see. */
  wasIgnored: Set<string>;
  roots: Root[];
  files: Map<string, FollowedFile>;
  /** Files that begin to be followed as they are now, since nothing is known to have changed them. */
  found: Set<string>;
  /** The blob that a pull has just put at each file. */
  pulled: Map<string, string>;
  /** Files that editing tools name. */
  named: string[];
}

/** A file that is written through a link changes where the link leads, and the link itself may be replaced. */
export const filesBehind = (file: string): string[] => [
  ...new Set([join(realPath(dirname(file)), basename(file)), realPath(file)]),
];

/** Whether the snapshot may have missed a change. */
export const isPartial = ({ roots, gitFault }: Snapshot): boolean =>
  gitFault !== null || roots.some((root) => root.unseen.length > 0 || (!root.excludeFile && isHomeFolder(root.folder)));

export const rootHolding = (roots: Root[], file: string): Root | undefined =>
  roots.filter(({ folder }) => isWithin(folder, file)).sort((a, b) => b.folder.length - a.folder.length)[0];

/** The checkout that holds a folder, or the folder itself if there is none, or if that checkout ignores it. */
function topOf(folder: string): string {
  const checkout = checkoutOf(folder);
  if (!checkout || checkout === folder || isHomeFolder(checkout)) return folder;
  const input = encodeName(`./${pathFrom(checkout, folder)}\0`);
  const isInside = unlessGitFails(
    false,
    () => runGit(checkout, ['check-ignore', '-z', '--stdin'], { input }).length === 0,
  );
  return isInside ? checkout : folder;
}

function worktreesAt(places: string[], folders: string[]): string[] {
  const repositories = folders.flatMap((folder) => commonDirectoryOf(checkoutOf(folder) ?? folder) ?? []);
  return places.flatMap((place) => {
    const checkout = checkoutOf(place);
    if (!checkout || folders.some((folder) => checkoutOf(folder) === checkout)) return [];
    const isInProject = isLinkedWorktree(checkout) && folders.some((folder) => isWithin(folder, checkout));
    return isInProject || repositories.includes(commonDirectoryOf(checkout) ?? '') ? checkout : [];
  });
}

/** Keeps the shallowest new files up to the limit. The folders of the rest are returned as unseen. */
function limitNewFiles(root: Root, files: string[]): { kept: string[]; unseen: string[] } {
  const limit = !root.excludeFile && isHomeFolder(root.folder) ? MAX_NEW_FILES_AT_HOME : MAX_NEW_FILES;
  const depthOf = (file: string): number => file.split(/[\\/]/).length;
  const sorted = files.length > limit ? files.toSorted((a, b) => depthOf(a) - depthOf(b)) : files;
  return { kept: sorted.slice(0, limit), unseen: [...new Set([...root.unseen, ...sorted.slice(limit).map(dirname)])] };
}

/** Begins to follow the files that git lists in a root. `joining` is set the first time, with its unsure files. */
function followRoot(
  draft: Draft,
  root: Root,
  joining: string[] | null,
  isNew: boolean,
): { root: Root; nested: string[] } {
  const { home, previous, files } = draft;
  const tracked = once(() => readTracked(home, root));
  const listing = listRoot(home, root, tracked);
  const repository = root.excludeFile ? readRepository(root.folder, algorithmOf(root.gitDir), root.repository) : null;
  if (root.repository && repository)
    for (const [path, blob] of listPulled(root.folder, root.repository, repository))
      draft.pulled.set(join(root.folder, path), blob);

  // Nothing but the index holds a staged file, so it is copied like any other uncommitted work.
  const staged = new Set(joining ? repository?.staged.map(({ path }) => join(root.folder, path)) : []);
  const isUnfollowed = (file: string): boolean => !files.has(file) && isWithin(root.folder, file);
  const candidates = [...new Set([...listing.touched, ...(joining ?? []), ...staged, ...draft.named])].filter(
    isUnfollowed,
  );
  const rows = candidates.map((file) => tracked().get(pathFrom(root.folder, file))).filter((row) => row !== undefined);
  const touched = new Set([...listing.touched, ...(joining ?? []), ...staged]);
  const isOlder = (file: string): boolean => !previous || Number(statOf(file)?.ctimeMs ?? 0) < previous.takenAt;
  for (const [index, first] of versionsAtStart(home, root, rows).entries()) {
    const file = join(root.folder, rows[index]?.[0] ?? '');
    files.set(file, { first, now: first, stamp: null, tracked: true, ...(staged.has(file) && { uncommitted: true }) });
    if (!touched.has(file) || (joining && isOlder(file))) draft.found.add(file);
  }

  // Once a nested repository has lost its .git, the outer one lists its files too.
  const inner = draft.roots.map(({ folder }) => folder).filter((folder) => !isWithin(folder, root.folder));
  const hidden = new Set([...root.unseen, ...inner]);
  const { kept, unseen } = limitNewFiles(
    root,
    listing.untracked.filter((file) => !files.has(file) && !isCovered(hidden, file)),
  );
  for (const file of kept) {
    const wasIgnored = isCovered(draft.wasIgnored, file);
    files.set(file, { first: null, now: null, stamp: null, ...(wasIgnored && { ignored: true }) });
    if (wasIgnored || (joining && !isNew && isOlder(file))) draft.found.add(file);
  }
  const copiedAt = hasSettled(root, draft.takenAt) ? null : root.copiedAt;
  return { root: { ...root, copiedAt, ignored: listing.ignored, unseen, repository }, nested: listing.nested };
}

/** Follows the roots of the last snapshot, those of `folders`, and every repository inside them. */
function followRoots(draft: Draft, folders: string[]): void {
  const { home, store, previous, roots } = draft;
  const isOld = previous !== null && isOldSnapshot(previous.id);
  const starts = new Map<string, { unsure: string[]; isNew: boolean }>();
  const start = (folder: string, isNew: boolean): void => {
    if (roots.some((root) => root.folder === folder)) return;
    // A snapshot of an older version lists every file, so no index is needed after one.
    const isListed = isOld && previous.roots.some((root) => root.folder === folder);
    const { root, unsure } = startRoot(home, store, folder, !isNew && !isListed);
    starts.set(folder, { unsure, isNew: isNew || isListed });
    roots.push(root);
  };
  roots.push(...(isOld ? [] : (previous?.roots ?? [])));
  for (const folder of folders) if (isOld || !previous?.folders.includes(folder)) start(topOf(folder), false);
  for (const [index, known] of roots.entries()) {
    const started = starts.get(known.folder);
    const { root, nested } = followRoot(draft, known, started?.unsure ?? null, started?.isNew ?? false);
    roots[index] = root;
    for (const folder of nested.filter((each) => gitDirectoryOf(each) && !isLinkedWorktree(each))) {
      const isNew = (!started || started.isNew) && !isCovered(draft.wasIgnored, folder);
      if (roots.length < MAX_ROOTS) start(folder, isNew);
      else if (!roots.some((each) => each.folder === folder)) root.unseen = [...new Set([...root.unseen, folder])];
    }
  }
}

/** A second edit within one tick of the file system's clock would leave the same stamp. */
function isStampReliable(stat: BigIntStats): boolean {
  const tickMs = stat.ctimeNs % 1_000_000_000n === 0n ? 2100 : 30;
  return Date.now() - Number(stat.ctimeMs) > tickMs;
}

function howMuchPulled(file: string, stat: BigIntStats | null, now: Version | null, blob: string): 'all' | 'part' {
  if ((now?.id ?? '') === blob) return 'all';
  const text = stat && now && !now.unsaved && readBytes(file, stat)?.toString('latin1');
  const withLf = text && Buffer.from(text.replaceAll('\r\n', '\n'), 'latin1');
  return withLf && blobId(withLf, algorithmOf(now.gitDir)) === blob ? 'all' : 'part';
}

/** Reads the followed files whose stamps have changed, and saves their new contents. */
function saveChangedFiles(draft: Draft): void {
  const { home, files, roots } = draft;
  const statAt = statFiles(files.keys());
  const ignored = new Set(roots.flatMap((root) => root.ignored));
  const stale = [...files]
    .map(([file, followed]) => ({ file, followed, stat: statAt(file) }))
    .filter(({ followed, stat }) => followed.stamp !== stampOf(stat));
  let bytesLeft = MAX_NEW_BYTES;
  const save = (file: string, stat: BigIntStats, { first, now }: FollowedFile): Version => {
    const gitDir = rootHolding(roots, file)?.gitDir ?? `${draft.store}/outside.sha1`;
    const size = Number(stat.size);
    const tooLarge: Version = { id: stampOf(stat), mode: modeOf(stat), size, gitDir, unsaved: 'too_large' };
    const { version, bytes, isKnown } = readVersion(file, stat, gitDir, [first, now]);
    if (isKnown || !bytes) return version;
    if (size > bytesLeft) return tooLarge;
    bytesLeft -= size;
    createGitDir(home, gitDir, null);
    writeBlob(home, gitDir, bytes);
    return version;
  };
  // The smallest go first, so that data files cannot use up the room before the sources.
  for (const { file, followed, stat } of stale.sort((a, b) => Number((a.stat?.size ?? 0n) - (b.stat?.size ?? 0n)))) {
    const now = stat && save(file, stat, followed);
    const isSettled = !stat || now?.unsaved || isStampReliable(stat);
    const next: FollowedFile = { ...followed, now, stamp: isSettled ? stampOf(stat) : null };
    if (draft.found.has(file)) {
      if (!draft.previous && !isSame(now, followed.first) && !followed.first?.unsaved) next.uncommitted = true;
      next.first = now;
    }
    if (!isSame(now, followed.now)) {
      const blob = draft.pulled.get(file);
      next.pulled = blob === undefined ? undefined : howMuchPulled(file, stat, now, blob);
      next.changedAt = stat ? Number(stat.ctimeMs) : undefined;
    }
    const isFirstSight = draft.found.has(file) || !followed.first || followed.first.unsaved === 'unknown';
    if (isFirstSight && !followed.now?.size && !followed.tracked && isCovered(ignored, file)) next.ignored = true;
    if (JSON.stringify(next) !== JSON.stringify(followed)) files.set(file, next);
  }
}

function reopen(records: SnapshotRecords, id: string | null): Snapshot | null {
  try {
    const snapshot = id === null ? null : openSnapshot(records, id);
    const isWhole = snapshot?.roots.every(({ gitDir }) => statOf(inStore(records.home, gitDir, 'HEAD')));
    return isWhole ? snapshot : null;
  } catch (error) {
    if (error instanceof LostSnapshot) return null;
    throw error;
  }
}

/** Records the files as they are now. */
export function takeSnapshot(records: SnapshotRecords, request: SnapshotRequest): Snapshot {
  const project = realPath(request.project);
  if (!statOf(project)?.isDirectory()) throw new UserError(printable(`The project folder ${request.project} is gone.`));
  const previous = reopen(records, request.previous);
  const [toBeWritten, written] = [request.toBeWritten, request.written].map((files = []) =>
    files.flatMap(filesBehind),
  ) as [string[], string[]];
  const draft: Draft = {
    home: records.home,
    store: previous && !isOldSnapshot(previous.id) ? dirname(previous.id) : `run-${randomName()}`,
    takenAt: Date.now(),
    previous,
    wasIgnored: new Set(previous?.roots.flatMap((root) => root.ignored)),
    roots: [],
    files: new Map(previous?.files),
    found: new Set(),
    pulled: new Map(),
    named: [...toBeWritten, ...written],
  };
  const added = (request.added ?? []).map(realPath).filter((folder) => statOf(folder)?.isDirectory());
  const known = [...new Set([project, ...(previous?.folders ?? []), ...added])];
  const places = [...(request.places ?? []).map(realPath), ...draft.named.map(dirname)];
  const folders = [...new Set([...known, ...worktreesAt(places, known)])];
  const gitFault = previous ? previous.gitFault : whyGitFails();
  if (gitFault === null) followRoots(draft, folders);

  for (const file of draft.named.filter((each) => !draft.files.has(each))) {
    // Git lists every new file that it can see, so one that was written with no snapshot before it has no known past.
    const isTooLate = previous !== null && !toBeWritten.includes(file) && statOf(file) !== null;
    const first = isTooLate ? unknownVersion(draft.store) : null;
    draft.files.set(file, { first, now: first, stamp: null });
    if (!isTooLate) draft.found.add(file);
  }
  saveChangedFiles(draft);
  const { takenAt, roots, files } = draft;
  return records.write(draft.store, { takenAt, project, folders, roots, files, gitFault }, previous?.id ?? null);
}
