import { LABEL_ALONE, splitAtLabel, startsWithLabel } from './labels.ts';
import type { Line } from './markdown.ts';

/** A heading, a list item or a paragraph, with what stands under it. */
export interface Entry {
  /** A `step` is a heading or a line with a number, such as "Step 2:". A `label` starts with "Verify:" or its like. */
  kind: 'heading' | 'step' | 'bullet' | 'label' | 'notes' | 'table' | 'text' | 'code';
  line: Line;
  /** With its wrapped lines, without its marker. A table has one for each row. */
  texts: string[];
  number: number | null;
  /** An entry stands under the last one of a lower depth. */
  depth: number;
  isBulleted: boolean;
  children: Entry[];
}

const BULLET =
  /^(?:\*\*)?(?:[-*+•–—‐‑−]\s|(?:\d\.\d{1,2}\.?|[a-h][.)])(?:\*\*)? (?=[\p{Lu}[*])|\(?(\d{1,4})(?:[.)](?!\d)|[、．）]|\uFE0F?\u20E3)(?:\*\*)?|(?=\[[ xX✓✔]?\]|[✓✔✅☑☐⬜]))\s*/u;
const STEP =
  /^[*_]{0,2}(?:(?:step|task|item|phase|part|schritt|étape|paso|passo|шаг|步骤|任务|ステップ|단계) ?#?(\d{1,4})|第 ?(\d{1,4}) ?步)[*_]{0,2}(?: ?[:：.)–—-](?!\d)[*_]{0,2}|$| (?=[[(]))\s*/iu;
const NOTES =
  /^[*_]{0,2}(?:(?:executor |implementation |handoff )?notes?(?: (?:for|to) (?:the )?(?:executor|implementer))?|备注|注意事项|notas|hinweise|notizen|remarques|заметки|メモ)[*_]{0,2}(?: ?[:：][*_]{0,2}|$)\s*/iu;
const FIELD = /^(?:[*_]{0,2}(?:UNVERIFIED|Expect(?:ed)?|Files?|Notes?)[*_]{0,2}[:：]|[*_`]{0,2}PREWALK_)/;
const [TITLE_DEPTH, PARAGRAPH_DEPTH, LIST_DEPTH] = [7, 8, 10];

const numberIn = (match: RegExpExecArray | null): number | null => {
  const digits = match?.[1] ?? match?.[2];
  return digits ? Number(digits) : null;
};

function entryOf(line: Line): Entry {
  const base = { line, number: null, isBulleted: false, children: [], depth: LIST_DEPTH + line.indent };
  if (line.code) return { ...base, kind: 'code', texts: [] };
  const hashes = /^(#{1,6})\s+/.exec(line.text);
  const text = line.text.slice(hashes?.[0].length ?? 0);
  const bullet = BULLET.exec(text);
  const body = text.slice(bullet?.[0].length ?? 0);
  const step = STEP.exec(body);
  const number = numberIn(bullet) ?? numberIn(step);
  const texts = [body.slice(step?.[0].length ?? 0)];
  const depth = hashes?.[1]?.length ?? TITLE_DEPTH;
  const isFlush = Boolean(hashes) || line.indent < 2;
  if (!bullet && isFlush && NOTES.test(text))
    return { ...base, kind: 'notes', texts: [text.replace(NOTES, '')], depth };
  if (hashes) return { ...base, kind: number === null ? 'heading' : 'step', texts, number, depth };
  if (number === null && startsWithLabel(body)) return { ...base, kind: 'label', texts, isBulleted: Boolean(bullet) };
  const isBoldNumber = number !== null && /^\*\*\d{1,4}[.)] /.test(text);
  if ((step && !bullet) || (isBoldNumber && isFlush)) return { ...base, kind: 'step', texts, number, depth };
  if (bullet) return { ...base, kind: 'bullet', texts, number, isBulleted: true };
  const isTitle = isFlush && /^\*\*[^*]+\*\*:?$/.test(text);
  return isTitle ? { ...base, kind: 'heading', texts, depth: PARAGRAPH_DEPTH } : { ...base, kind: 'text', texts };
}

const isTableRule = (line: Line | undefined): boolean =>
  line !== undefined && /^[\s|:-]+$/.test(line.text) && line.text.includes('|') && line.text.includes('-');

/** Whether an entry at the margin of a list item still belongs to it, as "Verify:" and its code block do. */
function clingsTo(item: Entry, entry: Entry): boolean {
  if (item.kind !== 'bullet' && item.kind !== 'label') return false;
  const last = item.children.at(-1) ?? item;
  if (entry.kind === 'code') return last.kind === 'label' || /[:：][*_]{0,2}$/.test(last.texts.at(-1) ?? '');
  if (item.kind === 'label')
    return (
      !item.isBulleted &&
      entry.kind === 'bullet' &&
      entry.number === null &&
      /[:：][*_]{0,2}$/.test(item.texts.at(-1) ?? '')
    );
  return entry.kind === 'label' && (!entry.isBulleted || item.number !== null);
}

/** A new sentence at the margin, after a numbered item that ended with its command, is not more of that item. */
function followsList({ number, texts, line: first }: Entry, line: Line): boolean {
  const last = texts.at(-1) ?? '';
  const startsSentence = line.indent <= first.indent && /^\p{Lu}/u.test(line.text);
  return number !== null && startsSentence && /`\.?$/.test(last) && splitAtLabel(last) !== null;
}

const MAX_NESTING = 12;

export function outlineOf(lines: Line[]): Entry[] {
  const roots: Entry[] = [];
  const open: Entry[] = [];
  let previous: Entry | null = null;
  for (const [at, line] of lines.entries()) {
    if (!line.code && /^(?:[-*_]{3,}|={3,})?$/.test(line.text)) {
      previous = null;
      continue;
    }
    if (previous?.kind === 'table' && line.text.includes('|')) {
      previous.texts.push(line.text);
      continue;
    }
    let entry = entryOf(line);
    if (!line.code && isTableRule(lines[at + 1]))
      entry = { ...entry, kind: 'table', texts: [line.text], depth: LIST_DEPTH + line.indent };
    const wraps =
      previous &&
      /^(?:bullet|label|text)$/.test(previous.kind) &&
      !FIELD.test(line.text) &&
      !followsList(previous, line);
    if (entry.kind === 'text' && wraps) {
      previous?.texts.push(line.text);
      continue;
    }
    const step = open.findLast(({ kind }) => kind === 'step');
    if (entry.kind === 'heading' && step && entry.depth > step.depth && LABEL_ALONE.test(entry.texts[0] ?? '')) {
      entry = { ...entry, kind: 'label', texts: ['Verify:'], depth: LIST_DEPTH };
    }
    for (let top = open.at(-1); top; top = open.at(-1)) {
      const slack = top.depth >= LIST_DEPTH ? 1 : 0;
      if (entry.depth > top.depth + slack || (entry.depth >= top.depth && clingsTo(top, entry))) break;
      open.pop();
    }
    (open.at(-1)?.children ?? roots).push(entry);
    if (!/^(?:text|code|table)$/.test(entry.kind) && open.length < MAX_NESTING) open.push(entry);
    previous = entry;
  }
  return roots;
}

export const flattened = (entries: Entry[]): Entry[] =>
  entries.flatMap((entry) => [entry, ...flattened(entry.children)]);

export const textOf = ({ texts }: Entry): string => texts.join(' ');
