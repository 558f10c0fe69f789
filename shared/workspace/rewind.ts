// Decides which files can go back along their trails, and saves them. It writes nothing in the project.
import { type BigIntStats, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { realPath } from './checkouts.ts';
import { contentsOf, fromStore } from './contents.ts';
import type { Version } from './differences.ts';
import { isFileOrLink, modeOf, obstacleAbove, rawBytes, statId, statOf } from './disk.ts';
import { MAX_COMMITTED_BYTES, MAX_FILE_BYTES } from './limits.ts';
import { isUnread, sameEntry } from './manifest.ts';
import { nameFrom, onDisk } from './names.ts';
import { hasId, hasRoom, LostSnapshot, put } from './store.ts';
import type { Trail } from './work.ts';

export type Why = 'changed_since' | 'not_saved' | 'behind_link';
export type Left = { path: string; why: Why };

export interface Move extends Omit<Trail, 'steps'> {
  from: Version | null;
  to: Version | null;
  /** The `statId` of the file that was found to be `from`. */
  seen: string | null;
  /** It stops short of the trail's start, at a state that someone else made. */
  partly: boolean;
}

const versionsOf = ({ steps }: Trail): Version[] =>
  steps.flatMap(({ before, after }) => [before, after]).filter((version) => version !== null);

/** Undefined if the file is in none of the trail's states. */
function stateOnDisk(trail: Trail, stat: BigIntStats): Version | undefined {
  const versions = versionsOf(trail).filter(({ mode }) => mode === modeOf(stat));
  const untouched = versions.find(({ id }) => id === statId(stat));
  if (untouched || versions.length === 0) return untouched;
  const limit = versions.some(({ blob }) => blob) ? MAX_COMMITTED_BYTES : MAX_FILE_BYTES;
  const bytes = stat.size <= limit ? rawBytes(trail.file, '', stat) : null;
  if (!bytes) return undefined;
  return versions.findLast((version) => {
    const id = isUnread(version) ? version.blob : version.id;
    return id !== undefined && hasId(bytes, id);
  });
}

/** Whether the file is as the trail's last step left it. */
export function isAtEnd(trail: Trail): boolean {
  const stat = obstacleAbove(trail.top, trail.file) ? null : statOf(trail.file, '');
  const state = isFileOrLink(stat) ? stateOnDisk(trail, stat) : null;
  return state !== undefined && sameEntry(state, trail.steps.at(-1)?.after ?? null);
}

/** Null if the file is back already. */
function moveFor(trail: Trail, ours: Set<string>): Move | Why | null {
  const { steps, ...place } = trail;
  const obstacle = obstacleAbove(trail.top, trail.file);
  if (obstacle?.isLink && !ours.has(obstacle.file)) return 'behind_link';
  const found = obstacle ? null : statOf(trail.file, '');
  const stat = found?.isDirectory() ? null : found;
  const from = stat ? (isFileOrLink(stat) ? stateOnDisk(trail, stat) : undefined) : null;
  if (from === undefined) return 'changed_since';
  const to = steps.reduceRight((state, { before, after }) => (sameEntry(state, after) ? before : state), from);
  const partly = !sameEntry(to, steps[0]?.before ?? null);
  if (sameEntry(from, to)) return partly ? 'changed_since' : null;
  return { ...place, from, to, seen: stat && statId(stat), partly };
}

function keepsFiles(folder: string, removed: Set<string>): boolean {
  return readdirSync(onDisk(folder), 'buffer').some((name) => {
    const file = join(folder, nameFrom(name));
    return statOf(file, '')?.isDirectory() ? keepsFiles(file, removed) : !removed.has(file);
  });
}

/** Why a file cannot be written even after `removed` are gone. */
function inTheWay({ top, file }: Move, removed: Set<string>): Why | null {
  const obstacle = obstacleAbove(top, file);
  if (obstacle) return removed.has(obstacle.file) ? null : obstacle.isLink ? 'behind_link' : 'changed_since';
  return statOf(file, '')?.isDirectory() && keepsFiles(file, removed) ? 'changed_since' : null;
}

/** Makes sure that what each move replaces can be had again. */
function saver(home: string, moves: Move[]): (move: Move) => Move | Why {
  const contents = contentsOf(
    home,
    moves.map(({ from }) => from),
  );
  const isSafe = (version: Version): boolean => {
    try {
      return contents(version) !== null;
    } catch (error) {
      if (error instanceof LostSnapshot) return false;
      throw error;
    }
  };
  return (move) => {
    if (!move.from || isSafe(move.from)) return move;
    const { id, mode, root } = move.from;
    if (isUnread(move.from)) return 'not_saved';
    const stat = statOf(move.file, '');
    const bytes = stat && rawBytes(move.file, '', stat);
    if (!bytes || !hasId(bytes, id)) return 'changed_since';
    if (!fromStore(home, id) && !hasRoom(home, bytes.length)) return 'not_saved';
    put(home, 'files', id, bytes, true);
    return { ...move, from: { id, mode, root } };
  };
}

/** Throws if a file's earlier bytes are lost, so that a damaged snapshot changes nothing. */
export function planRewind(home: string, trails: Trail[]): { moves: Move[]; left: Left[] } {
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
  const wanted = sift(trails, (trail) => tops.get(trail.top) ?? moveFor(trail, ours));
  const contents = contentsOf(
    home,
    wanted.map(({ to }) => to),
  );
  const possible = sift(wanted, (move) => (move.to && !contents(move.to) ? 'not_saved' : move));
  const saved = sift(possible, saver(home, possible));
  const removed = new Set(saved.flatMap(({ file, to }) => (to ? [] : file)));
  const moves = sift(saved, (move) => (move.to && inTheWay(move, removed)) ?? move);
  return { moves, left };
}

const topTrouble = (top: string): Why | null =>
  realPath(top) !== top ? 'behind_link' : statOf(top, '')?.isDirectory() ? null : 'changed_since';
