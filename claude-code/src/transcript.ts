import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { parseJson } from '../../shared/files.ts';
import type { ActiveRun } from '../../shared/machine/run.ts';
import type { Gone, Span } from '../../shared/session/host.ts';
import type { ModelRequest } from '../../shared/store/history.ts';
import { linesOf, recentLinesOf } from '../../shared/store/json-lines.ts';

const tokens = z.nullish(z.number());

const rowSchema = z.object({
  type: z.enum(['assistant', 'user']),
  timestamp: z.string(),
  isApiErrorMessage: z.optional(z.boolean()),
  message: z.object({
    id: z.optional(z.string()),
    model: z.optional(z.string()),
    content: z.union([z.string(), z.array(z.object({ text: z.optional(z.string()) }))]),
    usage: z.optional(
      z.object({
        input_tokens: tokens,
        output_tokens: tokens,
        cache_creation_input_tokens: tokens,
        cache_read_input_tokens: tokens,
        cache_creation: z.nullish(z.object({ ephemeral_1h_input_tokens: tokens })),
      }),
    ),
  }),
});

type Row = z.infer<typeof rowSchema>;

/** The model that the host names on messages of its own making, such as errors. */
export const SYNTHETIC = '<synthetic>';
const TIMESTAMP = '"timestamp":"';

const rowOn = (line: Buffer): Row | undefined => rowSchema.safeParse(parseJson(line.toString())).data;

function textOf({ message: { content } }: Row): string {
  return typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('');
}

/** Read from the bytes, so that rows outside a span are never parsed. */
function timeOn(line: Buffer): number {
  const start = line.lastIndexOf(TIMESTAMP) + TIMESTAMP.length;
  return Date.parse(line.toString('latin1', start, line.indexOf('"', start)));
}

function requestOf({ message: { model, usage }, timestamp }: Row, startedAt: number): ModelRequest | null {
  if (!model || model === SYNTHETIC || !usage) return null;
  const at = Date.parse(timestamp);
  return {
    model,
    at,
    ms: Math.max(0, at - startedAt) || 0,
    input: usage.input_tokens ?? 0,
    cache_write: usage.cache_creation_input_tokens ?? 0,
    cache_write_1h: usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
  };
}

const subagentFolder = (transcript: string): string => join(transcript.replace(/\.jsonl$/, ''), 'subagents');

export function transcriptOf(root: string, agent: string | null): string {
  return agent === null ? root : join(subagentFolder(root), `agent-${agent.replace(/[^\w-]/g, '_')}.jsonl`);
}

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
      if (row?.type !== 'assistant') {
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

function lastRow(file: string, accepts: (row: Row) => boolean): Row | undefined {
  for (const line of recentLinesOf(file)) {
    const row = rowOn(line);
    if (row && accepts(row)) return row;
  }
  return undefined;
}

export function lastAnswer(file: string): (ModelRequest & { id: string }) | null {
  const row = lastRow(file, ({ type }) => type === 'assistant');
  const request = row && requestOf(row, Number.NaN);
  return request ? { ...request, id: row.message.id ?? row.timestamp } : null;
}

/** The host writes its transcript a moment after it calls the hooks. */
export function endsWithMessage(file: string, message: string): boolean {
  const row = lastRow(file, () => true);
  return row?.type === 'assistant' && message.trim().endsWith(textOf(row).trim()) && textOf(row) !== '';
}

export function endInLogs({ attempt, logs }: ActiveRun): Gone | null {
  const root = logs.at(-1);
  if (!root || (attempt.launched && attempt.route === 'spawn' && attempt.agent_id === null)) return null;
  const isOurs = (row: Row): boolean => row.type === 'assistant' || !/^<(?:local-)?command-/.test(textOf(row));
  const row = lastRow(transcriptOf(root, attempt.agent_id), isOurs);
  if (!row || Date.parse(row.timestamp) < attempt.requested_at) return null;
  if (row.isApiErrorMessage) return { reason: textOf(row), byUser: false };
  const interrupted = row.type === 'user' && textOf(row).startsWith('[Request interrupted by user');
  return interrupted ? { reason: 'you interrupted the executor', byUser: true } : null;
}
