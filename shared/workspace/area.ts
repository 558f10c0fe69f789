import { join } from 'node:path';
import { isLinkedWorktree } from './checkouts.ts';
import { isFileOrLink, isImpassable, statsBelow } from './disk.ts';
import { type Committed, filesIn } from './git.ts';
import { MAX_UNTRACKED_FILES } from './limits.ts';
import type { Listing } from './listing.ts';
import { type Area, type Base, type Entry, entryOf, LINK, type Slot, sameEntry } from './manifest.ts';
import { isCovered, parentOf } from './names.ts';
import { type Budget, readFiles, type Sighting } from './reader.ts';
import { misspelled } from './spelling.ts';
import { putRecord } from './store.ts';
import { survey, USUAL_MODES } from './survey.ts';

export interface Earlier {
  area: Area;
  base: Base;
  ignored: Set<string>;
}

export interface Scope {
  root: string;
  inGit: boolean;
  listing: Listing;
  earlier: Earlier | undefined;
  /** Paths where the session has worked. */
  places: string[];
  isLeftOut(path: string): boolean;
}

export interface Taken {
  area: Area;
  ignored: Set<string>;
  /** The paths of repositories inside this one. */
  nested: string[];
}

function isAsCommitted(now: Entry | null, head: Committed | null): boolean {
  if (!now || !head) return !now && !head;
  const mode = now.mode === LINK ? '120000' : now.mode & 0o100 ? '100755' : '100644';
  return (now.id === head[1] || now.blob === head[1]) && mode === head[0];
}

/** The untracked paths within the limit, shallowest first, and the folders of the rest. */
function withinLimit({ listing, inGit }: Scope): [paths: string[], unseen: string[]] {
  if (!inGit || listing.untracked.length <= MAX_UNTRACKED_FILES) return [listing.untracked, listing.unseen];
  const byDepth = listing.untracked.map((path) => [path.split('/').length, path] as const).sort((a, b) => a[0] - b[0]);
  const paths = byDepth.map(([, path]) => path);
  const unseen = new Set([...listing.unseen, ...paths.slice(MAX_UNTRACKED_FILES).map(parentOf)]);
  return [paths.slice(0, MAX_UNTRACKED_FILES), [...unseen]];
}

/** The earlier snapshot's files are looked at again, even if a new rule or a limit now hides them. */
function followed({ earlier }: Scope, baseStays: boolean): [string, Committed | null][] {
  if (!earlier) return [];
  const slots = earlier.area.inGit ? earlier.area.files : [...earlier.base.files, ...earlier.area.files];
  return slots.map(([path, slot]) => [path, baseStays ? slot.head : null]);
}

export function takeArea(budget: Budget, scope: Scope): Taken {
  const { root, inGit, listing, earlier, isLeftOut } = scope;
  const kept = earlier?.area.inGit === inGit && earlier.base.head === listing.head ? earlier : null;
  const blank: Base = { head: null, modes: USUAL_MODES, files: [], watched: [] };
  const base = kept?.base ?? (inGit ? survey(budget, root, listing, isLeftOut) : blank);
  const [untracked, unseen] = withinLimit(scope);
  const [ignored, pastLimit] = [new Set(listing.ignored), new Set(unseen)];
  const listed = new Set(listing.untracked);
  const statAt = statsBelow(root);

  const isHidden = (path: string): boolean => isCovered(ignored, path) || isCovered(pastLimit, path);
  const named = [...new Set([...(earlier?.area.named ?? []), ...scope.places])].filter(
    (path) => isCovered(pastLimit, path) && (inGit ? listed.has(path) : isFileOrLink(statAt(path))),
  );
  const wanted = new Map<string, Committed | null>([
    ...[...untracked, ...named.filter((path) => !isCovered(ignored, path))].map((path) => [path, null] as const),
    // After HEAD has moved, a file that git does not list is in the new commit, unless it is hidden.
    ...followed(scope, kept !== null).filter(([path]) => kept || isHidden(path)),
    ...base.watched,
    ...listing.changed,
  ]);

  const sightings: Sighting[] = [];
  const nested: string[] = [];
  const absent = misspelled([...wanted.keys()].map((path) => `${root}/${path}`));
  for (const [path, head] of wanted) {
    const stat = isLeftOut(path) || absent.has(`${root}/${path}`) ? null : statAt(path);
    // Git does not report the files of a folder that such a link has replaced.
    if (stat?.isSymbolicLink() && isImpassable(root, path))
      for (const [inner, was] of filesIn(root, listing.head, path))
        if (inner.startsWith(`${path}/`)) wanted.set(inner, was);
    if (isFileOrLink(stat)) sightings.push({ path, stat, blob: head?.[1] });
    else if (stat && statAt(`${path}/.git`)) {
      if (isLinkedWorktree(join(root, path))) ignored.add(path);
      else nested.push(path);
    }
  }
  const entries = readFiles(budget, root, listing.algorithm, 'area', sightings);
  const below = new Map(base.files);
  const files = [...wanted.keys()].sort().flatMap((path): [string, Slot][] => {
    const [now, head] = [entries.get(path) ?? null, wanted.get(path) ?? null];
    const under = below.get(path)?.now ?? entryOf(head, base);
    // Where files are hidden, only a slot can say that one is gone.
    if (isLeftOut(path) || (sameEntry(now, under) && (now || !isHidden(path)))) return [];
    const uncommitted = inGit && (listing.changed.has(path) || listed.has(path)) && !isAsCommitted(now, head);
    return [[path, { now, head, tracked: head !== null || listing.changed.has(path), uncommitted }]];
  });

  const isFirstWalk = !inGit && !kept;
  const baseId = kept?.area.base ?? putRecord(budget.home, 'bases', isFirstWalk ? { ...base, files } : base);
  const area = {
    root,
    inGit,
    base: baseId,
    files: isFirstWalk ? [] : files,
    unseen,
    named: named.sort(),
  };
  return { area, ignored, nested: nested.sort() };
}
