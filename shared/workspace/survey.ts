import { isFileOrLink, modeOf, quickStatOf, statId, statsBelow } from './disk.ts';
import { blobSizes, type Committed, committed, fields, git, SUBMODULE } from './git.ts';
import { MAX_COMMITTED_BYTES, MAX_FILE_BYTES } from './limits.ts';
import type { Listing } from './listing.ts';
import { type Base, type Entry, entryOf } from './manifest.ts';
import { bytesOf } from './names.ts';
import { type Budget, readFiles, type Sighting } from './reader.ts';

export const USUAL_MODES: Base['modes'] = { plain: 0o644, executable: 0o755 };

function commonest(modes: number[], otherwise: number): number {
  const counts = new Map<number, number>();
  for (const mode of modes) counts.set(mode, (counts.get(mode) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? otherwise;
}

function filtered(root: string, paths: string[]): Set<string> {
  const output = fields(git(root, ['check-attr', '-z', '--stdin', 'filter'], bytesOf(`${paths.join('\0')}\0`)));
  return new Set(output.filter((_, index) => index % 3 === 0 && output[index + 2] !== 'unspecified'));
}

interface Clean {
  path: string;
  head: Committed;
  mode: number;
  size: number;
}

/** Goes through HEAD's files. The index is quicker to list, and equals HEAD wherever git reports no change. */
function sortOut(root: string, { changed }: Listing, isLeftOut: (path: string) => boolean): [Clean[], Base['watched']] {
  const [clean, watched]: [Clean[], Map<string, Committed>] = [[], new Map()];
  for (const line of fields(git(root, ['ls-files', '-z', '-v', '--stage']))) {
    const tab = line.indexOf('\t');
    const path = line.slice(tab + 1);
    const head = changed.has(path) ? changed.get(path) : committed(line.slice(2, 8), line.slice(9, tab - 2));
    if (!head || isLeftOut(path)) continue;
    const stat = quickStatOf(root, path);
    // These tags mean assume-unchanged and skip-worktree.
    if (head[0] === SUBMODULE || (stat && /^[a-zS]/.test(line))) watched.set(path, head);
    else if (!changed.has(path) && (stat?.isFile() || stat?.isSymbolicLink()))
      clean.push({ path, head, mode: modeOf(stat), size: stat.size });
  }
  return [clean, [...watched]];
}

/**
 * Finds where "unchanged" in git's sense does not mean "the commit has these bytes and this mode": converted line
 * ends, filters, private permissions. Once a file is overwritten it is too late to ask.
 */
export function survey(budget: Budget, root: string, listing: Listing, isLeftOut: (path: string) => boolean): Base {
  const statAt = statsBelow(root);
  const [clean, watched] = sortOut(root, listing, isLeftOut);
  const modesOf = (kind: string): number[] => clean.filter(({ head }) => head[0] === kind).map(({ mode }) => mode);
  const modes = {
    plain: commonest(modesOf('100644'), USUAL_MODES.plain),
    executable: commonest(modesOf('100755'), USUAL_MODES.executable),
  };
  const sizes = blobSizes(
    root,
    clean.map(({ head }) => head[1]),
  );
  const withFilter =
    listing.hasFilters && clean.length > 0
      ? filtered(
          root,
          clean.map(({ path }) => path),
        )
      : null;

  const entries = new Map<string, Entry>();
  const converted: Sighting[] = [];
  for (const [index, { path, head, mode, size }] of clean.entries()) {
    const [isRaw, blob] = [size === sizes[index] && !withFilter?.has(path), head[1]];
    if (isRaw && size <= MAX_FILE_BYTES) {
      if (mode !== entryOf(head, { modes })?.mode) entries.set(path, { id: blob, mode, blob });
      continue;
    }
    const stat = statAt(path);
    if (stat && isRaw && size <= MAX_COMMITTED_BYTES) entries.set(path, { id: statId(stat), mode, blob });
    else if (isFileOrLink(stat)) converted.push({ path, stat, blob });
  }
  for (const [path, entry] of readFiles(budget, root, listing.algorithm, 'base', converted)) entries.set(path, entry);
  const files: Base['files'] = [];
  for (const { path, head } of clean) {
    const now = entries.get(path);
    if (now) files.push([path, { now, head, tracked: true, uncommitted: false }]);
  }
  return { head: listing.head, modes, files, watched };
}
