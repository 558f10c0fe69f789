// Runs git in prewalk's own git directories, and reads and writes the contents of files there. Each directory can also
// read the objects of the user's repository, so a committed file needs no copy.
import { type BigIntStats, existsSync, mkdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../system/files.ts';
import { type GitOptions, runGit, splitFields } from './command.ts';
import { decodeName, onDisk, stampOf } from './paths.ts';
import { blobId, inStore, writePrivately } from './store.ts';

/** The mode of a symbolic link. */
export const LINK = 0o120000;
export const MAX_COPIED_BYTES = 16 << 20;
/** A file that is too large to copy can still be restored from a commit, up to this size. */
const MAX_COMMITTED_BYTES = 128 << 20;
/** A file whose bytes were not saved gets a made-up id, and the start of that id says why. */
const UNSAVED_PREFIXES = { not_saved: 'ffffff0', filtered: 'ffffff1' };

/** One state of a file. */
export interface Version {
  /** The blob id of its bytes as they are on disk. */
  id: string;
  /** Its permission bits, or `LINK`. */
  mode: number;
  /** The name of the git directory that can give its bytes. */
  gitDir: string;
}

export const isSame = (a: Version | null, b: Version | null): boolean => a?.id === b?.id && a?.mode === b?.mode;

export const modeOf = (stat: BigIntStats): number => (stat.isSymbolicLink() ? LINK : Number(stat.mode) & 0o7777);

export const gitModeOf = (mode: number): string => (mode === LINK ? '120000' : mode & 0o100 ? '100755' : '100644');

export const withCrlf = (bytes: Buffer): Buffer =>
  Buffer.from(bytes.toString('latin1').replace(/\r?\n/g, '\r\n'), 'latin1');

/** A git directory's name ends in the hash function that its ids use. */
export const algorithmOf = (gitDir: string): string => (gitDir.endsWith('sha256') ? 'sha256' : 'sha1');

export const isEmptyFile = ({ id, gitDir }: Version): boolean => id === blobId('', algorithmOf(gitDir));

/** The id of the tree with no files, which every git directory knows. */
export const emptyTreeOf = (algorithm: string): string =>
  algorithm === 'sha1'
    ? '4b825dc642cb6eb9a060e54bf8d69288fbee4904'
    : '6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321';

/** Makes up an id for a file that cannot be saved. `mark` is any text that changes when the file does. */
export const unsavedId = (why: keyof typeof UNSAVED_PREFIXES, mark: string, gitDir: string): string =>
  UNSAVED_PREFIXES[why] + blobId(mark, algorithmOf(gitDir)).slice(UNSAVED_PREFIXES[why].length);

/** Says why a version's bytes were not saved, or returns null if its id is a real one. */
export function whyUnsaved(version: Pick<Version, 'id'> | null): keyof typeof UNSAVED_PREFIXES | null {
  if (version?.id.startsWith(UNSAVED_PREFIXES.filtered)) return 'filtered';
  return version?.id.startsWith(UNSAVED_PREFIXES.not_saved) ? 'not_saved' : null;
}

interface RunOptions extends Omit<GitOptions, 'env'> {
  workTree?: string;
  index?: string;
  /** Hides the user's objects, since git does not write an object that it can already find there. */
  ownObjectsOnly?: boolean;
}

/** One of prewalk's git directories. Its name is its path in the store. */
export class GitDir {
  readonly name: string;
  readonly folder: string;

  constructor(home: string, name: string) {
    this.name = name;
    this.folder = inStore(home, name);
  }

  get exists(): boolean {
    return existsSync(join(this.folder, 'HEAD'));
  }

  /**
   * Creates the directory unless it exists. Git converts no file in it, whatever the project's attributes say.
   * `userObjects` is the user's objects folder, and `settings` are further lines for `[core]`.
   */
  create(userObjects = '', settings: string[] = []): this {
    if (this.exists) return this;
    const own = [
      'sharedRepository=0600',
      'splitIndex=false',
      'untrackedCache=false',
      'ignoreStat=false',
      'sparseCheckout=false',
      'attributesFile=/dev/null',
      `bigFileThreshold=${MAX_COPIED_BYTES}`,
      `fileMode=${process.platform !== 'win32'}`,
    ];
    const format =
      algorithmOf(this.name) === 'sha1' ? [] : ['repositoryFormatVersion=1', '[extensions]', 'objectFormat=sha256'];
    writePrivately(join(this.folder, 'config'), ['[core]', ...settings, ...own, ...format, ''].join('\n'));
    writePrivately(join(this.folder, 'info/attributes'), '* -filter -text -ident !diff !working-tree-encoding\n');
    writePrivately(join(this.folder, 'user-objects'), userObjects);
    for (const name of ['refs', 'objects']) mkdirSync(join(this.folder, name), { recursive: true, mode: 0o700 });
    writePrivately(join(this.folder, 'HEAD'), 'ref: refs/heads/none\n');
    return this;
  }

  run(args: string[], { workTree, index, ownObjectsOnly, ...options }: RunOptions = {}): Buffer {
    const userObjects = ownObjectsOnly ? '' : (readText(join(this.folder, 'user-objects')) ?? '');
    const env = {
      GIT_DIR: this.folder,
      ...(existsSync(userObjects) && { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(userObjects) }),
      ...(workTree && { GIT_WORK_TREE: workTree }),
      ...(index && { GIT_INDEX_FILE: index }),
    };
    return runGit(workTree ?? this.folder, args, { ...options, env });
  }

  /** Runs git, and splits the output of its `-z` option. */
  list(args: string[], options?: RunOptions): string[] {
    return splitFields(decodeName(this.run(args, options)));
  }

  /** Stores bytes as a loose object that outlasts a power cut. `git hash-object` would cost a process for each file. */
  writeBlob(bytes: Buffer): string {
    const id = blobId(bytes, algorithmOf(this.name));
    const object = process
      .getBuiltinModule('node:zlib')
      .deflateSync(Buffer.concat([Buffer.from(`blob ${bytes.length}\0`), bytes]));
    writePrivately(join(this.folder, 'objects', id.slice(0, 2), id.slice(2)), object, true);
    return id;
  }
}

/** Reads a file, or the target of a link. Returns null if it cannot be read. */
export function readBytes(file: string, stat: BigIntStats): Buffer | null {
  try {
    return stat.isSymbolicLink() ? readlinkSync(onDisk(file), 'buffer') : readFileSync(onDisk(file));
  } catch {
    return null;
  }
}

/** Hashes a file on disk, and stores nothing. Git can give the result's bytes only if it is among `known`. */
export function identifyFile(file: string, stat: BigIntStats, known: Version[]): Version {
  const gitDir = known[0]?.gitDir ?? '';
  const madeUpId = unsavedId('not_saved', stampOf(stat), gitDir);
  const isKnownUnsaved = known.some(({ id }) => id === madeUpId);
  const bytes = stat.size <= MAX_COMMITTED_BYTES && !isKnownUnsaved && readBytes(file, stat);
  const id = bytes ? blobId(bytes, algorithmOf(gitDir)) : madeUpId;
  return { id, mode: modeOf(stat), gitDir: known.find((version) => version.id === id)?.gitDir ?? gitDir };
}

/** The sizes of those versions whose bytes git has. */
export function sizesOf(home: string, versions: (Version | null)[]): Map<Version, number> {
  const saved = versions.flatMap((version) => (version && !whyUnsaved(version) ? version : []));
  const sizes = new Map<Version, number>();
  for (const name of new Set(saved.map(({ gitDir }) => gitDir))) {
    const [gitDir, asked] = [new GitDir(home, name), saved.filter((version) => version.gitDir === name)];
    const input = asked.map(({ id }) => `${id}\n`).join('');
    const answers = gitDir.exists
      ? String(gitDir.run(['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input })).split('\n')
      : [];
    for (const [index, version] of asked.entries())
      if (Number(answers[index]) >= 0) sizes.set(version, Number(answers[index]));
  }
  return sizes;
}

/**
 * Returns a function that gives the bytes of each of `versions`, or null where they are missing, damaged or more than
 * `mostBytes`. It loads them in batches, so ask in the order of `versions`: git then starts once for each batch.
 */
export function readBlobs(
  home: string,
  versions: (Version | null)[],
  mostBytes = MAX_COMMITTED_BYTES,
): (version: Version) => Buffer | null {
  const sizes = new Map([...sizesOf(home, versions)].filter(([, size]) => size <= mostBytes));
  const queue = [...sizes.keys()];
  let loaded = new Map<Version, Buffer | null>();
  const loadBatchFrom = (first: Version): void => {
    let room = MAX_COPIED_BYTES + (sizes.get(first) ?? 0);
    const batch = queue.slice(queue.indexOf(first)).filter((version) => {
      room -= sizes.get(version) ?? 0;
      return room >= 0 && version.gitDir === first.gitDir;
    });
    const input = batch.map(({ id }) => `${id}\n`).join('');
    let rest = new GitDir(home, first.gitDir).run(['cat-file', '--buffer', '--batch=%(objectsize)'], { input });
    loaded = new Map();
    for (const version of batch) {
      const start = rest.indexOf('\n') + 1;
      const bytes = rest.subarray(start, start + (sizes.get(version) ?? 0));
      loaded.set(version, blobId(bytes, algorithmOf(version.gitDir)) === version.id ? bytes : null);
      rest = rest.subarray(start + bytes.length + 1);
    }
  };
  return (version) => {
    if (sizes.has(version) && !loaded.has(version)) loadBatchFrom(version);
    return loaded.get(version) ?? null;
  };
}
