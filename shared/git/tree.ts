// Turns a folder into a git tree. Prewalk's index starts as a copy of the user's, so git hashes only the files that
// have changed. It uses no filter and no conversion for them, so the tree holds the bytes that were on the disk.
// A "converted" file is one whose committed blob differs from its bytes on disk, through CRLF line ends or a filter.
import {
  accessSync,
  type BigIntStats,
  constants,
  copyFileSync,
  existsSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { digest } from '../checks/digest.ts';
import { readText } from '../system/files.ts';
import {
  algorithmOf,
  emptyTreeOf,
  GitDir,
  LINK,
  MAX_COPIED_BYTES,
  modeOf,
  readBlobs,
  sizesOf,
  unsavedId,
  type Version,
  whyUnsaved,
  withCrlf,
} from './blobs.ts';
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
import {
  commonDirectoryOf,
  gitDirectoryOf,
  isCovered,
  isWithin,
  onDisk,
  pathFrom,
  realPath,
  stampOf,
  statFiles,
  statOf,
} from './paths.ts';
import { copySharedIndexes, type RepositoryState } from './repository.ts';
import { randomName, writePrivately } from './store.ts';

/** How many bytes of new files, and how many untracked files, one snapshot may add to a root. */
const MAX_NEW_BYTES = 256 << 20;
const MAX_NEW_FILES = { usually: 10_000, atHome: 1_000 };
/** The folders to leave out where there is no checkout to say what is ignored. */
export const IGNORED_OUTSIDE_GIT = '.hg .svn node_modules .venv __pycache__ .pytest_cache .cache target'.split(' ');
/** In the home folder, hidden files and anything deeper than two levels are left out. */
const IGNORED_AT_HOME = ['/.*', '/*/*/'];

/** One watched folder in a snapshot: its git tree, and the facts that a tree cannot hold. Every path is absolute. */
export interface Root {
  folder: string;
  /** In a `named` root, the tree has only the files that editing tools named. */
  kind: 'checkout' | 'folder' | 'named';
  gitDir: string;
  tree: string;
  /** The usual permissions of a plain file and of an executable one. */
  usualModes: number[];
  /** The permissions of the files that differ from those. */
  modes: Record<string, number>;
  /** The true first version of each file that earlier trees lack, or hold only as a converted blob. */
  found: Record<string, Version>;
  /** The files that editing tools named. They stay in the tree even if git ignores them. */
  named: string[];
  /** The files of the tree that were ignored when they entered it, and so may hold secrets. */
  secret: string[];
  ignored: string[];
  /** Folders with too many new files to save. */
  unseen: string[];
  /** The repositories inside this root. */
  nested: string[];
  repository: RepositoryState | null;
  /**
   * For a root that joined the run late, the tree of its index then. It stands in for the root in earlier snapshots.
   */
  start: Pick<Root, 'tree' | 'modes'> | null;
}

export interface Snapshot {
  /** The run's folder in the store, a slash, and the name of the record. */
  id: string;
  takenAt: number;
  project: string;
  /** The folders that count as the project: its own, those added to the session, and worktrees that it entered. */
  folders: string[];
  roots: Root[];
  /** Why git could not be used. There are no roots then. */
  gitFault: string | null;
  /** Set if version 0.6 or 0.7 took the snapshot. */
  isImported?: true;
}

/** The versions of a file in two trees. */
export type TreeChange = { file: string; before: Version | null; after: Version | null };

/** Whether this is the user's home or the top of the file system. Both are too large and private to save whole. */
export const isHomeFolder = (folder: string): boolean => folder === realPath(homedir()) || folder === dirname(folder);

/** Turns an entry such as `100644 <blob id>` into a version. Returns null for an absent file or a submodule. */
export function versionOf(root: Root, file: string, entry: string): Version | null {
  const [kind = '', id = ''] = entry.split(' ');
  const usual = { '100644': root.usualModes[0], '100755': root.usualModes[1], '120000': LINK }[kind];
  return usual === undefined ? null : { id, mode: root.modes[file] ?? usual, gitDir: root.gitDir };
}

export const diffTrees = (home: string, from: Root, to: Root): RawChange[] =>
  from.tree === to.tree
    ? []
    : readRawChanges(new GitDir(home, to.gitDir).list(['diff-tree', '-r', ...RAW, from.tree, to.tree]));

export function readChange(from: Root, to: Root, { path, before, after }: RawChange): TreeChange {
  const file = join(to.folder, path);
  return { file, before: versionOf(from, file, before), after: versionOf(to, file, after) };
}

/** Brings the root's record of unusual permissions up to date for these files. */
function noteModes(root: Root, files: string[]): Root {
  const [modes, statAt] = [{ ...root.modes }, statFiles()];
  for (const file of files) {
    const stat = statAt(file);
    if (stat?.isFile() && !root.usualModes.includes(modeOf(stat))) modes[file] = modeOf(stat);
    else delete modes[file];
  }
  return { ...root, modes };
}

/**
 * Makes the git directory for a folder, and returns a root with no files. A checkout that git refuses to read is
 * treated as a plain folder.
 */
export function createRoot(home: string, store: string, folder: string, isNamedOnly = false): Root {
  // A dotfiles repository with no ignore rules would list the whole home folder as untracked.
  const mayBeCheckout =
    !isNamedOnly && gitDirectoryOf(folder) && (!isHomeFolder(folder) || statOf(join(folder, '.gitignore')));
  const readConfig = (): string[] => {
    // Unlike `git config`, this fails if git refuses the repository.
    runGit(folder, ['rev-parse', '--git-dir']);
    return listWithGit(folder, ['config', '-z', '--list']);
  };
  const config = mayBeCheckout ? unlessGitFails(null, readConfig) : null;
  const kind = isNamedOnly ? 'named' : config ? 'checkout' : 'folder';
  const algorithm = config?.includes('extensions.objectformat\nsha256') ? 'sha256' : 'sha1';
  const settings = (config ?? []).flatMap((line) => {
    const [, key, value] = /^core\.(excludesfile|ignorecase|symlinks|precomposeunicode)\n(.*)$/.exec(line) ?? [];
    return key ? `${key}=${JSON.stringify(value)}` : [];
  });
  const gitDir = new GitDir(home, `${store}/${digest(`${isNamedOnly} ${folder}`)}.${algorithm}`);
  gitDir.create(config ? join(commonDirectoryOf(folder) ?? folder, 'objects') : '', settings);
  const usualModes =
    process.platform === 'win32' ? [0o666, 0o666] : [0o666, 0o777].map((mode) => mode & ~process.umask());
  const lists = { modes: {}, found: {}, named: [], secret: [], ignored: [], unseen: [], nested: [] };
  return {
    folder,
    kind,
    gitDir: gitDir.name,
    tree: emptyTreeOf(algorithm),
    usualModes,
    ...lists,
    repository: null,
    start: null,
  };
}

/** A tracked file whose blob in the user's index can stand for it, so that it need not be copied. */
interface CleanFile {
  file: string;
  stat: BigIntStats;
  version: Version;
  isFiltered: boolean;
}

/** Records which of the clean files are converted, for `readConverted`. A blob of another size shows CRLF line ends. */
function saveConverted(home: string, gitDir: GitDir, clean: CleanFile[]): void {
  const versions = clean.map(({ version }) => version);
  const sizes = sizesOf(home, versions);
  const converted = clean
    .filter(({ stat, version, isFiltered }) => isFiltered || Number(stat.size) !== sizes.get(version))
    .map(({ file, stat, isFiltered }) => [file, isFiltered ? -1 : Number(stat.size)]);
  writePrivately(join(gitDir.folder, 'converted.json'), JSON.stringify(converted));
}

/**
 * Waits until the second in which the newest filtered file was written is over. Git reads a file again if it is from
 * the same second as the index, and would then copy a filtered file that has not changed.
 */
function waitOutLastSecond(clean: CleanFile[]): void {
  const newest = clean.reduce((time, { stat, isFiltered }) => Math.max(time, isFiltered ? Number(stat.mtimeMs) : 0), 0);
  const secondWithMargin = 1020;
  const remaining = newest - (newest % 1000) + secondWithMargin - Date.now();
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.min(remaining, secondWithMargin));
}

/**
 * Starts a checkout's root from a copy of the user's index. It also records what an index does not say: the files'
 * permissions, and which of them are converted.
 */
export function copyIndex(home: string, root: Root): Root {
  const { folder } = root;
  const [gitDir, source] = [new GitDir(home, root.gitDir), gitDirectoryOf(folder) ?? folder];
  const [original, index] = [join(source, 'index'), join(gitDir.folder, 'index')];
  if (root.kind !== 'checkout' || !existsSync(original)) return root;
  const writtenAt = statSync(original, { bigint: true }).mtimeNs;
  copyFileSync(original, index);
  copySharedIndexes(source, gitDir.folder);
  // Git trusts every entry of an index whose time is zero. Otherwise it would read recent files without their filters.
  utimesSync(index, 0, 0);
  const hasFilters = runGit(folder, ['config', '--get-regexp', '^filter\\.']).length > 0;
  const filtered = new Set(hasFilters ? listWithGit(folder, ['ls-files', '-z', ':(exclude,attr:!filter)']) : []);
  const touched = new Set(gitDir.list(['diff-files', '-z', '--name-only'], { workTree: folder }));
  const statAt = statFiles();
  const modes: Root['modes'] = {};
  const nested: string[] = [];
  const resets: string[] = [];
  // Each line is `<tag> <mode> <blob id> <stage>`, a tab and the path.
  const clean = gitDir
    .list(['ls-files', '-z', '-v', '--stage'], { workTree: folder })
    .flatMap((line): CleanFile | [] => {
      const tab = line.indexOf('\t');
      const [entry, path] = [line.slice(2, tab - 2), line.slice(tab + 1)];
      const file = join(folder, path);
      const [stat, version, isFiltered] = [statAt(file), versionOf(root, file, entry), filtered.has(path)];
      if (!version) nested.push(file);
      if (stat?.isFile() && !root.usualModes.includes(modeOf(stat))) modes[file] = modeOf(stat);
      const isInConflict = line[tab - 1] !== '0';
      const mayBeStale = stat && stat.ctimeNs >= writtenAt + BigInt(isFiltered);
      const isAssumedUnchanged = stat && !isFiltered && /^[a-zS]/.test(line);
      // Setting an entry again clears its flags and times, so that git reads the file at the next snapshot.
      const isReset = isInConflict || mayBeStale || isAssumedUnchanged;
      if (isReset) resets.push(`${entry}\t${path}`);
      const isClean = isFiltered || !(isReset || touched.has(path));
      return stat && version && isClean ? { file, stat, version, isFiltered } : [];
    });
  saveConverted(home, gitDir, clean);
  waitOutLastSecond(clean);
  gitDir.run(['update-index', '--force-write-index', '-z', '--index-info'], {
    workTree: folder,
    input: joinFields(resets),
  });
  const tree = String(gitDir.run(['write-tree', '--missing-ok'], { workTree: folder, ownObjectsOnly: true })).trim();
  return { ...root, tree, modes, nested };
}

/** Maps each converted file to the size that it had on disk, or to -1 if a filter converts it. */
export const readConverted = (home: string, { gitDir }: Root): Map<string, number> =>
  new Map(JSON.parse(readText(join(new GitDir(home, gitDir).folder, 'converted.json')) ?? '[]'));

/** Works out what converted files held on disk from their blobs. Line ends are converted here, but no filter is run. */
export function convertBlobs(home: string, blobs: [Version, size: number][]): Version[] {
  const bytesOf = readBlobs(
    home,
    blobs.map(([blob, size]) => (size < 0 ? null : blob)),
  );
  return blobs.map(([blob, size]) => {
    const bytes = bytesOf(blob);
    const onDiskThen = bytes && withCrlf(bytes);
    const isKnown = onDiskThen?.length === size;
    return {
      ...blob,
      id: isKnown ? new GitDir(home, blob.gitDir).writeBlob(onDiskThen) : unsavedId('filtered', blob.id, blob.gitDir),
    };
  });
}

/**
 * Lists the untracked files to save, up to the limit. The returned root records what is left out: ignored files, nested
 * repositories, and folders with files past the limit.
 */
function listUntracked(home: string, root: Root, index: string, inner: string[]): { root: Root; untracked: string[] } {
  const { folder, kind } = root;
  const isAtHome = kind === 'folder' && isHomeFolder(folder);
  const patterns =
    kind === 'checkout' ? [] : [...IGNORED_OUTSIDE_GIT.map((name) => `${name}/`), ...(isAtHome ? IGNORED_AT_HOME : [])];
  // The host's own folder holds the snapshots, so it is left out even where it lies inside the root.
  if (isWithin(folder, realPath(home)))
    patterns.push(`/${pathFrom(folder, realPath(home)).replace(/[\\*?[]/g, '\\$&')}/`);
  const excludeFile = join(commonDirectoryOf(folder) ?? folder, 'info/exclude');
  const args = ['ls-files', '-z', '--others', '--exclude-standard'];
  args.push(...patterns.map((pattern) => `--exclude=${pattern}`));
  if (kind === 'checkout' && existsSync(excludeFile)) args.push(`--exclude-from=${excludeFile}`);
  const list = (...more: string[]): string[] =>
    new GitDir(home, root.gitDir).list([...args, ...more], { workTree: folder, index });
  const inRoot = (path: string): string => join(folder, path.replace(/\/$/, ''));
  // Git also lists a folder that is not ignored itself but holds only ignored files. Those files follow it directly.
  const ignored = list('--ignored', '--directory').filter(
    (path, at, all) => !(path.endsWith('/') && all[at + 1]?.startsWith(path)),
  );
  const [others, hidden] = [list(), new Set([...root.unseen, ...inner])];
  const files = others.filter((path) => !path.endsWith('/') && !isCovered(hidden, inRoot(path)));
  const limit = isAtHome ? MAX_NEW_FILES.atHome : MAX_NEW_FILES.usually;
  const shallowFirst = files.sort((a, b) => a.split('/').length - b.split('/').length).map(inRoot);
  const unseen = [...new Set([...root.unseen, ...shallowFirst.slice(limit).map(dirname)])];
  const nested = [...new Set([...root.nested, ...others.filter((path) => path.endsWith('/')).map(inRoot)])];
  return { root: { ...root, ignored: ignored.map(inRoot), unseen, nested }, untracked: shallowFirst.slice(0, limit) };
}

function isReadable(file: string): boolean {
  try {
    accessSync(onDisk(file), constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * Brings these files up to date in the index. One that is too large or unreadable gets a made-up id. `known` has the
 * ids that the index now holds for the touched files, and `reread` are removed first so that git hashes them again.
 */
function updateIndex(
  gitDir: GitDir,
  folder: string,
  index: string,
  files: Set<string>,
  known: Map<string, string>,
  reread: string[],
): void {
  const statAt = statFiles();
  const removal = (file: string): string => `0 ${emptyTreeOf(algorithmOf(gitDir.name))}\t${pathFrom(folder, file)}`;
  const entries = reread.map(removal);
  const paths: string[] = [];
  let room = MAX_NEW_BYTES;
  // The smallest go first, so that data files cannot use up the room before the sources.
  const stats = [...files].map((file) => ({ file, stat: statAt(file) }));
  for (const { file, stat } of stats.sort((a, b) => Number((a.stat?.size ?? 0n) - (b.stat?.size ?? 0n)))) {
    const [size, knownId] = [Number(stat?.size), known.get(file)];
    const madeUpId = (): string => unsavedId('not_saved', stampOf(stat), gitDir.name);
    // A tracked file that was only touched takes no room, so only new files are counted.
    if (stat && size <= MAX_COPIED_BYTES && !knownId) room -= size;
    const isStillUnsaved = !!knownId && whyUnsaved({ id: knownId }) !== null && knownId === madeUpId();
    const fits = size <= MAX_COPIED_BYTES && !isStillUnsaved && (!!knownId || room >= 0);
    if (!stat) entries.push(removal(file));
    else if (fits && (stat.isSymbolicLink() || isReadable(file))) paths.push(pathFrom(folder, file));
    else entries.push(`${stat.mode & 0o100n ? 100755 : 100644} ${madeUpId()}\t${pathFrom(folder, file)}`);
  }
  const options = { workTree: folder, index };
  if (entries.length > 0)
    gitDir.run(['update-index', '--replace', '-z', '--index-info'], { ...options, input: joinFields(entries) });
  if (paths.length > 0)
    gitDir.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
      ...options,
      input: joinFields(paths),
    });
}

/**
 * Makes the root's tree from the files as they are now. `inner` are the roots inside this one, and `reread` are files
 * to hash even if they are unchanged. `untouched` are those of `reread` that had not changed.
 */
export function updateTree(
  home: string,
  before: Root,
  inner: string[],
  reread: string[],
): { root: Root; changes: TreeChange[]; untouched: string[] } {
  const { folder } = before;
  const gitDir = new GitDir(home, before.gitDir);
  // The work is done on a copy of the index, so that parallel snapshots need no lock and a killed one leaves none.
  const [shared, index] = [join(gitDir.folder, 'index'), join(gitDir.folder, `index-${randomName()}`)];
  const options = { workTree: folder, index };
  let root: Root = { ...before, tree: emptyTreeOf(algorithmOf(gitDir.name)), ignored: [] };
  const [files, known] = [new Set(reread), new Map<string, string>()];
  try {
    if (statOf(folder)?.isDirectory()) {
      if (existsSync(shared)) {
        // The copy keeps the index's time, by which git tells which entries are too recent to trust.
        const { mtime } = statSync(shared);
        copyFileSync(shared, index);
        utimesSync(index, mtime, mtime);
      } else gitDir.run(['read-tree', before.tree], options);
      const touched = readRawChanges(gitDir.list(['diff-files', ...RAW, '--ignore-submodules=all'], options));
      for (const { path, before } of touched) known.set(join(folder, path), blobIn(before));
      const listed = before.kind === 'named' ? { root, untracked: [] } : listUntracked(home, root, index, inner);
      const hidden = new Set([...listed.root.ignored, ...listed.root.unseen]);
      const unlisted = before.named.filter((file) => before.kind === 'named' || isCovered(hidden, file));
      for (const file of [...known.keys(), ...listed.untracked, ...unlisted]) files.add(file);
      updateIndex(gitDir, folder, index, files, known, reread);
      root = {
        ...listed.root,
        tree: String(gitDir.run(['write-tree', '--missing-ok'], { ...options, ownObjectsOnly: true })).trim(),
      };
      renameSync(index, shared);
    }
  } finally {
    rmSync(index, { force: true });
  }
  const raw = diffTrees(home, before, root);
  root = noteModes(root, [...files, ...raw.map(({ path }) => join(folder, path))]);
  return {
    root,
    changes: raw.map((change) => readChange(before, root, change)),
    untouched: reread.filter((file) => !known.has(file)),
  };
}
