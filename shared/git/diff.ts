// Makes the patches of changed files. Git writes them to a temporary file, so memory stays small however much changed.
import { closeSync, fstatSync, openSync, readSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { GitDir, gitModeOf, sizesOf, type Version } from './blobs.ts';
import type { Step } from './compare.ts';
import type { FileHistory } from './history.ts';
import { encodeName } from './paths.ts';
import { randomName } from './store.ts';

const CHUNK_BYTES = 1 << 16;
/** Git knows each step by its index, padded to this many digits, since a real path may be outside the project. */
const NAME_LENGTH = 8;
const SECTION_START = '\ndiff --git a/';

export interface FilePatch {
  path: string;
  /** Null for a file that is binary, or whose contents were not saved. */
  lines: { added: number; removed: number } | null;
  /** About how long the whole patch is, in bytes. */
  size: number;
  /** False if a version of the file was not saved, so that the patch only names it. */
  isSaved: boolean;
  /** Reads the patch, or its first `mostBytes`. It works only until `withPatches` returns. */
  read(mostBytes?: number): Buffer;
}

/** The patch of one step. */
interface Section {
  lines: FilePatch['lines'];
  size: number;
  read(mostBytes: number): Buffer;
}

/** Quotes a name as git does, where it has bytes that a patch cannot hold plainly. */
function quoteName(name: string): string {
  const bytes = encodeName(name).toString('latin1');
  if (!/[\p{Cc}"\\\uDC80-\uDCFF]/u.test(name)) return bytes;
  const inOctal = (byte: string): string => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`;
  return `"${bytes.replace(/[^ -~]|["\\]/g, inOctal)}"`;
}

function readRange(descriptor: number, start: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
}

/** Finds where each step's patch begins in git's output. A file that became a link has two, and the first counts. */
function findSections(descriptor: number): Map<number, number> {
  const starts = new Map<number, number>();
  // The chunks overlap, so that a header on the border between two is read whole.
  const chunk = Buffer.alloc(CHUNK_BYTES + SECTION_START.length + NAME_LENGTH);
  for (let position = 0, length = 1; length > 0; position += CHUNK_BYTES) {
    length = readSync(descriptor, chunk, 0, chunk.length, position);
    const bytes = chunk.subarray(0, length);
    for (
      let at = bytes.indexOf(SECTION_START);
      at >= 0 && at < CHUNK_BYTES;
      at = bytes.indexOf(SECTION_START, at + 1)
    ) {
      const index = Number(
        bytes.toString('latin1', at + SECTION_START.length, at + SECTION_START.length + NAME_LENGTH),
      );
      if (!starts.has(index)) starts.set(index, position + at + 1);
    }
  }
  return starts;
}

/** Reads the output of `--numstat`, which has dashes in place of the counts of a binary file. */
function readLineCounts(numstat: string): Map<number, FilePatch['lines']> {
  const counts = new Map<number, FilePatch['lines']>();
  for (const [, added, removed, index] of numstat.matchAll(/^(\S+)\t(\S+)\t(\d+)$/gm))
    counts.set(Number(index), added === '-' ? null : { added: Number(added), removed: Number(removed) });
  return counts;
}

/** Writes the patches of `steps` to an open file, by comparing a tree of their old versions with one of the new. */
function diffSteps(gitDir: GitDir, steps: (Step & { path: string })[], descriptor: number): Section[] {
  const nameOf = (index: number): string => String(index).padStart(NAME_LENGTH, '0');
  const treeOf = (side: keyof Step): string =>
    steps
      .map(({ [side]: version }, index) =>
        version ? `${gitModeOf(version.mode)} blob ${version.id}\t${nameOf(index)}\n` : '',
      )
      .join('');
  const input = `${treeOf('before')}\n${treeOf('after')}\n`;
  const trees = String(gitDir.run(['mktree', '--batch', '--missing'], { input }))
    .split('\n')
    .slice(0, 2);
  gitDir.run(['diff-tree', '--numstat', '--patch', '--full-index', '--no-renames', ...trees], { output: descriptor });

  const starts = findSections(descriptor);
  const bounds = [...starts.values(), fstatSync(descriptor).size];
  const ends = new Map([...starts.keys()].map((index, place) => [index, bounds[place + 1] as number]));
  const counts = readLineCounts(String(readRange(descriptor, 0, bounds[0] as number)));
  return steps.map(({ path }, index) => {
    const [start = 0, end = 0] = [starts.get(index), ends.get(index)];
    // Each line of a file's contents is printed after a sign, so none can be taken for a header.
    const headers = new RegExp(`(?<=^|\\n)diff --git a/${nameOf(index)} [^@]*`, 'g');
    // The real path replaces the index. As in git's own patches, a tab follows an unquoted path that has a space.
    const withName = (header: string): string =>
      header
        .replace(/\b([ab])\/\d{8}\b/g, (_, side) => quoteName(`${side}/${path}`))
        .replace(/^(?:---|\+\+\+) [^"\n]* [^\n]*/gm, '$&\t');
    return {
      lines: counts.has(index) ? (counts.get(index) ?? null) : { added: 0, removed: 0 },
      size: end - start + 4 * path.length,
      read: (mostBytes) => {
        const text = readRange(descriptor, start, Math.min(end - start, mostBytes + 100)).toString('latin1');
        return Buffer.from(text.replace(headers, withName), 'latin1').subarray(0, mostBytes);
      },
    };
  });
}

function unsavedSection({ path, before, after }: Step & { path: string }): Section {
  const [a, b] = [quoteName(`a/${path}`), quoteName(`b/${path}`)];
  const text = `diff --git ${a} ${b}\nFiles ${before ? a : '/dev/null'} and ${after ? b : '/dev/null'} differ, and one was not saved\n`;
  return { lines: null, size: text.length, read: (mostBytes) => Buffer.from(text.slice(0, mostBytes), 'latin1') };
}

function joinSections(path: string, sections: Section[], isSaved: boolean): FilePatch {
  const sum = (side: 'added' | 'removed'): number =>
    sections.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0);
  const read = (mostBytes = Infinity): Buffer => {
    const parts: Buffer[] = [];
    for (const section of sections) {
      if (mostBytes > 0) parts.push(section.read(mostBytes));
      mostBytes -= parts.at(-1)?.length ?? 0;
    }
    return Buffer.concat(parts);
  };
  const lines = sections.every((section) => section.lines) ? { added: sum('added'), removed: sum('removed') } : null;
  return { path, lines, size: sections.reduce((total, { size }) => total + size, 0), isSaved, read };
}

/** Calls `use` with the patch of each file, in the order of `files`, and returns its result. */
export function withPatches<T>(home: string, files: FileHistory[], use: (patches: FilePatch[]) => T): T {
  const stepsOf = files.map(({ path, steps }) => steps.map((step) => ({ ...step, path })));
  const sizes = sizesOf(
    home,
    stepsOf.flat().flatMap(({ before, after }) => [before, after]),
  );
  const isSaved = ({ before, after }: Step): boolean => [before, after].every((each) => !each || sizes.has(each));
  const gitDirOf = ({ before, after }: Step): string => ((after ?? before) as Version).gitDir;
  const saved = stepsOf.flat().filter(isSaved);
  const sections = new Map<Step, Section>();
  const opened: [file: string, descriptor: number][] = [];
  try {
    for (const name of new Set(saved.map(gitDirOf))) {
      const [gitDir, steps] = [new GitDir(home, name), saved.filter((step) => gitDirOf(step) === name)];
      const file = join(gitDir.folder, `patch-${randomName()}`);
      const descriptor = openSync(file, 'w+', 0o600);
      opened.push([file, descriptor]);
      for (const [index, section] of diffSteps(gitDir, steps, descriptor).entries())
        sections.set(steps[index] as Step, section);
    }
    const patches = files.map(({ path }, index) => {
      const steps = stepsOf[index] ?? [];
      const parts = steps.map((step) => sections.get(step) ?? unsavedSection(step));
      return joinSections(path, parts, steps.every(isSaved));
    });
    return use(patches);
  } finally {
    for (const [file, descriptor] of opened) {
      closeSync(descriptor);
      rmSync(file, { force: true });
    }
  }
}
