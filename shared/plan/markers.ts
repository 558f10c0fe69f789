// Markers are the words, such as PREWALK_COMPLETE, with which a model tells prewalk how its turn has ended.

import { clip } from '../text/display.ts';
import { type Line, linesOf, masked, rowsOf, trimEndOf } from './markdown.ts';

export const COMPLETE_MARKER = 'PREWALK_COMPLETE';
export const INCOMPLETE_MARKER = 'PREWALK_INCOMPLETE';
export const QUESTION_MARKER = 'PREWALK_QUESTION';
export const GO_MARKER = 'PREWALK_GO';
export const SKIPPED_MARKER = 'PREWALK_SKIPPED';
export const WAIVED_MARKER = 'PREWALK_WAIVED';
export const ACCEPT_MARKER = 'PREWALK_ACCEPT';
export const REWORK_MARKER = 'PREWALK_REWORK';

export interface Markers {
  end: { kind: 'complete' } | { kind: 'incomplete'; reason: string } | { kind: 'question'; text: string } | null;
  go: boolean;
  /** The items that the user does not want done. */
  skipped: number[];
  /** The items whose check the user does not want run. */
  waived: number[];
}

/** A marker that a model has used, with the rest of its row. */
interface Marker {
  name: string;
  words: string;
  row: number;
  column: number;
}

const LONGEST_REWORK = 6000;
const LONGEST_RANGE = 100;
const LONGEST_LEAD_IN = 60;

const NAME = String.raw`PREWALK\\?_(COMPLETE|INCOMPLETE|QUESTION|GO|SKIPPED|WAIVED|ACCEPT|REWORK)(?![A-Za-z\d]|_[A-Z])`;
const ANY_MARKER = new RegExp(NAME, 'g');
const LABEL = '(?:Status|Result|(?:Final |My )?[Vv]erdict|Decision)[*_]{0,2}:';

/** A marker may open a row, or follow a sentence, a label or another marker. Anywhere else it is only mentioned. */
const LEAD_IN = new RegExp(
  String.raw`(?:^|[.!?][*_)"]{0,2} |[。！？✅]|${LABEL}|\b[Dd]one [–—-] |PREWALK_(?:SKIPPED|WAIVED): [\d, ]*\d )[\s*_\x60#<[]*$`,
  'u',
);
const NOTHING_MORE = /^[\s*_`.!。✅✓✔\]>]*\uFE0F?$/u;
const NEW_SENTENCE = /^[*_`]*(?:[:.!][*_]* | [–—-] | [A-Z(])/;
const OWN_WORDS = /^[*_`]*(?:\s*[:：–—.-]| #?\d| \(|\s*$)/;
const BEFORE_WORDS = /^[*_`]*\s*[:：–—.-]?[*_]*/;

/** Whether the rest of the row suits the marker. "PREWALK_COMPLETE is what I print" does not. */
function suitsMarker(name: string, rest: string): boolean {
  if (name === GO_MARKER) return NOTHING_MORE.test(rest);
  if (name === COMPLETE_MARKER || name === ACCEPT_MARKER) return NOTHING_MORE.test(rest) || NEW_SENTENCE.test(rest);
  return name === REWORK_MARKER || OWN_WORDS.test(rest);
}

function markersOn(text: string, row: number): Marker[] {
  const outsideCode = masked(text);
  return [...text.matchAll(ANY_MARKER)].flatMap(({ 0: name, index: column }) => {
    const [before, rest] = [
      text.slice(Math.max(0, column - LONGEST_LEAD_IN), column),
      text.slice(column + name.length),
    ];
    const opensSpan = before.endsWith('`');
    if ((outsideCode[column] === '`' && !opensSpan) || !LEAD_IN.test(before) || !suitsMarker(name, rest)) return [];
    const words = trimEndOf(rest.replace(BEFORE_WORDS, '').trim(), opensSpan ? '*`' : '*');
    return [{ name, words, row, column }];
  });
}

const isOwnWords = ({ text, code, indent }: Line): boolean => !code && indent < 4 && !text.startsWith('>');
const rowsIn = (message: string): string[] => rowsOf(message.replaceAll('\\_', '_'));

/**
 * The rows that may hold a marker. Code, a quotation or a list item is usually an example, so it counts only
 * where it closes the message and holds nothing but markers.
 */
function spokenRows(message: string): string[] {
  const lines = linesOf(rowsIn(message)).filter(({ text, code }) => code || !/^(?:-{3,})?$/.test(text));
  const unwrapped = ({ text, code }: Line): string[] => (code ?? [text]).map((row) => row.replace(/^[\s>-]+/, ''));
  const lastProse = lines.findLastIndex((line) => unwrapped(line).some((row) => row && !markersOn(row, 0).length));
  const endsInQuotation = lines[lastProse]?.text.startsWith('>');
  return lines.flatMap((line, at) => {
    if (at > lastProse && !(endsInQuotation && line.text.startsWith('>'))) return unwrapped(line);
    if (!isOwnWords(line) || /^[-*] \W*PREWALK_(?!SKIPPED|WAIVED)/.test(line.text)) return [];
    return line.text.replace(/^- (?=\W*PREWALK_)/, '');
  });
}

const NEXT_NUMBER =
  /(?:[\s,;&#*`[，、]|and\b|items?|tasks?|steps?)*(\d{1,4})(?: ?(?:[-–]|to|through) ?(\d{1,4}))?(?!\d)/giy;

/** Reads the numbers and ranges at the start of words such as "items 2 and 4-6, as you asked". */
function numbersIn(words: string): number[] {
  return [...words.replace(/[(（][^()（）]*[)）]/g, ' ').matchAll(NEXT_NUMBER)].flatMap(([, first, last = first]) => {
    const [from, span] = [Number(first), Number(last) - Number(first)];
    return span > 0 && span <= LONGEST_RANGE ? Array.from({ length: span + 1 }, (_, at) => from + at) : from;
  });
}

/** Reads every marker but the verdict. Where a message ends in several ways, giving up wins, and then a question. */
export function readMarkers(message: string): Markers {
  const rows = spokenRows(message);
  const markers = rows.flatMap(markersOn);
  const find = (name: string): Marker | undefined => markers.find((marker) => marker.name === name);
  const wordsFrom = ({ words, row }: Marker): string[] =>
    [words, ...rows.slice(row + 1).filter((text) => !markersOn(text, 0).length)].filter((text) => text.trim());
  const numbersAfter = (name: string): number[] =>
    [...new Set(markers.flatMap((marker) => (marker.name === name ? numbersIn(marker.words) : [])))].sort(
      (a, b) => a - b,
    );

  const [gaveUp, question] = [find(INCOMPLETE_MARKER), find(QUESTION_MARKER)];
  let end: Markers['end'] = find(COMPLETE_MARKER) ? { kind: 'complete' } : null;
  if (question) {
    const askedBefore = rows.findLast((row) => /[?？]/.test(row)) ?? 'no question given';
    end = { kind: 'question', text: clip(wordsFrom(question).join(' ') || withoutMarkers(askedBefore), 1000) };
  }
  if (gaveUp) end = { kind: 'incomplete', reason: clip(wordsFrom(gaveUp)[0] ?? 'no reason given', 500) };
  return {
    end,
    go: Boolean(find(GO_MARKER)),
    skipped: numbersAfter(SKIPPED_MARKER),
    waived: numbersAfter(WAIVED_MARKER),
  };
}

/** Disarms the verdicts in text that a reviewer is shown, so that repeating the text gives no verdict. */
export const withoutVerdicts = (text: string): string => text.replace(/PREWALK(\\?_)(?=ACCEPT|REWORK)/g, 'PREWALK($1)');

/**
 * Reads the reviewer's latest verdict outside code blocks and quotations. A request for rework comes with all the
 * text after it or, if there is none, with the text before it.
 */
export function readVerdict(message: string): { kind: 'accept' } | { kind: 'rework'; text: string } | null {
  const rows = rowsIn(message);
  const verdict = linesOf(rows)
    .filter(isOwnWords)
    // A bullet does not hide an objection. Before an acceptance, a dash may be a line of a diff.
    .flatMap(({ row }) => markersOn((rows[row] ?? '').replace(/^(\s*)-(?= \W*PREWALK_REWORK)/, '$1 '), row))
    .findLast(({ name }) => name === ACCEPT_MARKER || name === REWORK_MARKER);
  if (!verdict) return null;
  if (verdict.name === ACCEPT_MARKER) return { kind: 'accept' };
  const { words, row, column } = verdict;
  const after = [words, ...rows.slice(row + 1)].join('\n').trim();
  const before = trimEndOf([...rows.slice(0, row), rows[row]?.slice(0, column)].join('\n'), '*_`').trim();
  return { kind: 'rework', text: withoutVerdicts(after || before || 'no reason given').slice(0, LONGEST_REWORK) };
}

/** A marker with the emphasis or brackets around it, and the punctuation that leads to its words. */
const DRESSED_MARKER = new RegExp(
  String.raw`([*_\x60<[]{0,4})${NAME}([*_\x60>\]]{0,4})(?:[:：.!]([*_]{0,2})| [–—-](?= ))? ?`,
  'g',
);
const EMPTY_ROW = new RegExp(String.raw`^[^\p{L}\p{N}]*(?:${LABEL}[^\p{L}\p{N}]*)?$`, 'u');
/** Bare item numbers would mean nothing to a user. */
const IN_PLAIN_WORDS: Record<string, string> = { SKIPPED: 'Skipped: ', WAIVED: 'Check waived: ' };

/** Returns null for a row that holds nothing but markers. */
function rowWithoutMarkers(row: string): string | null {
  let unclosed = '';
  const text = row.replace(DRESSED_MARKER, (_, opening: string, name: string, closing: string, late?: string) => {
    if (!closing && !late) unclosed += opening;
    return IN_PLAIN_WORDS[name] ?? '';
  });
  if (text === row) return row;
  return EMPTY_ROW.test(text) ? null : trimEndOf(text.trimEnd(), `${unclosed} –—`);
}

/** Removes every marker from text that a user is shown. A question, a reason or a request for rework keeps its words. */
export function withoutMarkers(text: string): string {
  if (text.search(ANY_MARKER) < 0) return text;
  const rows = text.split(/\r?\n/);
  const kept = rows.map(rowWithoutMarkers);
  for (const { row, code } of linesOf(rows)) {
    const inside = kept.slice(row + 1, row + 1 + (code?.length ?? 0));
    const isEmptiedBlock = inside.includes(null) && inside.every((each) => !each?.trim());
    if (isEmptiedBlock) kept.fill(null, row, row + inside.length + 2);
  }
  const followsGap = (at: number): boolean => kept[at] === '' && kept[at - 1] === null && !kept[at - 2];
  return kept
    .filter((row, at) => row !== null && !followsGap(at))
    .join('\n')
    .trim();
}
