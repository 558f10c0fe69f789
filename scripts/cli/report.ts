// `prewalk report`: shows what the recorded runs cost and saved.
import { loadPrices } from '../../shared/cost/prices.ts';
import { type Grouping, groupsOf, reportOn } from '../../shared/cost/report.ts';
import { renderReport } from '../../shared/cost/report-text.ts';
import { parseSince } from '../../shared/cost/since.ts';
import { runsSince } from '../../shared/runtime/receipts.ts';
import { readOverview } from '../../shared/runtime/whole-bill.ts';
import { currentProject, HOSTS, type HostName, hostsInUse } from './hosts.ts';
import { EXIT, print, printJson } from './terminal.ts';

export async function report(args: {
  host?: HostName;
  since?: string;
  by?: Grouping;
  json?: boolean;
}): Promise<number> {
  const from = args.since === undefined ? 0 : parseSince(args.since);
  const hosts = hostsInUse(args.host).map((name) => HOSTS[name].host(currentProject()));
  const entries = hosts.flatMap((host) => runsSince(host, from).map((run) => ({ ...run, host: host.name })));
  const prices = loadPrices(...hosts.map(({ home }) => home));
  const result = reportOn(
    entries.sort((a, b) => a.started_at.localeCompare(b.started_at)),
    prices,
  );
  const overview = await readOverview(hosts, entries, { from, isGivenByUser: args.since !== undefined }, prices);
  if (args.json) printJson({ ...result, ...overview, ...(args.by && { groups: groupsOf(result.runs, args.by) }) });
  else print(renderReport(result, args.by, overview));
  return EXIT.ok;
}
