import { diffArrays } from 'diff';

/** A run of removed and added lines, as half-open ranges in the old and the new text. */
export type Edit = { from: number; fromEnd: number; to: number; toEnd: number };

/** Past either limit the rest counts as replaced, which is right though not minimal. */
const LIMITS = { maxEditLength: 2000, timeout: 2000 };

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

/** Each line with its end, one character for each byte. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The index pairs of a longest common subsequence. Past a limit, only those of the common start. */
function common(a: string[], b: string[]): [number, number][] {
  const changes = diffArrays(a, b, LIMITS);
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

export function editsBetween(before: string[], after: string[]): Edit[] {
  // A line that the other side lacks cannot match, and most changed lines are such.
  const shared = (lines: string[], other: Set<string>): number[] =>
    lines.flatMap((line, i) => (other.has(line) ? i : []));
  const [a, b] = [shared(before, new Set(after)), shared(after, new Set(before))];
  const pairs = common(
    a.map((i) => before[i] as string),
    b.map((i) => after[i] as string),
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
