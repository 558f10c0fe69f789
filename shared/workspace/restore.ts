// The only code that writes in a project. Each file is replaced whole or not at all.
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { UserError } from '../errors.ts';
import { causeOf } from '../store/write.ts';
import { printable } from '../text/display.ts';
import { contentsOf } from './contents.ts';
import { obstacleAbove, statId, statOf } from './disk.ts';
import { LINK } from './manifest.ts';
import { isWithin, nameFrom, onDisk } from './names.ts';
import type { Move } from './rewind.ts';

type Place = { top: string; file: string };

export const temporaryName = (): string => `.prewalk-${Math.random().toString(36).slice(2)}.tmp`;

function discard(file: string): void {
  if (statOf(file, '')) unlinkSync(onDisk(file));
}

function cannotRestore(file: string, error: unknown): UserError {
  const advice = 'Nothing is lost: once that is put right, the same command finishes.';
  return new UserError(printable(`Cannot write ${file}: ${causeOf(error)}. ${advice}`));
}

/** Removes the temporary file that a killed process left beside one of `places`. */
export function sweep(places: Place[], temporary: string): void {
  for (const [folder, { top, file }] of new Map(places.map((place) => [dirname(place.file), place])))
    try {
      if (!obstacleAbove(top, file)) discard(join(folder, temporary));
    } catch (error) {
      throw cannotRestore(folder, error);
    }
}

/** Fails at the first thing that is not a folder. */
function removeEmptyFolders(folder: string): void {
  for (const name of readdirSync(onDisk(folder), 'buffer')) {
    const inner = join(folder, nameFrom(name));
    if (statOf(inner, '')?.isDirectory()) removeEmptyFolders(inner);
  }
  rmdirSync(onDisk(folder));
}

function isAsPlanned({ top, file, seen }: Move): boolean {
  if (obstacleAbove(top, file)) return false;
  const stat = statOf(file, '');
  return (stat && !stat.isDirectory() ? statId(stat) : null) === seen;
}

function replace(file: string, bytes: Buffer, mode: number, temporaryFile: string): void {
  mkdirSync(onDisk(dirname(file)), { recursive: true });
  const temporary = onDisk(temporaryFile);
  try {
    if (mode === LINK) symlinkSync(bytes, temporary);
    else {
      writeFileSync(temporary, bytes, { flag: 'wx', mode: 0o600 });
      chmodSync(temporary, mode);
    }
    if (statOf(file, '')?.isDirectory()) removeEmptyFolders(file);
    renameSync(temporary, onDisk(file));
  } catch (error) {
    discard(temporaryFile);
    throw error;
  }
}

/** Gives the moves that were made: all but those whose file has changed since the plan. */
export function carryOut(home: string, moves: Move[], temporary: string): Set<Move> {
  const contents = contentsOf(
    home,
    moves.map(({ to }) => to),
  );
  const made = new Set<Move>();
  let failure: UserError | undefined;
  // Removals go first: a link or a file may stand where a folder is needed.
  for (const move of [...moves.filter(({ to }) => !to), ...moves.filter(({ to }) => to)]) {
    const { file, to } = move;
    const bytes = to && contents(to);
    if (!isAsPlanned(move)) continue;
    try {
      if (!to) discard(file);
      else if (bytes) replace(file, bytes, to.mode, join(dirname(file), temporary));
      made.add(move);
    } catch (error) {
      // One folder that cannot be written must not hold back the others.
      failure ??= cannotRestore(file, error);
    }
  }
  if (failure) throw failure;
  return made;
}

/** Snapshots do not record empty folders, so a folder's age tells whether the user had it before `since`. */
export function pruneFolders(places: Place[], project: string, since: number): void {
  for (const [start, { top, file }] of new Map(places.map((place) => [dirname(place.file), place]))) {
    if (obstacleAbove(top, file)) continue;
    for (let folder = start; folder !== top && !isWithin(folder, project); folder = dirname(folder)) {
      const stat = statOf(folder, '');
      if (!stat) continue;
      if (stat.birthtimeNs > 0n && stat.birthtimeMs < since) break;
      try {
        rmdirSync(onDisk(folder));
      } catch {
        break;
      }
    }
  }
}
