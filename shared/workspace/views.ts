// Flattens the layers of one area, in two snapshots, into the files that may differ between them.

import { join } from 'node:path';
import { type Committed, filesIn, GitFailure, type Moved, movedBetween } from './git.ts';
import { type Area, type Base, type Entry, entryOf } from './manifest.ts';
import { LostSnapshot } from './store.ts';

/** A file's state, with the root of the area that can give its bytes. */
export type Version = Entry & { root: string };

/** By absolute path, for every file that may differ. */
export type View = Map<string, { now: Version | null; tracked: boolean }>;

export const UNKNOWN: Entry = { id: 'stat-unknown', mode: 0, unsaved: true };

export class LostCommit extends LostSnapshot {}

export function fromCommits<T>(ask: () => T): T {
  try {
    return ask();
  } catch (error) {
    if (error instanceof GitFailure)
      throw new LostCommit(`A snapshot is damaged: a commit that it rests on cannot be read. ${error.message}`);
    throw error;
  }
}

function moved(root: string, from: string | null, to: string | null): Moved[] {
  if (from && to) return from === to ? [] : movedBetween(root, from, to);
  return filesIn(root, from ?? to).map(([path, head]) => (from ? [path, head, null] : [path, null, head]));
}

export function fill(
  open: (base: string) => Base,
  root: string,
  pair: (Area | undefined)[],
  views: View[],
  isDeleted: boolean,
): void {
  const [from, to] = pair;
  const first = from && open(from.base);
  const bases = [first, from?.base === to?.base ? first : to && open(to.base)];
  const layers = [...pair, ...(bases[0] === bases[1] ? [] : bases)].flatMap((layer) => layer?.files ?? []);
  // A path that the commits do not differ in has the same blob in both, so either side can name it.
  const heads = new Map<string, (Committed | null)[]>();
  for (const [path, { head }] of layers) if (head || !heads.has(path)) heads.set(path, [head, head]);
  const commits = isDeleted ? [] : fromCommits(() => moved(root, bases[0]?.head ?? null, bases[1]?.head ?? null));
  for (const [path, ...sides] of commits) heads.set(path, sides);
  for (const [side, area] of pair.entries()) {
    if (!area) continue;
    // Nothing can list what its commits held, so its folder stands for all of that.
    if (isDeleted && !(from && to)) views[side]?.set(root, { now: { ...UNKNOWN, root }, tracked: true });
    const base = bases[side] as Base;
    const slots = new Map([...base.files, ...area.files]);
    for (const [path, sides] of heads) {
      const [slot, head] = [slots.get(path), sides[side] ?? null];
      const now = slot ? slot.now : entryOf(head, base);
      if (now || slot)
        views[side]?.set(join(root, path), { now: now && { ...now, root }, tracked: !!head || !!slot?.tracked });
    }
  }
}

function listingOf(root: string, head: string | null): Map<string, Committed> | null {
  try {
    return new Map(filesIn(root, head));
  } catch (error) {
    if (error instanceof GitFailure) return null;
    throw error;
  }
}

/** Where a commit is lost, its side knows only the files in its own layers. */
export function fillKnown(open: (base: string) => Base, root: string, pair: (Area | undefined)[], views: View[]): void {
  const sides = pair.flatMap((area) => {
    const base = area && open(area.base);
    return base ? { base, slots: new Map([...base.files, ...area.files]), commit: listingOf(root, base.head) } : [];
  });
  if (sides.length < views.length) return;
  for (const path of new Set(sides.flatMap(({ slots }) => [...slots.keys()]))) {
    if (!sides.every(({ slots, commit }) => slots.has(path) || commit)) continue;
    for (const [side, { base, slots, commit }] of sides.entries()) {
      const [slot, head] = [slots.get(path), commit?.get(path) ?? null];
      const now = slot ? slot.now : entryOf(head, base);
      if (now || slot)
        views[side]?.set(join(root, path), { now: now && { ...now, root }, tracked: !!head || !!slot?.tracked });
    }
  }
}
