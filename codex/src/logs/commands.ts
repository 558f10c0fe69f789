// What the rollout knows of a shell command and a hook's payload does not. It is there by the time PostToolUse runs.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod/mini';
import { fieldOf } from '../../../shared/files.ts';
import type { ShellCall } from '../../../shared/machine/events.ts';
import { type Log, latest, maybeText, threadFacts } from './rollout.ts';
import { payloadOf, type Row } from './rows.ts';

export type Execution = Pick<ShellCall, 'folder' | 'status' | 'output'> & { read: string[]; startedAt?: number };

const FORBIDDEN = /^(?:Script error:\n)?exec_command failed.*?Rejected\(\\"`(.+)` rejected: /s;

export const folderOf = (place: string): string => (place.startsWith('file:') ? fileURLToPath(place) : place);

export function executionOf(file: Log, call: string, cwd: string): Execution {
  const parsed_cmd = z.optional(z.array(z.object({ type: z.string(), path: maybeText })));
  const item = z.object({
    id: z.literal(call),
    exit_code: z.number(),
    cwd: z.string(),
    parsed_cmd,
    aggregated_output: maybeText,
  });
  const schema = z.object({ payload: z.object({ item, started_at_ms: z.optional(z.number()) }) });
  const logged = latest(file, [call], schema)?.payload;
  // Where commands are logged at all, only a failure that looks like the sandbox's doing is left out.
  if (!logged)
    return {
      folder: cwd,
      status: threadFacts(file).history_mode === 'paginated' ? 'failed' : 'unreported',
      output: '',
      read: [],
    };
  const { exit_code, cwd: place, parsed_cmd: parts = [], aggregated_output } = logged.item;
  const folder = folderOf(place);
  const read = parts.flatMap(({ type, path }) => (type === 'read' && path ? path : []));
  return {
    folder,
    status: exit_code === 0 ? 'passed' : 'failed',
    output: aggregated_output ?? '',
    startedAt: logged.started_at_ms,
    read: folder === cwd ? read : read.map((path) => resolve(folder, path)),
  };
}

/** Codex quotes the command inside a quoted error. */
const unquoted = (text: string): string => text.replace(/\\(.)/g, (_, letter) => (letter === 'n' ? '\n' : letter));

export function forbiddenIn({ output }: Record<string, unknown>): string[] {
  const texts = Array.isArray(output) ? output.map((part) => fieldOf(part, 'text')) : [output];
  return texts.flatMap((text) => FORBIDDEN.exec(String(text))?.[1] ?? []).map((line) => unquoted(unquoted(line)));
}

/** The commands that a rule forbade, or that the user declined and did not allow later. Neither fires PostToolUse. */
export function refusalsAmong(rows: Row[], cwd: string): ShellCall[] {
  const schema = z.object({ command: z.array(z.string()), cwd: z.string(), status: z.string() });
  const refused = new Map<string, string>();
  for (const row of rows) {
    if (row.kind.endsWith('_output')) for (const line of forbiddenIn(payloadOf(row))) refused.set(line, cwd);
    const item = row.kind === 'item_completed' ? schema.safeParse(payloadOf(row).item).data : undefined;
    const line = item?.command.at(-1) ?? '';
    if (item?.status === 'declined') refused.set(line, folderOf(item.cwd));
    else refused.delete(line);
  }
  return Array.from(refused, ([command, folder]) => ({ command, folder, status: 'refused', output: '' }));
}
