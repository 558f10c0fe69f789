import { commandOfBlock, commandsIn } from './commands.ts';
import { splitAtLabel } from './labels.ts';
import { asSpan, masked, trimEndOf } from './markdown.ts';
import { type Entry, flattened, textOf } from './outline.ts';

export interface WrittenItem {
  /** As the model numbered it; its position from 1 if the list is unnumbered or does not strictly rise. */
  number: number;
  text: string;
  ticked: boolean;
  /** As written; empty if there is none. */
  check: string;
  /** None for a check in words. */
  commands: string[];
}

export type Draft = Omit<WrittenItem, 'number'> & { number: number | null };

const BOX = /^(?:[-*] )?[*_]{0,2}(?:\[([\s~>/-]?|[xX✓✔])\](?!\()|[☐⬜]\uFE0F?)\s*/u;
const NUMBER_AFTER_BOX = /^(?:(?:task|step|item) )?(\d{1,4})[.):] /i;
const DONE_MARK = '(?:[✓✔✅☑]\uFE0F?|[([（](?:done|completed?)[)\\]）])';
const DONE_AT_START = new RegExp(`^[*_]{0,2}${DONE_MARK}[*_]{0,2}`, 'iu');
const DONE_AT_END = new RegExp(`[*_]{0,2}${DONE_MARK}[*_.]{0,2}$`, 'iu');
const SEPARATORS = ' -–—;,(（[*_|>=‐‑−→；，';

export const hasBox = (entry: Entry): boolean => BOX.test(textOf(entry));

/** Bold that wraps a title, or whose other half went with the marker or the label. */
function withoutBold(title: string): string {
  const text = masked(title);
  const marks = new Set([...text.matchAll(/(?<![/*])\*\*(?![/*])/g)].map(({ index }) => index));
  return title.replace(/\*\*/g, (mark, at) => (marks.has(at) ? '' : mark));
}

export function draftOf(number: number | null, rawTitle: string, rawChecks: string[]): Draft {
  const box = BOX.exec(rawTitle);
  const unboxed = withoutBold(rawTitle.slice(box?.[0].length ?? 0)).trim();
  const lead = box && NUMBER_AFTER_BOX.exec(unboxed);
  const title = unboxed.slice(lead?.[0].length ?? 0);
  const marked = DONE_AT_START.test(title) || [title, ...rawChecks].some((text) => DONE_AT_END.test(text));
  const checks = rawChecks
    .map((check) => check.replace(DONE_AT_END, '').trim())
    .filter((check) => /[\p{L}\p{N}]/u.test(check) && !/^(?:tbd|todo|none|n\/a)\.?$/i.test(check));
  return {
    number: number ?? (lead ? Number(lead[1]) : null),
    text: title.replace(DONE_AT_START, '').replace(DONE_AT_END, '').trim().replace(/\s+/g, ' '),
    ticked: box ? /[xX✓✔]/.test(box[0]) : marked,
    check: checks.join('; '),
    commands: commandsIn(checks.join('; ')),
  };
}

/** An entry as part of a check: its words, or a shell block as a code span. */
export function asCheck(entry: Entry): string {
  if (entry.kind !== 'code') return textOf(entry);
  const command = commandOfBlock(entry.line);
  return command && asSpan(command);
}

/** The check without the bracket or emphasis that opened before its label. */
function closed(title: string, check: string): string {
  const opener = /[(（[*_]{1,3}$/.exec(title.slice(-3))?.[0] ?? '';
  const closers = (/[(（[]/.test(opener) ? ')）]' : '') + (/[*_]/.test(opener) ? '*_' : '');
  const end = /[)）\]*_]{1,3}\.?$/.exec(check.slice(-4))?.[0] ?? '';
  return end && closers.includes(end.charAt(0)) ? check.slice(0, -end.length) : check;
}

/** An entry and all under it as one item. */
export function itemOf(root: Entry): Draft {
  const titles: string[] = [];
  const checks: string[] = [];
  const taken = new Set<Entry>();
  let awaitsCheck = false;
  for (const entry of flattened([root])) {
    if (taken.has(entry) || entry.kind === 'notes') continue;
    const text = textOf(entry);
    const split = entry.kind === 'code' ? null : splitAtLabel(text, entry === root && hasBox(root));
    if (split && (entry !== root || /[\p{L}\p{N}]/u.test(split.title))) {
      titles.push(trimEndOf(split.title, SEPARATORS));
      checks.push(closed(split.title, split.check));
      awaitsCheck = !split.check || /[:：]$/.test(split.check);
      for (const child of entry.kind === 'label' || awaitsCheck ? flattened(entry.children) : []) {
        if (child.kind !== 'code' || awaitsCheck || !split.check.includes('`')) checks.push(asCheck(child));
        taken.add(child);
      }
      awaitsCheck &&= entry.children.length === 0;
    } else if (awaitsCheck || (checks.length > 0 && /^[*_]{0,2}expect/i.test(text))) {
      checks.push(asCheck(entry));
      awaitsCheck = false;
    } else if (entry.kind !== 'text' || checks.length === 0 || entry.line.indent > root.line.indent) titles.push(text);
  }
  return draftOf(root.number, titles.filter(Boolean).join(' '), checks);
}

export function numbered(drafts: Draft[]): WrittenItem[] {
  const rises = drafts.every(({ number }, at) => number !== null && number > (drafts[at - 1]?.number ?? -1));
  return drafts.map((draft, at) => ({ ...draft, number: rises ? (draft.number ?? 0) : at + 1 }));
}
