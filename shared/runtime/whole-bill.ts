import { shiftAt } from '../cost/costed-run.ts';
import { type Glance, glanceAt, type WholeBill } from '../cost/glance.ts';
import { costOf, type PriceList, priceOf } from '../cost/prices.ts';
import { reportOn } from '../cost/report.ts';
import { localDay, sinceTime } from '../cost/since.ts';
import { readLogs } from '../estimate/estimate.ts';
import { logsIn, noneSkipped } from '../estimate/scan.ts';
import type { ModelRequest } from '../model-request.ts';
import { isoTime } from '../store/history.ts';
import { stayedSince } from '../store/stayed.ts';
import type { HostRecords } from './host.ts';
import type { Reported } from './receipts.ts';

async function wholeBill(
  hosts: HostRecords[],
  runs: Reported[],
  since: number,
  prices: PriceList,
): Promise<WholeBill | null> {
  let [cost_usd, unpriced_requests, firstAt] = [0, 0, Infinity];
  const logging = new Set<string>();
  const add = (request: ModelRequest): void => {
    const price = priceOf(prices, request.model);
    if (price) cost_usd += costOf(request, price);
    else unpriced_requests++;
    firstAt = Math.min(firstAt, request.at);
  };
  for (const host of hosts) {
    const [format, skipped] = [await host.logFormat(), noneSkipped()];
    readLogs({ format, files: logsIn(format.folders, skipped) }, { since, skipped, onBytes() {} }, () => ({
      prompt() {},
      request({ request }) {
        logging.add(host.name);
        add(request);
      },
    }));
  }
  if (logging.size === 0) return null;
  // A review outside the conversation is in no log.
  for (const run of runs) run.requests?.filter(({ at }) => at >= firstAt && shiftAt(run, at)?.alone).forEach(add);
  return { hosts: [...logging], since: isoTime(firstAt), cost_usd, unpriced_requests };
}

/** `runs` are those since `from`. With no `since` of the user's, the bill begins on the day of prewalk's first record. */
export async function glanceOver(
  hosts: HostRecords[],
  runs: Reported[],
  { from, isUsers }: { from: number; isUsers: boolean },
  prices: PriceList,
): Promise<Glance> {
  const stayed = hosts.flatMap(({ home }) => stayedSince(home, from));
  const times = [...runs.map(({ started_at }) => started_at), ...stayed.map(({ at }) => at)].map(Date.parse);
  if (times.length === 0) return glanceAt([], [], null);
  const since = isUsers ? from : Math.max(from, sinceTime(localDay(times.reduce((a, b) => Math.min(a, b)))));
  return glanceAt(reportOn(runs, prices).runs, stayed, await wholeBill(hosts, runs, since, prices));
}
