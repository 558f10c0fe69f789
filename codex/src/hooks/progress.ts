// Reports two things that fire no hook, and so are read from the rollout: model requests, and calls that were refused.
import { meterFor } from '../../../shared/cost/prices.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { fingerprintCall } from '../../../shared/machine/facts/repeats.ts';
import { isUnread } from '../../../shared/machine/facts/view.ts';
import type { ModelRequest } from '../../../shared/model-request.ts';
import { requestReport } from '../../../shared/runtime/turns.ts';
import { type Refusal, refusalsAmong } from '../logs/commands.ts';
import { type Row, rowsOfTurn } from '../logs/rows.ts';
import { UsageCounter } from '../logs/usage-rows.ts';
import type { Hook } from './payload.ts';

/** Returns the requests that these rows bill. Older versions name no model in them, so `model` is used there. */
export function requestsAmong(rows: Row[], model: string): ModelRequest[] {
  const counter = new UsageCounter();
  return rows
    .flatMap((row) => counter.count(row.value) ?? [])
    .filter(({ id }) => id !== null || !counter.hasRecords)
    .map(({ id, request }) => (id === null ? { ...request, model } : request));
}

function eventForRequest(request: ModelRequest, { agent, thread, dispatcher }: Hook): Report {
  return requestReport(request, `${thread} ${request.at}`, agent, meterFor(dispatcher.host.home)(request));
}

function eventForRefusal({ call, command, folder, byUser }: Refusal, { agent }: Hook): Report | null {
  if (byUser && agent !== null)
    return { type: 'broke_off', agent, reason: { kind: 'interrupt', text: 'you declined one of its calls' } };
  if (command === null) return null;
  const shell = { command, folder, status: 'refused', output: '' } as const;
  const fingerprint = fingerprintCall('Bash', { command }, 'refused');
  return { type: 'tool_finished', agent, call, fingerprint, shell, read: [], wrote: [], mayWrite: false, job: null };
}

/** Reports the requests and the refusals of the thread's turn that the run has not heard of. */
export async function reportProgress(hook: Hook): Promise<void> {
  const { dispatcher, payload, thread, log } = hook;
  const { run } = dispatcher.peek();
  if (!run) return;
  // Reading starts at the last request that was reported, because a running total is measured from the one before it.
  const rows = rowsOfTurn(log, Math.max(run.created_at, run.read_until[thread] ?? 0));
  for (const request of requestsAmong(rows, payload.model ?? '')) {
    const logged = { key: thread, at: request.at };
    if (isUnread(run, logged)) await dispatcher.dispatch({ ...eventForRequest(request, hook), logged });
  }
  for (const refusal of refusalsAmong(rows, payload.cwd)) {
    const [report, logged] = [eventForRefusal(refusal, hook), { key: refusal.call, at: refusal.at }];
    if (report && isUnread(run, logged)) await dispatcher.dispatch({ ...report, logged });
  }
}
