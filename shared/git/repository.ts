// Reads the commits and staged files of the user's repository. Only `unstage` ever writes there.
import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../checks/digest.ts';
import { readText } from '../system/files.ts';
import { emptyTreeOf, type GitDir } from './blobs.ts';
import {
  blobIn,
  joinFields,
  listWithGit,
  RAW,
  type RawChange,
  readRawChanges,
  runGit,
  unlessGitFails,
} from './command.ts';
import { gitDirectoryOf, stampOf, statOf } from './paths.ts';

const MOST_COMMITS = 200;
/** Matches a reflog entry whose move of HEAD brings in commits that were made elsewhere or earlier. */
const BRINGS_COMMITS = /^\w+ (?:pull|merge|checkout|rebase|reset: moving to (?!HEAD))/;

export interface RepositoryState {
  /** A hash of the status of HEAD, the reflog and the index. While it stays the same, git need not be asked again. */
  stamp: string;
  head: string | null;
  branch: string | null;
  /** The length of HEAD's reflog. */
  moves: number;
  /** The commit that a merge with conflicts is bringing in. */
  merging: string | null;
  /** How the user's index differs from HEAD. It is empty during a merge or a rebase, which undo must not disturb. */
  staged: RawChange[];
}

export interface Commit {
  id: string;
  subject: string;
}

const linesOf = (root: string, args: string[]): string[] => String(runGit(root, args)).split('\n').slice(0, -1);

/** Git writes an id of zeros for a file that is absent. This turns it into an empty text. */
const blobOrEmpty = (id: string): string => id.replace(/^0+$/, '');

/**
 * Lists the moves of HEAD, latest first. Each is a commit's id and a description, such as `<id> pull: Fast-forward`.
 */
const readReflog = (root: string): string[] => linesOf(root, ['log', '-g', '--no-show-signature', '--format=%H %gs']);

/**
 * Reads a checkout's state, or reuses `earlier` if it still holds. Returns null if `root` is not a readable checkout.
 */
export function readRepository(
  root: string,
  algorithm: string,
  earlier: RepositoryState | null,
): RepositoryState | null {
  const folder = gitDirectoryOf(root);
  if (!folder) return null;
  const stamps = ['HEAD', 'logs/HEAD', 'index', 'MERGE_HEAD', 'reftable'].map((name) =>
    stampOf(statOf(join(folder, name))),
  );
  const stamp = digest(stamps.join());
  if (stamp === earlier?.stamp) return earlier;
  return unlessGitFails(null, () => {
    const [head = null] = linesOf(root, ['rev-parse', '--quiet', '--verify', 'HEAD']);
    const [branch = null] = linesOf(root, ['symbolic-ref', '--quiet', '--short', 'HEAD']);
    const merging = /^\w+/.exec(readText(join(folder, 'MERGE_HEAD')) ?? '')?.[0] ?? null;
    const isRebasing = ['rebase-merge', 'rebase-apply'].some((name) => statOf(join(folder, name)));
    const args = ['diff-index', '--cached', '--ignore-submodules=dirty', ...RAW, head ?? emptyTreeOf(algorithm)];
    return {
      stamp,
      head,
      branch,
      moves: head ? readReflog(root).length : 0,
      merging,
      staged: merging || isRebasing ? [] : readRawChanges(listWithGit(root, args)),
    };
  });
}

/**
 * Maps each path that a pull or a switch of branch changed between two states to the blob that it put there, or to ''
 * if it deleted the file. A path maps to null if a commit made in this checkout meanwhile also changed it.
 */
export function listPulled(root: string, earlier: RepositoryState, now: RepositoryState): Map<string, string | null> {
  const [pulled, committed] = [new Map<string, string | null>(), new Set<string>()];
  const isNewMerge = now.merging !== null && now.merging !== earlier.merging;
  if (!earlier.head || !now.head || (now.head === earlier.head && now.moves === earlier.moves && !isNewMerge))
    return pulled;
  const noteDiff = (isPull: boolean, ...commits: string[]): void => {
    for (const { path, after } of readRawChanges(listWithGit(root, ['diff-tree', '-r', ...RAW, ...commits])))
      if (isPull) pulled.set(path, blobOrEmpty(blobIn(after)));
      else committed.add(path);
  };
  unlessGitFails(undefined, () => {
    const logged = readReflog(root).slice(0, Math.max(now.moves - earlier.moves, 0));
    // Where no reflog is kept, a switch of branch can still be seen.
    const isUnloggedSwitch = logged.length === 0 && earlier.branch && now.branch !== earlier.branch;
    const moves = isUnloggedSwitch ? [`${now.head} checkout`] : logged.reverse();
    const commits = [earlier.head, ...moves.map((move) => move.slice(0, move.indexOf(' ')))] as string[];
    for (const [index, move] of moves.entries())
      noteDiff(BRINGS_COMMITS.test(move), ...commits.slice(index, index + 2));
    if (isNewMerge) noteDiff(true, ...linesOf(root, ['merge-base', 'HEAD', 'MERGE_HEAD']), 'MERGE_HEAD');
  });
  return new Map([...pulled].map(([path, blob]) => [path, committed.has(path) ? null : blob]));
}

/**
 * Finds the oldest commit since `start` that was made in this checkout and changes one of the run's files.
 * `firstBlobs` says what each file held before the run changed it. A commit of that version holds only the user's work.
 */
export function findCommitHolding(root: string, start: string | null, firstBlobs: Map<string, string>): Commit | null {
  const madeHere = new Set(
    unlessGitFails([], () => readReflog(root)).flatMap((move) => /^\w+(?= commit)/.exec(move)?.[0] ?? []),
  );
  const range = [`-${MOST_COMMITS}`, '--reverse', start ? `${start}..HEAD` : 'HEAD', '--'];
  const args = ['log', '--no-show-signature', '--no-relative', '--root', ...RAW, '--format=%H %s', ...range];
  const fields = unlessGitFails([], () => listWithGit(root, args));
  // A field `<id> <subject>` starts each commit. Two fields follow for each file: a raw diff line, and the path.
  let commit: Commit | null = null;
  for (let index = 0; index < fields.length; index++) {
    const [first = '', ...rest] = (fields[index] as string).trimStart().split(' ');
    if (!first.startsWith(':')) {
      commit = madeHere.has(first) ? { id: first.slice(0, 7), subject: rest.join(' ') } : null;
      continue;
    }
    const found = firstBlobs.get(fields[++index] ?? '');
    if (commit && found !== undefined && found !== blobOrEmpty(rest[2] ?? '')) return commit;
  }
  return null;
}

/** Those of a checkout's untracked `paths` that git ignores now. */
export const listIgnored = (root: string, paths: string[]): string[] =>
  unlessGitFails([], () =>
    listWithGit(root, ['check-ignore', '-z', '--stdin'], { input: joinFields(paths.map((path) => `./${path}`)) }),
  );

/** Copies the files that hold most entries of a split index. Git expects them in the git directory that it runs in. */
export function copySharedIndexes(from: string, to: string): void {
  for (const name of readdirSync(from))
    if (name.startsWith('sharedindex.')) copyFileSync(join(from, name), join(to, name));
}

/** Sets entries of the user's index. Git runs in prewalk's directory, because in the user's it could run filters. */
export function unstage(gitDir: GitDir, root: string, entries: [path: string, entry: string][]): void {
  const folder = gitDirectoryOf(root) ?? root;
  copySharedIndexes(folder, gitDir.folder);
  const input = joinFields(entries.map(([path, entry]) => `${entry}\t${path}`));
  gitDir.run(['-c', 'core.sharedRepository=umask', 'update-index', '-z', '--index-info'], {
    input,
    workTree: root,
    index: join(folder, 'index'),
  });
}
