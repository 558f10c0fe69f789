// Reads and writes the packet, which is a plan in eight sections for an executor that starts without the conversation.

import { bullets, clip } from '../text/display.ts';
import { asSpan, fenceFor, linesOf, replaceSpans, rowsOf } from './markdown.ts';

const HEADINGS = [
  'Goal',
  'Files Read',
  'Constraints And Existing Patterns',
  'Full Todo List',
  'Task 1 Changes',
  'Verification Already Run',
  'Remaining Work',
  'Risks / Do Not Repeat',
] as const;

type Heading = (typeof HEADINGS)[number];
export type Sections = Partial<Record<Heading, string>>;

export type PacketDefect = { kind: 'missing_section' | 'empty_section'; section: string };

// Reading a packet

interface HeadingLine {
  name: Heading;
  row: number;
  /** Text that follows the heading on its own line. */
  rest: string;
  /** Where a name occurs twice, `## Goal` wins over `**Goal**`, which wins over `Goal: text`. */
  rank: number;
}

const LONGEST_HEADING_LINE = 80;
const FEWEST_HEADINGS = 3;

/** Reduces a heading to its letters and digits, so that "## 2. Files read" and "**Files Read**" are the same. */
const headingKey = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll('&', 'and')
    .replace("don't", 'do not')
    .replace(/[^\p{L}\p{N}]/gu, '')
    .replace(/^\d+/, '');

/**
 * Matches what ends a heading when text follows on its row: the ":" in "Goal: …", the last stars in "**Goal** …", or "
 * - ".
 */
const HEADING_END = /[:：](?:\*\*|__)?|(?<=[^\s\d.)#*_-])(?:\*\*|__)(?:\s?[:：–—-])?| [–—-] /;

/** Returns the packet's heading that a row starts with, or null if it starts with none. */
function headingOn(line: string, row: number): HeadingLine | null {
  const start = line.trimStart().slice(0, LONGEST_HEADING_LINE);
  const end = HEADING_END.exec(start);
  const label = end ? start.slice(0, end.index) : start;
  const key = headingKey(label);
  const name = HEADINGS.find((heading) => headingKey(heading) === key);
  if (!name || label.includes('`')) return null;
  const rest = end ? line.trimStart().slice(end.index + end[0].length) : '';
  return { name, row, rest, rank: start.startsWith('#') ? 3 : rest.trim() ? 1 : 2 };
}

function headingsOutsideCode(rows: string[]): HeadingLine[] {
  const lines = linesOf(rows).filter(({ text, code }) => text && !code);
  const margin = lines.reduce((least, { indent }) => Math.min(least, indent), Infinity);
  const best = new Map<Heading, HeadingLine>();
  for (const { text, row, indent } of lines) {
    const found = indent < margin + 4 && headingOn(text, row);
    if (found && found.rank > (best.get(found.name)?.rank ?? 0)) best.set(found.name, found);
  }
  return [...best.values()].sort((a, b) => a.row - b.row);
}

function sectionsOf(rows: string[]): Sections {
  const headings = headingsOutsideCode(rows);
  return Object.fromEntries(
    headings.map(({ name, row, rest }, index) => [
      name,
      [rest.trim(), ...rows.slice(row + 1, headings[index + 1]?.row)].join('\n').trimEnd(),
    ]),
  );
}

/** Matches a row that opens or closes a code block. */
const FENCE = /^\s*(?:```|~~~)/;

/** The rows of a packet that was sent whole inside a code fence. */
function insideOuterFence(rows: string[]): string[] {
  const firstHeading = rows.findIndex((line, row) => headingOn(line, row));
  const opening = rows.slice(0, Math.max(firstHeading, 0)).findLastIndex((line) => FENCE.test(line));
  const closing = rows.findLastIndex((line) => FENCE.test(line));
  return opening < 0 ? [] : rows.slice(opening + 1, closing > opening ? closing : undefined);
}

/** Splits a message into its sections. Returns null if the message has too few headings to be meant as a packet. */
export function readSections(rows: string[]): Sections | null {
  const size = (sections: Sections): number => Object.keys(sections).length;
  const plain = sectionsOf(rows);
  const inFence = sectionsOf(insideOuterFence(rows));
  const sections = size(plain) < FEWEST_HEADINGS && size(inFence) > size(plain) ? inFence : plain;
  return size(sections) >= FEWEST_HEADINGS || 'Full Todo List' in sections ? sections : null;
}

/** Matches "TBD", "TBA", "TODO" and an empty text. */
const PLACEHOLDER = /^(?:tbd|tba|todo)?$/i;

const isPlaceholder = (body: string): boolean => PLACEHOLDER.test(body.replace(/[^\p{L}\p{N}]/gu, ''));

export function sectionDefects(sections: Sections): PacketDefect[] {
  return HEADINGS.flatMap((section): PacketDefect[] => {
    const body = sections[section];
    if (body === undefined) return [{ kind: 'missing_section', section }];
    return isPlaceholder(body) ? [{ kind: 'empty_section', section }] : [];
  });
}

// Writing a packet

export interface PacketFacts {
  task: string;
  items: { number: number; text: string; check: string; done: boolean }[];
  notes: string;
  filesRead: string[];
  filesChanged: string[];
  checksPassed: string[];
}

export const NO_NOTES = 'The planner left no notes. Follow the patterns of the files read.';
export const STANDING_RISK = 'Do not redo finished items, and do not weaken a test or a check to make it pass.';
const MOST_LISTED = 100;

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

function asCodeBlock(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

const FENCE_OR_MARKER = /```|~~~|UNVERIFIED|PREWALK_/i;

/** Puts a user's or a model's text in a fence if it could be taken for the packet's own structure. */
function quoteProse(text: string, otherwise: string): string {
  if (!text.trim()) return otherwise;
  const isStructure = (row: string): boolean => FENCE_OR_MARKER.test(row) || headingOn(row, 0) !== null;
  return isPlaceholder(rowsOf(text).join('')) || rowsOf(text).some(isStructure)
    ? asCodeBlock(text.trim(), 'text')
    : text.trim();
}

function listNames(names: string[], otherwise: string): string {
  const shown = names.slice(0, MOST_LISTED).map((name) => asSpan(name.replace(/[\r\n\u2028\u2029]/g, ' ')));
  const rest = names.length > MOST_LISTED ? [`and ${names.length - MOST_LISTED} more`] : [];
  return isPlaceholder(names.join('')) ? [otherwise, ...shown].join(' ') : bullets([...shown, ...rest]);
}

function itemLine({ number, text, check, done }: PacketFacts['items'][number]): string {
  const written = replaceSpans(check, ({ code, start, end }) =>
    code.includes('\n') ? `\n${asCodeBlock(code, 'sh')}\n` : check.slice(start, end),
  );
  const line = `${number}. [${done ? 'x' : ' '}] ${oneLine(text)}${check ? ` - verify: ${written.trimEnd()}` : ''}`;
  return rowsOf(line).join('\n    ');
}

/** Writes a packet from what the run knows. It is used when the planner did not write one. */
export function buildPacket({ task, items, notes, filesRead, filesChanged, checksPassed }: PacketFacts): string {
  const open = items.filter(({ done }) => !done).map(({ number, text }) => `Item ${number}: ${clip(text, 120)}`);
  const bodies: Record<Heading, string> = {
    Goal: quoteProse(task, 'Finish the work that the list below describes.'),
    'Files Read': listNames(filesRead, 'None recorded.'),
    'Constraints And Existing Patterns': quoteProse(notes, NO_NOTES),
    'Full Todo List': items.map(itemLine).join('\n') || 'There is no plan yet. Write one first.',
    'Task 1 Changes': listNames(filesChanged, 'No file has changed yet.'),
    'Verification Already Run': listNames(checksPassed, 'No check has passed yet.'),
    'Remaining Work': bullets(open) || (items.length > 0 ? 'No item is open.' : 'All of it.'),
    'Risks / Do Not Repeat': STANDING_RISK,
  };
  if (checksPassed.length > 0) bodies['Verification Already Run'] = `Passed:\n${bodies['Verification Already Run']}`;
  return HEADINGS.map((heading) => `## ${heading}\n${bodies[heading]}`).join('\n\n');
}
