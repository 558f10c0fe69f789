import { readFileSync } from 'node:fs';
import { parseJson } from '../files.ts';
import { stateFile } from './paths.ts';
import { keepDamagedCopy, readState, writeState } from './state-file.ts';
import { replaceFile } from './write.ts';

/** One session's place in the state file. */
export interface StoredRecord {
  record: unknown;
  /** Whether the file has to be written even if the record stays as it is. */
  needsRepair: boolean;
  /** Null removes the record. Returns a notice for each repair. The caller holds the lock. */
  replace(record: object | null): string[];
}

function inWholeFile(home: string, session: string): StoredRecord {
  const { records, damaged } = readState(home);
  return {
    record: records.get(session),
    needsRepair: damaged,
    replace: (record) => {
      const repairs = damaged ? [keepDamagedCopy(home, records.size)] : [];
      if (record) records.set(session, record);
      else records.delete(session);
      writeState(home, records);
      return repairs;
    },
  };
}

/** The other sessions' lines stay unparsed, so that a hook's time hardly grows with their number. */
function onItsOwnLine(home: string, session: string): StoredRecord | null {
  let bytes: Buffer;
  try {
    bytes = readFileSync(stateFile(home));
  } catch {
    return null;
  }
  const key = Buffer.from(`\n${JSON.stringify(session)}: `);
  // The sessions that are at work are the latest.
  const found = bytes.lastIndexOf(key);
  if (found < 0 || bytes.subarray(-3).toString() !== '\n}\n') return null;
  const start = found + key.length;
  const end = bytes.lastIndexOf('}', bytes.indexOf('\n', start)) + 1;
  const record = parseJson(bytes.toString('utf8', start, end));
  if (record === undefined) return null;
  return {
    record,
    needsRepair: false,
    replace: (next) => {
      if (!next) return inWholeFile(home, session).replace(null);
      replaceFile(stateFile(home), bytes.subarray(0, start), JSON.stringify(next), bytes.subarray(end));
      return [];
    },
  };
}

export function storedRecord(home: string, session: string): StoredRecord {
  return onItsOwnLine(home, session) ?? inWholeFile(home, session);
}
