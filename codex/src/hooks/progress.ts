// Reports two things that fire no hook, and so are read from the rollout: model requests, and calls that were refused.
import { meterFor } from '../../../shared/cost/prices.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { fingerprintCall } from '../../../shared/machine/facts/repeats.ts';
import type { ModelRequest } from '../../../shared/model-request.ts';
import { requestReport } from '../../../shared/runtime/turns.ts';
import { type Refusal, refusalsAmong } from '../logs/commands.ts';
import { type Row, rowsOfTurn } from '../logs/rows.ts';
import { UsageCounter } from '../logs/usage-rows.ts';
import type { Hook } from './payload.ts';
import { readThreadState, updateThreadState } from './thread-state.ts';

/** Returns the requests that these rows bill. Older versions name no model in them, so `model` is used there. */
export function requestsAmong(rows: Row[], model: string): ModelRequest[] {
  const counter = new UsageCounter();
  return rows
    .flatMap((row) => counter.count(row.value) ?? [])
    .filter(({ id }) => id !== null || !counter.hasRecords)
    .map(({ id, request }) => (id === null ? { ...request, model } : request));
}

function eventForRequest(request: ModelRequest, { agent, thread, home }: Hook): Report {
  return requestReport(request, `${thread} ${request.at}`, agent, meterFor(home)(request));
}

function eventsForRefusal({ call, command, folder, byUser }: Refusal, { agent }: Hook): Report[] {
  if (byUser && agent !== null)
    return [{ type: 'broke_off', agent, reason: { kind: 'interrupt', text: 'you declined one of its calls' } }];
  if (command === null) return [];
  const shell = { command, folder, status: 'refused', output: '' } as const;
  const fingerprint = fingerprintCall('Bash', { command }, 'refused');
  return [{ type: 'tool_finished', agent, call, fingerprint, shell, read: [], wrote: [], mayWrite: false, job: null }];
}

/** Reports each request and each refusal of the thread's turn once, however many hooks run at the same time. */
export async function reportProgress(hook: Hook): Promise<void> {
  const { dispatcher, payload, home, thread, log } = hook;
  const { run } = dispatcher.peek();
  if (!run) return;
  // Reading starts at the last request that was reported, because a running total is measured from the one before it.
  const rows = rowsOfTurn(log, Math.max(run.created_at, readThreadState(home, thread).lastRequestAt ?? 0));
  const requests = requestsAmong(rows, payload.model ?? '');
  const refusals = refusalsAmong(rows, payload.cwd);
  // The update returns the earlier state under a lock, so only one hook sees each row as new.
  const { lastRequestAt = 0, lastRefusalAt = 0 } = updateThreadState(home, thread, (state) => ({
    lastRequestAt: Math.max(state.lastRequestAt ?? 0, requests.at(-1)?.at ?? 0),
    lastRefusalAt: Math.max(state.lastRefusalAt ?? 0, refusals.at(-1)?.at ?? 0),
  }));
  const reports = [
    ...requests.filter(({ at }) => at > lastRequestAt).map((request) => eventForRequest(request, hook)),
    ...refusals.filter(({ at }) => at > lastRefusalAt).flatMap((refusal) => eventsForRefusal(refusal, hook)),
  ];
  if (reports.length > 0) await dispatcher.dispatch(...reports);
}
