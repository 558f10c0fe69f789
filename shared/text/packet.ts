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

export type Heading = (typeof HEADINGS)[number];
export type Sections = Partial<Record<Heading, string>>;

interface HeadingLine {
  name: Heading;
  row: number;
  /** Text that follows the heading on its own line. */
  rest: string;
  /** `## Goal` outranks `**Goal**`, which outranks `Goal: text`, should a name occur twice. */
  rank: number;
}

const FENCE = /^\s*(`{3,}|~{3,})/;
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

function headingOn(line: string, row: number): HeadingLine | null {
  const start = line.trimStart().slice(0, LONGEST_HEADING_LINE);
  const end = /[:：](?:\*\*|__)?|(?<=[^\s\d.)#*_-])(?:\*\*|__)(?:\s?[:：–—-])?| [–—-] /.exec(start);
  const label = end ? start.slice(0, end.index) : start;
  const name = HEADINGS.find((heading) => spelling(heading) === spelling(label));
  if (!name || label.includes('`')) return null;
  const rest = end ? line.trimStart().slice(end.index + end[0].length) : '';
  return { name, row, rest, rank: start.startsWith('#') ? 3 : rest.trim() ? 1 : 2 };
}

function headingsOutsideCode(rows: string[]): HeadingLine[] {
  const indentOf = (line: string): number => line.length - line.trimStart().length;
  const margin = rows.reduce((least, line) => (line.trim() ? Math.min(least, indentOf(line)) : least), Infinity);
  const best = new Map<Heading, HeadingLine>();
  let openFence = '';
  for (const [row, line] of rows.entries()) {
    const fence = FENCE.exec(line);
    if (fence?.[1] && !line.includes('```', fence[0].length)) {
      if (!openFence) openFence = fence[1];
      else if (fence[1].startsWith(openFence)) openFence = '';
    }
    const found = openFence || indentOf(line) >= margin + 4 ? null : headingOn(line, row);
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

/** The rows of a packet that was sent whole inside a code fence. */
function insideOuterFence(rows: string[]): string[] {
  const firstHeading = rows.findIndex((line, row) => headingOn(line, row));
  const opening = rows.slice(0, Math.max(firstHeading, 0)).findLastIndex((line) => FENCE.test(line));
  const closing = rows.findLastIndex((line) => FENCE.test(line));
  return opening < 0 ? [] : rows.slice(opening + 1, closing > opening ? closing : undefined);
}

/** The sections of a message, or null when it is no attempt at a packet (a question, say). */
export function readSections(message: string): Sections | null {
  const rows = message.split(/\r\n?|\n/);
  const size = (sections: Sections): number => Object.keys(sections).length;
  const plain = sectionsOf(rows);
  const fenced = sectionsOf(insideOuterFence(rows));
  const sections = size(plain) < FEWEST_HEADINGS && size(fenced) > size(plain) ? fenced : plain;
  return size(sections) >= FEWEST_HEADINGS || 'Full Todo List' in sections ? sections : null;
}

export function sectionDefects(sections: Sections): string[] {
  return HEADINGS.flatMap((name) => {
    const body = sections[name];
    if (body === undefined) return `The heading "${name}" is missing.`;
    const isPlaceholder = /^(?:tbd|tba|todo)?$/i.test(body.replace(/[^\p{L}\p{N}]/gu, ''));
    return isPlaceholder ? `The section "${name}" is empty or a placeholder.` : [];
  });
}

/** Why the planner says task 1 could not be checked, if it says so. */
export function readUnverifiedNote(sections: Sections): string | null {
  for (const line of sections['Verification Already Run']?.split('\n') ?? []) {
    const match = /^[\s>*_`+-]*UNVERIFIED[*_`]*[:：][*_`]*(.*)$/i.exec(line);
    if (match) return match[1]?.trim() || 'no reason given';
  }
  return null;
}
