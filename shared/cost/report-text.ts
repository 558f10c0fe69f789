// The text of `prewalk report` and `pw-report`.
import type { Stayed } from '../store/history.ts';
import { clip, count, dollars, duration, grouped, lines, table } from '../text/display.ts';
import { describeOutcome, isFinished, isUndone } from './costed-run.ts';
import { bar, hostTitle, percent, savingOrLoss, shortFolder } from './figures.ts';
import { describeSaving, type ModelTotal, type Receipt, sumOrNull, withRescues } from './receipt.ts';
import type { Grouping } from './report.ts';
import { type Group, groupsOf, type Overview, type PricedRun, RESULTS, type Report, type RunResult } from './report.ts';
import { localDay } from './since.ts';

const RUNS_SHOWN = 10;

const WHY_STAYED: Record<Stayed['reason'], string> = {
  no_plan: 'had no plan',
  would_not_pay: 'would not pay',
  kept_by_rule: 'kept by a rule',
};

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
      `${[describeOutcome(run), run.routine && 'routine', isUndone(run) && 'undone'].filter(Boolean).join(', ')}${withRescues(run)}: ${clip(run.task, 60)}`,
    ].join('  '),
  );
}

function groupTable(title: string, groups: Group[]): string {
  const dearest = Math.max(...groups.map(({ cost_usd }) => cost_usd ?? 0));
  const rows = groups.map(({ name, runs, cost_usd, estimated_saving_usd: saving }) => [
    shortFolder(name),
    grouped(runs),
    cost_usd === null ? 'unknown' : dollars(cost_usd),
    saving === null ? '-' : savingOrLoss(saving),
    bar(cost_usd ?? 0, dearest),
  ]);
  return table([[title, 'runs', 'cost', 'est. saving', 'by cost'], ...rows]);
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
    ...(by ? [groupTable(by, groupsOf(runs, by))] : runLines(runs.slice(-RUNS_SHOWN))),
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
    describeSaving(total),
    sources.size > 0 && `List prices, from ${[...sources].join('; ')}.`,
  );
}

function shareLines(bill: NonNullable<Overview['bill']>): string {
  const { cost_usd, estimated_saving_usd: saving, unpriced_requests: unpriced } = bill;
  const since = `since ${localDay(Date.parse(bill.since))}`;
  const all = `every request in the logs of ${bill.hosts.map(hostTitle).join(' and ')}, in a run or not`;
  const share = `${saving < 0 ? 'Lost' : 'Saved'} about ${percent(bill.saving_share, 1)} of the whole bill ${since}`;
  return lines(
    saving === 0
      ? `Saved nothing of the whole bill ${since}: ${dollars(cost_usd)}.`
      : `${share}: ${dollars(cost_usd)} in place of an estimated ${dollars(cost_usd + saving)}.`,
    `The whole bill is ${all}, at list prices${unpriced > 0 ? `, but for ${count(unpriced, 'request')} with no price` : ''}.`,
  );
}

function stayedLine(stayed: Overview['stayed']): string | false {
  const reasons = (Object.keys(stayed) as Stayed['reason'][]).filter((reason) => stayed[reason] > 0);
  const jobs = reasons.reduce((sum, reason) => sum + stayed[reason], 0);
  const why = reasons.map((reason) => `${grouped(stayed[reason])} ${WHY_STAYED[reason]}`).join(', ');
  return jobs > 0 && `${count(jobs, 'job')} stayed on the planner: ${why}.`;
}

function executorTable(executors: Overview['executors']): string {
  const results = RESULTS.filter((result) => result !== 'other' || executors.some(({ other }) => other > 0));
  const title = (result: RunResult): string => (result === 'other' ? 'no verdict' : result.replaceAll('_', ' '));
  const cell = (row: Overview['executors'][number], result: RunResult): string =>
    `${grouped(row[result])}${result === 'accepted_at_once' ? ` (${percent(row[result], row.runs)})` : ''}`;
  return table([
    ['executor', 'runs', ...results.map(title)],
    ...executors.map((row) => [
      clip(row.executor, 40),
      grouped(row.runs),
      ...results.map((result) => cell(row, result)),
    ]),
  ]);
}

function renderOverview({ bill, stayed, kinds, executors }: Overview): string {
  const paragraphs = [
    lines(bill && shareLines(bill), stayedLine(stayed)),
    kinds.some(({ name }) => name === 'routine_work') &&
      groupTable(
        'kind of work',
        kinds.map((kind) => ({ ...kind, name: kind.name.replace('_', ' ') })),
      ),
    executors.length > 0 && executorTable(executors),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

export function renderReport(report: Report, by?: Grouping, overview?: Overview): string {
  return [overview && renderOverview(overview), renderRuns(report, by)].filter(Boolean).join('\n\n');
}
