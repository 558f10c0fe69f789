import { clip } from './display.ts';

export const COMPLETE_MARKER = 'PREWALK_COMPLETE';
export const INCOMPLETE_MARKER = 'PREWALK_INCOMPLETE';

export type Marker = { kind: 'complete' } | { kind: 'incomplete'; reason: string };

const COMPLETE_LINE = new RegExp(`^${COMPLETE_MARKER}[\\s*_\`.!。✅✓✔\uFE0F]*$`);
const INCOMPLETE_LINE = new RegExp(`^${INCOMPLETE_MARKER}[*_\`]*(?:\\s*[:：–—.-][*_]*(.*)|\\s*)$`);

/** A marker counts only on a line of its own. When a message has both, giving up wins. */
export function readMarker(message: string): Marker | null {
  const rows = message.split(/\r\n?|\n/).map((row) => row.replace(/^[\s*_`#>✅-]+/u, '').replaceAll('\\_', '_'));
  for (const [index, row] of rows.entries()) {
    const match = INCOMPLETE_LINE.exec(row);
    if (!match) continue;
    const said = match[1]?.trim() || rows.slice(index + 1).find((next) => next && !COMPLETE_LINE.test(next)) || '';
    return { kind: 'incomplete', reason: clip(said, 500).replace(/\*+$/, '') || 'no reason given' };
  }
  return rows.some((row) => COMPLETE_LINE.test(row)) ? { kind: 'complete' } : null;
}
