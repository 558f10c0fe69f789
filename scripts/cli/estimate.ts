// `prewalk estimate`: works out from the hosts' own logs what automatic mode would have saved.
import { claudeLogs } from '../../claude-code/src/logs/usage.ts';
import { executorsFor } from '../../codex/src/catalog.ts';
import { DEFAULT_EXECUTORS } from '../../codex/src/features.ts';
import { codexLogs, usualPlanner } from '../../codex/src/logs/usage.ts';
import { DEFAULT_SETTINGS } from '../../shared/config/defaults.ts';
import { configure } from '../../shared/config/presets.ts';
import { executorsOf, type HostLogs, talliesOf } from '../../shared/cost/estimate/estimate.ts';
import { renderEstimate } from '../../shared/cost/estimate/render.ts';
import { changedSince, findLogs, noneSkipped } from '../../shared/cost/estimate/scan.ts';
import { type Estimate, summaryOf } from '../../shared/cost/estimate/summary.ts';
import { loadPrices, makeNewestModelFinder, newestOfFamily, type PriceList } from '../../shared/cost/prices.ts';
import { parseSince } from '../../shared/cost/since.ts';
import { likelyVendorOf } from '../../shared/models.ts';
import { priceFile } from '../../shared/store/paths.ts';
import { grouped } from '../../shared/text/display.ts';
import { currentProject, HOST_NAMES, HOSTS, type HostName } from './hosts.ts';
import { EXIT, print, printJson, progress } from './terminal.ts';

const PROGRESS_EVERY_MS = 2000;
const MEGABYTE = 1 << 20;

const HOST_FACTS = {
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

type FoundLogs = Pick<HostLogs, 'format' | 'files'> & { host: HostName };

const hostOfVendor = (model: string): HostName | undefined =>
  HOST_NAMES.find((name) => HOST_FACTS[name].vendor === likelyVendorOf(model));

/**
 * Returns the other executors to compare: the newest of each of the host's families, and those that the user priced.
 */
function rivalsOn(host: HostName, prices: PriceList, home: string): string[] {
  const own = [...prices].filter(
    ([model, { source }]) => source === priceFile(home) && (hostOfVendor(model) ?? host) === host,
  );
  return [
    ...HOST_FACTS[host].families.flatMap((family) => newestOfFamily(prices, family) ?? []),
    ...own.map(([model]) => model),
  ];
}

/**
 * Adds the executor, prices and settings with which a host's logs are replayed. `into` overrides the user's executor.
 */
async function addSettings(found: FoundLogs, into: string | undefined, since: number): Promise<HostLogs> {
  const host = HOSTS[found.host].host(currentProject());
  const prices = loadPrices(host.home);
  // The project's presets are ignored, since the logs cover every project. The default executor is chosen here, since
  // the host's own method would start Codex to ask for its catalog.
  const presets = Object.assign(host, {
    projectPresetFile: null,
    defaultExecutor: async () => {
      if (found.host === 'claude') return HOST_FACTS.claude.executor;
      const planner = usualPlanner(changedSince(found.files, since));
      return executorsFor(planner && makeNewestModelFinder(prices)(planner))[0];
    },
  });
  const configured = configure(presets, {}).then(({ settings }) => settings);
  // Faulty presets are an error only when they are needed to name the executor.
  const settings = await (into === undefined
    ? configured
    : configured.catch(() => ({ ...DEFAULT_SETTINGS, executor: { model: into } })));
  return {
    ...found,
    prices,
    executor: into ?? settings.executor.model,
    route: settings.handoff_mode === 'manual-model' ? 'manual-model' : 'spawn',
    plannerLaunches: HOST_FACTS[found.host].plannerLaunches,
    review: settings.review,
    delegate: settings.delegate,
    rivals: rivalsOn(found.host, prices, host.home),
  };
}

/**
 * Returns a function to call with the size of each piece read. Now and then it tells the user how far the scan has got.
 */
function makeProgressReporter(totalBytes: number): (bytes: number) => void {
  let [read, nextAt] = [0, Date.now() + PROGRESS_EVERY_MS];
  return (bytes) => {
    read += bytes;
    if (Date.now() < nextAt) return;
    nextAt = Date.now() + PROGRESS_EVERY_MS;
    progress(`Read ${grouped(read / MEGABYTE)} of ${grouped(totalBytes / MEGABYTE)} MB of logs.`);
  };
}

/** Returns the executor for one host's logs, or undefined to leave it to the user's presets. */
function executorFor(logs: FoundLogs, all: FoundLogs[], into: string | undefined): string | undefined {
  const used = all.filter(({ files }) => files.length > 0);
  if (used.length > 0 && !used.includes(logs)) return HOST_FACTS[logs.host].executor;
  // A vendor's model is meant for that vendor's host, if it has logs. The other host then keeps its own executor.
  const meant = used.find(({ host }) => host === hostOfVendor(into ?? ''));
  return meant && meant !== logs ? undefined : into;
}

export async function estimate(args: {
  host?: HostName;
  since?: string;
  into?: string;
  json?: boolean;
}): Promise<number> {
  const since = args.since === undefined ? null : parseSince(args.since);
  const skipped = noneSkipped();
  const found = (args.host ? [args.host] : HOST_NAMES).map((host): FoundLogs => {
    const format = HOST_FACTS[host].format();
    return { host, format, files: findLogs(format.folders, skipped) };
  });
  const hosts = await Promise.all(
    found.map((logs) => addSettings(logs, executorFor(logs, found, args.into), since ?? 0)),
  );
  // This throws for an executor with no price, before the long scan begins.
  hosts.forEach(executorsOf);
  const files = hosts.flatMap((logs) => changedSince(logs.files, since ?? 0));
  const scanning = {
    since: since ?? 0,
    skipped,
    onBytes: makeProgressReporter(files.reduce((sum, { bytes }) => sum + bytes, 0)),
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
