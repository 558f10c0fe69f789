// When the model's calls were running, as far as the rollout tells. A command that outlasts its call goes on in the
// background, and fires its hook only if a later call sees it end.
import { fieldOf, isObject } from '../../../shared/files.ts';
import type { Run } from '../../../shared/machine/run.ts';
import type { Span } from '../../../shared/model-request.ts';
import type { Log } from './rollout.ts';
import { payloadOf, rowsBackTo } from './rows.ts';
import { CALL_ROWS } from './usage-edits.ts';

const LONGEST_CALL_MS = 30 * 60_000;
const DEFAULT_WAIT_MS = 10_000;
const WAIT = /\b(?:yield_time_ms|timeout_ms)\\?"?\s*:\s*(\d+)/;
const STARTS_WORK = /\b(?:exec_command|apply_patch|shell(?:_command)?)\b/;
const WAITS_FOR_WORK = /^wait |\bwrite_stdin\b/;
const UNFINISHED = /aborted|running with (?:session|cell) ID|session_id\\?":\s*\d/i;
const MOST_ROWS_BACK = 400;

interface Call extends Span {
  /** False for one that only waits for an earlier command. */
  startsWork: boolean;
  isFinished: boolean;
}

/** Newest first. One that the user declined never ran. */
function callsSince(file: Log, since: number): Call[] {
  const outputs = new Map<unknown, { at: number; text: string }>();
  const declinedAt: number[] = [];
  const calls: Call[] = [];
  for (const row of rowsBackTo(file, since)) {
    const { kind, at } = row;
    if (!kind.endsWith('_output') && kind !== 'item_completed' && !CALL_ROWS.has(kind)) continue;
    const { call_id, output, item, name, input, arguments: args } = payloadOf(row);
    if (fieldOf(item, 'status') === 'declined') declinedAt.push(at);
    if (kind.endsWith('_output')) outputs.set(call_id, { at, text: JSON.stringify(output) });
    const text = CALL_ROWS.has(kind) ? `${name} ${input ?? args}` : '';
    const startsWork = STARTS_WORK.test(text);
    if (!startsWork && !WAITS_FOR_WORK.test(text)) continue;
    const result = outputs.get(call_id);
    const to = Math.min(
      result?.at ?? Infinity,
      at + Math.max(Number(WAIT.exec(text)?.[1]) || 0, DEFAULT_WAIT_MS) + 1000,
    );
    if (declinedAt.some((time) => time >= at && time <= (result?.at ?? Infinity))) continue;
    calls.push({ from: at, to, startsWork, isFinished: result !== undefined && !UNFINISHED.test(result.text) });
  }
  return calls;
}

export function unreportedCalls({ logs, created_at, files }: Run): Span[] {
  const since = Math.min(files.last_at, ...files.unclaimed.map(({ from }) => from));
  return logs
    .flatMap((log) => callsSince(log, Math.max(created_at, since - LONGEST_CALL_MS)))
    .filter(({ from, to, isFinished }) => (isFinished ? from > files.last_at : to > since))
    .map(({ from, to }) => ({ from, to }));
}

/** A command that the model left running while it did other work counts only for the call that saw it end. */
export function foregroundSince(file: Log, startedAt: number | undefined): number | undefined {
  const later = startedAt === undefined ? [] : callsSince(file, startedAt + DEFAULT_WAIT_MS / 10);
  return later.some(({ startsWork }) => startsWork) && later[0]?.startsWork === false ? later[0].from : startedAt;
}

export function recallTurn(file: Log): { prompt: string; read: string[] } {
  const [prompts, read]: [string[], string[]] = [[], []];
  let rows = 0;
  for (const row of rowsBackTo(file, 0)) {
    if (++rows > MOST_ROWS_BACK && prompts.length > 0) break;
    if (row.kind === 'user_message') prompts.push(fieldOf(payloadOf(row), 'message') ?? '');
    const { item } = row.kind === 'item_completed' ? payloadOf(row) : { item: null };
    if (!isObject(item)) continue;
    const { type, content, parsed_cmd } = item;
    if (type === 'UserMessage' && Array.isArray(content))
      prompts.push(content.map((part) => fieldOf(part, 'text')).join(''));
    const parts = Array.isArray(parsed_cmd) ? parsed_cmd.filter((part) => fieldOf(part, 'type') === 'read') : [];
    read.unshift(...parts.flatMap((part) => fieldOf(part, 'path') ?? []));
  }
  return { prompt: prompts[0] ?? '', read };
}
