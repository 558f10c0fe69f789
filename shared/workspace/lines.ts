/** A run of removed and added lines, as half-open ranges in the old and the new text. */
export type Edit = { from: number; fromEnd: number; to: number; toEnd: number };

/** Past this many steps the rest counts as replaced, which is right though not minimal. */
const MAX_STEPS = 2000;

export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

/** Each line with its end, one character for each byte. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The index pairs of a longest common subsequence, by Myers's algorithm. */
function common(a: string[], b: string[]): [number, number][] {
  // rows[d][i] is the furthest x that d steps reach on the diagonal x - y = 2i - d.
  const rows: Int32Array[] = [];
  const reach = (d: number, i: number): number => rows[d]?.[i] ?? -1;
  const cameDown = (d: number, i: number): boolean => i < d && reach(d - 1, i - 1) < reach(d - 1, i);
  const start = (d: number, i: number): number => (cameDown(d, i) ? reach(d - 1, i) : reach(d - 1, i - 1) + 1);
  const trace = (last: number, end: number): [number, number][] => {
    const pairs: [number, number][] = [];
    for (let [d, i] = [last, end]; d >= 0; i -= cameDown(d, i) ? 0 : 1, d--)
      for (let x = reach(d, i) - 1; x >= start(d, i); x--) pairs.push([x, x - (2 * i - d)]);
    return pairs.reverse();
  };
  for (let d = 0; d <= MAX_STEPS; d++) {
    const row = new Int32Array(d + 1);
    rows.push(row);
    for (let i = 0; i <= d; i++) {
      let x = start(d, i);
      while (x < a.length && a[x] === b[x - (2 * i - d)]) x++;
      row[i] = x;
      if (x >= a.length && x - (2 * i - d) >= b.length) return trace(d, i);
    }
  }
  return trace(0, 0);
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
