// The command pw-report, which shows what runs cost and saved.

import { loadPrices } from '../cost/prices.ts';
import { reportOn } from '../cost/report.ts';
import { renderReport } from '../cost/report-text.ts';
import { parseSince } from '../cost/since.ts';
import type { Dispatcher } from '../runtime/dispatcher.ts';
import { type Reported, reportUnfinishedRun, runsSince, withLoggedCosts } from '../runtime/receipts.ts';
import { readOverview } from '../runtime/whole-bill.ts';
import { lastEntry } from '../store/history.ts';

/** The overview covers 30 days, because a hook has limited time to read the logs. */
const OVERVIEW_MS = 30 * 24 * 3_600_000;

function latestRun({ host, id, run }: Dispatcher): Reported[] {
  if (run) return [reportUnfinishedRun(host, id, run)];
  const entry = lastEntry(host.home, id) ?? lastEntry(host.home, null);
  return entry ? [withLoggedCosts(host, entry)] : [];
}

/** Reports on the runs since a date. With no date, it gives an overview of the last 30 days and the latest run in full. */
export async function showReport(dispatcher: Dispatcher, since: string | undefined): Promise<string> {
  const { host } = dispatcher;
  const isGivenByUser = since !== undefined;
  const from = isGivenByUser ? parseSince(since) : Date.now() - OVERVIEW_MS;
  const [runs, prices] = [runsSince(host, from), loadPrices(host.home)];
  const overview = await readOverview([host], runs, { from, isGivenByUser }, prices);
  return renderReport(reportOn(isGivenByUser ? runs : latestRun(dispatcher), prices), undefined, overview);
}
