// Reads and writes prewalk-state.json, which holds the unfinished run of every session. It is one JSON object with
// each session's record on a line of its own.
import { constants, copyFileSync, existsSync, readFileSync } from 'node:fs';
import { messageOf, UserError } from '../system/errors.ts';
import { isObject, parseJson, readText } from '../system/files.ts';
import { count } from '../text/display.ts';
import { stateFile } from './paths.ts';
import { cannotWrite, replaceFile } from './write.ts';

/** The records by session. Each is validated only when it is needed, so a damaged or newer one does not affect the others. */
type Records = Map<string, unknown>;

interface State {
  records: Records;
  damaged: boolean;
}

/** Recovers the records whose lines are whole from a file that does not parse. */
function recoverRecords(text: string): Records {
  const whole = text.split('\n').map((line) => parseJson(`{${line.replace(/,\s?$/, '')}}`));
  const entries = whole.flatMap((line) => (isObject(line) ? Object.entries(line) : []));
  return new Map(entries.filter(([, record]) => isObject(record) && 'schema_version' in record));
}

export function readState(home: string): State {
  let text: string | null;
  try {
    text = readText(stateFile(home));
  } catch (error) {
    throw new UserError(`Cannot read ${stateFile(home)}: ${messageOf(error)}`);
  }
  if (text === null) return { records: new Map(), damaged: false };
  const value = parseJson(text);
  return isObject(value)
    ? { records: new Map(Object.entries(value)), damaged: false }
    : { records: recoverRecords(text), damaged: true };
}

export function writeState(home: string, records: Records): void {
  const rows = [...records].map(([session, record]) => `${JSON.stringify(session)}: ${JSON.stringify(record)}`);
  replaceFile(stateFile(home), `{\n${rows.join(',\n')}\n}\n`);
}

/** Copies a damaged state file to an unused name, and returns the notice for the user. */
function keepDamagedCopy(home: string, recovered: number): string {
  const file = stateFile(home);
  let copy = `${file}.corrupt`;
  for (let number = 2; existsSync(copy); number++) copy = `${file}.corrupt-${number}`;
  try {
    copyFileSync(file, copy, constants.COPYFILE_EXCL);
  } catch (error) {
    throw cannotWrite(copy, error);
  }
  return `${file} was empty or damaged. It is kept as ${copy}; ${count(recovered, 'run')} could be recovered.`;
}

/** One session's record, and a way to replace it. */
interface StoredRecord {
  record: unknown;
  /** Whether the file has to be written even if the record stays as it is. */
  needsRepair: boolean;
  /** Writes the record, or removes it if given null. Returns a notice for each repair. The caller holds the lock. */
  replace(record: object | null): string[];
}

function findInWholeFile(home: string, session: string): StoredRecord {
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

/** Parses only this session's line, so that many stored runs do not slow a hook. Returns null if the line is not found. */
function findOnItsLine(home: string, session: string): StoredRecord | null {
  let bytes: Buffer;
  try {
    bytes = readFileSync(stateFile(home));
  } catch {
    return null;
  }
  const key = Buffer.from(`\n${JSON.stringify(session)}: `);
  // The search runs from the end, where the newest sessions are.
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
      if (!next) return findInWholeFile(home, session).replace(null);
      replaceFile(stateFile(home), bytes.subarray(0, start), JSON.stringify(next), bytes.subarray(end));
      return [];
    },
  };
}

/** Finds a session's record, by the quick way if the file allows it. */
export function storedRecord(home: string, session: string): StoredRecord {
  return findOnItsLine(home, session) ?? findInWholeFile(home, session);
}
