// Another hook may rewrite a command, as rtk turns `npx vitest` into `rtk vitest run`. PostToolUse gets the new one.
import { fieldOf, parseJson } from '../../../shared/files.ts';
import type { Log } from './rollout.ts';
import { payloadOf, rowsBackTo } from './rows.ts';

const ONLY_LITERAL = /exec_command\(\s*\{[^{}]*?\bcmd"?\s*:\s*("(?:\\.|[^"\\])*")\s*[,}]/;

function commandOf(call: Record<string, unknown>): string | null {
  const script = fieldOf(call, 'input');
  if (script === null) return fieldOf(parseJson(fieldOf(call, 'arguments')), 'cmd');
  const literal = script.split('exec_command').length === 2 ? parseJson(ONLY_LITERAL.exec(script)?.[1] ?? null) : null;
  return typeof literal === 'string' ? literal : null;
}

/** The command of the latest response's one tool call, if it was made before `startedAt`. Anything else is unclear. */
function soleCommand(file: Log, startedAt: number): string | null {
  const calls: (string | null)[] = [];
  for (const row of rowsBackTo(file, 0)) {
    if (row.kind.endsWith('_output') || row.kind === 'task_started') break;
    if (row.kind.endsWith('_call')) calls.push(row.at <= startedAt ? commandOf(payloadOf(row)) : null);
  }
  return calls.length === 1 ? (calls[0] ?? null) : null;
}

const operatorsIn = (line: string): string => line.replace(/[^|&;\n]/g, '');

/** The model's own words for a command that ran, where the two plainly do the same job with the same exit status. */
export function asWritten(file: Log, ran: string, startedAt: number | undefined): string {
  const written = startedAt === undefined ? null : soleCommand(file, startedAt);
  if (written === null || operatorsIn(written) !== operatorsIn(ran)) return ran;
  return ran.split(/\s/).includes(written.trim().split(/\s/).at(-1) ?? '') ? written : ran;
}
