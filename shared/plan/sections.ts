import { once } from '../once.ts';
import { linesOf } from './markdown.ts';

export const HEADINGS = [
  'Goal',
  'Files Read',
  'Constraints And Existing Patterns',
  'Full Todo List',
  'Task 1 Changes',
  'Verification Already Run',
  'Remaining Work',
  'Risks / Do Not Repeat',
] as const;

export type Heading = (typeof HEADINGS)[number];
export type Sections = Partial<Record<Heading, string>>;

export type PacketDefect = { kind: 'missing_section' | 'empty_section'; section: string };

interface HeadingLine {
  name: Heading;
  row: number;
  /** Text that follows the heading on its own line. */
  rest: string;
  /** `## Goal` outranks `**Goal**`, which outranks `Goal: text`, should a name occur twice. */
  rank: number;
}

const LONGEST_HEADING_LINE = 80;
const FEWEST_HEADINGS = 3;

const spelling = (text: string): string =>
  text
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll('&', 'and')
    .replace("don't", 'do not')
    .replace(/[^\p{L}\p{N}]/gu, '')
    .replace(/^\d+/, '');

const bySpelling = once(() => new Map(HEADINGS.map((heading) => [spelling(heading), heading])));

export function headingOn(line: string, row: number): HeadingLine | null {
  const start = line.trimStart().slice(0, LONGEST_HEADING_LINE);
  const end = /[:：](?:\*\*|__)?|(?<=[^\s\d.)#*_-])(?:\*\*|__)(?:\s?[:：–—-])?| [–—-] /.exec(start);
  const label = end ? start.slice(0, end.index) : start;
  const name = bySpelling().get(spelling(label));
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

const FENCE = /^\s*(?:```|~~~)/;

/** The rows of a packet that was sent whole inside a code fence. */
function insideOuterFence(rows: string[]): string[] {
  const firstHeading = rows.findIndex((line, row) => headingOn(line, row));
  const opening = rows.slice(0, Math.max(firstHeading, 0)).findLastIndex((line) => FENCE.test(line));
  const closing = rows.findLastIndex((line) => FENCE.test(line));
  return opening < 0 ? [] : rows.slice(opening + 1, closing > opening ? closing : undefined);
}

/** The sections of a message, or null when it is no attempt at a packet (a question, say). */
export function readSections(rows: string[]): Sections | null {
  const size = (sections: Sections): number => Object.keys(sections).length;
  const plain = sectionsOf(rows);
  const fenced = sectionsOf(insideOuterFence(rows));
  const sections = size(plain) < FEWEST_HEADINGS && size(fenced) > size(plain) ? fenced : plain;
  return size(sections) >= FEWEST_HEADINGS || 'Full Todo List' in sections ? sections : null;
}

export const isPlaceholder = (body: string): boolean =>
  /^(?:tbd|tba|todo)?$/i.test(body.replace(/[^\p{L}\p{N}]/gu, ''));

export function sectionDefects(sections: Sections): PacketDefect[] {
  return HEADINGS.flatMap((section): PacketDefect[] => {
    const body = sections[section];
    if (body === undefined) return [{ kind: 'missing_section', section }];
    return isPlaceholder(body) ? [{ kind: 'empty_section', section }] : [];
  });
}
