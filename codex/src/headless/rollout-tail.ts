// `codex exec` prints neither requests nor folders, nor what it refused or has saved. Its rollout tells, as it grows.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Meter, meterFor } from '../../../shared/cost/spend.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/files.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { folderOf, forbiddenIn } from '../logs/commands.ts';
import { payloadOf, type Row } from '../logs/rows.ts';
import { CALL_ROWS } from '../logs/usage-edits.ts';
import { headOf, UsageCounter } from '../logs/usage-rows.ts';
import { scriptOf, shellReport } from './items.ts';

const NEWLINE = 10;
const WORKDIR = /\bworkdir"?\s*:\s*("(?:[^"\\]|\\.)*")/;

export class RolloutTail {
  /** Where the turn's commands start unless they say otherwise. */
  cwd: string;
  /** Whether the last response has ended, and every one of its calls is saved with its result. */
  isAtRest = false;
  private readonly spendOn: Meter;
  private readonly counter = new UsageCounter();
  private readonly folders = new Map<string, string>();
  private readonly starts = new Map<string, number>();
  private readonly calls: string[] = [];
  private position: number;
  private requests = 0;

  constructor(home: string, cwd: string, position: number) {
    this.spendOn = meterFor(home);
    this.cwd = cwd;
    this.position = position;
  }

  /** An older Codex logs no command, and only the model's own call names a folder. */
  folderOf(command: string): string {
    const call = this.calls.findLast((text) => text.includes(JSON.stringify(command)));
    const named = parseJson(WORKDIR.exec(call ?? '')?.[1] ?? null);
    return this.folders.get(command) ?? resolve(this.cwd, typeof named === 'string' ? named : '');
  }

  /** Known once the command's end is in the rollout. Its earlier run must not stand in for a later one. */
  takeStart(command: string): number | undefined {
    const startedAt = this.starts.get(command);
    this.starts.delete(command);
    return startedAt;
  }

  /** Reads the whole rows that are new. */
  read(log: string): Report[] {
    const descriptor = openSync(log, 'r');
    const added = Buffer.alloc(Math.max(0, fstatSync(descriptor).size - this.position));
    readSync(descriptor, added, 0, added.length, this.position);
    closeSync(descriptor);
    const reports: Report[] = [];
    for (let start = 0, end = added.indexOf(NEWLINE); end >= 0; start = end + 1, end = added.indexOf(NEWLINE, start)) {
      const line = added.subarray(start, end);
      const parse = (): unknown => parseJson(line.toString());
      const head = headOf(line, parse);
      if (head) reports.push(...this.requestIn({ ...head, parse }), ...this.take({ ...head, parse }));
      this.position += line.length + 1;
    }
    return reports;
  }

  private requestIn(row: Row): Report[] {
    const { request } = this.counter.read(row, row.parse) ?? {};
    if (!request) return [];
    return requestReports({ ...request, id: `${request.at}.${++this.requests}` }, null, this.spendOn(request));
  }

  private take(row: Row): Report[] {
    const { kind } = row;
    if (kind === 'token_count') this.isAtRest = true;
    if (kind === 'turn_context') this.cwd = fieldOf(payloadOf(row), 'cwd') ?? this.cwd;
    if (kind === 'item_completed') this.noteCommand(payloadOf(row));
    if (kind === 'compacted') return [{ type: 'compacted', agent: null }];
    if (CALL_ROWS.has(kind)) {
      const call = payloadOf(row);
      this.isAtRest = false;
      this.calls.push(fieldOf(call, 'input') ?? fieldOf(call, 'arguments') ?? '');
    }
    const refused = kind.endsWith('_output') ? forbiddenIn(payloadOf(row)).map(scriptOf) : [];
    return refused.map((command) =>
      shellReport({ command, folder: this.folderOf(command), status: 'refused', output: '' }),
    );
  }

  private noteCommand({ item, started_at_ms }: Record<string, unknown>): void {
    const place = fieldOf(item, 'cwd');
    if (!place || !isObject(item) || !Array.isArray(item.command)) return;
    const command = String(item.command.at(-1));
    this.folders.set(command, folderOf(place));
    if (typeof started_at_ms === 'number') this.starts.set(command, started_at_ms);
  }
}
