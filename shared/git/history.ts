// What a run did to each file, read from its snapshots.
import { isSame, type Version } from './blobs.ts';
import { byPath, changesBetween, type FileChange, type Step } from './compare.ts';
import { LostSnapshot } from './store.ts';

/**
 * Who made a change. With `check` it happened during a check, and may be a formatter's work or the user's. With
 * `unknown` the run may have made it in some other way, such as through a job in the background.
 */
export type Author = 'run' | 'check' | 'unknown' | 'other';

/** The changes between two snapshots. */
export interface Span {
  from: string;
  to: string;
  authorOf(change: FileChange): Author;
  /** Whether it was a command of the run's that changed the user's index. */
  staged?: boolean;
}

export interface Work {
  run: string;
  project: string;
  /** Oldest first. */
  spans: Span[];
}

/** The changes of one file, oldest first. Where a step does not begin as the last one ended, someone else came between. */
export interface FileHistory {
  path: string;
  file: string;
  steps: Step[];
}

export interface History {
  /** Every change that the run made. */
  all: FileHistory[];
  /** Those that still stood at its end, without what was taken back on the way, as by `pw-go --clean`. */
  standing: FileHistory[];
  /** Those that stood after its last change, so that they can still be read after an undo. */
  asLeft: FileHistory[];
  /** The changes that the run may or may not have made, and that still stood at its end. */
  unsure: (FileHistory & { author: 'check' | 'unknown' })[];
  /** The paths that only others changed. */
  others: string[];
  /** Every change that others made, oldest first. */
  byOthers: FileChange[];
  /** The latest change of each path, for what it says about the file. */
  latest: Map<string, FileChange>;
  /** Whether some of the run's snapshots are lost. */
  hasGap: boolean;
}

/** Gives one history for each file, sorted by path. */
export function joinHistories<H extends FileHistory>(histories: H[]): H[] {
  const joined = new Map<string, H>();
  for (const each of histories)
    joined.set(each.file, { ...each, steps: [...(joined.get(each.file)?.steps ?? []), ...each.steps] });
  return [...joined.values()].sort(byPath);
}

/** Joins the steps that follow each other directly, and drops the files that end as they began. */
export function simplify<H extends FileHistory>(histories: H[]): H[] {
  return histories.flatMap((history) => {
    const joined: Step[] = [];
    for (const { before, after } of history.steps) {
      const last = joined.at(-1);
      if (last && isSame(last.after, before)) last.after = after;
      else joined.push({ before, after });
    }
    const steps = joined.filter(({ before, after }) => !isSame(before, after));
    return steps.length > 0 ? { ...history, steps } : [];
  });
}

/** The changes of each span that can be read. Version 0.6 left changes between two spans, which are not the run's. */
function readSpans(home: string, spans: Span[]): { read: [FileChange, Author][][]; hasGap: boolean } {
  const read: [FileChange, Author][][] = [];
  const losses: LostSnapshot[] = [];
  for (const [index, { from, to, authorOf }] of spans.entries()) {
    const earlier = spans[index - 1]?.to ?? from;
    for (const isBetween of earlier === from ? [false] : [true, false])
      try {
        const changes = isBetween ? changesBetween(home, earlier, from) : changesBetween(home, from, to);
        read.push(changes.map((change) => [change, isBetween ? 'other' : authorOf(change)]));
      } catch (error) {
        if (!(error instanceof LostSnapshot) || (!isBetween && losses.push(error) === spans.length)) throw error;
      }
  }
  return { read, hasGap: losses.length > 0 };
}

/** It reads only snapshots, so later edits and a later undo do not show. Throws if no span can be read at all. */
export function readHistory(home: string, spans: Span[]): History {
  const { read, hasGap } = readSpans(home, spans);
  const [all, unsure]: [FileHistory[], History['unsure']] = [[], []];
  const [standing, latest] = [new Map<string, FileHistory>(), new Map<string, FileChange>()];
  /** For each file, the states that the run has known it in, each with the steps that led there. */
  const states = new Map<string, { state: Version | null; steps: Step[] }[]>();
  const byOthers: FileChange[] = [];
  let asLeft: FileHistory[] = [];
  for (const changes of read) {
    for (const [change, author] of changes) {
      const { path, file, before, after } = change;
      const [steps, known] = [standing.get(file)?.steps ?? [], states.get(file) ?? []];
      latest.set(path, change);
      if (author === 'run') {
        const more = [...steps, { before, after }];
        all.push({ path, file, steps: [{ before, after }] });
        standing.set(file, { path, file, steps: more });
        states.set(file, [...known, { state: before, steps }, { state: after, steps: more }]);
        continue;
      }
      // An undo or a redo returns a file to a state that the run has known.
      const returned = known.find(({ state }) => isSame(state, after));
      if (returned) standing.set(file, { path, file, steps: returned.steps });
      else if (author === 'other') byOthers.push(change);
      else unsure.push({ path, file, steps: [{ before, after }], author });
    }
    if (changes.some(([, author]) => author === 'run')) asLeft = [...standing.values()];
  }
  const accountedFor = new Set([...all, ...unsure].map(({ path }) => path));
  const stands = ({ path, steps }: FileHistory): boolean =>
    !isSame(steps[0]?.before ?? null, latest.get(path)?.after ?? null);
  return {
    all: joinHistories(all),
    standing: simplify([...standing.values()]).sort(byPath),
    asLeft: simplify(asLeft).sort(byPath),
    unsure: simplify(joinHistories(unsure)).filter(stands),
    others: [...latest.values()].flatMap(({ path, outside }) => (outside || accountedFor.has(path) ? [] : path)).sort(),
    byOthers,
    latest,
    hasGap,
  };
}
