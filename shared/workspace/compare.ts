import { join, resolve } from 'node:path';
import { sidesOf } from './contents.ts';
import { areasHolding, type Change, differences } from './differences.ts';
import { filesIn } from './git.ts';
import { compareWindow, countsOf, isBinary } from './lines.ts';
import { type Entry, entryOf, openBase, openManifest } from './manifest.ts';
import { pathFrom } from './names.ts';
import type { Side } from './patch.ts';
import { fromCommits } from './views.ts';

export type { Change };

/** Sorted by path. */
export const changesBetween = (home: string, from: string, to: string): Change[] =>
  differences(home, from, to).map(({ change }) => change);

/** The paths that differed from HEAD in that snapshot. */
export function uncommittedIn(home: string, id: string): string[] {
  const { project, areas } = openManifest(home, id);
  const paths = areas.flatMap(({ root, files }) =>
    files.flatMap(([path, slot]) => (slot.uncommitted ? pathFrom(project, join(root, path)) : [])),
  );
  return paths.sort();
}

/** Empty for no file; null for one that is binary, too large or not saved. */
function textBytes(side: Side): Buffer | null {
  if (!side) return Buffer.alloc(0);
  return side.bytes && !isBinary(side.bytes) ? side.bytes : null;
}

/** What one call reads as text, or compares line by line, in all. It bounds both memory and time. */
const MOST_TEXT_BYTES = 2 << 20;

/** Null if the file was absent, binary, too large or not saved. */
export function textAt(home: string, id: string, path: string): string | null {
  const { project, areas } = openManifest(home, id);
  const file = resolve(project, path);
  const [area] = areasHolding(areas, file);
  if (!area) return null;
  const [base, name] = [openBase(home, area.base), pathFrom(area.root, file)];
  const slot = [...area.files, ...base.files].find(([each]) => each === name)?.[1];
  const inCommit = (): Entry | null =>
    entryOf(fromCommits(() => filesIn(area.root, base.head, name)).find(([each]) => each === name)?.[1] ?? null, base);
  const entry = slot ? slot.now : inCommit();
  const step = { before: null, after: entry && { ...entry, root: area.root } };
  return (entry && textBytes(sidesOf(home, [step])(step)[1])?.toString()) ?? null;
}

/** Null where there is no file. One that is binary, or that has no room, is `unread` and has ids for its texts. */
export type Texts = { path: string; before: string | null; after: string | null; unread: boolean };

/** The two texts of each of these files that has changed. The earlier paths have the first claim on the room. */
export function textsBetween(home: string, from: string, to: string, paths: string[]): Texts[] {
  const all = new Map(differences(home, from, to).map((one) => [one.change.path, one]));
  const wanted = paths.flatMap((path) => all.get(path) ?? []);
  const sides = sidesOf(home, wanted, MOST_TEXT_BYTES / 2);
  let free = MOST_TEXT_BYTES;
  return wanted.map((step) => {
    const [old, now] = free > 0 ? sides(step).map(textBytes) : [];
    const texts = old && now ? [old.toString(), now.toString()] : null;
    if (old && now) free -= old.length + now.length;
    const [before = null, after = null] = [step.before, step.after].map((one, at) => one && (texts?.[at] ?? one.id));
    return { path: step.change.path, before, after, unread: !texts };
  });
}

export type LineCounts = Record<string, { added: number; removed: number } | null>;

/** Null for a file that is binary or not saved, and where too much has changed to compare. */
export function lineCounts(home: string, from: string, to: string, paths: string[]): LineCounts {
  const counts = new Map<string, LineCounts[string]>(paths.map((path) => [path, { added: 0, removed: 0 }]));
  const wanted = differences(home, from, to).filter(({ change }) => counts.has(change.path));
  const sides = sidesOf(home, wanted);
  let free = MOST_TEXT_BYTES;
  for (const step of wanted) {
    const [old, now] = free > 0 ? sides(step).map(textBytes) : [];
    const comparison = old && now && compareWindow(old, now);
    if (comparison) free -= [...comparison.old, ...comparison.now].reduce((sum, line) => sum + line.length, 0);
    counts.set(step.change.path, comparison && !comparison.isPartial ? countsOf(comparison.edits) : null);
  }
  return Object.fromEntries(counts);
}
