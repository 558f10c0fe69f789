// Decides which files can go back along their trails, and saves them. It writes nothing in the project.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { realPath } from './checkouts.ts';
import { contentsOf, fromStore } from './contents.ts';
import { isFileOrLink, obstacleAbove, rawBytes, statId, statOf } from './disk.ts';
import { isUnread, sameEntry } from './manifest.ts';
import { nameFrom, onDisk } from './names.ts';
import { stateOnDisk } from './on-disk.ts';
import { misspelled } from './spelling.ts';
import { hasId, hasRoom, put } from './store.ts';
import type { Version } from './views.ts';
import type { Trail } from './work.ts';

export type Why = 'changed_since' | 'now_ignored' | 'not_saved' | 'commit_gone' | 'only_copy' | 'behind_link';
/** `copy` is a file that holds what a redo could not put in its place. */
export type Left = { path: string; why: Why; copy?: string };

export interface Move extends Omit<Trail, 'steps'> {
  from: Version | null;
  to: Version | null;
  /** The `statId` of the file that was found to be `from`. */
  seen: string | null;
  /** It stops short of the trail's start, at a state that someone else made. */
  partly: boolean;
}

/** Null if the file is back already. */
function moveFor(trail: Trail, ours: Set<string>, absent: Set<string>): Move | Why | null {
  const { steps, ...place } = trail;
  const obstacle = obstacleAbove(trail.top, trail.file);
  if (obstacle?.isLink && !ours.has(obstacle.file)) return 'behind_link';
  const found = obstacle || absent.has(trail.file) ? null : statOf(trail.file, '');
  const stat = found?.isDirectory() ? null : found;
  const from = stat ? (isFileOrLink(stat) ? stateOnDisk(trail, stat) : undefined) : null;
  if (from === undefined) return 'changed_since';
  const to = steps.reduceRight((state, { before, after }) => (sameEntry(state, after) ? before : state), from);
  const partly = !sameEntry(to, steps[0]?.before ?? null);
  if (sameEntry(from, to)) return partly ? 'changed_since' : null;
  return { ...place, from, to, seen: stat && statId(stat), partly };
}

function keepsFiles(folder: string, removed: Set<string>): boolean {
  try {
    return readdirSync(onDisk(folder), 'buffer').some((name) => {
      const file = join(folder, nameFrom(name));
      return statOf(file, '')?.isDirectory() ? keepsFiles(file, removed) : !removed.has(file);
    });
  } catch {
    return true;
  }
}

/** Why a file cannot be written even after `removed` are gone. */
function inTheWay({ top, file }: Move, removed: Set<string>): Why | null {
  const obstacle = obstacleAbove(top, file);
  if (obstacle) return removed.has(obstacle.file) ? null : obstacle.isLink ? 'behind_link' : 'changed_since';
  return statOf(file, '')?.isDirectory() && keepsFiles(file, removed) ? 'changed_since' : null;
}

/** Puts what a move replaces in the store. A commit that holds it may be gone by the time of a redo. */
function saved(home: string, move: Move): Move | Why {
  const { from, file } = move;
  if (!from || (!from.blob && !isUnread(from) && fromStore(home, from.id))) return move;
  if (isUnread(from)) return from.blob ? move : 'not_saved';
  const { id, mode, root } = from;
  const stat = statOf(file, '');
  const bytes = stat && rawBytes(file, '', stat);
  if (!bytes || !hasId(bytes, id)) return 'changed_since';
  if (!fromStore(home, id)) {
    if (!hasRoom(home, bytes.length)) return from.blob ? move : 'not_saved';
    put(home, 'files', id, bytes, true);
  }
  return { ...move, from: { id, mode, root } };
}

/** An old file that a model moved here from where no snapshot looks, as by `mv .env .env.bak`, has no way back. */
function isStranded({ file, from }: Move, began: number, earlier: Set<string | undefined>): boolean {
  const stat = from && !earlier.has(from.id) ? statOf(file, '') : null;
  return stat?.nlink === 1n && stat.birthtimeNs > 0n && stat.birthtimeMs < began && stat.mtimeMs < began;
}

/** What an ignored folder held is not known, but files like these are nowhere else. */
const SECRET = /(?:^|\/)\.env(?:\.(?!example|sample|template)[\w.]+)?$|\.(?:pem|key)$/;

/** A new file may be all that is left of an ignored one that has gone, as after `cp -r a b; rm -r a`. */
function mayBeLastCopy({ path, to }: Move, goneIgnored: string[]): boolean {
  const names = path.split('/');
  const words = names.at(-1)?.split(/[._-]/) ?? [];
  const isLike = (name: string): boolean =>
    names.includes(name) || (name.startsWith('.') && words.includes(name.slice(1)));
  return !to && goneIgnored.some((name) => isLike(name) || SECRET.test(path));
}

/** What was there when the trails began: the time in milliseconds, and the names of ignored files that have gone since. */
export interface Outset {
  began: number;
  goneIgnored: string[];
}

/** Throws if the store has lost a file's earlier bytes, so that a damaged snapshot changes nothing. */
export function planRewind(
  home: string,
  trails: Trail[],
  { began, goneIgnored }: Outset = { began: 0, goneIgnored: [] },
): { moves: Move[]; left: Left[] } {
  const left: Left[] = [];
  const sift = <T extends { path: string }>(items: T[], judge: (item: T) => Move | Why | null): Move[] =>
    items.flatMap((item) => {
      const verdict = judge(item);
      if (typeof verdict !== 'string') return verdict ?? [];
      left.push({ path: item.path, why: verdict });
      return [];
    });
  const tops = new Map([...new Set(trails.map(({ top }) => top))].map((top) => [top, topTrouble(top)]));
  const ours = new Set(trails.map(({ file }) => file));
  const absent = misspelled([...ours]);
  const wanted = sift(trails, (trail) => tops.get(trail.top) ?? moveFor(trail, ours, absent));
  const contents = contentsOf(
    home,
    wanted.map(({ to }) => to),
  );
  const earlier = new Set(trails.flatMap(({ steps }) => steps.map(({ before }) => before?.id)));
  const possible = sift(wanted, (move) => {
    if (move.to && !contents(move.to)) return move.to.blob ? 'commit_gone' : 'not_saved';
    return isStranded(move, began, earlier) || mayBeLastCopy(move, goneIgnored) ? 'only_copy' : saved(home, move);
  });
  const removed = new Set(possible.flatMap(({ file, to }) => (to ? [] : file)));
  const moves = sift(possible, (move) => (move.to && inTheWay(move, removed)) ?? move);
  return { moves, left };
}

const topTrouble = (top: string): Why | null =>
  realPath(top) !== top ? 'behind_link' : statOf(top, '')?.isDirectory() ? null : 'changed_since';
