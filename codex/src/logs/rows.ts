// Reads a thread's rollout row by row, from its end.

import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import { isObject, parseJson } from '../../../shared/system/files.ts';
import type { Log } from './rollout.ts';
import { type Head, headOfRow } from './usage-rows.ts';

const ANSWER_ROWS = ['message', 'reasoning', 'token_usage_record', 'token_count'];

export interface Row extends Head {
  /** The whole row, parsed. */
  value: unknown;
}

/** Yields a rollout's rows, newest first, back to the time `since`. */
export function* rowsBackTo(file: Log, since: number): Generator<Row> {
  for (const line of file ? recentLinesOf(file) : []) {
    const value = parseJson(line.toString());
    const head = headOfRow(value);
    if (head && head.at < since) return;
    if (head) yield { ...head, value };
  }
}

/**
 * Returns the latest turn's rows from the time `since`, oldest first. It leaves out the request that wrote a
 * compaction's summary, whose rows come just before the `compacted` row.
 */
export function rowsOfTurn(file: Log, since: number): Row[] {
  const rows: Row[] = [];
  let isSummary = false;
  for (const row of rowsBackTo(file, since)) {
    if (row.kind === 'task_started') break;
    isSummary = row.kind === 'compacted' || (isSummary && ANSWER_ROWS.includes(row.kind));
    if (!isSummary) rows.push(row);
  }
  return rows.reverse();
}

export function payloadOf({ value }: Row): Record<string, unknown> {
  return isObject(value) && isObject(value.payload) ? value.payload : {};
}

/** Whether the tokens of the thread's last answer are in its rollout. Codex logs them after the answer's text. */
export function isLastAnswerCounted(file: Log): boolean {
  for (const row of rowsBackTo(file, 0)) {
    if (row.kind === 'token_usage_record' || row.kind === 'token_count') return true;
    if (row.kind === 'message' && payloadOf(row).role === 'assistant') return false;
  }
  return true;
}
