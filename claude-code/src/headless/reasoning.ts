// Anthropic's API answers 400 to thinking that another server made, and the host then drops the planner's own too.

import { isObject, parseJson } from '../../../shared/files.ts';
import type { Span } from '../../../shared/model-request.ts';

const THINKING = ['thinking', 'redacted_thinking'];
const LINKS = ['parentUuid', 'logicalParentUuid', 'leafUuid'];

const isThinking = (block: unknown): boolean => isObject(block) && THINKING.includes(String(block.type));

/** A transcript without the thinking from these spans. A row that held nothing else leaves the chain of rows. */
export function withoutThinking(transcript: string, spans: Span[]): string {
  const parentOfDropped = new Map<unknown, unknown>();
  const kept = transcript.split('\n').flatMap((line) => {
    const row = parseJson(line);
    if (!isObject(row)) return line;
    const broken = LINKS.filter((link) => parentOfDropped.has(row[link]));
    for (const link of broken) row[link] = parentOfDropped.get(row[link]);
    const { message, uuid } = row;
    const at = Date.parse(String(row.timestamp));
    const isInSpan = spans.some(({ from, to }) => from <= at && at <= to);
    const blocks: unknown[] = isInSpan && isObject(message) && Array.isArray(message.content) ? message.content : [];
    if (!blocks.some(isThinking)) return broken.length > 0 ? JSON.stringify(row) : line;
    const content = blocks.filter((block) => !isThinking(block));
    if (content.length > 0) return JSON.stringify({ ...row, message: { ...(message as object), content } });
    if (uuid) parentOfDropped.set(uuid, row.parentUuid);
    return [];
  });
  return kept.join('\n');
}
