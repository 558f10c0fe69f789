// Joins the history of runs with the requests in the hosts' logs, for the closing receipt and for reports.

import type { CostedRun } from '../cost/costed-run.ts';
import { nullOnFileError } from '../cost/estimate/scan.ts';
import { loadPrices } from '../cost/prices.ts';
import { receiptLine, receiptOf } from '../cost/receipt.ts';
import { endingOfAbandoned } from '../machine/ending.ts';
import type { Input } from '../machine/events.ts';
import type { Run } from '../machine/state/run.ts';
import type { Session } from '../machine/state/session.ts';
import type { ModelRequest } from '../model-request.ts';
import { amendEntry, type HistoryEntry, isoTime, lastEntry, readHistory, undoneRuns } from '../store/history.ts';
import { messageOf } from '../system/errors.ts';
import { historyEntryOf } from './archive.ts';
import type { Host, HostRecords } from './host.ts';
import type { EffectResult } from './reply.ts';
import { storedRuns } from './stored-runs.ts';

/** A run as a report shows it: a history entry with its requests, and with the time at which it was undone. */
export type Reported = Omit<HistoryEntry, 'outcome' | 'work' | 'asides'> & Pick<CostedRun, 'outcome' | 'undone_at'>;

/**
 * Gives the entry the run's requests, both from the logs and those that no log holds. It keeps the entry's own list
 * unless the new one is longer, because a host may write a request late, and may delete its logs.
 */
function withRequests(entry: HistoryEntry, logged: ModelRequest[]): HistoryEntry {
  const isOfRun = ({ at }: ModelRequest): boolean =>
    at >= Date.parse(entry.started_at) &&
    at <= Date.parse(entry.ended_at) &&
    !entry.asides.some(({ from, to }) => at >= from && at <= to);
  const requests = [...logged.filter(isOfRun), ...entry.unlogged].sort((a, b) => a.at - b.at);
  return entry.requests && entry.requests.length >= requests.length ? entry : { ...entry, requests };
}

const readRequests = (host: HostRecords, logs: string[]): ModelRequest[] =>
  nullOnFileError(() => host.requestsIn(logs, { from: 0, to: Infinity })) ?? [];

/** Makes a function that readies a history entry for a report. It reads a session's logs once for all of its runs. */
function makeReporter(host: HostRecords): (entry: HistoryEntry) => Reported {
  const undos = undoneRuns(host.home);
  const requestsByLogs = new Map<string, ModelRequest[]>();
  return (entry) => {
    const key = entry.logs.join('\n');
    const logged = requestsByLogs.get(key) ?? readRequests(host, entry.logs);
    requestsByLogs.set(key, logged);
    const { work: _work, asides: _otherTurns, ...facts } = withRequests(entry, logged);
    return { ...facts, undone_at: undos.get(entry.id) ?? null };
  };
}

export const withLoggedCosts = (host: HostRecords, entry: HistoryEntry): Reported => makeReporter(host)(entry);

/** Reports on a run that has not ended, up to its latest event. */
export function reportUnfinishedRun(host: HostRecords, session: string, run: Run): Reported {
  const entry = withLoggedCosts(host, historyEntryOf(session, endingOfAbandoned(run), Date.now()));
  return { ...entry, outcome: 'unfinished', ended_at: isoTime(run.last_event_at) };
}

/** Returns the runs that were last active at `from` or later, including unfinished ones. */
export function runsSince(host: HostRecords, from: number): Reported[] {
  const unfinished = storedRuns(host.home).filter(({ run }) => run.last_event_at >= from);
  const ended = readHistory(host.home).filter(
    ({ id, ended_at }) => Date.parse(ended_at) >= from && !unfinished.some(({ run }) => run.id === id),
  );
  return [
    ...ended.map(makeReporter(host)),
    ...unfinished.map(({ session, run }) => reportUnfinishedRun(host, session, run)),
  ];
}

function costLine(host: HostRecords, entry: HistoryEntry): string {
  try {
    return receiptLine(receiptOf({ ...entry, undone_at: undoneRuns(host.home).get(entry.id) }, loadPrices(host.home)));
  } catch (error) {
    return `Cost: unknown. ${messageOf(error)}`;
  }
}

/**
 * Says what the finished run cost, and copies its requests into the history, since hosts delete their logs. The
 * planner may have answered once more since the run ended, so the run's end moves to its last request.
 */
export async function settleReceipt(
  host: Host,
  id: string,
  { receipt }: Session,
  userHasSpoken: boolean,
): Promise<EffectResult> {
  if (!receipt) return {};
  const stored = lastEntry(host.home, id);
  const answers: Input[] = [{ type: 'receipt_settled' }];
  if (stored?.id !== receipt.id) return { answers };
  const logs = [...new Set([...stored.logs, host.log ?? []].flat())];
  if (!userHasSpoken) await host.logWritten({ logs, since: Date.parse(stored.started_at) });
  const untilNow = withRequests({ ...stored, logs, ended_at: isoTime(Date.now()) }, readRequests(host, logs));
  const lastRequestAt = untilNow.requests?.at(-1)?.at ?? 0;
  const entry = { ...untilNow, ended_at: isoTime(Math.max(Date.parse(stored.ended_at), lastRequestAt)) };
  amendEntry(host.home, entry);
  return { answers, notices: [costLine(host, entry)] };
}
