// Defines the form into which each host's adapter parses its logs. Receipts, reports and the estimate all read logs in
// this form.

import type { ModelRequest } from '../../model-request.ts';
import { logRowsOf } from '../../store/json-lines.ts';
import { isObject, parseJson } from '../../system/files.ts';

export type Row = Record<string, unknown>;

export interface LoggedRequest {
  /** Identifies the request. A fork's log repeats its parent's requests under the same ids. */
  id: string;
  request: ModelRequest;
  /** How many prompts a person had typed in this log before it. */
  task: number;
  /** How many changes to project files its answer made. */
  edits: number;
  /**
   * Where the request was made. `explore` is an Explore subagent of Claude Code whose call named no model. An advisor
   * counts as a subagent.
   */
  thread: 'main' | 'subagent' | 'explore';
}

export interface ParsedLog {
  project: string | null;
  requests: LoggedRequest[];
  /** Whether any row was in this host's format. */
  recognised: boolean;
  /** How many rows had impossible counts. */
  skippedRows: number;
}

/** Where a host keeps its logs, and how they are read. */
export interface LogFormat {
  folders: string[];
  /** Reads the rows of `file`. A session's log must be read before those of its subagents. */
  parse(rows: Iterable<Row>, file: string, allFiles: string[]): ParsedLog;
}

/** Is told about each line of a log as it is read. `row` is null for a line that is not a JSON object. */
export interface LineWatcher {
  onLine(line: Buffer, row: Row | null): void;
  onTooLarge(bytes: number): void;
}

/** Streams the rows of a log. A log that is missing has none. */
export function* readLogRows(file: string, watcher?: LineWatcher): Generator<Row> {
  for (const line of logRowsOf(file, watcher?.onTooLarge)) {
    const value = parseJson(line.toString());
    const row = isObject(value) ? value : null;
    watcher?.onLine(line, row);
    if (row) yield row;
  }
}
