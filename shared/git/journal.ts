// Records the undos of a run, so that redo can take them back. The journal and its copies of files are written before
// undo touches the project. They have a folder of their own, so redo still works after the run's snapshots expire.
import { statSync } from 'node:fs';
import { digest } from '../checks/digest.ts';
import { isObject, parseJson, readText } from '../system/files.ts';
import { algorithmOf, GitDir, MAX_COPIED_BYTES, readBytes } from './blobs.ts';
import type { FileHistory } from './history.ts';
import { importUndos, oldUndoFile } from './import.ts';
import { statOf } from './paths.ts';
import type { Move } from './restore.ts';
import { damaged, inStore, writePrivately } from './store.ts';

export interface Journal {
  /** Oldest first. */
  undos: FileHistory[][];
  /** While the last undo or its redo is under way, this is the name of the temporary file that it writes. */
  unfinished: string | null;
}

export const EMPTY_JOURNAL: Journal = { undos: [], unfinished: null };

const folderOf = (run: string): string => `undo-${digest(run)}`;
const fileOf = (home: string, run: string): string => inStore(home, folderOf(run), 'journal.json');

export function readJournal(home: string, run: string): Journal {
  const text = readText(fileOf(home, run));
  if (text === null) return importUndos(home, run) ?? EMPTY_JOURNAL;
  const record = parseJson(text);
  if (!isObject(record) || record.digest !== digest(JSON.stringify(record.journal ?? null)))
    throw damaged(`${fileOf(home, run)}, the record of the last undo, is not as it was written`);
  return record.journal as Journal;
}

export function writeJournal(home: string, run: string, journal: Journal): void {
  writePrivately(fileOf(home, run), JSON.stringify({ digest: digest(JSON.stringify(journal)), journal }), true);
}

/** Copies the file that a move will replace, and returns the move as a step for the journal. */
export function saveReplaced(home: string, run: string, { path, file, from, to }: Move): FileHistory {
  const stat = from && statOf(file);
  const bytes = stat && stat.size <= MAX_COPIED_BYTES && readBytes(file, stat);
  if (!from || !bytes) return { path, file, steps: [{ before: from, after: to }] };
  const gitDir = new GitDir(home, `${folderOf(run)}/${algorithmOf(from.gitDir)}`).create();
  const copy = { ...from, id: gitDir.writeBlob(bytes), gitDir: gitDir.name };
  return { path, file, steps: [{ before: copy, after: to }] };
}

/** Those of `runs` that have a journal, the most recently written first. */
export function sortByLatestUndo(home: string, runs: string[]): string[] {
  const timeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const times = new Map(runs.map((run) => [run, timeOf(fileOf(home, run)) || timeOf(oldUndoFile(home, run))]));
  return [...times]
    .filter(([, time]) => time > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([run]) => run);
}
