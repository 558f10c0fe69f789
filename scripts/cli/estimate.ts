// `prewalk estimate`: what automatic mode would have saved on the hosts' own logs.
import { claudeLogs } from '../../claude-code/src/logs/usage.ts';
import { executorsFor } from '../../codex/src/catalog.ts';
import { DEFAULT_EXECUTORS } from '../../codex/src/features.ts';
import { codexLogs, usualPlanner } from '../../codex/src/logs/usage.ts';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { configure } from '../../shared/config/presets.ts';
import { executorsOf, type HostLogs, talliesOf } from '../../shared/cost/estimate/estimate.ts';
import { renderEstimate } from '../../shared/cost/estimate/render.ts';
import { changedSince, logsIn, noneSkipped } from '../../shared/cost/estimate/scan.ts';
import { type Estimate, summaryOf } from '../../shared/cost/estimate/summary.ts';
import { loadPrices, newestOfFamily, type PriceList, todaysModels } from '../../shared/cost/prices.ts';
import { sinceTime } from '../../shared/cost/since.ts';
import { likelyVendorOf } from '../../shared/models.ts';
import { priceFile } from '../../shared/store/paths.ts';
import { grouped } from '../../shared/text/display.ts';
import { currentProject, HOST_NAMES, HOSTS, type HostName } from './hosts.ts';
import { EXIT, print, printJson, progress } from './terminal.ts';

const PROGRESS_EVERY_MS = 2000;
const MEGABYTE = 1 << 20;

const LOGS = {
  claude: {
    format: claudeLogs,
    executor: 'haiku',
    families: ['haiku', 'sonnet', 'opus'],
    vendor: 'anthropic',
    plannerLaunches: false,
  },
  codex: {
    format: codexLogs,
    executor: DEFAULT_EXECUTORS[0],
    families: ['luna', 'terra', 'sol'],
    vendor: 'openai',
    plannerLaunches: true,
  },
};

type Found = Pick<HostLogs, 'format' | 'files'> & { host: HostName };

const ownerOf = (model: string): HostName | undefined =>
  HOST_NAMES.find((name) => LOGS[name].vendor === likelyVendorOf(model));

/** The newest model of each of the host's families, and those that the user priced. */
function rivalsOn(host: HostName, prices: PriceList, home: string): string[] {
  const own = [...prices].filter(
    ([model, { source }]) => source === priceFile(home) && (ownerOf(model) ?? host) === host,
  );
  return [
    ...LOGS[host].families.flatMap((family) => newestOfFamily(prices, family) ?? []),
    ...own.map(([model]) => model),
  ];
}

async function withExecutor(found: Found, into: string | undefined, since: number): Promise<HostLogs> {
  const host = HOSTS[found.host].host(currentProject());
  const prices = loadPrices(host.home);
  // Codex's own default would start Codex to ask for its catalog, and the logs are of every project.
  const presets = Object.assign(host, {
    projectPresetFile: null,
    defaultExecutor: async () => {
      if (found.host === 'claude') return LOGS.claude.executor;
      const planner = usualPlanner(changedSince(found.files, since));
      return executorsFor(planner && todaysModels(prices)(planner))[0];
    },
  });
  const configured = configure(presets, {}).then(({ settings }) => settings);
  // Faulty presets are in nobody's way where the executor is named.
  const settings = await (into === undefined
    ? configured
    : configured.catch(() => ({ ...DEFAULT_SETTINGS, executor: { model: into } })));
  return {
    ...found,
    prices,
    executor: into ?? settings.executor.model,
    route: settings.handoff_mode === 'manual-model' ? 'manual-model' : 'spawn',
    plannerLaunches: LOGS[found.host].plannerLaunches,
    review: settings.review,
    delegate: settings.delegate,
    rivals: rivalsOn(found.host, prices, host.home),
  };
}

/** Makes a function that hears of each piece read, and now and then tells the user how far the scan is. */
function progressOver(totalBytes: number): (bytes: number) => void {
  let [read, nextAt] = [0, Date.now() + PROGRESS_EVERY_MS];
  return (bytes) => {
    read += bytes;
    if (Date.now() < nextAt) return;
    nextAt = Date.now() + PROGRESS_EVERY_MS;
    progress(`Read ${grouped(read / MEGABYTE)} of ${grouped(totalBytes / MEGABYTE)} MB of logs.`);
  };
}

export async function estimate(args: {
  host?: HostName;
  since?: string;
  into?: string;
  json?: boolean;
}): Promise<number> {
  const since = args.since === undefined ? null : sinceTime(args.since);
  const skipped = noneSkipped();
  const found = (args.host ? [args.host] : HOST_NAMES).map((host): Found => {
    const format = LOGS[host].format();
    return { host, format, files: logsIn(format.folders, skipped) };
  });
  // One vendor's model is meant for that vendor's host, if it has logs. The other host keeps its own executor.
  const meant = found.find(({ host, files }) => files.length > 0 && host === ownerOf(args.into ?? ''));
  const anyLogs = found.some(({ files }) => files.length > 0);
  const hosts = await Promise.all(
    found.map((one) => {
      const isUnused = anyLogs && one.files.length === 0;
      return withExecutor(
        one,
        isUnused ? LOGS[one.host].executor : meant && meant !== one ? undefined : args.into,
        since ?? 0,
      );
    }),
  );
  // An executor with no price is refused before the long part.
  hosts.forEach(executorsOf);
  const files = hosts.flatMap((logs) => changedSince(logs.files, since ?? 0));
  const scanning = {
    since: since ?? 0,
    skipped,
    onBytes: progressOver(files.reduce((sum, { bytes }) => sum + bytes, 0)),
  };
  const tallied = hosts.map((logs) => ({ ...logs, ...talliesOf(logs, scanning) }));
  const summaryAt = (prices: 'logged' | 'today'): Estimate =>
    summaryOf(
      tallied.map((logs) => ({ ...logs, tally: logs[prices] })),
      since,
      skipped,
    );
  const [logged, today] = [summaryAt('logged'), summaryAt('today')];
  if (!args.json) print(renderEstimate(today, logged));
  else {
    if (logged.hosts.length === 0) progress(renderEstimate(today, logged));
    printJson({ ...logged, today: { actual_usd: today.actual_usd, estimate_usd: today.estimate_usd } });
  }
  return EXIT.ok;
}
