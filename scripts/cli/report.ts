import * as z from 'zod/mini';
import { loadPrices } from '../../shared/cost/prices.ts';
import { renderReport, reportOn } from '../../shared/cost/report.ts';
import { UserError } from '../../shared/errors.ts';
import { withRequests } from '../../shared/session/receipts.ts';
import { readHistory } from '../../shared/store/history.ts';
import { clip } from '../../shared/text/display.ts';
import { currentProject, HOSTS, type HostName, hostsInUse } from './hosts.ts';
import { EXIT, print, printJson } from './terminal.ts';

/** A bare date is the start of that day where the user is. */
function startOf(since: string): number {
  if (z.iso.date().safeParse(since).success) return Date.parse(`${since}T00:00`);
  if (z.iso.datetime({ local: true, offset: true }).safeParse(since).success) return Date.parse(since);
  throw new UserError(`--since takes a date as YYYY-MM-DD, or an ISO time, not "${clip(since, 40)}".`);
}

export function report(args: { host?: HostName; since?: string; json?: boolean }): number {
  const from = args.since === undefined ? 0 : startOf(args.since);
  const hosts = hostsInUse(args.host).map((name) => HOSTS[name].host(currentProject()));
  const entries = hosts.flatMap((host) =>
    readHistory(host.home)
      .filter((entry) => Date.parse(entry.ended_at) >= from)
      .map((entry) => ({ ...withRequests(host, entry), host: host.name })),
  );
  const prices = loadPrices(...hosts.map(({ home }) => home));
  const result = reportOn(
    entries.sort((a, b) => a.started_at.localeCompare(b.started_at)),
    prices,
  );
  if (args.json) printJson(result);
  else print(renderReport(result));
  return EXIT.ok;
}
