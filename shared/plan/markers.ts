import { clip } from '../text/display.ts';
import { linesOf, masked, rowsOf, trimEndOf } from './markdown.ts';

export const COMPLETE_MARKER = 'PREWALK_COMPLETE';
export const INCOMPLETE_MARKER = 'PREWALK_INCOMPLETE';
export const QUESTION_MARKER = 'PREWALK_QUESTION';
export const GO_MARKER = 'PREWALK_GO';
export const SKIPPED_MARKER = 'PREWALK_SKIPPED';
export const ACCEPT_MARKER = 'PREWALK_ACCEPT';
export const REWORK_MARKER = 'PREWALK_REWORK';

const LONGEST_REWORK = 6000;

export interface Markers {
  end: { kind: 'complete' } | { kind: 'incomplete'; reason: string } | { kind: 'question'; text: string } | null;
  go: boolean;
  skipped: number[];
}

const BARE = new RegExp(`^(${COMPLETE_MARKER}|${GO_MARKER}|${ACCEPT_MARKER})[\\s*_\`.!。✅✓✔\uFE0F\\]>]*$`);
const COMPLETE_WITH_WORDS = new RegExp(`^(${COMPLETE_MARKER}|${ACCEPT_MARKER})[*_\`]*(?::| [–—-]) `);
const WITH_WORDS = new RegExp(
  `^(${INCOMPLETE_MARKER}|${QUESTION_MARKER}|${SKIPPED_MARKER}|${REWORK_MARKER})[*_\`]*(?:\\s*[:：–—.-][*_]*(.*)| ((?:#?\\d|\\().*)|\\s*)$`,
);
const AFTER_SENTENCE =
  /(?:[.!?][*_)"]{0,2} |[。！？✅]|^[*_]{0,2}(?:Status|Result)[*_]{0,2}:|\b[Dd]one [–—-] |^PREWALK_SKIPPED: [\d, ]{0,40}\d )[\s*_`✅]{0,4}(?=PREWALK_)/gu;
const NEXT_NUMBER =
  /(?:[\s,;&#*`[，、]|and\b|items?|tasks?|steps?)*(\d{1,4})(?: ?(?:[-–]|to|through) ?(\d{1,4}))?(?!\d)/iy;
const LONGEST_RANGE = 100;

function markerOn(row: string): { name: string; words: string } | null {
  const text = row.replace(/^`([^`].*)`$/, '$1').replace(/^[\s*_`#>✅<[-]+/u, '');
  const match = BARE.exec(text) ?? WITH_WORDS.exec(text) ?? COMPLETE_WITH_WORDS.exec(text);
  return match?.[1] ? { name: match[1], words: (match[2] ?? match[3] ?? '').trim() } : null;
}

/** The rows that the model says itself. Code, a quotation or a list counts only at the end, holding nothing but markers. */
function spokenRows(message: string): string[] {
  const lines = linesOf(rowsOf(message.replaceAll('\\_', '_'))).filter(
    ({ text, code }) => code || !/^(?:-{3,})?$/.test(text),
  );
  const closing = lines.findLastIndex(({ text, code = [text] }) => code.some((row) => row.trim() && !markerOn(row)));
  const isQuoted = (at: number): boolean => !lines[at]?.code && Boolean(lines[at]?.text.startsWith('>'));
  const rows = lines.flatMap(({ text, code, indent }, at) => {
    if (
      at > closing &&
      !(isQuoted(at) && isQuoted(closing) && lines[closing]?.row === (lines[at]?.row ?? 0) - (at - closing))
    )
      return code ?? text;
    const isExample =
      (indent >= 4 || /^[-*] /.test(text)) && (markerOn(text)?.name ?? SKIPPED_MARKER) !== SKIPPED_MARKER;
    return code || isQuoted(at) || isExample ? [] : text;
  });
  const last = lines.at(-1)?.text ?? '';
  if (rows.at(-1) !== last || (markerOn(last)?.name ?? SKIPPED_MARKER) !== SKIPPED_MARKER) return rows;
  const sentence = [...last.matchAll(AFTER_SENTENCE)].at(-1);
  if (!sentence || masked(last)[sentence.index] === '`') return rows;
  return [...rows, last.slice(sentence.index + sentence[0].length)];
}

function numbersIn(words: string): number[] {
  const text = words.replace(/[(（][^()（）]*[)）]/g, ' ');
  const numbers = new Set<number>();
  NEXT_NUMBER.lastIndex = 0;
  for (let match = NEXT_NUMBER.exec(text); match; match = NEXT_NUMBER.exec(text)) {
    const [from, to] = [Number(match[1]), Number(match[2] ?? match[1])];
    numbers.add(from);
    if (to - from <= LONGEST_RANGE) for (let number = from; number <= to; number++) numbers.add(number);
  }
  return [...numbers];
}

/** A marker counts on a line of its own, or after the message's last sentence. Giving up beats a question beats done. */
export function readMarkers(message: string): Markers {
  const rows = spokenRows(message);
  const markers = rows.map(markerOn);
  const has = (name: string): boolean => markers.some((marker) => marker?.name === name);
  /** A marker's own words, and the plain rows that follow it. */
  const wordsOf = (name: string): string[] => {
    const at = markers.findIndex((marker) => marker?.name === name);
    const following = rows.filter((_, row) => row > at && !markers[row]);
    return [trimEndOf(markers[at]?.words ?? '', '*'), ...following].filter((text) => text.trim());
  };
  const skipped = markers.flatMap((marker) => (marker?.name === SKIPPED_MARKER ? numbersIn(marker.words) : []));
  let end: Markers['end'] = has(COMPLETE_MARKER) ? { kind: 'complete' } : null;
  if (has(QUESTION_MARKER)) {
    const askedBefore = rows.findLast((row) => /[?？]/.test(row)) ?? 'no question given';
    end = { kind: 'question', text: clip(wordsOf(QUESTION_MARKER).join(' ') || askedBefore, 1000) };
  }
  if (has(INCOMPLETE_MARKER)) {
    end = { kind: 'incomplete', reason: clip(wordsOf(INCOMPLETE_MARKER)[0] ?? 'no reason given', 500) };
  }
  return { end, go: has(GO_MARKER), skipped: [...new Set(skipped)].sort((a, b) => a - b) };
}

/** Text that a reviewer is shown, with nothing in it that would read as a verdict if it were repeated. */
export const withoutVerdicts = (text: string): string => text.replace(/PREWALK(\\?_)(?=ACCEPT|REWORK)/g, 'PREWALK($1)');

/**
 * Sending back counts wherever the reviewer says it, with all that follows it, or else all that came before. An
 * acceptance has to open or end the message, and in the reviewer's own words: not as code, a quotation or a line of a diff.
 */
export function readVerdict(message: string): { kind: 'accept' } | { kind: 'rework'; text: string } | null {
  const rows = spokenRows(message);
  const rework = rows.find((row) => /^[\W_]*PREWALK_REWORK/.test(row));
  if (rework !== undefined) {
    const whole = message.replaceAll('\\_', '_');
    const at = Math.max(whole.indexOf(rework.trim()), 0);
    const after = whole
      .slice(whole.indexOf(REWORK_MARKER, at) + REWORK_MARKER.length)
      .replace(/^[*_`]*\s*[:：–—.-]?[*_]*/, '');
    const text = withoutVerdicts(after.trim() || whole.slice(0, at).trim() || 'no reason given');
    return { kind: 'rework', text: text.slice(0, LONGEST_REWORK) };
  }
  const lines = linesOf(rowsOf(message.replaceAll('\\_', '_'))).filter(({ text, code }) => code || text);
  const accepts = ([line, row]: [(typeof lines)[number] | undefined, string | undefined]): boolean =>
    line !== undefined &&
    !line.code &&
    line.indent < 4 &&
    !/^[>+-]/.test(line.text) &&
    line.text.includes(ACCEPT_MARKER) &&
    markerOn(row ?? '')?.name === ACCEPT_MARKER;
  return accepts([lines[0], rows[0]]) || accepts([lines.at(-1), rows.at(-1)]) ? { kind: 'accept' } : null;
}
