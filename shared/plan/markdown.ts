// Splits a message into lines, code blocks and code spans, allowing for the loose Markdown that models write. A row is
// one raw line of text. A `Line` is either a row outside code or a whole fenced block.

/** A line of a message, or a whole fenced block. */
export interface Line {
  row: number;
  indent: number;
  /** The trimmed row or, for a block, the language named after its fence. */
  text: string;
  /** The rows inside a block, without the fence's indentation. */
  code?: string[];
}

export interface CodeSpan {
  start: number;
  end: number;
  code: string;
}

/** Matches a row such as "```sh" or "~~~". It captures the fence and the language, once for each kind of fence. */
const FENCE = /^(?:(`{3,})(?!`)([^`]*)|(~{3,})(?!~)(.*))$/;

/**
 * Captures an unusual space, such as a no-break space, or else an invisible character, such as a zero-width space. It
 * first matches quoted arguments, as in `grep "a b"`, so that those are left as they are.
 */
const ODD_SPACE = /(?<=[ =])(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')|([\u00A0\u2002-\u200A\u202F])|([\u200B\u2060\uFEFF])/g;
/** Matches the space before an item that shares a row with other text, as in "Plan: 1. [ ] Add the page". */
const ITEM_IN_LINE = / (?<=(?:[:`)]|\D\.|:\*\*) )(?=\d{1,2}[.)] \[[ xX]\] )/g;
/** Matches the `<proposed_plan>` and `</plan>` tags around a plan, unless they are quoted as code. */
const PLAN_TAG = /<\/?(?:proposed_)?plan>(?!`)/g;

/** Splits a message into rows, after tidying its spaces and giving each item a row of its own. */
export const rowsOf = (message: string): string[] =>
  message
    .replace(ODD_SPACE, (quoted, space, invisible) => (space ? ' ' : invisible ? '' : quoted))
    .replace(ITEM_IN_LINE, '\n')
    .replace(PLAN_TAG, '')
    .split(/\r\n?|[\n\u2028\u2029]/);

/** Matches `markdown`, `md`, `text`, `txt`, `plain` and no language at all. */
const PROSE_LANGUAGE = /^(?:|markdown|md|te?xt|plain(?:text)?)$/i;

/** Whether the line is a fenced block that may hold ordinary text, such as a plan, rather than code. */
export const holdsProse = ({ text, code }: Line): boolean => code !== undefined && PROSE_LANGUAGE.test(text);

function indentOf(row: string): number {
  return row.slice(0, row.length - row.trimStart().length).replaceAll('\t', '    ').length;
}

/** Matches a row that ends in "verify:" or "**Check:**". */
const ENDS_WITH_CHECK_LABEL = /(?:verify|check)\W{1,4}$/i;

/**
 * Groups rows into lines and fenced blocks. Models nest fences of the same length, which Markdown does not allow. So a
 * fence inside a block of prose opens an inner block if it names a language, is indented, or follows "verify:".
 */
export function linesOf(rows: string[]): Line[] {
  const lines: Line[] = [];
  let open: { block: Line; code: string[]; fence: string; margin: number; nested: boolean } | null = null;
  for (const [row, raw] of rows.entries()) {
    const [text, indent] = [raw.trim(), indentOf(raw)];
    const match = FENCE.exec(text);
    const [fence = '', language = ''] = [match?.[1] ?? match?.[3], (match?.[2] ?? match?.[4])?.trim()];
    if (!open) {
      const block: Line = fence ? { row, indent, text: language, code: [] } : { row, indent, text };
      if (block.code) open = { block, code: block.code, fence, margin: raw.indexOf(fence), nested: false };
      lines.push(block);
      continue;
    }
    if (fence.startsWith(open.fence)) {
      const opensInnerBlock =
        language || indent >= open.block.indent + 2 || ENDS_WITH_CHECK_LABEL.test(rows[row - 1] ?? '');
      if (open.nested) open.nested = false;
      else if (opensInnerBlock && holdsProse(open.block)) open.nested = true;
      else if (!language) {
        open = null;
        continue;
      }
    }
    open.code.push(raw.slice(Math.min(open.margin, raw.length - raw.trimStart().length)));
  }
  return lines;
}

/** Finds the code spans in a text. A span ends at the next run of as many backticks as opened it. */
export function codeSpans(text: string): CodeSpan[] {
  const runs = [...text.matchAll(/`+/g)].map((run) => ({ at: run.index, length: run[0].length, closedAt: -1 }));
  const nextOfLength = new Map<number, number>();
  for (const run of runs.toReversed()) {
    run.closedAt = nextOfLength.get(run.length) ?? -1;
    nextOfLength.set(run.length, run.at);
  }
  const spans: CodeSpan[] = [];
  for (const { at, length, closedAt } of runs) {
    if (closedAt < 0 || at < (spans.at(-1)?.end ?? 0)) continue;
    spans.push({ start: at, end: closedAt + length, code: text.slice(at + length, closedAt).trim() });
  }
  return spans;
}

export function replaceSpans(text: string, replace: (span: CodeSpan) => string): string {
  let result = '';
  let at = 0;
  for (const span of codeSpans(text)) {
    result += text.slice(at, span.start) + replace(span);
    at = span.end;
  }
  return result + text.slice(at);
}

/**
 * Fills each code span with backticks. A search of the result skips code, and finds the same positions as in the text.
 */
export const masked = (text: string): string => replaceSpans(text, ({ start, end }) => '`'.repeat(end - start));

/**
 * Returns a run of at least `least` backticks that is longer than any in the text, so that the text cannot close it.
 */
export function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function asSpan(code: string): string {
  const fence = fenceFor(code, 1);
  return fence.length > 1 ? `${fence} ${code} ${fence}` : fence + code + fence;
}

/** Removes any of these characters from the end of the text. */
export function trimEndOf(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
