import { UserError } from '../errors.ts';
import { realPath } from './checkouts.ts';
import { blindSpots, type Difference, differences } from './differences.ts';
import { statOf } from './disk.ts';
import { type Journal, NO_UNDOS, openJournal, putJournal } from './journal.ts';
import { KEPT_DAYS } from './limits.ts';
import { openIgnored, openManifest } from './manifest.ts';
import { isAtEnd } from './on-disk.ts';
import { carryOut, pruneFolders, sweep, temporaryName } from './restore.ts';
import { type Left, type Move, planRewind } from './rewind.ts';
import { takeSnapshot } from './snapshot.ts';
import { LostSnapshot, stored } from './store.ts';
import { byPath, joinTrails, movedHead, netSteps, type Trail, trailsIn, type Work } from './work.ts';

export type { Work };

export interface Undone {
  restored: string[];
  /** Those of `restored` that went back only as far as an edit that the user made between two spans. */
  partly: string[];
  left: Left[];
  /** A model moved HEAD, and undo does not move it back. */
  commitStays: boolean;
}

function outcome(moves: Move[], made: Set<Move>, left: Left[]): Omit<Undone, 'commitStays'> {
  const overtaken = moves.filter((move) => !made.has(move)).map(changedSince);
  const done = moves.filter((move) => made.has(move));
  return {
    restored: done.map(({ path }) => path),
    partly: done.flatMap(({ path, partly }) => (partly ? path : [])),
    left: [...left, ...overtaken].sort(byPath),
  };
}

const changedSince = ({ path }: { path: string }): Left => ({ path, why: 'changed_since' });

/** Clears up after a process that was killed. */
function resume(home: string, run: string): Journal {
  const journal = openJournal(home, run);
  if (journal.unfinished) sweep(journal.undos.at(-1) ?? [], journal.unfinished);
  return journal;
}

/** A damaged record of earlier undos stops their redo, but not a new undo. */
function resumeOrBegin(home: string, run: string): Journal {
  try {
    return resume(home, run);
  } catch (error) {
    if (error instanceof LostSnapshot) return NO_UNDOS;
    throw error;
  }
}

interface Afterwards {
  added: Difference[];
  isNewlyIgnored(trail: Trail): boolean;
}

/** What the user has done since the work ended: the files they made, and those they told git to ignore. */
function sinceTheWork(home: string, work: Work, first: string, last: string): Afterwards {
  const now = takeSnapshot(home, work.project, [], last).id;
  const [before, after, hidden] = [first, last, now].map((id) =>
    blindSpots(openManifest(home, id).areas, openIgnored(home, id)),
  );
  const roots = new Set(openManifest(home, now).areas.map(({ root }) => root));
  return {
    added: differences(home, last, now).filter(({ change }) => change.added && work.counts(change)),
    isNewlyIgnored: ({ top, file }: Trail): boolean =>
      roots.has(top) && hidden?.(file) === 'ignored' && !before?.(file) && !after?.(file),
  };
}

export const timeOf = (home: string, snapshot: string): number =>
  Number(statOf(stored(home, 'snapshots', snapshot), '')?.mtimeMs ?? 0);

const absentAtFirst = (trails: Trail[]): Trail[] => trails.filter(({ steps }) => !steps[0]?.before);

/** Puts back the files that the models changed. With nothing to undo, both lists are empty. */
export function undo(home: string, work: Work): Undone {
  const [first, last] = [work.spans[0]?.from, work.spans.at(-1)?.to];
  if (!first || !last) return { restored: [], partly: [], left: [], commitStays: false };
  const all = joinTrails(work.spans.flatMap((span) => trailsIn(home, work, span)));
  const journal = resumeOrBegin(home, work.run);
  const [began, commitStays] = [timeOf(home, first), movedHead(home, work)];
  const { added, isNewlyIgnored } = sinceTheWork(home, work, first, last);
  const undone = joinTrails(journal.undos.flat());
  const known = new Set([...all, ...undone].map(({ file }) => file));
  const changed = all.filter(({ steps }) => netSteps(steps).length > 0);
  const trails = changed.filter((trail) => !isNewlyIgnored(trail));
  const theirs = [
    ...changed.filter(isNewlyIgnored),
    ...added.flatMap(({ file, change }) => (known.has(file) ? [] : change)),
  ];
  const { moves, left: blocked } = planRewind(home, trails, began);
  // What an earlier undo took further back is not the user's change.
  const settled = new Set(blocked.length > 0 ? undone.filter(isAtEnd).map(({ path }) => path) : []);
  const left = blocked.filter(({ path, why }) => why !== 'changed_since' || !settled.has(path));

  // An undo that was cut short and this one are taken back together.
  const [older, cutShort] = journal.unfinished ? [journal.undos.slice(0, -1), journal.undos.at(-1)] : [journal.undos];
  const steps = moves.map(({ path, file, top, from, to }) => ({
    path,
    file,
    top,
    steps: [{ before: from, after: to }],
  }));
  const undos = [...older, joinTrails([...(cutShort ?? []), ...steps])];
  const temporary = temporaryName();
  if (moves.length > 0) putJournal(home, work.run, { undos, unfinished: temporary });
  const made = carryOut(home, moves, temporary);
  if (moves.length > 0 || cutShort) {
    pruneFolders(absentAtFirst(trails), realPath(work.project), began);
    putJournal(home, work.run, { undos, unfinished: null });
  }
  return { ...outcome(moves, made, [...left, ...theirs.map(changedSince)]), commitStays };
}

/** Takes back the run's last undo that still stands, whatever spans that undo was given. */
export function redo(home: string, work: Work): Undone {
  const { undos } = resume(home, work.run);
  const trails = undos.at(-1);
  if (!trails)
    throw new UserError(`There is nothing to redo: no undo of this run stands from the last ${KEPT_DAYS} days.`);
  const { moves, left } = planRewind(home, trails);
  const temporary = temporaryName();
  putJournal(home, work.run, { undos, unfinished: temporary });
  const result = outcome(moves, carryOut(home, moves, temporary), left);
  pruneFolders(absentAtFirst(trails), realPath(work.project), 0);

  // A file that was left keeps its saved copy, for a redo after the user has cleared the way.
  const waiting = new Set(result.left.map(({ path }) => path));
  const next = joinTrails([...(undos.at(-2) ?? []), ...trails.filter(({ path }) => waiting.has(path))]);
  putJournal(home, work.run, { undos: [...undos.slice(0, -2), ...(next.length > 0 ? [next] : [])], unfinished: null });
  return { ...result, commitStays: false };
}
