// Finds the files that differ between the snapshots of a run, and which of those changes a pull brought in.

import { dirname, join } from 'node:path';
import { UserError } from '../system/errors.ts';
import { algorithmOf, emptyTreeOf, GitDir, isSame, MAX_COPIED_BYTES, readBytes, type Version } from './blobs.ts';
import { RAW, type RawChange, readRawChanges, splitFields, unlessGitFails } from './command.ts';
import { decodeName, isCovered, pathFrom, statOf } from './paths.ts';
import { listPulled } from './repository.ts';
import { openSnapshot } from './snapshot.ts';
import { blobId, damaged, expired } from './store.ts';
import { diffTrees, type Root, readChange, type Snapshot, type TreeChange, versionOf } from './tree.ts';

/** A change of one file. Null means that there is no file. */
export interface Step {
  before: Version | null;
  after: Version | null;
}

export interface FileChange extends TreeChange {
  /** The path from the project's folder, with forward slashes. */
  path: string;
  /** Git ignores the file, or it is inside `.git`, so it may hold secrets. */
  ignored: boolean;
  /** It is in none of the folders that count as the project. */
  outside: boolean;
}

export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

/** Compares each of the earlier trees with the root's, in one start of git. The result is keyed by the earlier tree. */
function diffEachTree(home: string, earlier: Root[], to: Root): Map<string, RawChange[]> {
  const diffs = new Map<string, RawChange[]>([[to.tree, []]]);
  const trees = new Set(earlier.map(({ tree }) => tree).filter((tree) => tree !== to.tree));
  if (trees.size === 0) return diffs;
  const input = [...trees].map((tree) => `${tree} ${to.tree}\n`).join('');
  const output = unlessGitFails('', () =>
    decodeName(new GitDir(home, to.gitDir).run(['diff-tree', '--stdin', '-r', ...RAW], { input })),
  );
  // Git repeats each line of the input, and then prints that pair's changes. It skips a pair that it cannot read.
  for (const [, tree = '', changes = ''] of output.matchAll(/(\w+) \w+\n((?::[^\0]*\0[^\0]*\0)*)/gy))
    diffs.set(tree, readRawChanges(splitFields(changes)));
  return diffs;
}

/** Maps each path in the root's tree to its entry, such as `100644 <blob id>`. */
function listEntries(home: string, { gitDir, tree }: Root): Map<string, string> {
  const lines = new GitDir(home, gitDir).list(['ls-tree', '-r', '-z', tree]);
  return new Map(
    lines.map((line) => {
      const tab = line.indexOf('\t');
      return [line.slice(tab + 1), line.slice(0, tab).replace(' blob', '')];
    }),
  );
}

/** Turns git's diff of two trees into changes of files, and adds the changes that the trees do not show. */
function compareRoots(home: string, from: Root, to: Root, raw: RawChange[] | undefined): TreeChange[] {
  if (!raw) throw damaged('git cannot read one of its trees');
  const changes = new Map(raw.map((each) => readChange(from, to, each)).map((change) => [change.file, change]));
  // Trees do not show a change of permissions alone, or a change from contents that only `to.found` records.
  const isFoundSince = (file: string): boolean => !from.found[file] && !!to.found[file];
  const noted = Object.keys({ ...from.modes, ...to.modes, ...to.found });
  const others = noted.filter(
    (file) => !changes.has(file) && (isFoundSince(file) || from.modes[file] !== to.modes[file]),
  );
  const entries = others.length > 0 ? listEntries(home, to) : new Map<string, string>();
  for (const file of others) {
    const entry = entries.get(pathFrom(to.folder, file)) ?? '';
    changes.set(file, { file, before: versionOf(from, file, entry), after: versionOf(to, file, entry) });
  }
  return [...changes.values()].map((change) =>
    isFoundSince(change.file) ? { ...change, before: to.found[change.file] ?? null } : change,
  );
}

/** Drops the files that end as they began, says where each of the rest lies, and sorts them by path. */
function describeChanges({ project, folders, roots }: Snapshot, changes: TreeChange[]): FileChange[] {
  const [inside, secret] = [new Set(folders), new Set(roots.flatMap((root) => root.secret))];
  const different = new Map(
    changes.filter(({ before, after }) => !isSame(before, after)).map((change) => [change.file, change]),
  );
  return [...different]
    .map(([file, change]) => ({
      ...change,
      path: pathFrom(project, file),
      ignored: secret.has(file) || pathFrom(project, file).split('/').includes('.git'),
      outside: !isCovered(inside, file),
    }))
    .sort(byPath);
}

/** Returns a snapshot's own state of a root. If the root joined the run later, its starting state stands in. */
const rootIn = ({ roots }: Snapshot, root: Root): Root =>
  roots.find(({ gitDir }) => gitDir === root.gitDir) ?? { ...root, ...root.start, found: {} };

/** Lists the changes from each of the `earlier` snapshots to a later one. Each list is sorted by path. */
export function compareWithEach(home: string, earlier: Snapshot[], to: Snapshot): FileChange[][] {
  if (to.gitFault) throw new UserError(`No snapshots were taken, since git does not work: ${to.gitFault}`);
  // A snapshot that started afresh cannot be compared with those before it.
  if (earlier.some((from) => dirname(from.id) !== dirname(to.id))) throw expired();
  const compared = to.roots.map((root) => {
    const earlierRoots = earlier.map((from) => rootIn(from, root));
    return { root, diffs: diffEachTree(home, earlierRoots, root) };
  });
  return earlier.map((from) => {
    const changes = compared.flatMap(({ root, diffs }) => {
      const before = rootIn(from, root);
      return compareRoots(home, before, root, diffs.get(before.tree));
    });
    // Versions 0.6 and 0.7 did not record what a file held when it stopped being ignored. It must not be taken for new.
    const hidden = new Set(to.isImported ? from.roots.flatMap(({ ignored, unseen }) => [...ignored, ...unseen]) : []);
    const known = changes.filter(({ file, before }) => before || !isCovered(hidden, file));
    return describeChanges(to, known);
  });
}

export const compareSnapshots = (home: string, from: Snapshot, to: Snapshot): FileChange[] =>
  compareWithEach(home, [from], to).flat();

export const changesBetween = (home: string, from: string, to: string): FileChange[] =>
  compareSnapshots(home, openSnapshot(home, from), openSnapshot(home, to));

/** Lists how the files in a snapshot differ from the commit that HEAD was at then. */
export function listUncommitted(home: string, snapshot: Snapshot): FileChange[] {
  const changes = snapshot.roots.flatMap((root) => {
    const committed = { ...root, tree: root.repository?.head ?? emptyTreeOf(algorithmOf(root.gitDir)) };
    const raw = root.repository ? unlessGitFails([], () => diffTrees(home, committed, root)) : [];
    return raw.map((change) => readChange(committed, root, change));
  });
  return describeChanges(snapshot, changes);
}

/**
 * Finds the files among `changes` that a pull or a switch of branch touched. A file maps to `all` if it is just as the
 * pull left it, and to `part` if it was also edited.
 */
export function findPulled(from: Snapshot, to: Snapshot, changes: FileChange[]): Map<string, 'all' | 'part'> {
  const blobs = new Map<string, string | null>();
  for (const { folder, gitDir, repository } of changes.length > 0 ? to.roots : []) {
    const earlier = from.roots.find((root) => root.gitDir === gitDir)?.repository;
    for (const [path, blob] of earlier && repository ? listPulled(folder, earlier, repository) : [])
      blobs.set(join(folder, path), blob);
  }
  const isAsPulled = ({ file, after }: FileChange): boolean => {
    if ((after?.id ?? '') === blobs.get(file)) return true;
    // Git may have written the file with CRLF line ends, where its blob has LF.
    const stat = statOf(file);
    const text = after && stat && stat.size <= MAX_COPIED_BYTES && readBytes(file, stat)?.toString('latin1');
    if (!text) return false;
    const withLf = Buffer.from(text.replaceAll('\r\n', '\n'), 'latin1');
    return blobId(withLf, algorithmOf(after.gitDir)) === blobs.get(file);
  };
  return new Map(
    changes.filter(({ file }) => blobs.has(file)).map((change) => [change.file, isAsPulled(change) ? 'all' : 'part']),
  );
}
