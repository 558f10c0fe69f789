// Splits a message into lines, code blocks and code spans, the way models really write Markdown.

/** A line of a message, or a whole fenced block. */
export interface Line {
  row: number;
  indent: number;
  /** Trimmed; for a block, the language after its fence. */
  text: string;
  /** The rows inside a block, without the fence's indentation. */
  code?: string[];
}

export interface CodeSpan {
  start: number;
  end: number;
  code: string;
}

const FENCE = /^(?:(`{3,})(?!`)([^`]*)|(~{3,})(?!~)(.*))$/;

/** Inside a quoted argument an odd space may be meant. */
const ODD_SPACE = /(?<=[ =])(?:"[^"\n]{0,200}"|'[^'\n]{0,200}')|([\u00A0\u2002-\u200A\u202F])|([\u200B\u2060\uFEFF])/g;
const ITEM_IN_LINE = / (?<=(?:[:`)]|\D\.|:\*\*) )(?=\d{1,2}[.)] \[[ xX]\] )/g;

export const rowsOf = (message: string): string[] =>
  message
    .replace(ODD_SPACE, (quoted, space, invisible) => (space ? ' ' : invisible ? '' : quoted))
    .replace(ITEM_IN_LINE, '\n')
    .replace(/<\/?(?:proposed_)?plan>(?!`)/g, '')
    .split(/\r\n?|[\n\u2028\u2029]/);

export const holdsProse = ({ text, code }: Line): boolean =>
  code !== undefined && /^(?:|markdown|md|te?xt|plain(?:text)?)$/i.test(text);

function indentOf(row: string): number {
  return row.slice(0, row.length - row.trimStart().length).replaceAll('\t', '    ').length;
}

/** Models nest fences of one length, which Markdown does not allow. An inner one has a language or a lead-in. */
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
      const isLedIn =
        language || indent >= open.block.indent + 2 || /(?:verify|check)\W{1,4}$/i.test(rows[row - 1] ?? '');
      if (open.nested) open.nested = false;
      else if (isLedIn && holdsProse(open.block)) open.nested = true;
      else if (!language) {
        open = null;
        continue;
      }
    }
    open.code.push(raw.slice(Math.min(open.margin, raw.length - raw.trimStart().length)));
  }
  return lines;
}

/** A span ends at the next run of as many backticks as opened it. */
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

/** The text with nothing but backticks in its code spans, so that places in it stay the same. */
export const masked = (text: string): string => replaceSpans(text, ({ start, end }) => '`'.repeat(end - start));

/** A run of backticks that nothing in the text can close. */
export function fenceFor(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

export function asSpan(code: string): string {
  const fence = fenceFor(code, 1);
  return fence.length > 1 ? `${fence} ${code} ${fence}` : fence + code + fence;
}

export function trimEndOf(text: string, characters: string): string {
  let end = text.length;
  while (end > 0 && characters.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}
