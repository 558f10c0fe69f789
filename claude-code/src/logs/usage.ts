import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import type { ModelRequest, Span } from '../../../shared/cost/request.ts';
import { parseJson } from '../../../shared/files.ts';
import { linesOf, recentLinesOf } from '../../../shared/store/json-lines.ts';

const tokens = z.nullish(z.number());

const answerSchema = z.object({
  type: z.literal('assistant'),
  timestamp: z.string(),
  message: z.object({
    id: z.optional(z.string()),
    model: z.optional(z.string()),
    usage: z.optional(
      z.object({
        input_tokens: tokens,
        output_tokens: tokens,
        cache_creation_input_tokens: tokens,
        cache_read_input_tokens: tokens,
        cache_creation: z.nullish(z.object({ ephemeral_1h_input_tokens: tokens })),
        speed: z.nullish(z.string()),
        service_tier: z.nullish(z.string()),
      }),
    ),
  }),
});

type Row = z.infer<typeof answerSchema>;

/** The model that the host names on messages of its own making, such as errors. */
export const SYNTHETIC = '<synthetic>';
const TIMESTAMP = '"timestamp":"';

const rowOn = (line: Buffer): Row | undefined => answerSchema.safeParse(parseJson(line.toString())).data;

/** Read from the bytes, so that rows outside a span are never parsed. */
function timeOn(line: Buffer): number {
  const start = line.lastIndexOf(TIMESTAMP) + TIMESTAMP.length;
  return Date.parse(line.toString('latin1', start, line.indexOf('"', start)));
}

function requestOf({ message: { model, usage }, timestamp }: Row, startedAt: number): ModelRequest | null {
  if (!model || model === SYNTHETIC || !usage) return null;
  const at = Date.parse(timestamp);
  const tier = usage.speed === 'fast' ? 'fast' : usage.service_tier === 'priority' ? 'priority' : undefined;
  return {
    model,
    at,
    ms: Math.max(0, at - startedAt) || 0,
    input: usage.input_tokens ?? 0,
    cache_write: usage.cache_creation_input_tokens ?? 0,
    cache_write_1h: usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    ...(tier && { tier }),
  };
}

export const subagentFolder = (transcript: string): string => join(transcript.replace(/\.jsonl$/, ''), 'subagents');

function subagentTranscripts(root: string, since: number): string[] {
  const folder = subagentFolder(root);
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names
    .map((name) => join(folder, name))
    .filter((file) => file.endsWith('.jsonl') && statSync(file).mtimeMs >= since);
}

/** A message fills one row per content block, and a side conversation may repeat it; the fullest count stands. */
export function requestsIn(roots: string[], { from, to }: Span): ModelRequest[] {
  const requests = new Map<string, ModelRequest>();
  for (const file of [...roots, ...roots.flatMap((root) => subagentTranscripts(root, from))]) {
    let promptedAt = Number.NaN;
    for (const line of linesOf(file)) {
      const at = timeOn(line);
      if (!(at >= from && at <= to)) continue;
      const row = line.includes('"type":"assistant"') ? rowOn(line) : undefined;
      if (!row) {
        if (line.includes('"type":"user"')) promptedAt = at;
        continue;
      }
      const id = row.message.id ?? row.timestamp;
      const earlier = requests.get(id);
      const request = requestOf(row, earlier ? earlier.at - earlier.ms : promptedAt);
      if (request && request.output >= (earlier?.output ?? 0)) requests.set(id, request);
    }
  }
  return [...requests.values()];
}

export function lastAnswer(file: string): (ModelRequest & { id: string }) | null {
  for (const line of recentLinesOf(file)) {
    const row = rowOn(line);
    if (!row) continue;
    const request = requestOf(row, Number.NaN);
    return request && { ...request, id: row.message.id ?? row.timestamp };
  }
  return null;
}
