import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../errors.ts';
import { printable } from '../text/display.ts';
import { type Earlier, type Taken, takeArea } from './area.ts';
import { checkoutOf, isCheckout, isLinkedWorktree, realPath, repositoryOf } from './checkouts.ts';
import { statOf } from './disk.ts';
import { GitFailure, git, isGitMissing } from './git.ts';
import { MAX_HOME_FILES, MAX_READ_BYTES, MAX_REPOSITORIES, MAX_UNTRACKED_FILES } from './limits.ts';
import { type Listing, listByWalking, listWithGit } from './listing.ts';
import { type Area, addIgnored, type Manifest, openBase, openIgnored, openManifest } from './manifest.ts';
import { bytesOf, isWithin, pathFrom } from './names.ts';
import type { Budget } from './reader.ts';
import { LostSnapshot, putRecord, recordId, stored } from './store.ts';

export { expireSnapshots } from './expiry.ts';
export { LostSnapshot };

export interface Snapshot {
  /** Equal ids mean equal files. A commit gives a new id, though it is no change. */
  id: string;
  /** False past a limit: some change may have been missed. */
  exact: boolean;
  gitMissing: boolean;
  /** The roots of other checkouts that `places` brought in. */
  checkouts: string[];
}

interface Previous {
  id: string;
  manifest: Manifest;
  areas: Map<string, Earlier>;
}

interface Taking extends Budget {
  places: string[];
  previous: Previous | null;
}

export const isHomeFolder = (folder: string): boolean => folder === realPath(homedir()) || folder === dirname(folder);

/** A lost snapshot must not stop new ones. Comparing with it says that it is lost. */
function reopen(home: string, id: string): Previous | null {
  try {
    const [manifest, ignored] = [openManifest(home, id, false), openIgnored(home, id)];
    const areas = manifest.areas.map((area): [string, Earlier] => [
      area.root,
      { area, base: openBase(home, area.base, false), ignored: ignored.get(area.root) ?? new Set() },
    ]);
    return { id, manifest, areas: new Map(areas) };
  } catch (error) {
    if (error instanceof LostSnapshot) return null;
    throw error;
  }
}

/** Null where git never worked. Where it did, a walk would show changes that nobody made. */
function unlessGitFails<T>(hasWorked: boolean | undefined, ask: () => T): T | null {
  try {
    return ask();
  } catch (error) {
    if (error instanceof GitFailure && !hasWorked) return null;
    throw error;
  }
}

function rootFor(project: string, previous: Previous | null): string {
  const root = checkoutOf(project);
  if (!root || root === project) return project;
  if (previous?.areas.has(root)) return root;
  if (previous?.areas.has(project) || isHomeFolder(root)) return project;
  const path = bytesOf(`./${pathFrom(root, project)}\0`);
  return unlessGitFails(false, () => git(root, ['check-ignore', '-z', '--stdin'], path))?.length === 0 ? root : project;
}

function take(taking: Taking, root: string): Taken {
  const earlier = taking.previous?.areas.get(root);
  const own = isWithin(root, taking.home) ? pathFrom(root, taking.home) : null;
  const isLeftOut = (path: string): boolean => own !== null && (own === '' || `${path}/`.startsWith(`${own}/`));
  const places = taking.places.filter((place) => isWithin(root, place)).map((place) => pathFrom(root, place));
  const atHome = isHomeFolder(root);
  // A repository of dotfiles would list the whole home folder as untracked.
  const usesGit = isCheckout(root) && (!atHome || statOf(root, '.gitignore') !== null);
  const fromGit = usesGit ? unlessGitFails(earlier?.area.inGit, () => listWithGit(root)) : null;
  const walk = (): Listing => {
    if (!atHome) return listByWalking(root, '', MAX_UNTRACKED_FILES, isLeftOut);
    const listing = listByWalking(root, '', MAX_HOME_FILES, (path) => isLeftOut(path) || path.startsWith('.'));
    const isWorkedIn = (path: string): boolean => places.some((place) => `${place}/`.startsWith(`${path}/`));
    const skipped = listing.untracked.filter((path) => isCheckout(join(root, path)) && !isWorkedIn(path));
    const hidden = listing.ignored.filter((path) => path.startsWith('.'));
    return {
      ...listing,
      untracked: listing.untracked.filter((path) => !skipped.includes(path)),
      ignored: listing.ignored.filter((path) => !hidden.includes(path)),
      unseen: [...listing.unseen, ...skipped, ...hidden],
    };
  };
  return takeArea(taking, { root, inGit: fromGit !== null, listing: fromGit ?? walk(), earlier, places, isLeftOut });
}

function takeWithNested(taking: Taking, root: string): Taken[] {
  const all = [take(taking, root)];
  for (const { area, nested } of all)
    for (const path of nested) {
      const folder = join(area.root, path);
      const isWanted = taking.previous?.areas.has(folder) || taking.places.some((place) => isWithin(folder, place));
      if (isWanted || all.length < MAX_REPOSITORIES) all.push(take(taking, folder));
      else area.unseen.push(path);
    }
  return all;
}

function otherCheckouts(places: string[], project: string, taken: Taken[]): string[] {
  const roots = taken.map(({ area }) => area.root);
  const others = [...new Set(places.map(checkoutOf))].filter((root): root is string => !!root && !roots.includes(root));
  if (others.length === 0) return [];
  const ours = new Set(taken.filter(({ area }) => area.inGit).map(({ area }) => repositoryOf(area.root)));
  return others.filter((root) => ours.has(repositoryOf(root)) || (isWithin(project, root) && isLinkedWorktree(root)));
}

function joining({ home, previous }: Taking, area: Area): Area['joined'] {
  const known = previous?.areas.get(area.root)?.area.joined;
  if (known) return known;
  const since = previous ? statSync(stored(home, 'snapshots', previous.id), { bigint: true }).mtimeNs : null;
  const isOlder = (path: string): boolean => since === null || (statOf(area.root, path)?.ctimeNs ?? since) < since;
  return { base: area.base, older: area.files.map(([path]) => path).filter(isOlder) };
}

/** Records the files as they are now. `places` are where the session has worked, `previous` the run's last snapshot. */
export function takeSnapshot(home: string, project: string, places: string[], previous: string | null): Snapshot {
  const folder = realPath(project);
  if (!statOf(folder, '')?.isDirectory()) throw new UserError(printable(`The project folder ${project} is gone.`));
  const last = previous === null ? null : reopen(home, previous);
  const taking: Taking = {
    home: realPath(home),
    bytesLeft: MAX_READ_BYTES,
    places: places.map((place) =>
      statOf(place, '')?.isDirectory() ? realPath(place) : join(realPath(dirname(place)), basename(place)),
    ),
    previous: last,
  };
  const taken = takeWithNested(taking, rootFor(folder, last));
  const checkouts = otherCheckouts(taking.places, folder, taken).sort();
  for (const found of checkouts.flatMap((root) => takeWithNested(taking, root)))
    taken.push({ ...found, area: { ...found.area, joined: joining(taking, found.area) } });

  const areas = taken.map(({ area }) => area);
  const gitMissing = !areas.some((area) => area.inGit) && (last?.manifest.gitMissing ?? isGitMissing());
  const manifest: Manifest = { project: folder, gitMissing, areas };
  const id = last && JSON.stringify(manifest) === JSON.stringify(last.manifest) ? last.id : recordId(manifest);
  addIgnored(home, id, new Map(taken.map(({ area, ignored }) => [area.root, ignored])));
  if (id !== last?.id) putRecord(home, 'snapshots', manifest);
  const exact = areas.every((area) => area.unseen.length === 0 && (area.inGit || !isHomeFolder(area.root)));
  return { id, exact, gitMissing, checkouts };
}
