// `prewalk doctor --live`: runs one small paid job and checks each step. Its output is meant to be pasted into a bug
// report, so keys and paths are redacted from everything that does not come from prewalk itself.
import { homedir, tmpdir } from 'node:os';
import { claudeLive } from '../../claude-code/src/headless/live.ts';
import { codexLive } from '../../codex/src/headless/live.ts';
import { version } from '../../package.json';
import { parseModel } from '../../shared/commands/values.ts';
import { configure } from '../../shared/config/presets.ts';
import { loadPrices, type PriceList } from '../../shared/cost/prices.ts';
import { type Check, renderChecks } from '../../shared/doctor/check.ts';
import { withoutInstall } from '../../shared/doctor/doctor.ts';
import { judgeLive, type LiveFindings } from '../../shared/doctor/live-checks.ts';
import { costOfAll, LIVE_LIMITS, liveEstimate } from '../../shared/doctor/live-job.ts';
import { redact, secretsIn } from '../../shared/doctor/redact.ts';
import { type LiveHost, type LiveJob, runLive } from '../../shared/headless/live.ts';
import type { ModelRequest } from '../../shared/model-request.ts';
import { canonicalModel } from '../../shared/models.ts';
import { messageOf, UserError } from '../../shared/system/errors.ts';
import { versionOf } from '../../shared/system/programs.ts';
import { dollars, grouped, lines, table } from '../../shared/text/display.ts';
import { currentProject, type HostName, packageRoot, programFor } from './hosts.ts';
import { optionsIn, type SettingArgs } from './run-options.ts';
import { abortOnInterrupt, EXIT, print, printJson, progress, userAgrees } from './terminal.ts';

export type LiveArgs = SettingArgs & { bin?: string; planner?: string; yes?: boolean; json?: boolean };

const LIVE_HOSTS = { claude: claudeLive, codex: codexLive };
const TOKENS = ['input', 'cache_write', 'cache_read', 'output'] as const;

interface Trial extends LiveJob {
  name: HostName;
  live: LiveHost;
  prices: PriceList;
  estimate: number | null;
}

interface Result {
  host: HostName;
  versions: Record<string, string | null>;
  front_end: string;
  planner: string;
  executor: string;
  route: string | null;
  checks: Check[];
  models: { model: string; requests: number; tokens: Record<string, number>; cost_usd: number | null }[];
  cost_usd: number | null;
}

const publishable = (text: string, secrets: string[] = []): string =>
  redact(text, { secrets: [...secrets, ...secretsIn(process.env)], folders: [homedir(), currentProject(), tmpdir()] });
const nameOf = (model: string): string => publishable(canonicalModel(model));
const priced = (cost: number | null): string => (cost === null ? 'no price' : dollars(cost));

/** Sets up one host's trial. It throws for every fault that can be found before anything is paid for. */
async function prepareTrial(name: HostName, args: LiveArgs): Promise<Trial> {
  const planner = args.planner ? parseModel(args.planner) : null;
  const options = {
    program: programFor(name, args.bin),
    project: currentProject(),
    hostArgs: [],
    planner,
    packageRoot: packageRoot(),
  };
  const live = LIVE_HOSTS[name](options);
  const { host } = live.launcher;
  const checks = await host.checks();
  // When this package's own copy of the plugin is used, the state of an installed copy does not matter.
  const isIrrelevant = ({ name: row }: Check): boolean =>
    live.plugin === 'packaged' && ['plugin', 'hooks trusted'].includes(row);
  const broken = withoutInstall(checks).find((check) => check.result === 'fail' && !isIrrelevant(check));
  if (broken) throw new UserError(`${broken.name}: ${broken.detail}. ${broken.fix}`);
  const { settings } = await configure(host, optionsIn(args), live.planner);
  if (settings.executor_provider || settings.handoff_mode === 'manual-model')
    throw new UserError('A preset with executor_provider or manual-model cannot be tried. Name another with --preset.');
  const { executor, refusal } = await host.support(settings.executor, settings);
  if (refusal) throw new UserError(refusal);
  const prices = loadPrices(host.home);
  const estimate = liveEstimate(prices, [live.planner, executor.resolved]);
  const isOverBudget = (requests: ModelRequest[]): boolean =>
    estimate !== null &&
    requests.reduce((sum, each) => sum + (costOfAll(prices, [each]) ?? 0), 0) > estimate * LIVE_LIMITS.costFactor;
  return { name, live, settings, executor, prices, estimate, isOverBudget };
}

function describeTrial({ name, live, executor, estimate }: Trial): string {
  const { ms, requests, costFactor } = LIVE_LIMITS;
  const cost =
    estimate === null
      ? 'about 200,000 tokens, most of them cached, at a price that is not listed'
      : `about $${estimate.toFixed(2)} at list prices`;
  const limit = estimate === null ? '' : `$${(estimate * costFactor).toFixed(2)}, `;
  return `${name}: ${nameOf(live.planner)} plans and reviews, and ${nameOf(executor.resolved)} finishes, for ${cost}. It is stopped past ${limit}${requests} requests or ${ms / 60_000} minutes.`;
}

function resultOf({ name, live, executor, prices }: Trial, findings: LiveFindings): Result {
  const requests = [...findings.requests, ...findings.unlogged];
  const models = [...new Set(requests.map(({ model }) => model))].map((model) => {
    const own = requests.filter((request) => request.model === model);
    const tokens = Object.fromEntries(TOKENS.map((kind) => [kind, own.reduce((sum, each) => sum + each[kind], 0)]));
    return { model: nameOf(model), requests: own.length, tokens, cost_usd: costOfAll(prices, own) };
  });
  const { platform, arch, versions } = process;
  return {
    host: name,
    versions: {
      prewalk: version,
      [name]: versionOf(live.launcher.options.program),
      node: `${versions.node} on ${platform} ${arch}`,
      plugin: live.pluginVersion,
    },
    front_end: live.frontEnd,
    planner: nameOf(findings.run?.planner ?? live.planner),
    executor: nameOf(executor.model),
    route: findings.run?.route ?? null,
    checks: judgeLive(findings).map((check) => ({ ...check, detail: publishable(check.detail, live.secrets) })),
    models,
    cost_usd: costOfAll(prices, requests),
  };
}

function renderResult({
  host,
  versions,
  front_end,
  planner,
  executor,
  route,
  checks,
  models,
  cost_usd,
}: Result): string {
  const rows = models.map((each) => [
    each.model,
    ...[each.requests, ...Object.values(each.tokens)].map(grouped),
    priced(each.cost_usd),
  ]);
  return lines(
    `${host}: ${renderChecks(checks)}`,
    `\nVersions: ${Object.entries(versions)
      .map((pair) => pair.join(' '))
      .join('; ')}`,
    `Tried: ${planner} to ${executor}, through ${front_end}, ${route ? `by the route ${route}` : 'with no handoff'}`,
    rows.length > 0 && table([['Model', 'Requests', 'Input', 'Cache write', 'Cache read', 'Output', 'Cost'], ...rows]),
    `Cost at list prices: ${cost_usd === null ? 'unknown' : dollars(cost_usd)}`,
  );
}

async function runTrials(names: HostName[], args: LiveArgs): Promise<number> {
  const trials: Trial[] = [];
  for (const name of names) {
    const refuse = (error: unknown): never => {
      throw new UserError(
        `${name}: ${messageOf(error)} Nothing was spent.${names.length > 1 ? ' --host tries one host alone.' : ''}`,
      );
    };
    trials.push(await prepareTrial(name, args).catch(refuse));
  }
  progress(
    lines(
      'This runs one small job and a follow-up in a throw-away project, on your own login.',
      ...trials.map(describeTrial),
    ),
  );
  if (!args.yes && !(process.stdin.isTTY && (await userAgrees('Run it?'))))
    throw new UserError('Nothing was spent. --yes skips the question, which needs a terminal.');

  const signal = abortOnInterrupt();
  const results: Result[] = [];
  for (const trial of trials) {
    progress(`Running it on ${trial.name}…`);
    const findings = await runLive(trial.live, trial, signal);
    if (signal.aborted) {
      progress('Interrupted. The throw-away project is gone.');
      return EXIT.interrupted;
    }
    results.push(resultOf(trial, findings));
  }
  if (args.json) printJson({ hosts: results });
  else print(results.map(renderResult).join('\n\n'));
  return results.some(({ checks }) => checks.some(({ result }) => result === 'fail')) ? EXIT.failedCheck : EXIT.ok;
}

export const doctorLive = (names: HostName[], args: LiveArgs): Promise<number> =>
  runTrials(names, args).catch((error: unknown) => {
    const message = publishable(messageOf(error));
    throw new UserError(lines(message, message.includes('<path>') && 'Without --live, the doctor names the files.'));
  });
