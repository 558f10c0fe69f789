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

/** Matches a whole marker, also with the escaped underscore of `PREWALK\_GO`, and captures its last word. */
const NAME = String.raw`PREWALK\\?_(COMPLETE|INCOMPLETE|QUESTION|GO|SKIPPED|WAIVED|ACCEPT|REWORK)(?![A-Za-z\d]|_[A-Z])`;
const ANY_MARKER = new RegExp(NAME, 'g');
/** Matches a label such as "Status:" or "Final verdict**:". */
const LABEL = '(?:Status|Result|(?:Final |My )?[Vv]erdict|Decision)[*_]{0,2}:';

/**
 * Matches the text that may come before a marker: the start of a row, the end of a sentence ("All tests pass. "), a
 * label ("Status: "), "Done - " or another marker ("PREWALK_SKIPPED: 2 "). Anywhere else a marker is only mentioned.
 */
const LEAD_IN = new RegExp(
  String.raw`(?:^|[.!?][*_)"]{0,2} |[。！？✅]|${LABEL}|\b[Dd]one [–—-] |PREWALK_(?:SKIPPED|WAIVED): [\d, ]*\d )[\s*_\x60#<[]*$`,
  'u',
);
/** Matches the rest of a row that holds only closing marks, such as "**." or " ✅". */
const NOTHING_MORE = /^[\s*_`.!。✅✓✔\]>]*\uFE0F?$/u;
/** Matches the rest of a row that starts a new sentence, such as ": all done" or " The tests pass". */
const NEW_SENTENCE = /^[*_`]*(?:[:.!][*_]* | [–—-] | [A-Z(])/;
/**
 * Matches the start of a marker's reason or numbers, such as ": no network", " 2, 3" or " (see below)", or an empty
 * rest.
 */
const STARTS_ARGUMENT = /^[*_`]*(?:\s*[:：–—.-]| #?\d| \(|\s*$)/;
/** Matches what stands between a marker and its words, such as ": " or "** - ". */
const SEPARATOR = /^[*_`]*\s*[:：–—.-]?[*_]*/;

/**
 * Whether the rest of the row shows that the marker is used and not just mentioned, as it is in "PREWALK_COMPLETE is
 * what I print".
 */
function suitsMarker(name: string, rest: string): boolean {
  if (name === GO_MARKER) return NOTHING_MORE.test(rest);
  if (name === COMPLETE_MARKER || name === ACCEPT_MARKER) return NOTHING_MORE.test(rest) || NEW_SENTENCE.test(rest);
  return name === REWORK_MARKER || STARTS_ARGUMENT.test(rest);
}

/** Finds the markers that one row uses. A marker inside a code span counts only if it opens the span. */
function markersOn(text: string, row: number): Marker[] {
  const outsideCode = masked(text);
  return [...text.matchAll(ANY_MARKER)].flatMap(({ 0: name, index: column }) => {
    const before = text.slice(Math.max(0, column - LONGEST_LEAD_IN), column);
    const rest = text.slice(column + name.length);
    const opensSpan = before.endsWith('`');
    if ((outsideCode[column] === '`' && !opensSpan) || !LEAD_IN.test(before) || !suitsMarker(name, rest)) return [];
    const words = trimEndOf(rest.replace(SEPARATOR, '').trim(), opensSpan ? '*`' : '*');
    return [{ name, words, row, column }];
  });
}

/** Whether the line is neither code nor a quotation. */
const isPlainProse = ({ text, code, indent }: Line): boolean => !code && indent < 4 && !text.startsWith('>');
const rowsIn = (message: string): string[] => rowsOf(message.replaceAll('\\_', '_'));

/** Matches an empty row, or a rule such as "---". */
const BLANK_OR_RULE = /^(?:-{3,})?$/;
/**
 * Matches "- `PREWALK_COMPLETE`", which is how a model lists the markers. Skipped and waived items may be real bullets.
 */
const MARKER_AS_BULLET = /^[-*] \W*PREWALK_(?!SKIPPED|WAIVED)/;
/** Matches the dash in "- PREWALK_SKIPPED: 2". */
const DASH_BEFORE_MARKER = /^- (?=\W*PREWALK_)/;

/**
 * Lists the rows in which a marker counts. One in code, a quotation or a list item is usually an example. So those
 * count only if they come at the end of the message and hold nothing but markers.
 */
function rowsThatMayHoldMarkers(message: string): string[] {
  const lines = linesOf(rowsIn(message)).filter(({ text, code }) => code || !BLANK_OR_RULE.test(text));
  const bareRows = ({ text, code }: Line): string[] => (code ?? [text]).map((row) => row.replace(/^[\s>-]+/, ''));
  const lastProse = lines.findLastIndex((line) => bareRows(line).some((row) => row && !markersOn(row, 0).length));
  const endsInQuotation = lines[lastProse]?.text.startsWith('>');
  return lines.flatMap((line, at) => {
    if (at > lastProse && !(endsInQuotation && line.text.startsWith('>'))) return bareRows(line);
    if (!isPlainProse(line) || MARKER_AS_BULLET.test(line.text)) return [];
    return line.text.replace(DASH_BEFORE_MARKER, '');
  });
}

/** Matches the next number or range in a list, with the words before it, such as "items 2" or " and 4-6". */
const NEXT_NUMBER =
  /(?:[\s,;&#*`[，、]|and\b|items?|tasks?|steps?)*(\d{1,4})(?: ?(?:[-–]|to|through) ?(\d{1,4}))?(?!\d)/giy;

/** Matches a remark such as "(needs 2 keys)", whose numbers are not items. */
const IN_BRACKETS = /[(（][^()（）]*[)）]/g;

/** Reads the numbers and ranges at the start of words such as "items 2 and 4-6, as you asked". */
function numbersIn(words: string): number[] {
  return [...words.replace(IN_BRACKETS, ' ').matchAll(NEXT_NUMBER)].flatMap(([, first, last = first]) => {
    const [from, span] = [Number(first), Number(last) - Number(first)];
    return span > 0 && span <= LONGEST_RANGE ? Array.from({ length: span + 1 }, (_, at) => from + at) : from;
  });
}

/**
 * Reads every marker except a review's verdict. If a message has several endings, giving up wins over a question, and a
 * question wins over being complete.
 */
export function readMarkers(message: string): Markers {
  const rows = rowsThatMayHoldMarkers(message);
  const markers = rows.flatMap(markersOn);
  const find = (name: string): Marker | undefined => markers.find((marker) => marker.name === name);
  const wordsFrom = ({ words, row }: Marker): string[] =>
    [words, ...rows.slice(row + 1).filter((text) => !markersOn(text, 0).length)].filter((text) => text.trim());
  const numbersAfter = (name: string): number[] => {
    const numbers = markers.filter((marker) => marker.name === name).flatMap(({ words }) => numbersIn(words));
    return [...new Set(numbers)].sort((a, b) => a - b);
  };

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

/**
 * Turns PREWALK_ACCEPT into PREWALK(_)ACCEPT, and likewise PREWALK_REWORK, in text that the reviewer is shown. The
 * reviewer can then quote that text without giving a verdict.
 */
export const withoutVerdicts = (text: string): string => text.replace(/PREWALK(\\?_)(?=ACCEPT|REWORK)/g, 'PREWALK($1)');

/** Matches the dash in "- PREWALK_REWORK: …". */
const DASH_BEFORE_REWORK = /^(\s*)-(?= \W*PREWALK_REWORK)/;

/**
 * Reads the reviewer's latest verdict outside code blocks and quotations. A request for rework comes with all the
 * text after it or, if there is none, with the text before it.
 */
export function readVerdict(message: string): { kind: 'accept' } | { kind: 'rework'; text: string } | null {
  const rows = rowsIn(message);
  const verdict = linesOf(rows)
    .filter(isPlainProse)
    // A request for rework counts in a bullet. An acceptance does not, because its dash may be a line of a diff.
    .flatMap(({ row }) => markersOn((rows[row] ?? '').replace(DASH_BEFORE_REWORK, '$1 '), row))
    .findLast(({ name }) => name === ACCEPT_MARKER || name === REWORK_MARKER);
  if (!verdict) return null;
  if (verdict.name === ACCEPT_MARKER) return { kind: 'accept' };
  const { words, row, column } = verdict;
  const after = [words, ...rows.slice(row + 1)].join('\n').trim();
  const before = trimEndOf([...rows.slice(0, row), rows[row]?.slice(0, column)].join('\n'), '*_`').trim();
  return { kind: 'rework', text: withoutVerdicts(after || before || 'no reason given').slice(0, LONGEST_REWORK) };
}

/**
 * Matches a marker with the emphasis or brackets around it and the punctuation after it, as in "**PREWALK_QUESTION:**
 * ". It captures the opening marks, the name, the closing marks, and any closing marks after the punctuation.
 */
const MARKER_WITH_PUNCTUATION = new RegExp(
  String.raw`([*_\x60<[]{0,4})${NAME}([*_\x60>\]]{0,4})(?:[:：.!]([*_]{0,2})| [–—-](?= ))? ?`,
  'g',
);
/** Matches a row with no words left in it, or with only a label such as "**Status:**". */
const EMPTY_ROW = new RegExp(String.raw`^[^\p{L}\p{N}]*(?:${LABEL}[^\p{L}\p{N}]*)?$`, 'u');
/** These markers are replaced by words, because their item numbers alone would mean nothing to a user. */
const IN_PLAIN_WORDS: Record<string, string> = { SKIPPED: 'Skipped: ', WAIVED: 'Check waived: ' };

/** Removes the markers from one row. Returns null if nothing else was in it. */
function rowWithoutMarkers(row: string): string | null {
  // In "**PREWALK_QUESTION: Which one?**" the closing stars come at the end of the row, and must be removed too.
  let unclosed = '';
  const text = row.replace(
    MARKER_WITH_PUNCTUATION,
    (_, opening: string, name: string, closing: string, late?: string) => {
      if (!closing && !late) unclosed += opening;
      return IN_PLAIN_WORDS[name] ?? '';
    },
  );
  if (text === row) return row;
  return EMPTY_ROW.test(text) ? null : trimEndOf(text.trimEnd(), `${unclosed} –—`);
}

/** Removes every marker from text that a user is shown. A question, a reason or a request for rework keeps its words. */
export function withoutMarkers(text: string): string {
  if (text.search(ANY_MARKER) < 0) return text;
  const rows = text.split(/\r?\n/);
  const kept = rows.map(rowWithoutMarkers);
  // A code block that held only markers is removed with its fences.
  for (const { row, code } of linesOf(rows)) {
    const inside = kept.slice(row + 1, row + 1 + (code?.length ?? 0));
    const isEmptiedBlock = inside.includes(null) && inside.every((each) => !each?.trim());
    if (isEmptiedBlock) kept.fill(null, row, row + inside.length + 2);
  }
  // Removing a row from between two blank rows must not leave both of them.
  const followsGap = (at: number): boolean => kept[at] === '' && kept[at - 1] === null && !kept[at - 2];
  return kept
    .filter((row, at) => row !== null && !followsGap(at))
    .join('\n')
    .trim();
}
