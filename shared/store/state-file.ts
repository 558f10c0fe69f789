// Reads and writes prewalk-state.json, which holds the unfinished run of every session. It is one JSON object with
// each session's record on a line of its own, so that damage to one line loses only that run.
import { constants, copyFileSync, existsSync } from 'node:fs';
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
export function keepDamagedCopy(home: string, recovered: number): string {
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
