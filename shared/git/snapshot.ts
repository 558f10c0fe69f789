// Takes and opens snapshots. A snapshot is a git tree for each folder that a run watches, which is called a root, and
// a small JSON record that names those trees.

import { basename, dirname, join } from 'node:path';
import { digest } from '../checks/digest.ts';
import { UserError } from '../system/errors.ts';
import { readText } from '../system/files.ts';
import { printable } from '../text/display.ts';
import { algorithmOf, GitDir, unsavedId, type Version } from './blobs.ts';
import { whyGitFails } from './command.ts';
import { importSnapshot } from './import.ts';
import {
  checkoutOf,
  commonDirectoryOf,
  gitDirectoryOf,
  isCovered,
  isLinkedWorktree,
  isWithin,
  pathFrom,
  realPath,
  statOf,
} from './paths.ts';
import { listIgnored, readRepository } from './repository.ts';
import { damaged, expired, inStore, isOldSnapshot, randomName, unlessLost, writePrivately } from './store.ts';
import {
  convertBlobs,
  copyIndex,
  createRoot,
  isHomeFolder,
  type Root,
  readConverted,
  type Snapshot,
  updateTree,
} from './tree.ts';

const MAX_ROOTS = 32;

export interface SnapshotRequest {
  project: string;
  /** The run's last snapshot. If it is lost, this one starts afresh. */
  previous: string | null;
  /** Folders that were added to the session. */
  added?: string[];
  /** The folders that the session is working in. If one is in another worktree of the project, that is watched too. */
  places?: string[];
  /** Files that an editing tool is about to write. They are saved wherever they are. */
  toBeWritten?: string[];
  /** Files that an editing tool has written. */
  written?: string[];
}

/** Reads a snapshot's record. Throws `LostSnapshot` if it has expired or is damaged. */
export function openSnapshot(home: string, id: string): Snapshot {
  if (isOldSnapshot(basename(id))) return importSnapshot(home, basename(id));
  if (!/^run-\w+\/\w+$/.test(id)) throw damaged('its id is not one that prewalk gives');
  const text = readText(inStore(home, `${id}.json`));
  if (text === null) throw expired();
  if (basename(id) !== digest(text)) throw damaged(`${inStore(home, id)}.json is not as it was written`);
  const snapshot: Snapshot = { ...JSON.parse(text), id };
  if (!snapshot.roots.every(({ gitDir }) => new GitDir(home, gitDir).exists)) throw expired();
  return snapshot;
}

/** The files that a write to this path may change. For a link, those are the link itself and its target. */
export const filesBehind = (file: string): string[] => [
  ...new Set([join(realPath(dirname(file)), basename(file)), realPath(file)]),
];

/** Whether the snapshot may have missed a change. */
export const isPartial = ({ roots, gitFault }: Snapshot): boolean =>
  gitFault !== null ||
  roots.some(({ unseen, kind, folder }) => unseen.length > 0 || (kind === 'folder' && isHomeFolder(folder)));

/** The innermost root that lists this file. A tree cannot hold a path inside `.git`. */
export const rootHolding = (roots: Root[], file: string): Root | undefined =>
  roots
    .filter(
      ({ folder, kind }) =>
        kind !== 'named' && isWithin(folder, file) && !pathFrom(folder, file).split('/').includes('.git'),
    )
    .sort((a, b) => b.folder.length - a.folder.length)[0];

/** The checkout that holds a folder, or the folder itself if there is none, or if that checkout ignores it. */
function topOf(folder: string): string {
  const checkout = checkoutOf(folder);
  if (!checkout || checkout === folder || isHomeFolder(checkout)) return folder;
  return listIgnored(checkout, [pathFrom(checkout, folder)]).length > 0 ? folder : checkout;
}

/** Finds the worktrees that hold one of `places`, belong to the project, and are not yet among its `folders`. */
function worktreesAt(places: string[], folders: string[]): string[] {
  const repositories = folders.flatMap((folder) => commonDirectoryOf(checkoutOf(folder) ?? folder) ?? []);
  return places.flatMap((place) => {
    const checkout = checkoutOf(place);
    if (!checkout || folders.some((folder) => checkoutOf(folder) === checkout)) return [];
    const isInProject = isLinkedWorktree(checkout) && folders.some((folder) => isWithin(folder, checkout));
    return isInProject || repositories.includes(commonDirectoryOf(checkout) ?? '') ? checkout : [];
  });
}

/**
 * Updates one root. A file can enter the tree, or get a new id there, though nobody changed it: an ignore rule may have
 * gone, or git may have read its bytes for the first time. Its true earlier version is then recorded in `found`.
 */
function updateRoot(
  home: string,
  before: Root,
  roots: Root[],
  previous: Snapshot | null,
  toBeWritten: string[],
  written: string[],
): Root {
  const { folder, kind, gitDir } = before;
  const rootFor = (file: string): Root | undefined =>
    rootHolding(roots, file) ?? roots.find((root) => root.kind === 'named' && root.folder === dirname(file));
  const namedNow = [...toBeWritten, ...written].filter((file) => rootFor(file) === before);
  const named = [...new Set([...before.named, ...namedNow])];
  const converted = new Map([...readConverted(home, before)].filter(([file]) => !before.found[file]));
  const inner = roots.flatMap((root) => (root.kind === 'named' || isWithin(root.folder, folder) ? [] : root.folder));
  // The index has only a converted blob of these files, so their real bytes are saved before they are overwritten.
  const reread = toBeWritten.filter((file) => converted.has(file));
  const { root, changes, untouched } = updateTree(home, { ...before, named }, inner, reread);

  const wasHidden = new Set(kind === 'named' ? [folder] : [...before.ignored, ...before.unseen]);
  const ignored = new Set([...before.ignored, ...root.ignored]);
  const isJoining = !previous?.roots.some((each) => each.gitDir === gitDir);
  const found = { ...root.found };
  const secret = [...root.secret];
  const unconverted = new Map<string, [Version, size: number]>();
  for (const { file, before: was, after } of changes.filter((change) => !root.found[change.file])) {
    const isRevealed = !was && !before.named.includes(file) && isCovered(wasHidden, file);
    const isOlder = isJoining && (!previous || Number(statOf(file)?.ctimeMs) < previous.takenAt);
    const isUnchanged = isRevealed || untouched.includes(file) || (isOlder && (previous || converted.has(file)));
    if (!was && isCovered(ignored, file)) secret.push(file);
    // If an ignored file was written with no snapshot before the write, its earlier contents are unknown.
    if (after && isRevealed && previous && written.includes(file))
      found[file] = { ...after, id: unsavedId('not_saved', file, gitDir) };
    else if (after && isUnchanged) found[file] = after;
    else if (was && converted.has(file)) unconverted.set(file, [was, converted.get(file) as number]);
  }
  const onDiskThen = convertBlobs(home, [...unconverted.values()]);
  for (const [index, file] of [...unconverted.keys()].entries()) found[file] = onDiskThen[index] as Version;
  const repository = kind === 'checkout' ? readRepository(folder, algorithmOf(gitDir), before.repository) : null;
  return {
    ...root,
    found,
    secret,
    repository,
    start: isJoining && previous ? { tree: before.tree, modes: before.modes } : root.start,
  };
}

/** Updates the roots of the last snapshot, and adds those of new folders, nested repositories and named files. */
function updateRoots(
  home: string,
  store: string,
  previous: Snapshot | null,
  folders: string[],
  toBeWritten: string[],
  written: string[],
): Root[] {
  const roots = [...(previous?.roots ?? [])];
  const isKnown = (folder: string): boolean => roots.some((root) => root.kind !== 'named' && root.folder === folder);
  const tops = folders.filter((folder) => !previous?.folders.includes(folder)).map(topOf);
  for (const top of tops) if (!isKnown(top)) roots.push(copyIndex(home, createRoot(home, store, top)));
  for (const file of [...toBeWritten, ...written])
    if (!rootHolding(roots, file) && !roots.some(({ folder }) => folder === dirname(file)))
      roots.push(createRoot(home, store, dirname(file), true));
  // The loop also visits the nested repositories that it appends.
  for (const [index, before] of roots.entries()) {
    const root = updateRoot(home, before, roots, previous, toBeWritten, written);
    roots[index] = root;
    const unwatched = root.nested.filter((each) => !isKnown(each) && gitDirectoryOf(each) && !isLinkedWorktree(each));
    for (const folder of unwatched) {
      // A repository that appeared since the last snapshot starts from an empty index, so that its files count as new.
      const isNew = index < (previous?.roots.length ?? 0) && !isCovered(new Set(before.ignored), folder);
      if (roots.length >= MAX_ROOTS) root.unseen = [...new Set([...root.unseen, folder])];
      else roots.push(isNew ? createRoot(home, store, folder) : copyIndex(home, createRoot(home, store, folder)));
    }
  }
  return roots;
}

/** Records the files as they are now. If nothing has changed, the result is the previous snapshot. */
export function takeSnapshot(home: string, request: SnapshotRequest): Snapshot {
  const [project, takenAt] = [realPath(request.project), Date.now()];
  if (!statOf(project)?.isDirectory()) throw new UserError(printable(`The project folder ${request.project} is gone.`));
  const previous = unlessLost(null, () => (request.previous === null ? null : openSnapshot(home, request.previous)));
  const store = previous ? dirname(previous.id) : `run-${randomName()}`;
  const toBeWritten = (request.toBeWritten ?? []).flatMap(filesBehind);
  const written = (request.written ?? []).flatMap(filesBehind);
  const added = (request.added ?? []).map(realPath).filter((folder) => statOf(folder)?.isDirectory());
  const known = [...new Set([project, ...(previous?.folders ?? []), ...added])];
  const places = [...(request.places ?? []).map(realPath), ...[...toBeWritten, ...written].map(dirname)];
  const folders = [...new Set([...known, ...worktreesAt(places, known)])];
  const gitFault = previous ? previous.gitFault : whyGitFails();
  const roots = gitFault === null ? updateRoots(home, store, previous, folders, toBeWritten, written) : [];

  // A record is named by the digest of its text. If only the time would differ, the previous record is reused.
  const textAt = (time: number): string => JSON.stringify({ takenAt: time, project, folders, roots, gitFault });
  if (previous && basename(previous.id) === digest(textAt(previous.takenAt))) return previous;
  const id = `${store}/${digest(textAt(takenAt))}`;
  writePrivately(inStore(home, `${id}.json`), textAt(takenAt));
  return { id, takenAt, project, folders, roots, gitFault };
}
