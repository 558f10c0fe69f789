// Reads the latest rows of a transcript, to learn what the host does not tell the command hooks.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { agentOf, launchOf } from '../../../shared/machine/state/attempt.ts';
import type { Break } from '../../../shared/machine/state/reasons.ts';
import type { ActiveRun } from '../../../shared/machine/state/run.ts';
import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import { parseJson } from '../../../shared/system/files.ts';
import { waitUntil } from '../../../shared/system/wait.ts';
import { subagentFolder, subagentTranscripts } from './usage.ts';

const rowSchema = z.object({
  type: z.enum(['assistant', 'user']),
  timestamp: z.string(),
  cwd: z.optional(z.string()),
  isApiErrorMessage: z.optional(z.boolean()),
  message: z.object({
    content: z.union([z.string(), z.array(z.object({ text: z.optional(z.string()), id: z.optional(z.string()) }))]),
  }),
});

/** The longest wait for a row, since the host writes its transcript a moment after it calls the hooks. */
export const TRANSCRIPT_DELAY_MS = 1500;
const MOST_ROWS_BACK = 200;

type Row = z.infer<typeof rowSchema>;

const parseRow = (line: Buffer): Row | undefined => rowSchema.safeParse(parseJson(line.toString())).data;

function textOf({ message: { content } }: Row): string {
  return typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('');
}

export function transcriptOf(root: string, agent: string | null): string {
  return agent === null ? root : join(subagentFolder(root), `agent-${agent.replace(/[^\w-]/g, '_')}.jsonl`);
}

function lastRow(file: string, accepts: (row: Row) => boolean): Row | undefined {
  for (const line of recentLinesOf(file)) {
    const row = parseRow(line);
    if (row && accepts(row)) return row;
  }
  return undefined;
}

export function endsWithMessage(file: string, message: string): boolean {
  const row = lastRow(file, () => true);
  return row?.type === 'assistant' && message.trim().endsWith(textOf(row).trim()) && textOf(row) !== '';
}

/**
 * Whether the latest subagent's transcript ends with its closing message. It is true if no subagent has written since
 * then.
 */
export function subagentHasAnswered(roots: string[], since: number): boolean {
  const files = roots.flatMap((root) => subagentTranscripts(root, since));
  const [latest] = files.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  const row = latest && lastRow(latest, () => true);
  return !row || (row.type === 'assistant' && textOf(row) !== '');
}

function rowOfCall(file: string, call: string): Row | undefined {
  const holdsCall = ({ message: { content } }: Row): boolean =>
    typeof content !== 'string' && content.some(({ id }) => id === call);
  let rows = 0;
  const row = lastRow(file, (each) => holdsCall(each) || ++rows > MOST_ROWS_BACK);
  return row && holdsCall(row) ? row : undefined;
}

/** Returns the folder that the shell was in when the model made the call. */
export async function folderOfCall(file: string, call: string): Promise<string | undefined> {
  await waitUntil(() => rowOfCall(file, call) !== undefined, TRANSCRIPT_DELAY_MS);
  return rowOfCall(file, call)?.cwd;
}

/** Returns how the working model's turn broke off, if the transcript shows that. An interrupt fires no command hook. */
export function endInLogs({ attempt, logs }: ActiveRun): Break | null {
  const root = logs.at(-1);
  const launch = launchOf(attempt);
  if (!root || (launch?.kind === 'call' && launch.accepted && launch.agent === null)) return null;
  const isNotCommand = (row: Row): boolean => row.type === 'assistant' || !/^<(?:local-)?command-/.test(textOf(row));
  const row = lastRow(transcriptOf(root, agentOf(attempt)), isNotCommand);
  if (!row || Date.parse(row.timestamp) < attempt.requested_at) return null;
  if (row.isApiErrorMessage) return { kind: 'error', text: textOf(row) };
  const interrupted = row.type === 'user' && textOf(row).startsWith('[Request interrupted by user');
  return interrupted ? { kind: 'interrupt', text: 'you interrupted the executor' } : null;
}
