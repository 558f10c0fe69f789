// Puts earlier versions of files back, for undo and redo. This is the only code that writes a project's files, and it
// replaces each file whole or not at all.
import { chmodSync, mkdirSync, renameSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { causeOf } from '../store/write.ts';
import { UserError } from '../system/errors.ts';
import { printable } from '../text/display.ts';
import { identifyFile, isSame, LINK, readBlobs, type Version, whyUnsaved } from './blobs.ts';
import type { FileHistory } from './history.ts';
import { isWithin, namesIn, obstacleAbove, onDisk, stampOf, statFiles, statOf } from './paths.ts';

/** Why an undo or a redo leaves a file as it is. */
export type WhyLeft =
  | 'changed_since'
  | 'now_ignored'
  | 'not_saved'
  | 'filtered'
  | 'copy_gone'
  | 'only_copy'
  | 'behind_link'
  | 'during_check'
  | 'unknown_author';

export interface LeftFile {
  path: string;
  why: WhyLeft;
  /** The path of a saved copy of the version that was not put back. */
  copy?: string;
}

/** The replacement of one file. */
export interface Move {
  path: string;
  file: string;
  from: Version | null;
  to: Version | null;
  /** The file's stamp when the move was planned. If it differs later, the file is left alone. */
  stamp: string;
  /** The move does not go all the way back. It stops at a version that someone else made. */
  isPartial: boolean;
}

/** Returns a function that says which version a file is in now. */
export function readCurrent(): (history: FileHistory) => { version: Version | null; stamp: string } {
  const [statAt, listed] = [statFiles(), new Map<string, Set<string>>()];
  // On macOS and Windows, `A.js` also opens `a.js`. Without this check, undoing a rename between the two would delete
  // it.
  const hasExactName = (file: string): boolean => {
    if (!listed.has(dirname(file)))
      listed.set(dirname(file), new Set(namesIn(dirname(file)).map((name) => name.normalize())));
    return !!listed.get(dirname(file))?.has(basename(file).normalize());
  };
  return ({ file, steps }) => {
    const stat = statAt(file);
    if (!stat || !hasExactName(file)) return { version: null, stamp: '' };
    const known = steps.flatMap(({ before, after }) => [after ?? [], before ?? []].flat());
    return { version: identifyFile(file, stat, known), stamp: stampOf(stat) };
  };
}

/** Whether a folder holds any file other than the `removed` ones. An unreadable folder is assumed to. */
function holdsFiles(folder: string, removed: Set<string>): boolean {
  try {
    const files = namesIn(folder).map((name) => join(folder, name));
    return files.some((file) => (statOf(file)?.isDirectory() ? holdsFiles(file, removed) : !removed.has(file)));
  } catch {
    return true;
  }
}

/** Says why a file cannot be written even after the `removed` files are gone. */
function findObstacle(file: string, removed: Set<string>): WhyLeft | null {
  const obstacle = obstacleAbove(file);
  if (obstacle && removed.has(obstacle.file)) return null;
  if (obstacle) return obstacle.isLink ? 'behind_link' : 'changed_since';
  return statOf(file)?.isDirectory() && holdsFiles(file, removed) ? 'changed_since' : null;
}

/** Decides which files can go back, and writes nothing. `veto` may give a further reason to leave a file. */
export function planMoves(
  home: string,
  histories: FileHistory[],
  veto: (move: Move) => WhyLeft | null = () => null,
): { moves: Move[]; left: LeftFile[] } {
  const left: LeftFile[] = [];
  /** Returns the moves that nothing speaks against, and adds the others to `left`. */
  const keep = (moves: Move[], whyLeft: (move: Move) => WhyLeft | null): Move[] =>
    moves.filter((move) => {
      const why = whyLeft(move);
      if (why) left.push({ path: move.path, why });
      return !why;
    });
  const [currentOf, ours] = [readCurrent(), new Set(histories.map(({ file }) => file))];
  const wanted = histories.map((history): Move => {
    const { path, file, steps } = history;
    const { version: from, stamp } = currentOf(history);
    // Going backwards, each step is taken back if the file is as that step left it.
    const to = steps.reduceRight((state, { before, after }) => (isSame(state, after) ? before : state), from);
    return { path, file, from, to, stamp, isPartial: !isSame(to, steps[0]?.before ?? null) };
  });
  const needed = keep(wanted, ({ file, from, to, isPartial }) => {
    const obstacle = obstacleAbove(file);
    if (obstacle?.isLink && !ours.has(obstacle.file)) return 'behind_link';
    return isPartial && isSame(from, to) ? 'changed_since' : null;
  }).filter(({ from, to }) => !isSame(from, to));
  const bytesOf = readBlobs(
    home,
    needed.map(({ to }) => to),
  );
  const possible = keep(needed, (move) => {
    const { from, to } = move;
    // A file that is too large to copy is not replaced either, since a redo could not bring it back.
    return whyUnsaved(to) ?? whyUnsaved(from) ?? (to && !bytesOf(to) ? 'copy_gone' : veto(move));
  });
  const removed = new Set(possible.flatMap(({ file, to }) => (to ? [] : file)));
  return { moves: keep(possible, ({ file, to }) => to && findObstacle(file, removed)), left };
}

function removeFile(file: string): void {
  if (statOf(file)) unlinkSync(onDisk(file));
}

function cannotRestore(file: string, error: unknown): UserError {
  const advice = 'Nothing is lost: once that is put right, the same command finishes.';
  return new UserError(printable(`Cannot write ${file}: ${causeOf(error)}. ${advice}`));
}

/** Removes the temporary file that a killed process left beside one of these files. */
export function removeTemporaryFiles(histories: FileHistory[], name: string): void {
  for (const file of new Set(histories.map((history) => join(dirname(history.file), name))))
    try {
      if (!obstacleAbove(file)) removeFile(file);
    } catch (error) {
      throw cannotRestore(file, error);
    }
}

/** Removes a tree of folders, and fails if any of them holds a file. */
function removeFolders(folder: string): void {
  for (const name of namesIn(folder)) if (statOf(join(folder, name))?.isDirectory()) removeFolders(join(folder, name));
  rmdirSync(onDisk(folder));
}

function replaceFile(file: string, bytes: Buffer, mode: number, temporary: string): void {
  mkdirSync(onDisk(dirname(file)), { recursive: true });
  try {
    if (mode === LINK) symlinkSync(bytes, onDisk(temporary));
    else {
      writeFileSync(onDisk(temporary), bytes, { flag: 'wx', mode: 0o600 });
      chmodSync(onDisk(temporary), mode);
    }
    if (statOf(file)?.isDirectory()) removeFolders(file);
    renameSync(onDisk(temporary), onDisk(file));
  } catch (error) {
    removeFile(temporary);
    throw error;
  }
}

function isAsPlanned({ file, stamp }: Move): boolean {
  const stat = statOf(file);
  return !obstacleAbove(file) && stampOf(stat?.isDirectory() ? null : stat) === stamp;
}

/** Makes the moves, and returns those that were made. A file that changed since its move was planned is skipped. */
export function makeMoves(home: string, moves: Move[], temporaryName: string): Move[] {
  const bytesOf = readBlobs(
    home,
    moves.map(({ to }) => to),
  );
  const made = new Set<Move>();
  let failure: UserError | undefined;
  // Removals go first, since a link or a file may stand where a folder is needed.
  for (const move of [...moves.filter(({ to }) => !to), ...moves.filter(({ to }) => to)]) {
    const { file, to } = move;
    const bytes = to && bytesOf(to);
    if (!isAsPlanned(move) || (to && !bytes)) continue;
    try {
      if (to && bytes) replaceFile(file, bytes, to.mode, join(dirname(file), temporaryName));
      else removeFile(file);
      made.add(move);
    } catch (error) {
      // One folder that cannot be written must not hold back the others.
      failure ??= cannotRestore(file, error);
    }
  }
  if (failure) throw failure;
  return moves.filter((move) => made.has(move));
}

/**
 * Removes the empty folders above these files. Snapshots do not record folders, so a folder's creation time decides:
 * one that existed at the time `since` stays.
 */
export function removeEmptyFolders(files: { file: string }[], project: string, since: number): void {
  for (const [start, file] of new Map(files.map(({ file }) => [dirname(file), file]))) {
    if (obstacleAbove(file)) continue;
    for (let folder = start; !isWithin(folder, project) && dirname(folder) !== folder; folder = dirname(folder)) {
      const stat = statOf(folder);
      if (stat && stat.birthtimeNs > 0n && stat.birthtimeMs <= since) break;
      try {
        if (stat) rmdirSync(onDisk(folder));
      } catch {
        break;
      }
    }
  }
}
