// Writes the text of `prewalk report` and `pw-report`.

import type { Stayed } from '../store/history.ts';
import { clip, count, dollars, duration, grouped, lines, table } from '../text/display.ts';
import { describeOutcome, isFinished, isUndone } from './costed-run.ts';
import {
  bar,
  formatParts,
  formatSaving,
  hostTitle,
  isAboutTheSame,
  percent,
  roundToCent,
  shortFolder,
  sum,
} from './figures.ts';
import { describeSaving, type ModelTotal, type Receipt, sumOrNull, withRescues } from './receipt.ts';
import {
  type BillWithSaving,
  type Group,
  type Grouping,
  groupsOf,
  type Overview,
  type PricedRun,
  RESULTS,
  type Report,
  type RunResult,
} from './report.ts';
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
  const whole = sum(models, weight);
  const costs = formatParts(models.map((total) => total.cost_usd));
  const rows = models.map((total, row) => [
    clip(total.model, 40),
    grouped(total.requests),
    grouped(total.input_tokens),
    grouped(total.cache_write_tokens),
    grouped(total.cache_read_tokens),
    grouped(total.output_tokens),
    duration(total.seconds * 1000),
    costs[row] ?? 'unpriced',
    bar(weight(total), whole),
  ]);
  const split = cost_usd ? 'by cost' : 'by tokens';
  return table([['model', 'requests', 'input', 'cache write', 'cache read', 'output', 'time', 'cost', split], ...rows]);
}

/** Writes words such as "complete, verified, routine, with 1 rescue: Add a page". */
function describeRun(run: PricedRun): string {
  const labels = [describeOutcome(run), run.routine && 'routine', isUndone(run) && 'undone'].filter(Boolean);
  return `${labels.join(', ')}${withRescues(run)}: ${clip(run.task, 60)}`;
}

function runLines(runs: PricedRun[]): string[] {
  const amounts = formatParts(runs.map(({ cost_usd }) => cost_usd));
  const costs = runs.map(({ models }, row) => amounts[row] ?? (models.length > 0 ? 'unpriced' : '-'));
  const projects = runs.map(({ project }) => shortFolder(project ?? '-'));
  const widest = (cells: string[]): number => Math.max(...cells.map((cell) => cell.length));
  return runs.map((run, row) =>
    [
      localDay(Date.parse(run.started_at)),
      costs[row]?.padStart(widest(costs)),
      projects[row]?.padEnd(widest(projects)),
      describeRun(run),
    ].join('  '),
  );
}

function groupTable(title: string, groups: Group[]): string {
  const dearest = Math.max(...groups.map(({ cost_usd }) => cost_usd ?? 0));
  const costs = formatParts(groups.map(({ cost_usd }) => cost_usd));
  const rows = groups.map(({ name, runs, cost_usd, estimated_saving_usd: saving }, row) => [
    shortFolder(name),
    grouped(runs),
    costs[row] ?? 'unknown',
    saving === null ? '-' : formatSaving(saving, (cost_usd ?? 0) + saving),
    bar(cost_usd ?? 0, dearest),
  ]);
  return table([[title, 'runs', 'cost', 'est. saving', 'by cost'], ...rows]);
}

/** Says how much of the total went on runs that claim no saving, because they were dropped or undone. */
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

/** Says how the saving compares with everything that the user has spent on the hosts. */
function describeShare({ cost_usd, estimated_saving_usd, since }: BillWithSaving): string {
  const bill = `whole bill since ${localDay(Date.parse(since))}`;
  if (estimated_saving_usd === 0) return `Saved nothing of the ${bill}: ${dollars(cost_usd)}.`;
  if (isAboutTheSame(estimated_saving_usd, cost_usd + estimated_saving_usd))
    return `The ${bill} is ${dollars(cost_usd)}, about the same as without prewalk.`;
  // The estimate and the share come from the figures as they are shown, so that they all agree after rounding.
  const saving = roundToCent(estimated_saving_usd);
  const estimate = roundToCent(cost_usd) + saving;
  const share = `${saving < 0 ? 'Lost' : 'Saved'} about ${percent(saving, estimate)} of the ${bill}`;
  return `${share}: ${dollars(cost_usd)} in place of an estimated ${dollars(estimate)}.`;
}

function shareLines(bill: BillWithSaving): string {
  const all = `every request in the logs of ${bill.hosts.map(hostTitle).join(' and ')}, in a run or not`;
  const exception =
    bill.unpriced_requests > 0 ? `, but for ${count(bill.unpriced_requests, 'request')} with no price` : '';
  return lines(describeShare(bill), `The whole bill is ${all}, at list prices${exception}.`);
}

/** Says how many jobs automatic mode left with the planner, and why. */
function stayedLine(stayed: Overview['stayed']): string | false {
  const reasons = (Object.keys(stayed) as Stayed['reason'][]).filter((reason) => stayed[reason] > 0);
  const jobs = sum(reasons, (reason) => stayed[reason]);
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
