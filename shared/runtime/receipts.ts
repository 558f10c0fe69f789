import type { CostedRun } from '../cost/costed-run.ts';
import { loadPrices } from '../cost/prices.ts';
import { receiptLine, receiptOf } from '../cost/receipt.ts';
import { messageOf } from '../errors.ts';
import { abandonment } from '../machine/ending.ts';
import type { Run } from '../machine/run.ts';
import { amendEntry, type HistoryEntry, isoTime, lastEntry, readHistory } from '../store/history.ts';
import { entryOf } from './archive.ts';
import type { Dispatcher } from './dispatcher.ts';
import type { HostRecords } from './host.ts';
import { storedRuns } from './stored-runs.ts';

export type Reported = Omit<HistoryEntry, 'outcome' | 'work'> & Pick<CostedRun, 'outcome'>;

/** An entry with its requests, read from the host's logs if they were never copied into the history. */
function withRequests(host: HostRecords, entry: HistoryEntry): HistoryEntry {
  if (entry.requests) return entry;
  const span = { from: Date.parse(entry.started_at), to: Date.parse(entry.ended_at) };
  return { ...entry, requests: host.requestsIn(entry.logs, span).sort((a, b) => a.at - b.at) };
}

export function reported(host: HostRecords, entry: HistoryEntry): Reported {
  const { work: _work, ...facts } = withRequests(host, entry);
  return facts;
}

export function unfinished(host: HostRecords, session: string, run: Run): Reported {
  const entry = reported(host, entryOf(session, abandonment(run), Date.now()));
  return { ...entry, outcome: 'unfinished', ended_at: isoTime(run.last_event_at) };
}

/** The runs that were last active at `from` or later, unfinished ones too. */
export function runsSince(host: HostRecords, from: number): Reported[] {
  const waiting = storedRuns(host.home).filter(({ run }) => run.last_event_at >= from);
  const ended = readHistory(host.home).filter(
    ({ id, ended_at }) => Date.parse(ended_at) >= from && !waiting.some(({ run }) => run.id === id),
  );
  return [
    ...ended.map((entry) => reported(host, entry)),
    ...waiting.map(({ session, run }) => unfinished(host, session, run)),
  ];
}

function costLine(host: HostRecords, entry: HistoryEntry): string {
  try {
    return receiptLine(receiptOf(entry, loadPrices(host.home)));
  } catch (error) {
    return `Cost: unknown. ${messageOf(error)}`;
  }
}

/**
 * Copies the finished run's requests into the history, since hosts delete their logs, and says once what it cost.
 * A subagent's report can wake the root again, so after a spawn the count stays open until the user speaks.
 */
export async function settleReceipt(dispatcher: Dispatcher, userHasSpoken: boolean): Promise<void> {
  const { host } = dispatcher;
  const pending = dispatcher.session.receipt;
  if (!pending) return;
  if (!userHasSpoken) await host.logWritten();
  const open = lastEntry(host.home, dispatcher.id);
  await dispatcher.dispatch({ type: 'receipt_settled', staysOpen: !userHasSpoken && open?.route === 'spawn' });
  if (open?.id !== pending.id) return;
  const logs = [...new Set([...open.logs, host.log ?? []].flat())];
  const entry = withRequests(host, { ...open, logs, requests: null, ended_at: isoTime(Date.now()) });
  if ((entry.requests?.length ?? 0) < (open.requests?.length ?? 0)) return;
  const lastRequest = entry.requests?.at(-1)?.at ?? 0;
  amendEntry(host.home, { ...entry, ended_at: isoTime(Math.max(Date.parse(open.ended_at), lastRequest)) });
  if (!pending.shown) dispatcher.reply.notices.push(costLine(host, entry));
}
