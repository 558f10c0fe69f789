import { diffArrays } from 'diff';

/** A run of removed and added lines, as half-open ranges in the old and the new text. */
export type Edit = { from: number; fromEnd: number; to: number; toEnd: number };

/** Past either limit the rest counts as replaced, which is right though not minimal. */
const LIMITS = { maxEditLength: 2000, timeout: 2000 };

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

/** Each line with its end, one character for each byte. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The index pairs of a longest common subsequence. Past a limit, only those of the common start. */
function common(a: string[], b: string[], maxEditLength: number): [number, number][] {
  const changes = diffArrays(a, b, { ...LIMITS, maxEditLength });
  if (!changes) {
    const end = a.findIndex((line, i) => line !== b[i]);
    return a.slice(0, end < 0 ? a.length : end).map((_, i) => [i, i]);
  }
  const keptIn = (otherSide: 'added' | 'removed'): number[] =>
    changes
      .filter((change) => !change[otherSide])
      .flatMap(({ value, added, removed }) => value.map(() => !added && !removed))
      .flatMap((isKept, i) => (isKept ? i : []));
  const inB = keptIn('removed');
  return keptIn('added').map((x, i) => [x, inB[i] as number]);
}

export function editsBetween(before: string[], after: string[], mostEdits = LIMITS.maxEditLength): Edit[] {
  // A line that the other side lacks cannot match, and most changed lines are such.
  const shared = (lines: string[], other: Set<string>): number[] =>
    [...lines.keys()].filter((i) => other.has(lines[i] as string));
  const [a, b] = [shared(before, new Set(after)), shared(after, new Set(before))];
  const pairs = common(
    a.map((i) => before[i] as string),
    b.map((i) => after[i] as string),
    mostEdits,
  );
  const edits: Edit[] = [];
  let [from, to] = [0, 0];
  for (const [x, y] of [...pairs, [a.length, b.length] as const]) {
    const [fromEnd, toEnd] = [a[x] ?? before.length, b[y] ?? after.length];
    if (fromEnd > from || toEnd > to) edits.push({ from, fromEnd, to, toEnd });
    [from, to] = [fromEnd + 1, toEnd + 1];
  }
  return edits;
}

export const countsOf = (edits: Edit[]): { added: number; removed: number } => ({
  added: edits.reduce((sum, edit) => sum + edit.toEnd - edit.to, 0),
  removed: edits.reduce((sum, edit) => sum + edit.fromEnd - edit.from, 0),
});

export const CONTEXT = 3;
const WINDOW = { bytes: 1 << 18, lines: 6000, edits: 500 };

export interface Comparison {
  old: string[];
  now: string[];
  edits: Edit[];
  /** The number of lines before `old` and `now`, which both texts share. */
  skipped: number;
  /** The texts differ beyond these lines too. */
  isPartial: boolean;
}

export function compareWhole(before: Buffer, after: Buffer, mostEdits?: number): Comparison {
  const [old, now] = [linesOf(before), linesOf(after)];
  return { old, now, edits: editsBetween(old, now, mostEdits), skipped: 0, isPartial: false };
}

/** Where so many lines from `start` end. */
function endOfLines(bytes: Buffer, start: number, lines: number): number {
  let end = start;
  for (let line = 0; line < lines && end < bytes.length; line++) end = bytes.indexOf(10, end) + 1 || bytes.length;
  return end;
}

/** Compares a bounded stretch, from just before the first difference towards the last. */
export function compareWindow(before: Buffer, after: Buffer): Comparison {
  const shorter = Math.min(before.length, after.length);
  let [head, tail, start, skipped, shared] = [0, 0, 0, 0, 0];
  for (; head < shorter && before[head] === after[head]; head++) {
    if (before[head] === 10 && ++shared > CONTEXT) [start, skipped] = [endOfLines(before, start, 1), skipped + 1];
  }
  while (tail < shorter - head && before[before.length - tail - 1] === after[after.length - tail - 1]) tail++;
  let isPartial = false;
  const windowOf = (bytes: Buffer): Buffer => {
    const wanted = endOfLines(bytes, bytes.length - tail, CONTEXT + 1);
    const end = Math.min(wanted, endOfLines(bytes, start, WINDOW.lines), start + WINDOW.bytes);
    isPartial ||= end < wanted;
    return bytes.subarray(start, end < wanted ? bytes.lastIndexOf(10, end - 1) + 1 : end);
  };
  const { old, now, edits } = compareWhole(windowOf(before), windowOf(after), WINDOW.edits);
  // Two windows that are cut at different lines differ there for that reason alone.
  const last = edits.at(-1);
  if (isPartial && edits.length > 1 && last?.fromEnd === old.length && last.toEnd === now.length) edits.pop();
  return { old, now, edits, skipped, isPartial };
}
