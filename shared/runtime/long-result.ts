// Prewalk reads only the ends of a tool's result, and parsing megabytes of it would double a hook's time.

const QUOTE = 34;
const BACKSLASH = 92;
const RESULT_KEY = '"tool_response":';
/** How a value ends, as the hosts write JSON. */
const STRING_ENDS = ['",', '"}', '"]'].map((end) => Buffer.from(end));
const LONGEST_ESCAPE = String.raw`\u0000`.length;

/** In bytes. An accepted plan comes as a result, and has to stay whole. */
export const LONGEST_STRING = 512 * 1024;
export const KEPT_AT_EACH_END = 32 * 1024;

/** Fills the start of `room`, and returns with how many bytes: 0 at the end. */
type Read = (room: Buffer) => number;

function isEscaped(json: Buffer, at: number): boolean {
  let from = at;
  while (json[from - 1] === BACKSLASH) from--;
  return (at - from) % 2 === 1;
}

/** A place at or just before `at` that is not inside an escape. */
function cutNear(json: Buffer, at: number): number {
  for (let start = at - 1; start > at - LONGEST_ESCAPE; start--)
    if (json[start] === BACKSLASH && !isEscaped(json, start)) return start;
  return at;
}

/** Where the string that is open at the end of `json` began, given that for `from`. Null outside a string. */
function openString(json: Buffer, from: number, openBefore: number | null): number | null {
  let open = openBefore;
  for (let at = json.indexOf(QUOTE, from); at >= 0; at = json.indexOf(QUOTE, at + 1))
    if (!isEscaped(json, at)) open = open === null ? at : null;
  return open;
}

/** Much quicker than `openString` in a text full of quotes, since few of them look like an end. */
function holdsEnd(json: Buffer, from: number): boolean {
  return STRING_ENDS.some((end) => {
    let at = json.indexOf(end, from - 1);
    while (at >= 0 && isEscaped(json, at)) at = json.indexOf(end, at + 1);
    return at >= 0;
  });
}

/** A hook's JSON, without the middle of any very long string in its tool result. */
export function readWithShortResult(read: Read): Buffer {
  let buffer = Buffer.allocUnsafe(2 * LONGEST_STRING);
  let [end, isInResult] = [0, false];
  let open: number | null = null;
  let tooLong: number | null = null;
  for (let added = read(buffer); added > 0; added = read(buffer.subarray(end))) {
    const json = buffer.subarray(0, end + added);
    if (open === null || open !== tooLong) open = openString(json, end, open);
    else if (holdsEnd(json, end)) open = openString(json, open, null);
    isInResult ||= json.includes(RESULT_KEY, Math.max(0, end - RESULT_KEY.length));
    end = json.length;
    if (isInResult && open !== null && end - open > (open === tooLong ? 3 * KEPT_AT_EACH_END : LONGEST_STRING)) {
      tooLong = open;
      const headEnd = cutNear(json, open + KEPT_AT_EACH_END);
      end = headEnd + json.copy(json, headEnd, cutNear(json, end - KEPT_AT_EACH_END));
    }
    if (end === buffer.length) buffer = Buffer.concat([buffer], 2 * end);
  }
  return buffer.subarray(0, end);
}
