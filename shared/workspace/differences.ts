import { join } from 'node:path';
import { isCheckout, realPath } from './checkouts.ts';
import type { Base } from './manifest.ts';
import { type Area, type Ignored, openBase, openIgnored, openManifest, sameEntry } from './manifest.ts';
import { isCovered, isWithin, pathFrom } from './names.ts';
import { fill, fillKnown, LostCommit, UNKNOWN, type Version, type View } from './views.ts';

export interface Change {
  path: string;
  /** A short id of the bytes and mode now; null if deleted. */
  content: string | null;
  added: boolean;
  /** In the user's index or HEAD. */
  tracked: boolean;
  /** In the project's repository, but not in the project's folder. */
  outside: boolean;
}

export interface Difference {
  change: Change;
  file: string;
  /** The outermost area that holds the file. No link below it may be followed. */
  top: string;
  before: Version | null;
  after: Version | null;
  /** `before` is a checkout's HEAD, and the file had left that state before the session came there. */
  predates: boolean;
  /** It is gone from git's index and HEAD too. */
  dropped: boolean;
}

export const areasHolding = (areas: Area[], file: string): Area[] =>
  areas.filter((area) => isWithin(area.root, file)).sort((a, b) => b.root.length - a.root.length);

/** Tells why a snapshot has nothing for a file: it was absent, or the snapshot could not know. */
export function blindSpots(areas: Area[], ignored: Ignored): (file: string) => 'ignored' | 'unseen' | null {
  const unseen = new Map(areas.map((area) => [area, new Set(area.unseen)]));
  return (file) => {
    const [area] = areasHolding(areas, file);
    if (!area) return 'ignored';
    const path = pathFrom(area.root, file);
    if (isCovered(ignored.get(area.root) ?? new Set(), path)) return 'ignored';
    return isCovered(unseen.get(area) ?? new Set(), path) ? 'unseen' : null;
  };
}

interface Reading {
  verify?: boolean;
  /** Hears of each checkout that has lost a commit. Only the files that both sides still know are then compared. */
  onLostCommit?(root: string): void;
}

export function differences(home: string, fromId: string, toId: string, reading: Reading = {}): Difference[] {
  const { verify = true, onLostCommit } = reading;
  const from = openManifest(home, fromId, verify && fromId !== toId);
  if (fromId === toId) return [];
  const to = openManifest(home, toId, verify);
  const at = (areas: Area[], root: string): Area | undefined => areas.find((area) => area.root === root);
  const joined = to.areas.flatMap((area) =>
    area.joined && !at(from.areas, area.root) ? { ...area, base: area.joined.base, files: [] } : [],
  );
  const earlier = [...from.areas, ...joined];
  const left = earlier.filter((area) => area.joined && !at(to.areas, area.root));
  const [before, after]: [View, View] = [new Map(), new Map()];
  const roots = new Set([...earlier, ...to.areas].filter((area) => !left.includes(area)).map((area) => area.root));
  const unlisted: string[] = [];
  for (const root of [...roots].sort()) {
    const pair = [at(earlier, root), at(to.areas, root)];
    const isDeleted = root !== to.areas[0]?.root && pair.some((area) => area?.inGit) && !isCheckout(root);
    if (isDeleted && !(pair[0] && pair[1])) unlisted.push(root);
    const open = (id: string): Base => openBase(home, id, verify);
    try {
      fill(open, root, pair, [before, after], isDeleted);
    } catch (error) {
      if (!(error instanceof LostCommit) || !onLostCommit) throw error;
      onLostCommit(root);
      fillKnown(open, root, pair, [before, after]);
    }
  }

  const hiddenBefore = blindSpots(earlier, openIgnored(home, fromId));
  const hiddenAfter = blindSpots(to.areas, openIgnored(home, toId));
  const named = new Set(to.areas.flatMap((area) => area.named.map((path) => join(area.root, path))));
  const older = new Set(joined.flatMap((area) => area.joined?.older.map((path) => join(area.root, path)) ?? []));
  const own = realPath(home);
  const found = [...new Set([...before.keys(), ...after.keys()])].flatMap((file): Difference[] => {
    const [was, is] = [before.get(file), after.get(file)];
    const [old, now] = [was?.now ?? null, is?.now ?? null];
    if (sameEntry(old, now) || (!is && !was?.tracked && hiddenAfter(file))) return [];
    // A file of a deleted repository is neither new nor gone just because one side could not list it.
    const isUnlisted = (root: string): boolean => isWithin(root, file) && !(at(earlier, root) ? was : is);
    if (unlisted.some(isUnlisted)) return [];
    const hidden = was ? null : hiddenBefore(file);
    if (hidden === 'ignored' || (hidden && !named.has(file))) return [];
    const areas = areasHolding(to.areas, file);
    const top = areas.at(-1)?.root;
    if (!top || areas.every((area) => isWithin(area.root, own) && isWithin(own, file))) return [];
    const change = {
      path: pathFrom(to.project, file),
      content: now && `${now.id.startsWith('stat-') ? now.id : now.id.slice(0, 16)}-${now.mode.toString(8)}`,
      added: !old && !hidden,
      tracked: !!(was?.tracked || is?.tracked),
      outside: !areas[0]?.joined && !isWithin(to.project, file),
    };
    const first = hidden ? { ...UNKNOWN, root: top } : old;
    return [
      { change, file, top, before: first, after: now, predates: older.has(file), dropped: !!was?.tracked && !is },
    ];
  });
  return found.sort((a, b) => (a.change.path < b.change.path ? -1 : 1));
}
