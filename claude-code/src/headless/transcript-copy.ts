// Copies a conversation for an executor on another server. The planner's own transcript is never changed.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isObject, parseJson } from '../../../shared/system/files.ts';

type Row = Record<string, unknown>;

const LINKS = ['parentUuid', 'logicalParentUuid', 'leafUuid'];

const isThinking = (block: unknown): boolean =>
  isObject(block) && ['thinking', 'redacted_thinking'].includes(String(block.type));

/**
 * Removes the thinking blocks. Rows form a chain, so when a row held nothing else, its children are linked to its
 * parent.
 */
function withoutThinking(rows: Row[]): Row[] {
  const parentOfDropped = new Map<unknown, unknown>();
  return rows.flatMap((row): Row[] => {
    for (const link of LINKS) if (parentOfDropped.has(row[link])) row[link] = parentOfDropped.get(row[link]);
    const { message, uuid } = row;
    if (!isObject(message) || !Array.isArray(message.content) || !message.content.some(isThinking)) return [row];
    const content = message.content.filter((block) => !isThinking(block));
    if (content.length > 0) return [{ ...row, message: { ...message, content } }];
    if (uuid) parentOfDropped.set(uuid, row.parentUuid);
    return [];
  });
}

/** Writes the copy beside the original, without `instructions` or any thinking, and returns its session id. */
export function copyTranscript(log: string, instructions: string[]): string {
  const id = crypto.randomUUID();
  let text = readFileSync(log, 'utf8').replaceAll(`"${basename(log, '.jsonl')}"`, `"${id}"`);
  // The API refuses an empty text block, which an instruction could otherwise leave behind.
  for (const each of instructions)
    text = text.replaceAll(JSON.stringify(each).slice(1, -1), '(The planning instruction was here.)');
  const rows = text.split('\n').map(parseJson).filter(isObject);
  const copy = withoutThinking(rows).map((row) => `${JSON.stringify(row)}\n`);
  writeFileSync(join(dirname(log), `${id}.jsonl`), copy.join(''), { mode: 0o600, flag: 'wx' });
  return id;
}
