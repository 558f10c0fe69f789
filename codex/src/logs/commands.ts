// Reads what a hook's payload does not say about a shell command: its exit code, its folder, the files that it read,
// and whether it was refused. Codex has logged these by the time PostToolUse runs.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import * as z from 'zod/mini';
import { lexShell, wordsOf } from '../../../shared/checks/lexer.ts';
import type { ShellCall } from '../../../shared/machine/events.ts';
import { fieldOf, parseJson } from '../../../shared/system/files.ts';
import { type Log, latest, maybeText, threadFacts } from './rollout.ts';
import { payloadOf, type Row, rowsBackTo } from './rows.ts';

type Execution = Pick<ShellCall, 'folder' | 'status' | 'output'> & { read: string[]; startedAt?: number };

/** A call that never ran, and so fired no PostToolUse. `command` is null for a patch. */
export interface Refusal {
  at: number;
  call: string;
  command: string | null;
  folder: string;
  /** Whether the user declined it at a prompt. Otherwise one of their rules forbade it. */
  byUser: boolean;
}

const FORBIDDEN = /^(?:Script error:\n)?exec_command failed.*?Rejected\(\\"`(.+)` rejected: /s;
const LITERAL_COMMAND = /exec_command\(\s*\{[^{}]*?\bcmd"?\s*:\s*("(?:\\.|[^"\\])*")\s*[,}]/;

const folderOf = (place: string): string => (place.startsWith('file:') ? fileURLToPath(place) : place);

const parsedCommand = z.optional(z.array(z.object({ type: z.string(), path: maybeText })));

const filesReadBy = (parts: z.infer<typeof parsedCommand> = []): string[] =>
  parts.flatMap(({ type, path }) => (type === 'read' && path ? path : []));

/** Returns how the command with this call id ran. */
export function executionOf(file: Log, call: string, cwd: string): Execution {
  const item = z.object({
    id: z.literal(call),
    exit_code: z.number(),
    cwd: z.string(),
    parsed_cmd: parsedCommand,
    aggregated_output: maybeText,
  });
  const schema = z.object({ payload: z.object({ item, started_at_ms: z.optional(z.number()) }) });
  const logged = latest(file, [call], schema)?.payload;
  if (!logged) {
    // Older versions log no commands. Newer ones omit only a command that failed in a way that they blame on the
    // sandbox.
    const status = threadFacts(file).history_mode === 'paginated' ? 'failed' : 'unreported';
    return { folder: cwd, status, output: '', read: [] };
  }
  const { exit_code, parsed_cmd, aggregated_output } = logged.item;
  const folder = folderOf(logged.item.cwd);
  const read = filesReadBy(parsed_cmd);
  return {
    folder,
    status: exit_code === 0 ? 'passed' : 'failed',
    output: aggregated_output ?? '',
    startedAt: logged.started_at_ms,
    read: folder === cwd ? read : read.map((path) => resolve(folder, path)),
  };
}

/** Returns the absolute paths of the files that a thread's commands read, oldest first, from its last `mostRows` rows. */
export function filesReadIn(file: Log, mostRows = Infinity): string[] {
  const schema = z.object({ cwd: z.string(), parsed_cmd: parsedCommand });
  const read: string[] = [];
  let rows = 0;
  for (const row of rowsBackTo(file, 0)) {
    if (++rows > mostRows) break;
    const item = row.kind === 'item_completed' ? schema.safeParse(payloadOf(row).item).data : undefined;
    if (item) read.unshift(...filesReadBy(item.parsed_cmd).map((path) => resolve(folderOf(item.cwd), path)));
  }
  return read;
}

const unquote = (text: string): string => text.replace(/\\(.)/g, (_, letter) => (letter === 'n' ? '\n' : letter));

/** Returns the line inside a wrapper such as `/bin/bash -lc '…'`. */
function withoutShell(line: string): string {
  const [, flag = '', inner, ...rest] = wordsOf(lexShell(line));
  return /^-(?:l?c|Command)$/.test(flag) && inner !== undefined && rest.length === 0 ? inner : line;
}

/** Returns the commands that a call's output says were forbidden. Codex quotes each inside a quoted error. */
function forbiddenIn({ output }: Record<string, unknown>): string[] {
  const texts = Array.isArray(output) ? output.map((part) => fieldOf(part, 'text')) : [output];
  return texts
    .flatMap((text) => FORBIDDEN.exec(String(text))?.[1] ?? [])
    .map((line) => withoutShell(unquote(unquote(line))));
}

/** Returns the calls in these rows that the user declined or that one of their rules forbade. */
export function refusalsAmong(rows: Row[], cwd: string): Refusal[] {
  const declined = z.object({
    id: z.string(),
    status: z.literal('declined'),
    command: z.optional(z.array(z.string())),
    cwd: maybeText,
  });
  return rows.flatMap((row): Refusal[] => {
    const { at, kind } = row;
    if (kind.endsWith('_output')) {
      const output = payloadOf(row);
      const call = fieldOf(output, 'call_id') ?? '';
      return forbiddenIn(output).map((command) => ({ at, call, command, folder: cwd, byUser: false }));
    }
    const item = kind === 'item_completed' ? declined.safeParse(payloadOf(row).item).data : undefined;
    if (!item) return [];
    const command = item.command?.at(-1) ?? null;
    return [{ at, call: item.id, command, folder: folderOf(item.cwd ?? cwd), byUser: true }];
  });
}

/** Returns a call's command, or null for a script that has several commands or computes its command. */
function literalCommandIn(call: Record<string, unknown>): string | null {
  const script = fieldOf(call, 'input');
  if (script === null) return fieldOf(parseJson(fieldOf(call, 'arguments')), 'cmd');
  if (script.split('exec_command').length !== 2) return null;
  const literal = parseJson(LITERAL_COMMAND.exec(script)?.[1] ?? null);
  return typeof literal === 'string' ? literal : null;
}

/** Returns the command of the latest response, if that made one call only, and made it before `startedAt`. */
function soleCommand(file: Log, startedAt: number): string | null {
  const calls: (string | null)[] = [];
  for (const row of rowsBackTo(file, 0)) {
    if (row.kind.endsWith('_output') || row.kind === 'task_started') break;
    if (row.kind.endsWith('_call')) calls.push(row.at <= startedAt ? literalCommandIn(payloadOf(row)) : null);
  }
  return calls.length === 1 ? (calls[0] ?? null) : null;
}

const operatorsIn = (line: string): string => line.replace(/[^|&;\n]/g, '');

/**
 * Returns a command as the model wrote it. Another plugin's hook may rewrite a command, as rtk turns `npx vitest` into
 * `rtk vitest run`, and PostToolUse gets only the new line. The written line is used only if the two have the same
 * shell operators and the new line still has its last word.
 */
export function commandAsWritten(file: Log, ran: string, startedAt: number | undefined): string {
  const written = startedAt === undefined ? null : soleCommand(file, startedAt);
  if (written === null || operatorsIn(written) !== operatorsIn(ran)) return ran;
  const lastWord = written.trim().split(/\s/).at(-1) ?? '';
  return ran.split(/\s/).includes(lastWord) ? written : ran;
}
