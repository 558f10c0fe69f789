import { clip } from '../text/display.ts';
import { numbered, type WrittenItem } from './item.ts';
import { allItemsIn, type List, plansIn } from './lists.ts';
import { holdsProse, type Line, linesOf, rowsOf } from './markdown.ts';
import { flattened, outlineOf, textOf } from './outline.ts';
import { NO_NOTES, STANDING_RISK } from './packet.ts';
import { endsInChecklist, stepsWithSharedChecks } from './plan-mode.ts';
import { type PacketDefect, readSections, type Sections, sectionDefects } from './sections.ts';

export type { PacketDefect, WrittenItem };

export interface WrittenPlan {
  items: WrittenItem[];
  /** The "Notes:" after the list; of a packet, also its constraints and risks. */
  notes: string;
  /** Set when the message is an attempt at the eight-section packet. */
  packet: { defects: PacketDefect[]; excuse: string | null } | null;
  /** The reason on an "UNVERIFIED:" line anywhere outside code. */
  excuse: string | null;
}

const EXCUSE = /^[\s>*_`+#-]*UNVERIFIED[*_`]*[:：][*_`]*(.*)$/i;
const NOTES_IN_LIST = /^[*_]{0,2}Notes[*_]{0,2}:[*_]{0,2}/;
const SIGN_OFF = /^(?:I['’]ll|I will|Let me|Now|Starting|Shall I|Should I)\b/;

function excuseIn(lines: Line[]): string | null {
  const match = lines.map(({ text, code }) => (code ? null : EXCUSE.exec(text))).find(Boolean);
  return match ? clip(match[1] ?? '', 500) || 'no reason given' : null;
}

export function readExcuse(message: string): string | null {
  return excuseIn(linesOf(rowsOf(message)));
}

/** The notes that start after a row, and the row at which they end. */
function notesAfter(row: number, rows: string[]): { notes: string; end: number } {
  const lines = linesOf(rows);
  const later = flattened(outlineOf(lines)).filter(({ line }) => line.row > row);
  const start = later.find(({ kind }) => kind === 'notes') ?? later.find((entry) => NOTES_IN_LIST.test(textOf(entry)));
  if (!start) return { notes: '', end: row };
  const endsNotes = ({ text, code, row }: Line): boolean =>
    !code &&
    (/^#{1,6} |^[*_`]{0,2}PREWALK_/.test(text) || EXCUSE.test(text) || (!rows[row - 1]?.trim() && SIGN_OFF.test(text)));
  const end = lines.find((line) => line.row > start.line.row && endsNotes(line))?.row ?? rows.length;
  return {
    notes: [start.texts[0]?.replace(NOTES_IN_LIST, ''), ...rows.slice(start.line.row + 1, end)].join('\n').trim(),
    end,
  };
}

function planOfPacket(sections: Sections, excuse: string | null): WrittenPlan {
  const rows = rowsOf(sections['Full Todo List'] ?? '');
  const lines = linesOf(rows).filter(({ text, code }) => text || code);
  const outline = outlineOf(linesOf((lines.length === 1 && lines[0]?.code) || rows));
  const [all, plan = []] = [allItemsIn(outline), plansIn(outline).at(-1)?.items];
  const advice = [sections['Constraints And Existing Patterns'], sections['Risks / Do Not Repeat']];
  const notes = [notesAfter(0, rows).notes, ...advice.map((text) => text?.trim())];
  const ownExcuse = readExcuse(sections['Verification Already Run'] ?? '');
  return {
    items: numbered(plan.length > all.length ? plan : all),
    notes: notes.filter((text) => text && text !== NO_NOTES && text !== STANDING_RISK).join('\n'),
    packet: { defects: sectionDefects(sections), excuse: ownExcuse },
    excuse: excuse ?? ownExcuse,
  };
}

const lastPlanIn = (lines: Line[]): List | undefined => plansIn(outlineOf(lines)).at(-1);

/** The last list of a message in which most items have a check, or its packet. */
export function readPlan(message: string): WrittenPlan | null {
  const rows = rowsOf(message);
  const lines = linesOf(rows);
  const excuse = excuseIn(lines);
  const sections = readSections(rows);
  const plain = lastPlanIn(lines);
  // A short plan may happen to stand among headings such as "Goal" and "Files read".
  if (sections && ('Full Todo List' in sections || !plain)) return planOfPacket(sections, excuse);
  const { notes, end } = plain ? notesAfter(plain.row, rows) : { notes: '', end: -1 };
  for (const { code = [], row } of lines.filter((line) => holdsProse(line) && line.row >= end).toReversed()) {
    const inside = linesOf(code);
    const plan = lastPlanIn(inside);
    if (!plan) continue;
    const notes = notesAfter(plan.row, code).notes || notesAfter(row, rows).notes;
    return { items: numbered(plan.items), notes, packet: null, excuse: excuse ?? excuseIn(inside) };
  }
  return plain ? { items: numbered(plain.items), notes, packet: null, excuse } : null;
}

/** A plan that the user accepted in a host's plan mode, whose steps need have no checks of their own. */
export function readPlanModePlan(message: string): WrittenPlan | null {
  const plan = readPlan(message);
  const rows = rowsOf(message);
  const lines = linesOf(rows);
  const outline = outlineOf(lines);
  if (plan && (plan.packet || !endsInChecklist(outline))) return plan;
  const items = numbered(stepsWithSharedChecks(outline));
  return items.length > 0 ? { items, notes: notesAfter(0, rows).notes, packet: null, excuse: excuseIn(lines) } : plan;
}
