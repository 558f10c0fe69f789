// What a model has done between two hooks. No hook reports a request, or the text that comes before a tool call.

import { fieldOf } from '../../../shared/files.ts';
import type { ModelRequest } from '../../../shared/model-request.ts';
import { payloadOf, type Row } from './rows.ts';
import { UsageCounter } from './usage-rows.ts';

export function textsIn(rows: Row[]): string[] {
  return rows.flatMap((row) => {
    const { role, content } = row.kind === 'message' ? payloadOf(row) : { role: null, content: null };
    return role === 'assistant' && Array.isArray(content) ? content.map((part) => fieldOf(part, 'text')).join('') : [];
  });
}

/** `model` stands in where the rows name none. */
export function requestsAmong(rows: Row[], model: string): ModelRequest[] {
  const counter = new UsageCounter();
  return rows
    .flatMap((row) => counter.read(row, row.parse) ?? [])
    .filter(({ id }) => id !== null || !counter.hasRecords)
    .map(({ id, request }) => (id === null ? { ...request, model } : request));
}
