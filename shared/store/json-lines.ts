// Reads and appends to files that hold one JSON value on each line.
import { appendFileSync, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { codeOf } from '../system/errors.ts';

const CHUNK_BYTES = 256 * 1024;
const LONGEST_LINE_BYTES = 16 * 1024 * 1024;
const NEWLINE = 10;

function openIfThere(file: string): number | null {
  try {
    return openSync(file, 'r');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

/** Streams a file in constant memory. A line is valid until the next is read. Lines over 16 MiB are skipped. */
export function* linesOf(file: string, onSkipped?: (bytes: number) => void): Generator<Buffer> {
  const descriptor = openIfThere(file);
  if (descriptor === null) return;
  try {
    const buffer = Buffer.allocUnsafe(LONGEST_LINE_BYTES + CHUNK_BYTES);
    let kept = 0;
    let dropped = 0;
    for (;;) {
      const filled = buffer.subarray(0, kept + readSync(descriptor, buffer, kept, CHUNK_BYTES, null));
      if (filled.length === kept) break;
      let start = 0;
      for (let end = filled.indexOf(NEWLINE, kept); end >= 0; end = filled.indexOf(NEWLINE, start)) {
        if (dropped > 0) onSkipped?.(dropped + end);
        else yield filled.subarray(start, end);
        dropped = 0;
        start = end + 1;
      }
      kept = filled.length - start;
      if (kept > LONGEST_LINE_BYTES) [kept, dropped] = [0, dropped + kept];
      else if (start > 0) buffer.copyWithin(0, start, filled.length);
    }
    if (dropped > 0) onSkipped?.(dropped + kept);
    else if (kept > 0) yield buffer.subarray(0, kept);
  } finally {
    closeSync(descriptor);
  }
}

/** Yields the lines at the end of a file, newest first. The cost does not depend on the file's size. */
export function* recentLinesOf(file: string): Generator<Buffer> {
  const descriptor = openIfThere(file);
  if (descriptor === null) return;
  try {
    let position = fstatSync(descriptor).size;
    const limit = Math.max(0, position - LONGEST_LINE_BYTES);
    let pieces: Buffer[] = [];
    // The first read is small, because most callers stop within a few lines.
    for (let size = CHUNK_BYTES / 16; position > limit; size = Math.min(2 * size, CHUNK_BYTES)) {
      let chunk = Buffer.allocUnsafe(Math.min(size, position));
      position -= chunk.length;
      readSync(descriptor, chunk, 0, chunk.length, position);
      for (let cut = chunk.lastIndexOf(NEWLINE); cut >= 0; cut = chunk.lastIndexOf(NEWLINE)) {
        yield Buffer.concat([chunk.subarray(cut + 1), ...pieces]);
        pieces = [];
        chunk = chunk.subarray(0, cut);
      }
      pieces.unshift(chunk);
    }
    if (position === 0) yield Buffer.concat(pieces);
  } finally {
    closeSync(descriptor);
  }
}

/** Appends a value as one line. If the file's last line has no line end, it adds that first. */
export function appendLine(file: string, value: unknown, mode = 0o600): void {
  const [last] = recentLinesOf(file);
  appendFileSync(file, `${last?.length ? '\n' : ''}${JSON.stringify(value)}\n`, { mode });
}

// The hosts' logs, whose rows can be of any size

// Within these limits a row can be parsed in a heap of 64 MB, and walked without running out of stack.
const MOST_BYTES = 8 * 1024 * 1024;
const MOST_VALUES = 200_000;
const MOST_DEPTH = 1000;

const QUOTE = 0x22;
const [BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('\\,[]{}');

/** Finds the closing quote of a string. Most of a long row is strings, and `indexOf` skips them much faster than a loop. */
function endOfString(row: Buffer, start: number): number {
  for (let quote = row.indexOf(QUOTE, start + 1); quote >= 0; quote = row.indexOf(QUOTE, quote + 1)) {
    let backslashes = 0;
    while (row[quote - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return row.length;
}

/** Whether a row is too long, has too many values or is nested too deeply. It counts them without parsing the row. */
function isUnsafeToParse(row: Buffer): boolean {
  const { length } = row;
  if (length > MOST_BYTES) return true;
  if (length <= 2 * MOST_DEPTH) return false;
  let [depth, values] = [0, 0];
  for (let at = 0; at < length; at++) {
    const byte = row[at];
    if (byte === QUOTE) at = endOfString(row, at);
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      values++;
      if (++depth > MOST_DEPTH) return true;
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA) values++;
  }
  return values > MOST_VALUES;
}

/** Yields the lines of a host's log that are safe to parse. Each is valid until the next is read. */
export function* logRowsOf(file: string, onSkipped?: (bytes: number) => void): Generator<Buffer> {
  for (const line of linesOf(file, onSkipped)) {
    if (isUnsafeToParse(line)) onSkipped?.(line.length);
    else yield line;
  }
}
