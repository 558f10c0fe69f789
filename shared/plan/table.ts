import { commandsIn } from './commands.ts';
import { type Draft, draftOf } from './item.ts';
import { HOLDS_LABEL, splitAtLabel } from './labels.ts';
import { masked } from './markdown.ts';

const NUMBER = /^[*_]{0,2}(?:#|step |task )?(\d{1,4})[.)]?[*_]{0,2}$/i;
const TICKED = /^(?:\[x\]|x|[✓✔✅☑]\uFE0F?(?: ?done)?|done|completed?|yes)$/i;
const UNTICKED = /^(?:\[ ?\]|[☐⬜⏳-]\uFE0F?|open|to ?do|pending|no|next|in progress|not started|)$/i;
/** A table of results reports on checks; it does not plan them. */
const RESULTS = /^[*_]{0,2}(?:results?|outcome|passed|结果)\b/i;

function cellsOf(row: string): string[] {
  const bars = [...masked(row).matchAll(/(?<!\\)\|/g)].map(({ index }) => index);
  const cells = [-1, ...bars].map((bar, at) =>
    row
      .slice(bar + 1, bars[at])
      .trim()
      .replaceAll('\\|', '|'),
  );
  return cells.slice(bars[0] === 0 ? 1 : 0, bars.at(-1) === row.length - 1 ? -1 : undefined);
}

const MOST_COLUMNS = 12;

/** The rows of a table as items. Its columns are told by their headings and by what they hold. */
export function itemsOfTable([header = '', , ...body]: string[]): Draft[] {
  const headings = cellsOf(header).slice(0, MOST_COLUMNS);
  if (headings.some((heading) => RESULTS.test(heading))) return [];
  const rows = body.map((row) => cellsOf(row).slice(0, headings.length));
  const column = (holds: (cell: string, heading: string) => unknown): number =>
    headings.findIndex((heading, at) => rows.every((cells) => holds(cells[at] ?? '', heading)));
  const labelled = headings.findLastIndex((heading) => HOLDS_LABEL.test(heading));
  const check =
    labelled >= 0
      ? labelled
      : column((cell, heading) => /^(?:tests?|proof)\b/i.test(heading) && commandsIn(cell).length);
  const number = column((cell) => NUMBER.test(cell));
  const state = column((cell) => TICKED.test(cell) || UNTICKED.test(cell));
  const drafts = rows.map((cells) => {
    const words = cells.filter((cell, at) => cell && at !== check && at !== number && at !== state).join(' - ');
    const lead = /^(\d{1,4})[.)] /.exec(words);
    const digits = NUMBER.exec(cells[number] ?? '')?.[1] ?? lead?.[1];
    const cell = (cells[check] ?? '').replace(/<br ?\/?>/g, '; ');
    const written = TICKED.test(cell) ? '' : (splitAtLabel(cell)?.check ?? cell);
    const draft = draftOf(digits ? Number(digits) : null, words.slice(lead?.[0].length ?? 0), [written]);
    return { ...draft, ticked: draft.ticked || TICKED.test(cells[state] ?? '') };
  });
  return drafts.filter(({ text }) => text);
}
