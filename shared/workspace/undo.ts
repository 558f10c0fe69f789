import { basename } from 'node:path';
import { UserError } from '../errors.ts';
import { once } from '../once.ts';
import { afterwards, goneIgnored } from './afterwards.ts';
import { realPath } from './checkouts.ts';
import type { Commit } from './commits.ts';
import { commitHolding } from './commits.ts';
import { contentsOf } from './contents.ts';
import { statOf } from './disk.ts';
import { type Journal, NO_UNDOS, newestUndoFirst, openJournal, putJournal } from './journal.ts';
import { KEPT_DAYS } from './limits.ts';
import { isAtEnd } from './on-disk.ts';
import { carryOut, pruneFolders, sweep, temporaryName } from './restore.ts';
import { type Left, type Move, planRewind } from './rewind.ts';
import { blobId, LostSnapshot, put, stored } from './store.ts';
import type { History } from './work.ts';
import { byPath, historyOf, joinTrails, netSteps, type Trail, type Work } from './work.ts';

export type { Work };

export interface Undone extends Pick<History, 'others' | 'gap'> {
  restored: string[];
  /** Those of `restored` that went back only as far as an edit that someone else made in between. */
  partly: string[];
  /** The run's files that stay as they are. */
  left: Left[];
  /** Ignored files that have gone since the run found them. No snapshot holds them. */
  lostIgnored: string[];
  commit: Commit | null;
}

const NOTHING: Undone = { restored: [], partly: [], left: [], others: [], lostIgnored: [], gap: null, commit: null };

function outcome(moves: Move[], made: Set<Move>, left: Left[]): Undone {
  const overtaken = moves.filter((move) => !made.has(move)).map(changedSince);
  const done = moves.filter((move) => made.has(move));
  return {
    ...NOTHING,
    restored: done.map(({ path }) => path),
    partly: done.flatMap(({ path, partly }) => (partly ? path : [])),
    left: [...left, ...overtaken].sort(byPath),
  };
}

const changedSince = ({ path }: { path: string }): Left => ({ path, why: 'changed_since' });

/** Clears up after a process that was killed. */
function resume(home: string, run: string, isDry: boolean): Journal {
  const journal = openJournal(home, run);
  if (journal.unfinished && !isDry) sweep(journal.undos.at(-1) ?? [], journal.unfinished);
  return journal;
}

/** A damaged record of earlier undos stops their redo, but not a new undo. */
function resumeOrBegin(home: string, run: string, isDry: boolean): Journal {
  try {
    return resume(home, run, isDry);
  } catch (error) {
    if (error instanceof LostSnapshot) return NO_UNDOS;
    throw error;
  }
}

export const timeOf = (home: string, snapshot: string): number =>
  Number(statOf(stored(home, 'snapshots', snapshot), '')?.mtimeMs ?? 0);

const absentAtFirst = (trails: Trail[]): Trail[] => trails.filter(({ steps }) => !steps[0]?.before);

/** A folder that was renamed is as old as its files, though it is new in its place. */
function movedHere(moves: Move[]): Move[] {
  const returning = new Set(moves.flatMap(({ from, to }) => (to && !from ? to.id : [])));
  return moves.filter(({ from, to }) => from && !to && returning.has(from.id));
}

function planUndo(
  home: string,
  work: Work,
  journal: Journal,
): Omit<Undone, 'restored' | 'partly'> & { moves: Move[]; trails: Trail[]; began: number } {
  const { all, others, gap } = historyOf(home, work);
  const [first = '', last = ''] = [work.spans.find(({ from }) => timeOf(home, from) > 0)?.from, work.spans.at(-1)?.to];
  const began = timeOf(home, first);
  const { added, isNewlyIgnored } = afterwards(home, work.project, first, last);
  const undone = joinTrails(journal.undos.flat());
  const known = new Set([...all, ...undone].map(({ path }) => path));
  const changed = all.filter(({ steps }) => netSteps(steps).length > 0);
  const trails = changed.filter((trail) => !isNewlyIgnored(trail));
  const lostIgnored = goneIgnored(home, work);
  const names = lostIgnored.map((path) => basename(path));
  const { moves, left: blocked } = planRewind(home, trails, { began, goneIgnored: names });
  // What an earlier undo took further back is not the user's change.
  const settled = new Set(blocked.length > 0 ? undone.filter(isAtEnd).map(({ path }) => path) : []);
  const left = [
    ...blocked.filter(({ path, why }) => why !== 'changed_since' || !settled.has(path)),
    ...changed.filter(isNewlyIgnored).map(({ path }): Left => ({ path, why: 'now_ignored' })),
  ];
  const commit = moves.length + left.length > 0 ? commitHolding(home, first, changed, began) : null;
  const theirs = [...new Set([...others, ...added])].filter((path) => !known.has(path)).sort();
  return { moves, trails, began, left, others: theirs, lostIgnored, gap, commit };
}

/** Puts back the files that the run changed. A dry run tells what that would do. */
export function undo(home: string, work: Work, isDry = false): Undone {
  if (work.spans.length === 0) return NOTHING;
  const journal = resumeOrBegin(home, work.run, isDry);
  const { moves, trails, began, left, ...rest } = planUndo(home, work, journal);
  if (isDry) return { ...outcome(moves, new Set(moves), left), ...rest };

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
    pruneFolders(movedHere(moves), realPath(work.project), 0);
    putJournal(home, work.run, { undos, unfinished: null });
  }
  return { ...outcome(moves, made, left), ...rest };
}

/** A file that a redo must leave can still be had, from a copy beside the saved patches. */
function withCopies(home: string, trails: Trail[], left: Left[]): Left[] {
  return left.map((file) => {
    const version = trails.find(({ path }) => path === file.path)?.steps[0]?.before;
    const bytes = version && contentsOf(home, [version])(version);
    const name = basename(file.path)
      .replace(/[^\w.-]/g, '_')
      .slice(-100);
    return bytes ? { ...file, copy: put(home, 'patches', `${blobId(bytes).slice(0, 12)}-${name}`, bytes) } : file;
  });
}

/** Takes back the latest undo of these runs that still stands. One that can bring nothing back holds up no older one. */
export function redo(home: string, project: string, runs: string[], isDry = false): Undone & { run: string } {
  const standing = newestUndoFirst(home, runs).flatMap((run) => {
    const { undos, unfinished } = resume(home, run, isDry);
    const trails = undos.at(-1);
    return trails ? { run, undos, trails, unfinished, plan: once(() => planRewind(home, trails)) } : [];
  });
  const chosen = standing.find(({ plan, unfinished }) => unfinished || plan().moves.length > 0) ?? standing[0];
  if (!chosen)
    throw new UserError(`There is nothing to redo: no undo in this project stands from the last ${KEPT_DAYS} days.`);
  const { run, undos, trails } = chosen;
  const { moves, left } = chosen.plan();
  if (isDry) return { ...outcome(moves, new Set(moves), left), run };
  const temporary = temporaryName();
  putJournal(home, run, { undos, unfinished: temporary });
  const result = outcome(moves, carryOut(home, moves, temporary), left);
  pruneFolders(absentAtFirst(trails), realPath(project), 0);
  // A file that was left keeps its saved copy, for a redo after the user has cleared the way.
  const waiting = new Set(result.left.map(({ path }) => path));
  const next = joinTrails([...(undos.at(-2) ?? []), ...trails.filter(({ path }) => waiting.has(path))]);
  putJournal(home, run, { undos: [...undos.slice(0, -2), ...(next.length > 0 ? [next] : [])], unfinished: null });
  const passedOver = standing
    .slice(0, standing.indexOf(chosen))
    .flatMap((each) => withCopies(home, each.trails, each.plan().left));
  return { ...result, run, left: [...passedOver, ...withCopies(home, trails, result.left)] };
}
