// Reads what a run changed, by joining the machine's record of who did what with the snapshots.

import type { Version } from '../git/blobs.ts';
import { byPath, changesBetween, type FileChange, listUncommitted } from '../git/compare.ts';
import { type Author, type FileHistory, readHistory, type Span } from '../git/history.ts';
import { findGenerated, findIgnoredWrites, type IgnoredWrites, lacksUncommittedLines } from '../git/review-facts.ts';
import { openSnapshot } from '../git/snapshot.ts';
import type { Snapshot } from '../git/tree.ts';
import { countsFor, type Files, isWrittenByHost } from '../machine/facts/files.ts';

/** At most this many files are searched for uncommitted lines of the user's that the run removed. */
const MOST_COMPARED_WITH_USERS = 200;

/** The part of a run's record that says who changed what. The history keeps it too, for diff and undo. */
export type Recorded = Pick<Files, 'spans' | 'authored' | 'by_products'>;

/**
 * Returns the wanted spans, each with a function that names the author of a change. A span is the time between two
 * snapshots. A file outside the project is the run's only if a call named it, since another session may have changed
 * it.
 */
export function spansOf(files: Recorded, isWanted: (span: Files['spans'][number]) => boolean): Span[] {
  const authored = new Set(files.authored);
  const counts = countsFor(files);
  return files.spans.filter(isWanted).map(({ from, to, own, during_check, unsure, staged }) => {
    const ownPaths = own && new Set(own);
    const duringCheck = new Set(during_check);
    const ofUnknownOrigin = new Set(unsure);
    const isOwn = (change: FileChange): boolean => {
      // Version 0.6 recorded no authors, and took every change that counts as the run's.
      if (ownPaths === undefined) return counts(change);
      if (change.outside && !authored.has(change.path)) return false;
      return ownPaths === null || ownPaths.has(change.path);
    };
    const authorOf = (change: FileChange): Author => {
      if (isOwn(change)) return 'run';
      if (duringCheck.has(change.path)) return 'check';
      return ofUnknownOrigin.has(change.path) ? 'unknown' : 'other';
    };
    return { from, to, authorOf, staged };
  });
}

/** A file that changed during the run. `withPatches` in git/diff.ts makes its patch. */
export interface ChangedFile extends FileHistory {
  /** The contents of an ignored or an outside file must never be shown to a model. */
  kind: 'project' | 'ignored' | 'outside';
  /** A file is listed twice if the run changed it, and it also changed during a check or for an unknown reason. */
  author: Exclude<Author, 'other'>;
  /** It is a log, or a new untracked file that no call of the run made, such as a coverage report. */
  isByProduct: boolean;
  /** It was marked `linguist-generated` before the run. */
  isGenerated: boolean;
  /** The change removed lines that the user had written and not committed. */
  removedUsersWork: boolean;
}

interface RunChanges {
  /** Sorted by path. */
  files: ChangedFile[];
  /** The paths that only others changed meanwhile: the user between two calls, a pull, or another session. */
  others: string[];
  /** Whether some snapshots are lost, so that changes may be missing. */
  hasGap: boolean;
}

/** Returns the latest version of each file that the user had saved and not committed. */
function usersVersions(
  home: string,
  start: Snapshot,
  { earlier }: Files,
  byOthers: FileChange[],
): Map<string, Version | null> {
  const atStart = listUncommitted(home, start).filter(({ path }) => !earlier?.includes(path));
  return new Map([...atStart, ...byOthers].map(({ file, after }) => [file, after]));
}

/** Lists what the run has changed and not taken back. Throws `LostSnapshot` if none of its snapshots can be read. */
export function listChanges(home: string, files: Files, since: 'start' | 'handoff'): RunChanges {
  const spans = spansOf(files, ({ after_handoff }) => after_handoff || since === 'start');
  if (files.base === null || files.git_missing || spans.length === 0)
    return { files: [], others: [], hasGap: files.git_missing };
  const { standing, unsure, others, latest, hasGap } = readHistory(home, spans);
  const { byOthers } = readHistory(
    home,
    spansOf(files, () => true),
  );
  const histories = [...standing.map((history) => ({ ...history, author: 'run' as const })), ...unsure].sort(byPath);
  const [start, last] = [openSnapshot(home, files.base), openSnapshot(home, files.last ?? files.base)];
  const generated = findGenerated(
    home,
    start,
    histories.map(({ file }) => file),
  );
  const users = usersVersions(home, start, files, byOthers);
  const compared = new Set(
    standing
      .filter(({ file }) => users.get(file))
      .slice(0, MOST_COMPARED_WITH_USERS)
      .map(({ file }) => file),
  );
  const counts = countsFor(files);
  const describe = (history: (typeof histories)[number]): ChangedFile => {
    const { file, path, author, steps } = history;
    const change = latest.get(path) as FileChange;
    const usersVersion = author === 'run' && compared.has(file) ? users.get(file) : null;
    return {
      ...history,
      kind: change.outside ? 'outside' : change.ignored ? 'ignored' : 'project',
      isByProduct: !counts({ ...change, outside: false }),
      isGenerated: generated.has(file),
      removedUsersWork:
        !!usersVersion && lacksUncommittedLines(home, [start, last], file, usersVersion, steps.at(-1)?.after ?? null),
    };
  };
  return { files: histories.map(describe), others, hasGap };
}

/** Returns the net change of each file between two of the run's snapshots, whoever made it. */
export function netChanges(home: string, from: string, to: string): (FileHistory & FileChange)[] {
  return changesBetween(home, from, to).map((change) => ({
    ...change,
    steps: [{ before: change.before, after: change.after }],
  }));
}

/** Searches the disk for ignored files that were written since the handoff, other than by an editing tool. */
export function listIgnoredWrites(home: string, { last }: Files, handedOffAt: number): IgnoredWrites[] {
  const writes = last === null ? [] : findIgnoredWrites(home, openSnapshot(home, last), handedOffAt);
  return writes.filter(({ count, files: [first = ''] }) => count !== 1 || !isWrittenByHost(first));
}
