import { describeOutcome, type HistoryEntry } from '../store/history.ts';
import { clip, count, dollars, duration, grouped, lines, table } from '../text/display.ts';
import type { PriceList } from './prices.ts';
import { comparison, type ModelTotal, type Receipt, receiptOf, sumOrNull, totalsOf, withSaving } from './receipt.ts';

export type RunReport = Omit<HistoryEntry, 'requests' | 'packet' | 'logs' | 'schema_version'> & Receipt;

export interface Report {
  runs: RunReport[];
  total: Receipt;
}

const BAR_WIDTH = 10;

export function reportOn(entries: HistoryEntry[], prices: PriceList): Report {
  const runs = entries.map((entry) => {
    const { requests: _requests, packet: _packet, logs: _logs, schema_version: _version, ...facts } = entry;
    return { ...facts, ...receiptOf(entry, prices) };
  });
  // A run with no handoff was the planner alone, so it weighs the same on both sides.
  const estimates = runs
    .filter((run) => run.models.length > 0)
    .map((run) => (run.handed_off_at ? run.planner_only_estimate_usd : run.cost_usd));
  const models = totalsOf(
    entries.flatMap((entry) => entry.requests ?? []),
    prices,
  );
  return { runs, total: withSaving(models, runs.some((run) => run.handed_off_at) ? sumOrNull(estimates) : null) };
}

function modelTable({ models, cost_usd }: Receipt): string {
  const tokens = (total: ModelTotal): number =>
    total.input_tokens + total.cache_write_tokens + total.cache_read_tokens + total.output_tokens;
  const weight = (total: ModelTotal): number => (cost_usd ? (total.cost_usd ?? 0) : tokens(total));
  const whole = models.reduce((sum, total) => sum + weight(total), 0) || 1;
  const rows = models.map((total) => [
    clip(total.model, 40),
    ...[total.requests, total.input_tokens, total.cache_write_tokens, total.cache_read_tokens, total.output_tokens].map(
      grouped,
    ),
    duration(total.seconds * 1000),
    total.cost_usd === null ? 'unpriced' : dollars(total.cost_usd),
    '█'.repeat(Math.round((weight(total) / whole) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░'),
  ]);
  const split = cost_usd ? 'by cost' : 'by tokens';
  return table([['model', 'requests', 'input', 'cache write', 'cache read', 'output', 'time', 'cost', split], ...rows]);
}

function runLine(run: RunReport): string {
  const result = [describeOutcome(run), run.route].filter(Boolean).join(', ');
  return `${run.started_at.slice(0, 10)} ${result}: ${clip(run.task, 60)}`;
}

export function renderReport({ runs, total }: Report): string {
  if (runs.length === 0) return 'No finished run to report on.';
  const heading = runs.length === 1 ? runs.map(runLine) : [count(runs.length, 'run'), ...runs.slice(-10).map(runLine)];
  if (total.models.length === 0) return lines(...heading, "The host's logs show no request.");
  const sources = new Set(total.models.flatMap(({ price_source }) => price_source ?? []));
  return lines(
    ...heading,
    modelTable(total),
    total.cost_usd === null
      ? 'No total: give unpriced models a price in prewalk-prices.json.'
      : `Total: ${dollars(total.cost_usd)}.`,
    comparison(total),
    sources.size > 0 && `List prices, from ${[...sources].join('; ')}.`,
  );
}
