// The head of a report: the saving's share of the whole bill, the jobs that stayed, and how each executor's work fared.
import { STAY_REASONS } from '../machine/session.ts';
import type { Stayed } from '../store/stayed.ts';
import { clip, count, dollars, grouped, lines, table } from '../text/display.ts';
import { isUndone } from './costed-run.ts';
import { hostTitle, percent } from './figures.ts';
import type { PricedRun } from './groups.ts';
import { localDay } from './since.ts';

/** Every request that the hosts have logged since then, in a run or not. */
export interface WholeBill {
  hosts: string[];
  since: string;
  cost_usd: number;
  /** They are in no amount. */
  unpriced_requests: number;
}

const FATES = ['accepted_at_once', 'reworked', 'rescued', 'undone', 'other'] as const;
type Fate = (typeof FATES)[number];

export interface Glance {
  /** `saving_share` is of what the bill would have been: its cost and the saving together. */
  bill: (WholeBill & { estimated_saving_usd: number; saving_share: number }) | null;
  stayed: Record<Stayed['reason'], number>;
  executors: ({ executor: string; runs: number } & Record<Fate, number>)[];
}

const WHY_STAYED: Record<Stayed['reason'], string> = {
  no_plan: 'had no plan',
  would_not_pay: 'would not pay',
  kept_by_rule: 'kept by a rule',
};

function countsOf<Key extends string>(keys: readonly Key[], all: Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, all.filter((one) => one === key).length])) as Record<Key, number>;
}

/** The worst that befell it. */
function fateOf(run: PricedRun): Fate {
  if (isUndone(run)) return 'undone';
  if (run.rescues > 0) return 'rescued';
  if (run.reworks) return 'reworked';
  return run.review === 'accepted' ? 'accepted_at_once' : 'other';
}

function withShare(bill: WholeBill, runs: PricedRun[]): Glance['bill'] {
  // A run from before the oldest log has no bill to be a share of.
  const billed = runs.filter(({ ended_at }) => Date.parse(ended_at) >= Date.parse(bill.since));
  const sum = (amount: (run: PricedRun) => number | null): number =>
    billed.reduce((total, run) => total + (amount(run) ?? 0), 0);
  const saving = sum((run) => run.estimated_saving_usd);
  const cost_usd = Math.max(
    bill.cost_usd,
    sum((run) => run.cost_usd),
  );
  if (cost_usd === 0) return null;
  return { ...bill, cost_usd, estimated_saving_usd: saving, saving_share: saving / (cost_usd + saving) };
}

export function glanceAt(runs: PricedRun[], stayed: Stayed[], bill: WholeBill | null): Glance {
  const handedOff = runs.filter(({ route }) => route);
  const nameOf = ({ models_seen, executor }: PricedRun): string => models_seen.at(-1) ?? executor;
  const executors = [...new Set(handedOff.map(nameOf))].map((executor) => {
    const fates = handedOff.filter((run) => nameOf(run) === executor).map(fateOf);
    return { executor, runs: fates.length, ...countsOf(FATES, fates) };
  });
  return {
    bill: bill && withShare(bill, runs),
    stayed: countsOf(
      STAY_REASONS,
      stayed.map(({ reason }) => reason),
    ),
    executors: executors.sort((a, b) => b.runs - a.runs),
  };
}

function shareLines(bill: NonNullable<Glance['bill']>): string {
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

function stayedLine(stayed: Glance['stayed']): string | false {
  const reasons = STAY_REASONS.filter((reason) => stayed[reason] > 0);
  const jobs = reasons.reduce((sum, reason) => sum + stayed[reason], 0);
  const why = reasons.map((reason) => `${grouped(stayed[reason])} ${WHY_STAYED[reason]}`).join(', ');
  return jobs > 0 && `${count(jobs, 'job')} stayed on the planner: ${why}.`;
}

function executorTable(executors: Glance['executors']): string {
  const fates = FATES.filter((fate) => fate !== 'other' || executors.some(({ other }) => other > 0));
  const title = (fate: Fate): string => (fate === 'other' ? 'no verdict' : fate.replaceAll('_', ' '));
  const cell = (row: Glance['executors'][number], fate: Fate): string =>
    `${grouped(row[fate])}${fate === 'accepted_at_once' ? ` (${percent(row[fate], row.runs)})` : ''}`;
  return table([
    ['executor', 'runs', ...fates.map(title)],
    ...executors.map((row) => [clip(row.executor, 40), grouped(row.runs), ...fates.map((fate) => cell(row, fate))]),
  ]);
}

export function renderGlance({ bill, stayed, executors }: Glance): string {
  const paragraphs = [
    lines(bill && shareLines(bill), stayedLine(stayed)),
    executors.length > 0 && executorTable(executors),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}
