// Reads what a run changed, by joining the machine's record of who did what with the snapshots.

import type { Version } from '../git/blobs.ts';
import { byPath, changesBetween, type FileChange, listUncommitted } from '../git/compare.ts';
import { type Author, type FileHistory, readHistory, type Span } from '../git/history.ts';
import { findGenerated, findIgnoredWrites, type IgnoredWrites, lacksUncommittedLines } from '../git/review-facts.ts';
import { openSnapshot } from '../git/snapshot.ts';
import type { Snapshot } from '../git/tree.ts';
import { countsFor, type Files, isWrittenByHost } from '../machine/facts/files.ts';

const MOST_COMPARED_WITH_USERS = 200;

export type Recorded = Pick<Files, 'spans' | 'authored' | 'by_products'>;

/**
 * The wanted spans, each able to say who made its changes. A file outside the project is the run's only if a call named
 * it, since it may be another session's. Version 0.6 recorded no owners, and took every change that counts for its own.
 */
export function spansOf(files: Recorded, isWanted: (span: Files['spans'][number]) => boolean): Span[] {
  const [authored, counts] = [new Set(files.authored), countsFor(files)];
  return files.spans.filter(isWanted).map(({ from, to, own, during_check, unsure, staged }) => {
    const [ours, checked, unknown] = [own && new Set(own), new Set(during_check), new Set(unsure)];
    const authorOf = (change: FileChange): Author => {
      const { path, outside } = change;
      const isOwn = own === undefined ? counts(change) : (ours?.has(path) ?? true) && (!outside || authored.has(path));
      return isOwn ? 'run' : checked.has(path) ? 'check' : unknown.has(path) ? 'unknown' : 'other';
    };
    return { from, to, authorOf, staged };
  });
}

/** A changed file, which `withPatches` in git/diff.ts can make a patch of. */
export interface ChangedFile extends FileHistory {
  /** The contents of an ignored or an outside file must never be shown to a model. */
  kind: 'project' | 'ignored' | 'outside';
  /** A file is listed twice if it has changes of the run's and also changes during a check, or of unknown origin. */
  author: Exclude<Author, 'other'>;
  /** It is a log, or a new untracked file that no call of the run made, such as a coverage report. */
  isByProduct: boolean;
  /** It was marked `linguist-generated` before the run. */
  isGenerated: boolean;
  /** The change removed lines that the user had written and not committed. */
  removedUsersWork: boolean;
}

export interface RunChanges {
  /** Sorted by path. */
  files: ChangedFile[];
  /** The paths that only others changed meanwhile: the user between two calls, a pull, or another session. */
  others: string[];
  /** Whether some snapshots are lost, so that changes may be missing. */
  hasGap: boolean;
}

/** The latest version of each file that the user had saved and not committed. */
function usersVersions(
  home: string,
  start: Snapshot,
  { earlier }: Files,
  byOthers: FileChange[],
): Map<string, Version | null> {
  const atStart = listUncommitted(home, start).filter(({ path }) => !earlier?.includes(path));
  return new Map([...atStart, ...byOthers].map(({ file, after }) => [file, after]));
}

/** What the run has changed and not taken back. Throws `LostSnapshot` if none of its snapshots can be read. */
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

/** The net change of each file between two of the run's snapshots, whoever made it. */
export function netChanges(home: string, from: string, to: string): (FileHistory & FileChange)[] {
  return changesBetween(home, from, to).map((change) => ({
    ...change,
    steps: [{ before: change.before, after: change.after }],
  }));
}

/** The ignored files that were written since the handoff, other than by an editing tool. It searches the disk. */
export function listIgnoredWrites(home: string, { last }: Files, handedOffAt: number): IgnoredWrites[] {
  const writes = last === null ? [] : findIgnoredWrites(home, openSnapshot(home, last), handedOffAt);
  return writes.filter(({ count, files: [first = ''] }) => count !== 1 || !isWrittenByHost(first));
}
