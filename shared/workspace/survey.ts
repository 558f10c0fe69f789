import { isFileOrLink, modeOf, statId, statsBelow } from './disk.ts';
import { blobSizes, fields, filesIn, git, SUBMODULE } from './git.ts';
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

/** Marked assume-unchanged or skip-worktree. */
function unreported(root: string): Set<string> {
  const marked = fields(git(root, ['ls-files', '-z', '-v'])).filter((line) => /^[a-zS]/.test(line));
  return new Set(marked.map((line) => line.slice(2)));
}

/**
 * Finds where "unchanged" in git's sense does not mean "the commit has these bytes and this mode": converted line
 * ends, filters, private permissions. Once a file is overwritten it is too late to ask.
 */
export function survey(budget: Budget, root: string, listing: Listing, isLeftOut: (path: string) => boolean): Base {
  const statAt = statsBelow(root);
  const hidden = unreported(root);
  const all = filesIn(root, listing.head).filter(([path]) => !isLeftOut(path));
  const watched = all.filter(([path, [mode]]) => mode === SUBMODULE || (hidden.has(path) && statAt(path)));
  const clean = all.flatMap(([path, head]) => {
    const stat = listing.changed.has(path) || hidden.has(path) ? null : statAt(path);
    return isFileOrLink(stat) ? { path, head, mode: modeOf(stat), size: Number(stat.size) } : [];
  });
  const modesOf = (kind: string): number[] => clean.flatMap(({ head, mode }) => (head[0] === kind ? mode : []));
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
  const files = clean.flatMap(({ path, head }): Base['files'] => {
    const now = entries.get(path);
    return now ? [[path, { now, head, tracked: true, uncommitted: false }]] : [];
  });
  return { head: listing.head, modes, files, watched };
}
