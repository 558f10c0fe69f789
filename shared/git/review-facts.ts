// Finds what no patch shows: generated files, uncommitted lines that the user lost, and writes to ignored files.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { GitDir, readBlobs, type Version } from './blobs.ts';
import { joinFields, listWithGit, unlessGitFails } from './command.ts';
import { checkoutOf, encodeName, isWithin, namesIn, pathFrom, realPath, statOf } from './paths.ts';
import { rootHolding } from './snapshot.ts';
import { randomName } from './store.ts';
import { IGNORED_OUTSIDE_GIT, isHomeFolder, type Snapshot } from './tree.ts';

const MOST_COMPARED_BYTES = 1 << 20;
const MOST_ENTRIES_SEARCHED = 200_000;
const MOST_ENTRIES_OUTSIDE_GIT = 1000;
const MOST_NAMED_IN_ONE_FOLDER = 20;

/** Those of `files` that are marked `linguist-generated` by the attributes in this snapshot. */
export function findGenerated(home: string, { roots }: Snapshot, files: string[]): Set<string> {
  const marked = roots.flatMap((root) => {
    const paths = files.filter((file) => rootHolding(roots, file) === root).map((file) => pathFrom(root.folder, file));
    if (paths.length === 0 || !statOf(root.folder)) return [];
    const gitDir = new GitDir(home, root.gitDir);
    const options = { workTree: root.folder, index: join(gitDir.folder, `index-${randomName()}`) };
    gitDir.run(['read-tree', root.tree], options);
    const args = ['check-attr', '--cached', '-z', '--stdin', 'linguist-generated'];
    const fields = gitDir.list(args, { ...options, input: joinFields(paths) });
    rmSync(options.index);
    // Git prints three fields for each path: the path, the attribute and its value.
    return paths
      .filter((_, index) => ['set', 'true'].includes(fields[index * 3 + 2] ?? ''))
      .map((path) => join(root.folder, path));
  });
  return new Set(marked);
}

const linesOf = (bytes: Buffer | null): Set<string> =>
  new Set(
    bytes
      ?.toString('latin1')
      .split('\n')
      .map((line) => line.trim()),
  );

/**
 * Whether the file now lacks a line that the user had written and not committed. `users` is their version of the file.
 * A line counts as committed if HEAD had it in any of `snapshots`.
 */
export function lacksUncommittedLines(
  home: string,
  snapshots: Snapshot[],
  file: string,
  users: Version,
  now: Version | null,
): boolean {
  const roots = snapshots
    .flatMap((snapshot) => rootHolding(snapshot.roots, file) ?? [])
    .filter((root) => root.repository);
  const bytesOf = readBlobs(home, [users, now], MOST_COMPARED_BYTES);
  const [written, kept] = [bytesOf(users), now && bytesOf(now)];
  if (roots.length === 0 || !written || (now && !kept)) return false;
  const input = encodeName(
    roots.map(({ repository, folder }) => `${repository?.head}:${pathFrom(folder, file)}\n`).join(''),
  );
  const committed = unlessGitFails(null, () => new GitDir(home, users.gitDir).run(['cat-file', '--batch'], { input }));
  const elsewhere = new Set(['', ...linesOf(committed), ...linesOf(kept)]);
  return [...linesOf(written)].some((line) => !elsewhere.has(line));
}

export interface IgnoredWrites {
  /** An ignored file or folder, by its path from the project. */
  path: string;
  /** The first few files in it that were written, and how many there are in all. */
  files: string[];
  count: number;
  /** False where the folder was too large to search to its end. */
  isComplete: boolean;
}

/**
 * Finds the ignored files that were written after `since`, for example by a command that patches `node_modules`.
 * Snapshots do not hold those files, so this goes by their times and cannot tell who wrote them.
 */
export function findIgnoredWrites(home: string, last: Snapshot, since: number): IgnoredWrites[] {
  const [ownFolder, named] = [realPath(home), new Set(last.roots.flatMap((root) => root.named))];
  const tops = last.roots
    .flatMap(({ ignored }) => ignored)
    .filter((top) => !isWithin(ownFolder, top) || isWithin(ownFolder, last.project))
    .filter((top) => last.folders.some((folder) => isWithin(folder, top)));
  const found = tops.map((top) => ({
    path: pathFrom(last.project, top),
    files: [] as string[],
    count: 0,
    isComplete: true,
  }));
  // All folders are searched level by level, so that one huge folder cannot keep the others from being searched.
  const queue = tops.map((file, index) => ({ file, writes: found[index] as IgnoredWrites }));
  for (const { file, writes } of queue) {
    const stat = statOf(file);
    if (stat?.isDirectory()) {
      if (queue.length > MOST_ENTRIES_SEARCHED) writes.isComplete = false;
      else
        for (const name of namesIfReadable(file)) if (name !== '.git') queue.push({ file: join(file, name), writes });
    } else if (stat && stat.ctimeMs >= since && !named.has(file) && ++writes.count <= MOST_NAMED_IN_ONE_FOLDER)
      writes.files.push(pathFrom(last.project, file));
  }
  return found.filter(({ count, isComplete }) => count > 0 || !isComplete);
}

function namesIfReadable(folder: string): string[] {
  try {
    return namesIn(folder);
  } catch {
    return [];
  }
}

/** The files of a project that were written after `since`. It reads only names and times, and stores nothing. */
export function listChangedSince(project: string, since: number): string[] {
  const checkout = checkoutOf(project);
  const isNewer = (path: string): boolean => (statOf(join(project, path))?.ctimeMs ?? 0) >= since;
  if (checkout && !isHomeFolder(checkout)) {
    const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard', '--', `:(literal)${project}`];
    return listWithGit(checkout, args)
      .map((path) => pathFrom(project, join(checkout, path)))
      .filter(isNewer);
  }
  const [paths, files] = [['.'], [] as string[]];
  for (const path of paths) {
    if (!statOf(join(project, path))?.isDirectory()) files.push(path);
    else if (paths.length < MOST_ENTRIES_OUTSIDE_GIT)
      for (const name of namesIfReadable(join(project, path)))
        if (!name.startsWith('.') && !IGNORED_OUTSIDE_GIT.includes(name)) paths.push(`${path}/${name}`);
  }
  return files.filter(isNewer);
}
