// A root is a checkout, or a folder outside git, whose files a run watches. When it is first seen, prewalk's git
// directory gets a copy of the user's index. From then on git lists the files that differ from that copy.
import { existsSync, lstatSync, readFileSync, utimesSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, normalize } from 'node:path';
import { digest } from '../checks/digest.ts';
import { parseJson, readText } from '../files.ts';
import { createGitDir, LINK, readBlobs, usingGitDir, type Version, withCrlf, writeBlob } from './blobs.ts';
import { listWithGit, runGit, unlessGitFails } from './command.ts';
import { commonDirectoryOf, gitDirectoryOf, isWithin, onDisk, pathFrom, realPath, statOf } from './paths.ts';
import { copySharedIndexes, type RepositoryState } from './repository.ts';
import { damaged, inStore, writePrivately } from './store.ts';

/** Git compares times in whole seconds, and some file systems keep only every second one. */
const TIME_STEP_MS = 2100;
const COPIED_SETTING = /^core\.(?:excludesfile|ignorecase|filemode|symlinks|precomposeunicode)\n/;
export const IGNORED_OUTSIDE_GIT = '.hg .svn node_modules .venv __pycache__ .pytest_cache .cache target'.split(' ');
/** In the home folder, hidden files and anything deeper than two levels are left out. */
const IGNORED_AT_HOME = ['/.*', '/*/*/'];

export interface Root {
  folder: string;
  gitDir: string;
  /** The user's settings that decide what git lists. */
  settings: string[];
  /** Null for a folder outside git. */
  excludeFile: string | null;
  /** When the index was copied, for as long as git could overlook a change that was made in the same second. */
  copiedAt: number | null;
  /** Submodules, which git does not list. */
  submodules: string[];
  /** Files that git was told to take for unchanged, each with its time of change when the index was copied. */
  assumedUnchanged: [file: string, changedAt: number][];
  /** The files and folders that git ignores now. */
  ignored: string[];
  /** Folders with too many new files to follow. */
  unseen: string[];
  repository: RepositoryState | null;
}

/** A tracked file as it was on disk when the index was copied. A mode of 0 means that it was not there. */
type TrackedFile = [path: string, blob: string, mode: number, size: number, changedAt: number, isFiltered?: 1];

export const isHomeFolder = (folder: string): boolean => folder === realPath(homedir()) || folder === dirname(folder);

/** Joins a root and a path from git, which may end in a slash. */
const absolute = (folder: string, path: string): string => normalize(`${folder}/${path.replace(/\/$/, '')}`);

/** The user's git settings, or null where the folder has to be treated as one outside git. */
function readSettings(folder: string): string[] | null {
  // A repository of dotfiles would list the whole home folder as untracked.
  if (!gitDirectoryOf(folder) || (isHomeFolder(folder) && !statOf(join(folder, '.gitignore')))) return null;
  return unlessGitFails(null, () => {
    runGit(folder, ['rev-parse', '--git-dir']);
    return listWithGit(folder, ['config', '-z', '--list']);
  });
}

/** Copies the user's index, and notes what it lacks: permissions, and which files git converts. */
function copyIndex(home: string, root: Root, hasFilters: boolean): { root: Root; unsure: string[] } {
  const { folder, gitDir } = root;
  const source = gitDirectoryOf(folder) as string;
  const [original, copy] = [join(source, 'index'), inStore(home, gitDir, 'index')];
  if (!existsSync(original)) return { root, unsure: [] };
  const [writtenAt, copiedAt] = [lstatSync(original).mtimeMs, Date.now()];
  writePrivately(copy, readFileSync(original));
  copySharedIndexes(source, inStore(home, gitDir));
  // With no time on the index, git trusts its entries and reads no file. Reading would show filtered files as changed.
  utimesSync(copy, 0, 0);
  const filtered = new Set(hasFilters ? listWithGit(folder, ['ls-files', '-z', ':(exclude,attr:!filter)']) : []);
  const tracked: TrackedFile[] = [];
  const unsure: string[] = [];
  const started: Root = { ...root, copiedAt, submodules: [], assumedUnchanged: [] };
  for (const line of askGit(home, root, ['ls-files', '-z', '-v', '--stage'])) {
    const tab = line.indexOf('\t');
    const [path, blob] = [line.slice(tab + 1), line.slice(9, tab - 2)];
    const file = `${folder}/${path}`;
    if (line.startsWith('160000', 2)) {
      started.submodules.push(normalize(file));
      continue;
    }
    const { mode, size, changedAt } = describe(file);
    tracked.push(filtered.has(path) ? [path, blob, mode, size, changedAt, 1] : [path, blob, mode, size, changedAt]);
    const isAssumed = mode !== 0 && /^[a-zS]/.test(line);
    if (isAssumed) started.assumedUnchanged.push([normalize(file), changedAt]);
    // The index cannot vouch for a file that changed as it was written, or later.
    const isNewer = changedAt > writtenAt || (changedAt === writtenAt && !filtered.has(path));
    if (isNewer || (isAssumed && !filtered.has(path))) unsure.push(normalize(file));
  }
  writePrivately(inStore(home, gitDir, 'tracked.json'), JSON.stringify(tracked));
  return { root: started, unsure };
}

function describe(file: string): { mode: number; size: number; changedAt: number } {
  try {
    const stat = lstatSync(onDisk(file));
    const mode = stat.isSymbolicLink() ? LINK : stat.isFile() ? stat.mode & 0o7777 : 0;
    return { mode, size: stat.size, changedAt: stat.ctimeMs };
  } catch {
    return { mode: 0, size: 0, changedAt: 0 };
  }
}

/**
 * Starts to watch a folder. `unsure` are the tracked files that may differ from the index though git will not say so.
 * Without `usesIndex` every file counts as untracked, which suits a repository that the run itself has just made.
 */
export function startRoot(
  home: string,
  store: string,
  folder: string,
  usesIndex: boolean,
): { root: Root; unsure: string[] } {
  const settings = readSettings(folder);
  const common = settings && commonDirectoryOf(folder);
  const algorithm = settings?.includes('extensions.objectformat\nsha256') ? 'sha256' : 'sha1';
  const root: Root = {
    folder,
    gitDir: `${store}/${digest(folder)}.${algorithm}`,
    settings: (settings ?? []).filter((line) => COPIED_SETTING.test(line)).map((line) => line.replace('\n', '=')),
    excludeFile: common && join(common, 'info/exclude'),
    copiedAt: null,
    submodules: [],
    assumedUnchanged: [],
    ignored: [],
    unseen: [],
    repository: null,
  };
  createGitDir(home, root.gitDir, common && join(common, 'objects'));
  if (settings && usesIndex)
    return copyIndex(
      home,
      root,
      settings.some((line) => line.startsWith('filter.')),
    );
  return { root, unsure: [] };
}

function askGit(home: string, { folder, gitDir, settings }: Root, args: string[]): string[] {
  return listWithGit(folder, args, { settings, env: { ...usingGitDir(home, gitDir), GIT_WORK_TREE: folder } });
}

/** The root's tracked files, by their paths in it. */
export function readTracked(home: string, { gitDir }: Root): Map<string, TrackedFile> {
  const rows = parseJson(readText(inStore(home, gitDir, 'tracked.json')) ?? '[]');
  if (!Array.isArray(rows)) throw damaged('its list of tracked files cannot be read');
  return new Map(rows.map((row) => [row[0], row]));
}

export interface Listing {
  /** Tracked files that may have changed since the index was copied. */
  touched: string[];
  untracked: string[];
  ignored: string[];
  /** Repositories inside this root. */
  nested: string[];
}

export function listRoot(home: string, root: Root, tracked: () => Map<string, TrackedFile>): Listing {
  const { folder, excludeFile, copiedAt } = root;
  const inRoot = (path: string): string => absolute(folder, path);
  if (!statOf(folder)?.isDirectory())
    return { touched: [...tracked().keys()].map(inRoot), untracked: [], ignored: [], nested: [] };
  const patterns = excludeFile
    ? []
    : [...IGNORED_OUTSIDE_GIT.map((name) => `${name}/`), ...(isHomeFolder(folder) ? IGNORED_AT_HOME : [])];
  if (isWithin(folder, realPath(home)))
    patterns.push(`/${pathFrom(folder, realPath(home)).replace(/[\\*?[]/g, '\\$&')}/`);
  const others = [
    ...['ls-files', '-z', '--others', '--exclude-standard', ...patterns.map((pattern) => `--exclude=${pattern}`)],
    ...(excludeFile && existsSync(excludeFile) ? [`--exclude-from=${excludeFile}`] : []),
  ];
  const untracked = askGit(home, root, others);
  // Git also lists a folder that merely has nothing but ignored files in it, just before those files.
  const ignored = askGit(home, root, [...others, '--ignored', '--directory']).filter(
    (path, index, all) => !(path.endsWith('/') && all[index + 1]?.startsWith(path)),
  );
  const recent = copiedAt === null ? [] : [...tracked().values()].filter((row) => row[4] > copiedAt - TIME_STEP_MS);
  const overlooked = [...root.assumedUnchanged, ...recent.map((row) => [inRoot(row[0]), row[4]] as const)];
  return {
    touched: [
      ...askGit(home, root, ['diff-files', '-z', '--name-only', '--ignore-submodules=all']).map(inRoot),
      ...overlooked.flatMap(([file, changedAt]) => (describe(file).changedAt === changedAt ? [] : file)),
    ],
    untracked: untracked.filter((path) => !path.endsWith('/')).map(inRoot),
    ignored: ignored.map(inRoot),
    nested: [...untracked.filter((path) => path.endsWith('/')).map(inRoot), ...root.submodules.filter(gitDirectoryOf)],
  };
}

/** Whether a listing that began at `now` has seen every change that git could overlook. */
export const hasSettled = ({ copiedAt }: Root, now: number): boolean =>
  copiedAt === null || now > copiedAt + TIME_STEP_MS;

/**
 * Works out what tracked files held on disk when the index was copied. That is their blob, unless git converts them.
 * Line ends are converted here, but a filter is never run.
 */
export function versionsAtStart(home: string, { gitDir }: Root, rows: TrackedFile[]): (Version | null)[] {
  if (rows.length === 0) return [];
  const options = { input: rows.map(([, blob]) => `${blob}\n`).join(''), env: usingGitDir(home, gitDir) };
  const output = runGit(inStore(home, gitDir), ['cat-file', '--buffer', '--batch-check=%(objectsize)'], options);
  const sizes = String(output).split('\n').map(Number);
  const blobs = rows.map(([, id, mode, size], index): Version => {
    // A blob that is gone has no size.
    return { id, mode, size: Number.isNaN(sizes[index]) ? size : (sizes[index] as number), gitDir, committed: true };
  });
  const bytesOf = readBlobs(
    home,
    blobs.filter((blob, index) => blob.size !== rows[index]?.[3] && !rows[index]?.[5]),
  );
  return rows.map(([, id, mode, size, , isFiltered], index) => {
    const blob = blobs[index] as Version;
    if (mode === 0) return null;
    if (!isFiltered && blob.size === size) return blob;
    const bytes = isFiltered ? null : bytesOf(blob);
    const converted = bytes && withCrlf(bytes);
    if (converted?.length === size) return { id: writeBlob(home, gitDir, converted), mode, size, gitDir };
    return { id: `filtered-${id}`, mode, size, gitDir, unsaved: 'filtered' };
  });
}
