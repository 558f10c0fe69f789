// Finds all of a host's logs and reads them, counting what is damaged.
import { readdirSync, type Stats, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { codeOf } from '../../system/errors.ts';
import { type LineWatcher, type LogFormat, type ParsedLog, readLogRows } from './log-format.ts';

/**
 * What can be wrong with a log. A `cut` log has a broken line, and its whole lines still count. A `foreign` one is not
 * in the host's format. Only a cut log gives any requests.
 */
type Fault = 'cut' | 'empty' | 'foreign' | 'compressed' | 'unreadable';

/** Counts logs by their fault, and the single `rows` that were too large, too deep or had an impossible count. */
export type Skipped = Record<Fault | 'rows', number>;

export const noneSkipped = (): Skipped => ({ cut: 0, empty: 0, foreign: 0, compressed: 0, unreadable: 0, rows: 0 });

export interface LogFile {
  path: string;
  bytes: number;
  changedAt: number;
}

export interface ScanOptions {
  since: number;
  /** The scan adds to these counts. */
  skipped: Skipped;
  /** Is called with the number of bytes just read, for a progress display. */
  onBytes?(bytes: number): void;
}

/** Runs `read`, and returns null if it fails with an error of the file system, such as a missing permission. */
export function nullOnFileError<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return null;
  }
}

/**
 * Lists the logs under these folders. Sessions come before their subagents and parents before their forks, so that the
 * first copy of a request is the original.
 */
export function findLogs(folders: string[], skipped: Skipped): LogFile[] {
  const found: { path: string; stats: Stats; depth: number }[] = [];
  const visited = new Set<string>();
  const visit = (path: string): void => {
    const stats = nullOnFileError(() => statSync(path, { throwIfNoEntry: false }));
    if (stats === null) skipped.unreadable++;
    if (stats?.isFile() && /\.jsonl\.(?:zst|gz)$/.test(path)) skipped.compressed++;
    if (stats?.isFile() && path.endsWith('.jsonl')) found.push({ path, stats, depth: path.split(sep).length });
    // A link may lead back to a folder that has been listed.
    if (!stats?.isDirectory() || visited.has(`${stats.dev} ${stats.ino}`)) return;
    visited.add(`${stats.dev} ${stats.ino}`);
    const names = nullOnFileError(() => readdirSync(path));
    if (!names) skipped.unreadable++;
    for (const name of names?.sort() ?? []) visit(join(path, name));
  };
  folders.forEach(visit);
  return found
    .sort((a, b) => a.depth - b.depth || a.stats.birthtimeMs - b.stats.birthtimeMs)
    .map(({ path, stats }) => ({ path, bytes: stats.size, changedAt: stats.mtimeMs }));
}

export const changedSince = (files: LogFile[], since: number): LogFile[] =>
  files.filter(({ changedAt }) => changedAt >= since);

/** Reads one log, and adds what was wrong with it to `skipped`. */
function scanLog(format: LogFormat, file: string, allFiles: string[], options: ScanOptions): ParsedLog | null {
  const { skipped, onBytes } = options;
  let [whole, broken, tooLarge] = [0, 0, 0];
  let lastLineOpensAnObject = false;
  const watcher: LineWatcher = {
    onLine(line, row) {
      onBytes?.(line.length + 1);
      const text = row ? '' : line.toString().trim();
      if (row) whole++;
      else if (text) {
        broken++;
        lastLineOpensAnObject = text.startsWith('{');
      }
    },
    onTooLarge(bytes) {
      onBytes?.(bytes + 1);
      tooLarge++;
    },
  };
  const log = nullOnFileError(() => format.parse(readLogRows(file, watcher), file, allFiles));
  const isCutInFirstRow = whole === 0 && broken === 1 && lastLineOpensAnObject;
  skipped.rows += tooLarge + (log?.skippedRows ?? 0);
  if (!log) skipped.unreadable++;
  else if (whole + broken + tooLarge === 0) skipped.empty++;
  else if (log.recognised ? broken > 0 : isCutInFirstRow) skipped.cut++;
  else if (!log.recognised && whole + broken > 0) skipped.foreign++;
  return log;
}

/** Reads the logs one by one. Each request since `since` is given once, in the first log that holds it. */
export function* readLogs(format: LogFormat, files: LogFile[], options: ScanOptions): Generator<ParsedLog> {
  const seen = new Set<string>();
  const allFiles = files.map(({ path }) => path);
  for (const { path } of changedSince(files, options.since)) {
    const log = scanLog(format, path, allFiles, options);
    if (!log) continue;
    const requests = log.requests.filter(({ id, request }) => {
      if (request.at < options.since || seen.has(id)) return false;
      seen.add(id);
      return true;
    });
    yield { ...log, requests };
  }
}
