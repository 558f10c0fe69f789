// Reads all of the hosts' logs, so that a report can give the saving as a share of the whole bill.

import { findLogs, noneSkipped, readLogs } from '../cost/estimate/scan.ts';
import { costOf, type PriceList, priceOf } from '../cost/prices.ts';
import { type Overview, overviewOf, reportOn, type WholeBill } from '../cost/report.ts';
import { localDay, parseSince } from '../cost/since.ts';
import type { ModelRequest } from '../model-request.ts';
import { isoTime, stayedSince } from '../store/history.ts';
import type { HostRecords } from './host.ts';
import type { Reported } from './receipts.ts';

async function readWholeBill(
  hosts: HostRecords[],
  runs: Reported[],
  since: number,
  prices: PriceList,
): Promise<WholeBill | null> {
  let [cost_usd, unpriced_requests, firstAt] = [0, 0, Infinity];
  const hostsWithLogs = new Set<string>();
  const addToBill = (request: ModelRequest): void => {
    const price = priceOf(prices, request.model);
    if (price) cost_usd += costOf(request, price);
    else unpriced_requests++;
    firstAt = Math.min(firstAt, request.at);
  };
  for (const host of hosts) {
    const [format, skipped] = [await host.logFormat(), noneSkipped()];
    for (const log of readLogs(format, findLogs(format.folders, skipped), { since, skipped }))
      for (const { request } of log.requests) {
        hostsWithLogs.add(host.name);
        addToBill(request);
      }
  }
  if (hostsWithLogs.size === 0) return null;
  for (const request of runs.flatMap(({ unlogged }) => unlogged)) if (request.at >= firstAt) addToBill(request);
  return { hosts: [...hostsWithLogs], since: isoTime(firstAt), cost_usd, unpriced_requests };
}

/**
 * Gathers the overview at the top of a report on `runs`, which are the runs since `from`. `isGivenByUser` says that the user
 * gave that time. Otherwise the whole bill begins on the day of prewalk's first record.
 */
export async function readOverview(
  hosts: HostRecords[],
  runs: Reported[],
  { from, isGivenByUser }: { from: number; isGivenByUser: boolean },
  prices: PriceList,
): Promise<Overview> {
  const stayed = hosts.flatMap(({ home }) => stayedSince(home, from));
  const times = [...runs.map(({ started_at }) => started_at), ...stayed.map(({ at }) => at)].map(Date.parse);
  if (times.length === 0) return overviewOf([], [], null);
  const since = isGivenByUser ? from : Math.max(from, parseSince(localDay(times.reduce((a, b) => Math.min(a, b)))));
  return overviewOf(reportOn(runs, prices).runs, stayed, await readWholeBill(hosts, runs, since, prices));
}
