import { loadPrices } from '../cost/prices.ts';
import { receiptLine, receiptOf } from '../cost/receipt.ts';
import { messageOf } from '../errors.ts';
import { amendEntry, type HistoryEntry, isoTime, lastEntry } from '../store/history.ts';
import type { HostRecords } from './host.ts';
import type { Session } from './session.ts';

/** An entry with its requests, read from the host's logs if they were never copied into the history. */
export function withRequests(host: HostRecords, entry: HistoryEntry): HistoryEntry {
  if (entry.requests) return entry;
  const span = { from: Date.parse(entry.started_at), to: Date.parse(entry.ended_at) };
  return { ...entry, requests: host.requestsIn(entry.logs, span).sort((a, b) => a.at - b.at) };
}

/** Copies the finished run's requests into the history, since hosts delete their logs, and says what it cost. */
export function closeReceipt(session: Session): string | null {
  const { host } = session;
  const open = lastEntry(host.home, session.id);
  const isOpen = open !== null && open.id === session.slot.note.open_receipt;
  session.amendNote(() => ({ open_receipt: null, review: null }));
  if (!isOpen) return null;
  const logs = [...new Set([...open.logs, host.log ?? []].flat())];
  const entry = withRequests(host, { ...open, logs, ended_at: isoTime(Date.now()) });
  const lastRequest = entry.requests?.at(-1)?.at ?? 0;
  amendEntry(host.home, { ...entry, ended_at: isoTime(Math.max(Date.parse(open.ended_at), lastRequest)) });
  try {
    return receiptLine(receiptOf(entry, loadPrices(host.home)));
  } catch (error) {
    return `Cost: unknown. ${messageOf(error)}`;
  }
}
