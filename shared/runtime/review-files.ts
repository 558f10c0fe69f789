// Decides which changed files a model is shown, and fits their patches into the room that there is.

import { isTest } from '../checks/weakening.ts';
import type { FilePatch } from '../git/diff.ts';
import type { NamedFile } from '../machine/state/job.ts';
import { isLockFile } from '../plan/named-files.ts';
import type { Changes } from '../prompts/review.ts';
import type { ChangedFile } from './changes.ts';

/** Logs and the output of checks can be huge, and are seldom worth what it costs to read them. */
const ROOM_FOR_BY_PRODUCTS = 20_000;
/** A patch may shrink a lot once its long lines are shortened, so one of up to this size is read to find out. */
const LARGEST_PATCH_READ = 4_000_000;
const LONG_LINE = 2000;
const KEPT_AROUND_CHANGE = 200;

/** Code is never treated as binary. One stray byte makes git think that it is, and that must not hide a change. */
const CODE_FILE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|rb|php|cs|swift|c|h|cc|cpp|hpp|sh|ps1|sql|json|ya?ml)$/;

export interface PatchedFile extends ChangedFile {
  patch: FilePatch;
  isDenied: boolean;
}

/** Says why no model may see the file's contents, or returns null if one may. */
export function whyWithheld({ isDenied, kind }: PatchedFile): NamedFile['why'] | null {
  if (isDenied) return 'denied';
  return kind === 'project' ? null : kind;
}

/** Says why a model is told only the file's name, or returns null if it may be shown the patch. */
function whyOnlyNamed(file: PatchedFile): NamedFile['why'] | null {
  const { path, patch, isGenerated } = file;
  const withheld = whyWithheld(file);
  if (withheld) return withheld;
  if (isLockFile(path)) return 'lock';
  if (isGenerated) return 'generated';
  const isBinary = patch.isSaved && patch.lines === null && !CODE_FILE.test(path);
  return isBinary ? 'binary' : null;
}

/** Where one very long line replaces another, leaves out most of what the two share at their start and their end. */
function shortenLongLines(patch: string): string {
  const pair = new RegExp(String.raw`(?<=\n)-([^\n]{${LONG_LINE},})(\n(?:\\[^\n]*\n)?)\+([^\n]{${LONG_LINE},})`, 'g');
  return patch.replace(pair, (_, old: string, between: string, now: string) => {
    const shortest = Math.min(old.length, now.length);
    let [start, end] = [0, 0];
    while (start < shortest && old[start] === now[start]) start++;
    while (start + end < shortest && old.at(-1 - end) === now.at(-1 - end)) end++;
    const [head, tail] = [Math.max(start - KEPT_AROUND_CHANGE, 0), Math.max(end - KEPT_AROUND_CHANGE, 0)];
    const gap = (length: number): string => (length > 0 ? `[${length} unchanged characters]` : '');
    const shorten = (line: string): string => gap(head) + line.slice(head, line.length - tail) + gap(tail);
    return `-${shorten(old)}${between}+${shorten(now)}`;
  });
}

/** Returns the file's whole patch, or null if it is longer than `room` or git could not compare its lines. */
function readWithin({ patch }: PatchedFile, room: number): string | null {
  if (!patch.lines || patch.size > LARGEST_PATCH_READ) return null;
  // A character takes at most four bytes, and only long lines can be shortened.
  const cannotShrink = patch.lines.added === 0 || patch.lines.removed === 0;
  if (cannotShrink && patch.size > 4 * room) return null;
  const text = shortenLongLines(String(patch.read())).replace(/^index \w+\.\.\w+.*\n/gm, '');
  return text.length <= room ? text : null;
}

/**
 * Picks the patches that fit in `room` characters, the smallest first. Source and tests are each sure of half the room,
 * so neither can crowd the other out, and each may use what the other leaves.
 */
function fitPatches(files: PatchedFile[], room: number): Map<PatchedFile, string> {
  const shown = new Map<PatchedFile, string>();
  let used = 0;
  const fill = (group: PatchedFile[], share: number): void => {
    const limit = Math.min(used + share, room);
    for (const file of group) {
      const text = shown.has(file) ? null : readWithin(file, limit - used);
      if (text !== null) shown.set(file, text);
      used += text?.length ?? 0;
    }
  };
  const bySize = files.toSorted((a, b) => a.patch.size - b.patch.size);
  const work = bySize.filter(({ isByProduct }) => !isByProduct);
  const [source, tests] = [work.filter(({ path }) => !isTest(path)), work.filter(({ path }) => isTest(path))];
  fill(source, room / 2);
  fill(tests, room / 2);
  fill([...source, ...tests], room);
  fill(
    bySize.filter(({ isByProduct }) => isByProduct),
    ROOM_FOR_BY_PRODUCTS,
  );
  return shown;
}

/** Sorts every changed file into one of four kinds: shown whole, only named, deleted, or left for the reviewer to read. */
export function selectChanges(
  files: PatchedFile[],
  room: number,
): Pick<Changes, 'patches' | 'unread' | 'deleted' | 'named'> {
  const shown = fitPatches(
    files.filter((file) => whyOnlyNamed(file) === null),
    room,
  );
  const patches = { run: '', check: '', unknown: '' };
  const [named, unread, deleted] = [new Map<string, NamedFile>(), new Set<string>(), new Set<string>()];
  for (const file of files.toSorted((a, b) => Number(isTest(a.path)) - Number(isTest(b.path)))) {
    const { path, author, steps } = file;
    const why = whyOnlyNamed(file) ?? (file.isByProduct ? 'by_product' : null);
    if (shown.has(file)) patches[author] += shown.get(file);
    else if (why) named.set(path, { path, why });
    else (steps.at(-1)?.after ? unread : deleted).add(path);
  }
  return { patches, named: [...named.values()], unread: [...unread], deleted: [...deleted] };
}
