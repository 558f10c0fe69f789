import { join, resolve } from 'node:path';
import { type Contents, contentsOf } from './contents.ts';
import { areasHolding, type Change, differences } from './differences.ts';
import { filesIn } from './git.ts';
import { countsOf, editsBetween, isBinary, linesOf } from './lines.ts';
import { type Entry, entryOf, isUnread, openBase, openManifest } from './manifest.ts';
import { pathFrom } from './names.ts';
import { fromCommits, type Version } from './views.ts';

export type { Change };

/** Sorted by path. */
export const changesBetween = (home: string, from: string, to: string, verify = true): Change[] =>
  differences(home, from, to, verify).map(({ change }) => change);

/** The paths that differed from HEAD in that snapshot. */
export function uncommittedIn(home: string, id: string): string[] {
  const { project, areas } = openManifest(home, id);
  const paths = areas.flatMap(({ root, files }) =>
    files.flatMap(([path, slot]) => (slot.uncommitted ? pathFrom(project, join(root, path)) : [])),
  );
  return paths.sort();
}

/** Empty for no file; null for one that is binary or not saved. */
function textBytes(contents: Contents, version: Version | null): Buffer | null {
  if (!version) return Buffer.alloc(0);
  const bytes = isUnread(version) ? null : contents(version);
  return bytes && !isBinary(bytes) ? bytes : null;
}

/** Null if the file was absent, binary or not saved. */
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
  return (entry && textBytes(contentsOf(home, []), { ...entry, root: area.root })?.toString()) ?? null;
}

export type LineCounts = Record<string, { added: number; removed: number } | null>;

/** Null for a file that is binary or not saved. */
export function lineCounts(home: string, from: string, to: string, paths: string[]): LineCounts {
  const counts = new Map<string, LineCounts[string]>(paths.map((path) => [path, { added: 0, removed: 0 }]));
  const wanted = differences(home, from, to).filter(({ change }) => counts.has(change.path));
  const contents = contentsOf(
    home,
    wanted.flatMap(({ before, after }) => [before, after]),
  );
  for (const { change, before, after } of wanted) {
    const [old, now] = [textBytes(contents, before), textBytes(contents, after)];
    counts.set(change.path, old && now && countsOf(editsBetween(linesOf(old), linesOf(now))));
  }
  return Object.fromEntries(counts);
}
