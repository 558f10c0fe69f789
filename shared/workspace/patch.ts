// Git's patch format. All text here has one character for each byte, as `linesOf` gives it.
import { countsOf, type Edit, editsBetween, isBinary, linesOf } from './lines.ts';
import { LINK } from './manifest.ts';
import { bytesOf } from './names.ts';

const CONTEXT = 3;

/** `bytes` is null for a file that was not saved. */
export type Side = { mode: number; bytes: Buffer | null } | null;
export type Section = { text: string; added: number; removed: number };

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

const range = (start: number, end: number): string => `${end > start ? start + 1 : start},${end - start}`;

function hunks(old: string[], now: string[], edits: Edit[]): string {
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

export function sectionsOf(path: string, before: Side, after: Side): Section[] {
  if (before?.bytes && after?.bytes && (before.mode === LINK) !== (after.mode === LINK))
    return [...sectionsOf(path, before, null), ...sectionsOf(path, null, after)];
  const [a, b] = [quoted(`a/${path}`), quoted(`b/${path}`)];
  const header = `diff --git ${a} ${b}\n${modeLines(before, after)}`;
  const [oldName, newName] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  const [oldBytes, newBytes] = [before, after].map((side) => (side ? side.bytes : Buffer.alloc(0)));
  const withoutLines = (note: string): Section[] => [{ text: header + note, added: 0, removed: 0 }];
  if (!oldBytes || !newBytes) return withoutLines(`Files ${oldName} and ${newName} differ, and one was not saved\n`);
  if (oldBytes.equals(newBytes)) return withoutLines('');
  if (isBinary(oldBytes) || isBinary(newBytes)) return withoutLines(`Binary files ${oldName} and ${newName} differ\n`);
  const [old, now] = [linesOf(oldBytes), linesOf(newBytes)];
  const edits = editsBetween(old, now);
  // A tab shows where a name with spaces ends.
  const end = path.includes(' ') ? '\t\n' : '\n';
  return [{ text: `${header}--- ${oldName}${end}+++ ${newName}${end}${hunks(old, now, edits)}`, ...countsOf(edits) }];
}
