import { constants, copyFileSync, existsSync } from 'node:fs';
import { messageOf, UserError } from '../errors.ts';
import { isObject, parseJson, readText } from '../files.ts';
import { count } from '../text/display.ts';
import { stateFile } from './paths.ts';
import { cannotWrite, replaceFile } from './write.ts';

/** Records stay as they were read until one is needed, so that a bad or newer one costs the others nothing. */
export type Records = Map<string, unknown>;

export interface State {
  records: Records;
  damaged: boolean;
}

/** Each record is written on a line of its own, so those before a cut can still be read. */
function salvage(text: string): Records {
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
    : { records: salvage(text), damaged: true };
}

export function writeState(home: string, records: Records): void {
  const rows = [...records].map(([session, record]) => `${JSON.stringify(session)}: ${JSON.stringify(record)}`);
  replaceFile(stateFile(home), `{\n${rows.join(',\n')}\n}\n`);
}

/** Copies a state file that does not parse to a name not yet taken, and says so. */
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
