import { readdirSync, type Stats, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { codeOf } from '../errors.ts';
import { parseJson } from '../files.ts';
import { logRowsOf } from '../store/log-rows.ts';
import type { LogReader } from './log-format.ts';

/** A log with a fault gave nothing, or in the case of a cut one only its whole lines. */
type Fault = 'cut' | 'empty' | 'foreign' | 'compressed' | 'unreadable';

/** Logs by their fault, and the single `rows` that were too large, too deep or had an impossible count. */
export type Skipped = Record<Fault | 'rows', number>;

export const noneSkipped = (): Skipped => ({ cut: 0, empty: 0, foreign: 0, compressed: 0, unreadable: 0, rows: 0 });

export interface LogFile {
  path: string;
  bytes: number;
  changedAt: number;
}

const [OPENING_BRACE, CLOSING_BRACE, CARRIAGE_RETURN] = Buffer.from('{}\r');
const SPACED_ROW = /^\{ ?"\w{1,40}" ?: /;

/** A file system's error, such as a missing permission, gives null. */
export function orNull<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return null;
  }
}

/** Sessions before their subagents and parents before their forks, so that the first copy of a request is its own. */
export function logsIn(folders: string[], skipped: Skipped): LogFile[] {
  const found: { path: string; stats: Stats; depth: number }[] = [];
  const visited = new Set<string>();
  const visit = (path: string): void => {
    const stats = orNull(() => statSync(path, { throwIfNoEntry: false }));
    if (stats === null) skipped.unreadable++;
    if (stats?.isFile() && /\.jsonl\.(?:zst|gz)$/.test(path)) skipped.compressed++;
    if (stats?.isFile() && path.endsWith('.jsonl')) found.push({ path, stats, depth: path.split(sep).length });
    // A link may lead back to a folder that has been listed.
    if (!stats?.isDirectory() || visited.has(`${stats.dev} ${stats.ino}`)) return;
    visited.add(`${stats.dev} ${stats.ino}`);
    const names = orNull(() => readdirSync(path));
    if (!names) skipped.unreadable++;
    for (const name of names?.sort() ?? []) visit(join(path, name));
  };
  folders.forEach(visit);
  return found
    .sort((a, b) => a.depth - b.depth || a.stats.birthtimeMs - b.stats.birthtimeMs)
    .map(({ path, stats }) => ({ path, bytes: stats.size, changedAt: stats.mtimeMs }));
}

function faultIn({ path, bytes }: LogFile, reader: LogReader, onBytes: (bytes: number) => void): Fault | null {
  let [rows, wholeRows, position] = [0, 0, 0];
  let [startsAsJson, isSpaced] = [false, false];
  const pass = (length: number): void => {
    position += length + 1;
    onBytes(length + 1);
  };
  const skip = (length: number): void => {
    pass(length);
    reader.skippedRows++;
  };
  for (const line of logRowsOf(path, skip)) {
    pass(line.length);
    const lastByte = line.at(line.at(-1) === CARRIAGE_RETURN ? -2 : -1);
    if (lastByte === undefined) continue;
    if (rows++ === 0)
      [startsAsJson, isSpaced] = [line[0] === OPENING_BRACE, SPACED_ROW.test(line.toString('latin1', 0, 50))];
    // A cut can fall just after an inner brace, so a last line with no line end is always parsed.
    if (lastByte !== CLOSING_BRACE || (position > bytes && parseJson(line.toString()) === undefined)) continue;
    wholeRows++;
    const parse = (): unknown => {
      const row = parseJson(line.toString());
      if (row === undefined) wholeRows--;
      return row;
    };
    // Readers search a row's bytes, so a log that another program saved is put back in the hosts' compact form.
    reader.read(isSpaced ? Buffer.from(JSON.stringify(parse()) ?? '') : line, parse);
  }
  if (rows === 0) return reader.skippedRows > 0 ? null : 'empty';
  if (reader.recognised) return wholeRows < rows ? 'cut' : null;
  return rows === 1 && wholeRows === 0 && startsAsJson ? 'cut' : 'foreign';
}

/** Streams a log through its reader, and returns what was wrong with it, if anything. */
export function scan(file: LogFile, reader: LogReader, onBytes: (bytes: number) => void): Fault | null {
  const result = orNull(() => ({ fault: faultIn(file, reader, onBytes) }));
  reader.end();
  return result ? result.fault : 'unreadable';
}
