import { loadPrices } from '../cost/prices.ts';
import { receiptLine, receiptOf } from '../cost/receipt.ts';
import { messageOf } from '../errors.ts';
import type { HostRecords } from '../runtime/host.ts';
import { amendEntry, type HistoryEntry, isoTime, lastEntry } from '../store/history.ts';
import type { Session } from './session.ts';

/** An entry with its requests, read from the host's logs if they were never copied into the history. */
export function withRequests(host: HostRecords, entry: HistoryEntry): HistoryEntry {
  if (entry.requests) return entry;
  const span = { from: Date.parse(entry.started_at), to: Date.parse(entry.ended_at) };
  return { ...entry, requests: host.requestsIn(entry.logs, span).sort((a, b) => a.at - b.at) };
}

/**
 * Copies the finished run's requests into the history, since hosts delete their logs, and says once what it cost.
 * A subagent's report can wake the root again, so after a spawn the count stays open until the user speaks.
 */
export function settleReceipt(session: Session, userHasSpoken = true): void {
  const { host } = session;
  const pending = session.slot.note.open_receipt;
  if (!pending) return;
  const open = lastEntry(host.home, session.id);
  const staysOpen = !userHasSpoken && open?.route === 'spawn';
  session.amendNote(() => ({ open_receipt: staysOpen ? { ...pending, shown: true } : null, review: null }));
  if (open?.id !== pending.id) return;
  const logs = [...new Set([...open.logs, host.log ?? []].flat())];
  const entry = withRequests(host, { ...open, logs, requests: null, ended_at: isoTime(Date.now()) });
  if ((entry.requests?.length ?? 0) < (open.requests?.length ?? 0)) return;
  const lastRequest = entry.requests?.at(-1)?.at ?? 0;
  amendEntry(host.home, { ...entry, ended_at: isoTime(Math.max(Date.parse(open.ended_at), lastRequest)) });
  if (!pending.shown) session.reply.notices.push(costLine(host, entry));
}

function costLine(host: HostRecords, entry: HistoryEntry): string {
  try {
    return receiptLine(receiptOf(entry, loadPrices(host.home)));
  } catch (error) {
    return `Cost: unknown. ${messageOf(error)}`;
  }
}
