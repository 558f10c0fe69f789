import { clip, count, dollars, duration, grouped, lines, table } from '../text/display.ts';
import { type CostedRun, describeOutcome, isFinished, isUndone } from './costed-run.ts';
import { bar, savingOrLoss, shortFolder } from './figures.ts';
import { type Glance, renderGlance } from './glance.ts';
import { type Grouping, groupsOf, type PricedRun, plannerOnlyTotal, returnTotal } from './groups.ts';
import type { PriceList } from './prices.ts';
import {
  comparison,
  type ModelTotal,
  type Receipt,
  receiptOf,
  sumOrNull,
  totalsOf,
  withRescues,
  withSaving,
} from './receipt.ts';
import { localDay } from './since.ts';

export interface Report {
  /** Each also keeps the other facts of the entry that it was made from. */
  runs: PricedRun[];
  total: Receipt;
}

type Entry = CostedRun & { packet?: unknown; logs?: unknown; schema_version?: unknown };

const RUNS_SHOWN = 10;

export function reportOn(entries: Entry[], prices: PriceList): Report {
  const runs = entries.map((entry) => {
    const { requests: _requests, packet: _packet, logs: _logs, schema_version: _version, ...facts } = entry;
    return { ...facts, ...receiptOf(entry, prices) };
  });
  const requests = entries.flatMap((entry) => entry.requests ?? []);
  const rescues = runs.reduce((sum, run) => sum + run.rescues, 0);
  return { runs, total: withSaving(totalsOf(requests, prices), plannerOnlyTotal(runs), returnTotal(runs), rescues) };
}

function modelTable({ models, cost_usd }: Receipt): string {
  const tokens = (total: ModelTotal): number =>
    total.input_tokens + total.cache_write_tokens + total.cache_read_tokens + total.output_tokens;
  const weight = (total: ModelTotal): number => (cost_usd ? (total.cost_usd ?? 0) : tokens(total));
  const whole = models.reduce((sum, total) => sum + weight(total), 0);
  const rows = models.map((total) => [
    clip(total.model, 40),
    ...[total.requests, total.input_tokens, total.cache_write_tokens, total.cache_read_tokens, total.output_tokens].map(
      grouped,
    ),
    duration(total.seconds * 1000),
    total.cost_usd === null ? 'unpriced' : dollars(total.cost_usd),
    bar(weight(total), whole),
  ]);
  const split = cost_usd ? 'by cost' : 'by tokens';
  return table([['model', 'requests', 'input', 'cache write', 'cache read', 'output', 'time', 'cost', split], ...rows]);
}

function runLines(runs: PricedRun[]): string[] {
  const costs = runs.map((run) => (run.cost_usd === null ? (run.models[0] ? 'unpriced' : '-') : dollars(run.cost_usd)));
  const projects = runs.map(({ project }) => shortFolder(project ?? '-'));
  const widest = (cells: string[]): number => Math.max(...cells.map((cell) => cell.length));
  return runs.map((run, row) =>
    [
      localDay(Date.parse(run.started_at)),
      costs[row]?.padStart(widest(costs)),
      projects[row]?.padEnd(widest(projects)),
      `${[describeOutcome(run), run.route, isUndone(run) && 'undone'].filter(Boolean).join(', ')}${withRescues(run)}: ${clip(run.task, 60)}`,
    ].join('  '),
  );
}

function groupTable(runs: PricedRun[], by: Grouping): string {
  const groups = groupsOf(runs, by);
  const dearest = Math.max(...groups.map(({ cost_usd }) => cost_usd ?? 0));
  const rows = groups.map(({ name, runs, cost_usd, estimated_saving_usd: saving }) => [
    shortFolder(name),
    grouped(runs),
    cost_usd === null ? 'unknown' : dollars(cost_usd),
    saving === null ? '-' : savingOrLoss(saving),
    bar(cost_usd ?? 0, dearest),
  ]);
  return table([[by, 'runs', 'cost', 'est. saving', 'by cost'], ...rows]);
}

function unfinishedLine(runs: PricedRun[]): string | null {
  const dropped = runs.filter((run) => (!isFinished(run) || isUndone(run)) && run.models.length > 0);
  if (dropped.length === 0) return null;
  if (runs.length === 1)
    return `No saving is claimed for a run that ${dropped.some(isUndone) ? 'was undone' : 'has not finished'}.`;
  const spend = sumOrNull(dropped.map(({ cost_usd }) => cost_usd));
  const amount = spend === null ? '' : `${dollars(spend)} for `;
  return `That includes ${amount}${count(dropped.length, 'run')} abandoned${dropped.some(isUndone) ? ', undone' : ''} or unfinished, with no saving claimed.`;
}

function renderRuns({ runs, total }: Report, by?: Grouping): string {
  if (runs.length === 0) return 'No run to report on.';
  const latest = !by && runs.length > RUNS_SHOWN ? `; the latest ${RUNS_SHOWN}:` : '';
  const heading = lines(
    runs.length > 1 && `${count(runs.length, 'run')}${latest}`,
    ...(by ? [groupTable(runs, by)] : runLines(runs.slice(-RUNS_SHOWN))),
  );
  if (total.models.length === 0) return lines(heading, "The host's logs show no request.");
  const sources = new Set(total.models.flatMap(({ price_source }) => price_source ?? []));
  return lines(
    heading,
    modelTable(total),
    total.cost_usd === null
      ? 'No total: give unpriced models a price in prewalk-prices.json.'
      : `Total: ${dollars(total.cost_usd)}${withRescues(total)}.`,
    unfinishedLine(runs),
    comparison(total),
    sources.size > 0 && `List prices, from ${[...sources].join('; ')}.`,
  );
}

export function renderReport(report: Report, by?: Grouping, glance?: Glance): string {
  return [glance && renderGlance(glance), renderRuns(report, by)].filter(Boolean).join('\n\n');
}
