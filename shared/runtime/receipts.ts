import type { CostedRun } from '../cost/costed-run.ts';
import { loadPrices } from '../cost/prices.ts';
import { receiptLine, receiptOf } from '../cost/receipt.ts';
import { messageOf } from '../errors.ts';
import { abandonment } from '../machine/ending.ts';
import type { Input } from '../machine/events.ts';
import type { Run } from '../machine/run.ts';
import type { Session } from '../machine/session.ts';
import type { ModelRequest } from '../model-request.ts';
import { amendEntry, type HistoryEntry, isoTime, lastEntry, readHistory } from '../store/history.ts';
import { entryOf } from './archive.ts';
import type { Host, HostRecords } from './host.ts';
import { storedRuns } from './stored-runs.ts';
import type { Outcome } from './world.ts';

export type Reported = Omit<HistoryEntry, 'outcome' | 'work' | 'asides' | 'unlogged'> & Pick<CostedRun, 'outcome'>;

/** An entry with its requests, read from the host's logs if they were never copied into the history. */
function withRequests(host: HostRecords, entry: HistoryEntry): HistoryEntry {
  if (entry.requests) return entry;
  const span = { from: Date.parse(entry.started_at), to: Date.parse(entry.ended_at) };
  const isOfRun = ({ at }: ModelRequest): boolean => !entry.asides.some(({ from, to }) => at >= from && at <= to);
  return {
    ...entry,
    requests: host
      .requestsIn(entry.logs, span)
      .filter(isOfRun)
      .concat(entry.unlogged)
      .sort((a, b) => a.at - b.at),
  };
}

export function reported(host: HostRecords, entry: HistoryEntry): Reported {
  const { work: _work, asides: _asides, unlogged: _unlogged, ...facts } = withRequests(host, entry);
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
export async function settleReceipt(
  host: Host,
  id: string,
  { receipt }: Session,
  userHasSpoken: boolean,
): Promise<Outcome> {
  if (!receipt) return {};
  if (!userHasSpoken) await host.logWritten();
  const open = lastEntry(host.home, id);
  const answers: Input[] = [{ type: 'receipt_settled', staysOpen: !userHasSpoken && open?.route === 'spawn' }];
  if (open?.id !== receipt.id) return { answers };
  const logs = [...new Set([...open.logs, host.log ?? []].flat())];
  const entry = withRequests(host, { ...open, logs, requests: null, ended_at: isoTime(Date.now()) });
  if ((entry.requests?.length ?? 0) < (open.requests?.length ?? 0)) return { answers };
  const lastRequest = entry.requests?.at(-1)?.at ?? 0;
  amendEntry(host.home, { ...entry, ended_at: isoTime(Math.max(Date.parse(open.ended_at), lastRequest)) });
  return { answers, notices: receipt.shown ? [] : [costLine(host, entry)] };
}
