import { join } from 'node:path';
import * as z from 'zod/mini';
import { parseJson } from '../../../shared/files.ts';
import type { ActiveRun } from '../../../shared/machine/run.ts';
import type { Gone } from '../../../shared/runtime/host.ts';
import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import { subagentFolder } from './usage.ts';

const rowSchema = z.object({
  type: z.enum(['assistant', 'user']),
  timestamp: z.string(),
  isApiErrorMessage: z.optional(z.boolean()),
  message: z.object({
    content: z.union([z.string(), z.array(z.object({ text: z.optional(z.string()) }))]),
  }),
});

type Row = z.infer<typeof rowSchema>;

const rowOn = (line: Buffer): Row | undefined => rowSchema.safeParse(parseJson(line.toString())).data;

function textOf({ message: { content } }: Row): string {
  return typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('');
}

export function transcriptOf(root: string, agent: string | null): string {
  return agent === null ? root : join(subagentFolder(root), `agent-${agent.replace(/[^\w-]/g, '_')}.jsonl`);
}

function lastRow(file: string, accepts: (row: Row) => boolean): Row | undefined {
  for (const line of recentLinesOf(file)) {
    const row = rowOn(line);
    if (row && accepts(row)) return row;
  }
  return undefined;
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
