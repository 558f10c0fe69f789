import { linesOf } from './json-lines.ts';

// Within these limits a row can be parsed in a heap of 64 MB, and walked without running out of stack.
const MOST_BYTES = 8 * 1024 * 1024;
const MOST_VALUES = 200_000;
const MOST_DEPTH = 1000;

const QUOTE = 0x22;
const [BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('\\,[]{}');

/** Nearly all of a long row is in strings, which a native search passes much faster than a loop. */
function endOfString(row: Buffer, start: number): number {
  for (let quote = row.indexOf(QUOTE, start + 1); quote >= 0; quote = row.indexOf(QUOTE, quote + 1)) {
    let backslashes = 0;
    while (row[quote - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return row.length;
}

function isUnwieldy(row: Buffer): boolean {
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

/** The lines of a host's log that are safe to parse. Each is valid until the next is read. */
export function* logRowsOf(file: string, onSkipped?: (bytes: number) => void): Generator<Buffer> {
  for (const line of linesOf(file, onSkipped)) {
    if (isUnwieldy(line)) onSkipped?.(line.length);
    else yield line;
  }
}
