import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseJson } from '../../../shared/files.ts';
import type { ModelRequest, Span } from '../../../shared/model-request.ts';
import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import { logRowsOf } from '../../../shared/store/log-rows.ts';
import { type Answer, answerIn, outputOf } from './usage-rows.ts';

export { SYNTHETIC } from './usage-rows.ts';

const TIMESTAMP = '"timestamp":"';

function answerOn(line: Buffer): Answer | undefined {
  return line.includes('"type":"assistant"') ? answerIn(parseJson(line.toString())) : undefined;
}

/** Read from the bytes, so that rows outside a span are never parsed. */
function timeOn(line: Buffer): number {
  const start = line.lastIndexOf(TIMESTAMP) + TIMESTAMP.length;
  return Date.parse(line.toString('latin1', start, line.indexOf('"', start)));
}

export const subagentFolder = (transcript: string): string => join(transcript.replace(/\.jsonl$/, ''), 'subagents');

export function subagentTranscripts(root: string, since: number): string[] {
  const folder = subagentFolder(root);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith('.jsonl') && statSync(file).mtimeMs >= since);
}

/** A message fills one row per content block, and a side conversation may repeat it; the fullest count stands. */
export function requestsIn(roots: string[], { from, to }: Span): ModelRequest[] {
  const requests = new Map<string, { request: ModelRequest; before: ModelRequest[] }>();
  for (const file of [...roots, ...roots.flatMap((root) => subagentTranscripts(root, from))]) {
    let promptedAt = Number.NaN;
    for (const line of logRowsOf(file)) {
      const at = timeOn(line);
      if (!(at >= from && at <= to)) continue;
      const answer = answerOn(line);
      if (!answer && line.includes('"type":"user"')) promptedAt = at;
      if (!answer?.request) continue;
      const { id, request, before } = answer;
      const earlier = requests.get(id);
      const ms = Math.max(0, request.at - (earlier ? earlier.request.at - earlier.request.ms : promptedAt)) || 0;
      if (!earlier || outputOf(answer) >= outputOf(earlier)) requests.set(id, { request: { ...request, ms }, before });
    }
  }
  return [...requests.values()].flatMap(({ request, before }) => [...before, request]);
}

export function lastAnswer(file: string): (ModelRequest & { id: string }) | null {
  for (const line of recentLinesOf(file)) {
    const answer = line.includes('"type":"progress"') ? undefined : answerOn(line);
    if (answer?.request) return { ...answer.request, id: answer.id };
  }
  return null;
}
