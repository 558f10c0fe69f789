import { isObject, parseJson } from '../../../shared/files.ts';
import { recentLinesOf } from '../../../shared/store/json-lines.ts';
import type { Log } from './rollout.ts';
import { type Head, headOf } from './usage-rows.ts';

const ANSWER_ROWS = ['message', 'reasoning', 'token_usage_record', 'token_count'];

export interface Row extends Head {
  /** Parses the line, which most rows are not worth. */
  parse(): unknown;
}

/** A rollout's rows, newest first, back to the time `since`. */
export function* rowsBackTo(file: Log, since: number): Generator<Row> {
  for (const line of file ? recentLinesOf(file) : []) {
    const parse = (): unknown => parseJson(line.toString());
    const head = headOf(line, parse);
    if (head && head.at < since) return;
    if (head) yield { ...head, parse };
  }
}

/** The latest turn's rows since that time, oldest first, without the request in which a compaction wrote its summary. */
export function rowsOfTurn(file: Log, since: number, most = Infinity): Row[] {
  const rows: Row[] = [];
  let isSummary = false;
  for (const row of rowsBackTo(file, since)) {
    if (row.kind === 'task_started' || rows.length >= most) break;
    isSummary = row.kind === 'compacted' || (isSummary && ANSWER_ROWS.includes(row.kind));
    if (!isSummary) rows.push(row);
  }
  return rows.reverse();
}

export function payloadOf({ parse }: Row): Record<string, unknown> {
  const row = parse();
  return isObject(row) && isObject(row.payload) ? row.payload : {};
}
