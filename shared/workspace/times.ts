// When a change was made. A file's ctime tells, since no program can set it.
import { dirname, join } from 'node:path';
import type { Span } from '../model-request.ts';
import { gitFolder } from './checkouts.ts';
import type { Difference } from './differences.ts';
import { statOf } from './disk.ts';
import { isWithin } from './names.ts';

/** The coarsest clock that a file system has. */
const LONGEST_TICK_MS = 2000;

function timeOf(file: string): Span | null {
  const stat = statOf(file, '');
  const from = Number(stat?.ctimeMs);
  return stat && { from, to: from + (stat.ctimeNs % 1_000_000_000n === 0n ? LONGEST_TICK_MS : 1) };
}

/** The times of the folders above a file that still exist, nearest first. */
function timesAbove(file: string, top: string): number[] {
  const folder = dirname(file);
  if (folder === file || !isWithin(top, folder)) return [];
  return [...[timeOf(folder)?.to ?? []].flat(), ...timesAbove(folder, top)];
}

/** What a pull or a switch of branch has deleted was gone by then, whatever has happened in its folder since. */
function headMovedAt(root: string, bounds: Span): number {
  const folder = gitFolder(root);
  const moved = (folder && timeOf(join(folder, 'logs', 'HEAD'))?.to) || 0;
  return moved >= bounds.from ? moved : Infinity;
}

/**
 * For a change that is known to lie within `bounds`. A file that is gone, or came with its folder, has no time of its
 * own, but cannot have changed later than that folder. A disk whose clock is wrong tells nothing.
 */
export function timeOfChange({ file, top, before, dropped }: Difference, bounds: Span): Span {
  const own = timeOf(file);
  if (own && own.to >= bounds.from) return own.from > bounds.to + LONGEST_TICK_MS ? bounds : own;
  const above = timesAbove(file, top);
  const latest = dropped && before ? headMovedAt(before.root, bounds) : Infinity;
  const to = own ? Math.max(own.to, ...above) : Math.min(above[0] ?? bounds.to, latest);
  return to < bounds.from - LONGEST_TICK_MS ? bounds : { from: Math.min(bounds.from, to), to };
}

export const hasChangedSince = (file: string, top: string, time: number): boolean =>
  (timeOf(file)?.to ?? timesAbove(file, top)[0] ?? time) >= time;
