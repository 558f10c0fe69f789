import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseJson } from '../../../shared/files.ts';
import type { ModelRequest, Span } from '../../../shared/model-request.ts';
import { logRowsOf } from '../../../shared/store/log-rows.ts';
import { codexHome } from '../features.ts';
import { headOf, UsageCounter } from './usage-rows.ts';

/** A rollout's own requests: those whose running total is not yet in `totalsSeen`, which gains this file's. */
export function requestsInFile(file: string, { from, to }: Span, totalsSeen: Set<string>): ModelRequest[] {
  const counter = new UsageCounter();
  const requests: ModelRequest[] = [];
  for (const line of logRowsOf(file)) {
    const parse = (): unknown => parseJson(line.toString());
    const head = headOf(line, parse);
    if (!head) continue;
    const counted = counter.read(head, parse);
    const isOwn = counted && (counted.id !== null || !totalsSeen.has(counter.totalKey));
    if (isOwn && head.at >= from && head.at <= to) requests.push(counted.request);
    totalsSeen.add(counter.totalKey);
  }
  return requests;
}

export function requestsIn(logs: string[], span: Span): ModelRequest[] {
  const totalsSeen = new Set<string>();
  const located = logs.map((file) =>
    existsSync(file) ? file : join(codexHome(), 'archived_sessions', basename(file)),
  );
  return located.flatMap((file) => requestsInFile(file, span, totalsSeen));
}
