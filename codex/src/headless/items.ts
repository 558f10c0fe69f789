// What `codex exec --json` prints, as far as prewalk reads it.
import * as z from 'zod/mini';
import { lexShell } from '../../../shared/checks/lexer.ts';
import type { Report, ShellCall, ToolCall } from '../../../shared/machine/events.ts';

const text = z.optional(z.string());

const itemSchema = z.object({
  type: z.string(),
  text,
  status: text,
  command: text,
  aggregated_output: text,
  exit_code: z.nullish(z.number()),
  changes: z.optional(z.array(z.object({ path: z.string() }))),
});

export const lineSchema = z.object({
  type: z.string(),
  thread_id: text,
  item: z.optional(itemSchema),
  error: z.optional(z.object({ message: z.string() })),
});

export type Item = z.infer<typeof itemSchema>;

/** Codex prints the shell that it starts, with the model's line as the last word. */
export function scriptOf(line: string): string {
  const words = lexShell(line).flatMap((token) => (token.kind === 'word' ? token.text : []));
  return /^-(?:l?c|command)$/i.test(words.at(-2) ?? '') ? (words.at(-1) ?? line) : line;
}

export const callReport = (call: Partial<ToolCall>): Report => ({
  type: 'tool_finished',
  agent: null,
  ...{ shell: null, read: [], wrote: [], mayWrite: true, job: null },
  ...call,
});

export const shellReport = (shell: ShellCall): Report => callReport({ shell });

export function statusOf({ status, exit_code }: Item): ShellCall['status'] {
  if (status === 'declined') return 'refused';
  return typeof exit_code !== 'number' ? 'running' : exit_code === 0 ? 'passed' : 'failed';
}
