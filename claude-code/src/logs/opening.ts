import { linesOf } from '../../../shared/store/json-lines.ts';

const SHAPE_ROW = '{"type":"api-request-shape"';
const MOST_ROWS_READ = 200;

/** The size of the system prompt and the tools, which newer versions log before their first request. */
export function openingChars(transcript: string): number | null {
  let rows = 0;
  for (const line of linesOf(transcript)) {
    if (line.toString('latin1', 0, SHAPE_ROW.length) === SHAPE_ROW) return line.length;
    if (++rows === MOST_ROWS_READ) break;
  }
  return null;
}
