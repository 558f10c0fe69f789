import { bullets, clip } from '../text/display.ts';
import { asSpan, fenceFor, replaceSpans, rowsOf } from './markdown.ts';
import { HEADINGS, type Heading, headingOn, isPlaceholder } from './sections.ts';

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

function fenced(text: string, language: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

/** Someone's words, in a fence where they could be taken for the packet's own structure. */
function prose(text: string, otherwise: string): string {
  if (!text.trim()) return otherwise;
  const isStructure = (row: string): boolean => /```|~~~|UNVERIFIED|PREWALK_/i.test(row) || headingOn(row, 0) !== null;
  return isPlaceholder(rowsOf(text).join('')) || rowsOf(text).some(isStructure)
    ? fenced(text.trim(), 'text')
    : text.trim();
}

function listed(names: string[], otherwise: string): string {
  const shown = names.slice(0, MOST_LISTED).map((name) => asSpan(name.replace(/[\r\n\u2028\u2029]/g, ' ')));
  const rest = names.length > MOST_LISTED ? [`and ${names.length - MOST_LISTED} more`] : [];
  return isPlaceholder(names.join('')) ? [otherwise, ...shown].join(' ') : bullets([...shown, ...rest]);
}

function itemLine({ number, text, check, done }: PacketFacts['items'][number]): string {
  const written = replaceSpans(check, ({ code, start, end }) =>
    code.includes('\n') ? `\n${fenced(code, 'sh')}\n` : check.slice(start, end),
  );
  const line = `${number}. [${done ? 'x' : ' '}] ${oneLine(text)}${check ? ` - verify: ${written.trimEnd()}` : ''}`;
  return rowsOf(line).join('\n    ');
}

/** The eight sections, for an executor that starts without the conversation. */
export function buildPacket({ task, items, notes, filesRead, filesChanged, checksPassed }: PacketFacts): string {
  const open = items.filter(({ done }) => !done).map(({ number, text }) => `Item ${number}: ${clip(text, 120)}`);
  const bodies: Record<Heading, string> = {
    Goal: prose(task, 'Finish the work that the list below describes.'),
    'Files Read': listed(filesRead, 'None recorded.'),
    'Constraints And Existing Patterns': prose(notes, NO_NOTES),
    'Full Todo List': items.map(itemLine).join('\n') || 'There is no plan yet. Write one first.',
    'Task 1 Changes': listed(filesChanged, 'No file has changed yet.'),
    'Verification Already Run': listed(checksPassed, 'No check has passed yet.'),
    'Remaining Work': bullets(open) || (items.length > 0 ? 'No item is open.' : 'All of it.'),
    'Risks / Do Not Repeat': STANDING_RISK,
  };
  if (checksPassed.length > 0) bodies['Verification Already Run'] = `Passed:\n${bodies['Verification Already Run']}`;
  return HEADINGS.map((heading) => `## ${heading}\n${bodies[heading]}`).join('\n\n');
}
