// The undos of one run that can still be taken back. It is written before any file of the project is.
import { statSync } from 'node:fs';
import { isObject, parseJson, readText } from '../files.ts';
import { damaged, put, recordId, stored } from './store.ts';
import type { Trail } from './work.ts';

export interface Journal {
  /** Oldest first. */
  undos: Trail[][];
  /** While the last undo, or its redo, is under way: the name of the temporary file that it writes. */
  unfinished: string | null;
}

export const NO_UNDOS: Journal = { undos: [], unfinished: null };

export function openJournal(home: string, run: string): Journal {
  const file = stored(home, 'undo', recordId(run));
  const text = readText(file);
  if (text === null) return NO_UNDOS;
  const record = parseJson(text);
  if (!isObject(record) || record.id !== recordId(record.journal ?? null))
    throw damaged(`${file}, the record of the last undo, is not as it was written`);
  return record.journal as Journal;
}

export function putJournal(home: string, run: string, journal: Journal): void {
  put(home, 'undo', recordId(run), JSON.stringify({ id: recordId(journal), journal }), true);
}

/** Those of `runs` that have a journal. */
export function newestUndoFirst(home: string, runs: string[]): string[] {
  const timeOf = (run: string): number =>
    statSync(stored(home, 'undo', recordId(run)), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const times = new Map(runs.map((run) => [run, timeOf(run)]));
  return [...times]
    .filter(([, at]) => at > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([run]) => run);
}
