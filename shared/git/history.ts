// Works out from a run's snapshots what happened to each file, and who did it.
import { isSame, type Version } from './blobs.ts';
import { byPath, changesBetween, type FileChange, type Step } from './compare.ts';
import { LostSnapshot, unlessLost } from './store.ts';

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
  /** Whether one of the run's commands changed the user's index in this span. */
  staged?: boolean;
}

/** The part of a run that a diff shows or an undo takes back. */
export interface Work {
  run: string;
  project: string;
  /** Oldest first. */
  spans: Span[];
}

/**
 * The changes of one file, oldest first. If a step does not begin as the last ended, someone else edited in between.
 */
export interface FileHistory {
  path: string;
  file: string;
  steps: Step[];
}

interface History {
  /** Every change that the run made. */
  all: FileHistory[];
  /**
   * The run's changes that were still in place at its last snapshot. What `pw-go --clean` or an undo took back is left
   * out.
   */
  standing: FileHistory[];
  /** The run's changes as they stood after its last edit. These can still be shown after an undo. */
  asLeft: FileHistory[];
  /** The changes that the run may or may not have made, and that still stood at its end. */
  unsure: (FileHistory & { author: 'check' | 'unknown' })[];
  /** The paths that only others changed. */
  others: string[];
  /** Every change that others made, oldest first. */
  byOthers: FileChange[];
  /** The latest change of each path. It says whether the file is ignored or outside the project. */
  latest: Map<string, FileChange>;
  /** Whether some of the run's snapshots are lost. */
  hasGap: boolean;
}

/** Merges the histories that belong to the same file, and sorts the result by path. */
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

/** Lists the changes of each span with their authors, and skips a span that is lost. Throws if all of them are. */
function readSpans(home: string, spans: Span[]): { read: [FileChange, Author][][]; hasGap: boolean } {
  const read: [FileChange, Author][][] = [];
  let lostSpans = 0;
  for (const [index, { from, to, authorOf }] of spans.entries()) {
    // What changed between the end of one span and the start of the next is not the run's. Version 0.6 left such gaps.
    const lastEnd = spans[index - 1]?.to ?? from;
    const between = lastEnd === from ? [] : unlessLost([], () => changesBetween(home, lastEnd, from));
    read.push(between.map((change) => [change, 'other']));
    try {
      read.push(changesBetween(home, from, to).map((change) => [change, authorOf(change)]));
    } catch (error) {
      lostSpans++;
      if (!(error instanceof LostSnapshot) || lostSpans === spans.length) throw error;
    }
  }
  return { read, hasGap: lostSpans > 0 };
}

/** Reads a run's history from its snapshots alone, so later edits do not show. Throws if no span can be read. */
export function readHistory(home: string, spans: Span[]): History {
  const { read, hasGap } = readSpans(home, spans);
  const all: FileHistory[] = [];
  const unsure: History['unsure'] = [];
  const [standing, latest] = [new Map<string, FileHistory>(), new Map<string, FileChange>()];
  /** For each file, the versions before and after each of the run's changes, with the steps that led to them. */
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
      // A return to one of those versions is taken for an undo or a redo, and not for someone else's edit.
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
