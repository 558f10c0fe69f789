// Git's patch format. All text here has one character for each byte, as `linesOf` gives it.
import { CONTEXT, type Comparison, compareWhole, compareWindow, countsOf, isBinary } from './lines.ts';
import { LINK } from './manifest.ts';
import { bytesOf } from './names.ts';

/** `bytes` is null for a file that was not saved. */
export type Side = { mode: number; bytes: Buffer | null } | null;
export type Section = { text: string; added: number; removed: number; isPartial?: boolean };

function quoted(name: string): string {
  const raw = bytesOf(name).toString('latin1');
  if (!/[\p{Cc}\p{Cs}\p{Cf}"\\]/u.test(name)) return raw;
  return `"${raw.replace(/[^ -~]|["\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}

const gitMode = (mode: number): string => (mode === LINK ? '120000' : mode & 0o100 ? '100755' : '100644');

function modeLines(before: Side, after: Side): string {
  if (!before) return after ? `new file mode ${gitMode(after.mode)}\n` : '';
  if (!after) return `deleted file mode ${gitMode(before.mode)}\n`;
  if (before.mode === after.mode || !before.bytes || !after.bytes) return '';
  return `old mode ${(0o100000 | before.mode).toString(8)}\nnew mode ${(0o100000 | after.mode).toString(8)}\n`;
}

const marked = (mark: string, lines: string[]): string =>
  lines.map((line) => mark + (line.endsWith('\n') ? line : `${line}\n\\ No newline at end of file\n`)).join('');

function hunks({ old, now, edits, skipped }: Comparison): string {
  const range = (start: number, end: number): string => `${skipped + (end > start ? start + 1 : start)},${end - start}`;
  let [text, body, from, to] = ['', '', 0, 0];
  for (const [index, edit] of edits.entries()) {
    if (!body) {
      [from, to] = [Math.max(0, edit.from - CONTEXT), Math.max(0, edit.to - CONTEXT)];
      body = marked(' ', old.slice(from, edit.from));
    }
    const next = edits[index + 1];
    const goesOn = next !== undefined && next.from - edit.fromEnd <= 2 * CONTEXT;
    const context = old.slice(edit.fromEnd, goesOn ? next.from : edit.fromEnd + CONTEXT);
    body += marked('-', old.slice(edit.from, edit.fromEnd)) + marked('+', now.slice(edit.to, edit.toEnd));
    body += marked(' ', context);
    if (goesOn) continue;
    text += `@@ -${range(from, edit.fromEnd + context.length)} +${range(to, edit.toEnd + context.length)} @@\n${body}`;
    body = '';
  }
  return text;
}

/** With `isBounded`, a section may hold only the first of a large file's changes. */
export function sectionsOf(path: string, before: Side, after: Side, isBounded = false): Section[] {
  if (before?.bytes && after?.bytes && (before.mode === LINK) !== (after.mode === LINK))
    return [...sectionsOf(path, before, null, isBounded), ...sectionsOf(path, null, after, isBounded)];
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const header = `diff --git ${a} ${b}\n${modeLines(before, after)}`;
  const [oldName, newName] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  const [oldBytes, newBytes] = [before, after].map((side) => (side ? side.bytes : Buffer.alloc(0)));
  const withoutLines = (note: string, isPartial = false): Section[] => [
    { text: header + note, added: 0, removed: 0, isPartial },
  ];
  const why = isBounded ? 'is too large or was not saved' : 'was not saved';
  if (!oldBytes || !newBytes) return withoutLines(`Files ${oldName} and ${newName} differ, and one ${why}\n`, true);
  if (oldBytes.equals(newBytes)) return withoutLines('');
  if (isBinary(oldBytes) || isBinary(newBytes)) return withoutLines(`Binary files ${oldName} and ${newName} differ\n`);
  const comparison = (isBounded ? compareWindow : compareWhole)(oldBytes, newBytes);
  // A tab shows where a name with spaces ends.
  const end = path.includes(' ') ? '\t\n' : '\n';
  const text = `${header}--- ${oldName}${end}+++ ${newName}${end}${hunks(comparison)}`;
  return [{ text, ...countsOf(comparison.edits), isPartial: comparison.isPartial }];
}
