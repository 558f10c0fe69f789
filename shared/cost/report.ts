// Works out the figures of `prewalk report`. The interfaces here are the shapes of its JSON, so their field names are
// public.

import { STAY_REASONS } from '../machine/state/session.ts';
import type { Stayed } from '../store/history.ts';
import { type CostedRun, isUndone } from './costed-run.ts';
import { sum } from './figures.ts';
import type { PriceList } from './prices.ts';
import { type Receipt, receiptOf, sumOrNull, totalsOf } from './receipt.ts';
import { localDay } from './since.ts';

/** The values of `prewalk report --by`. */
export const GROUPINGS = ['day', 'month', 'project'] as const;
export type Grouping = (typeof GROUPINGS)[number];

export type PricedRun = Omit<CostedRun, 'requests'> & Receipt;

export interface Report {
  /** Each run also has the other fields of the history entry that it was made from. */
  runs: PricedRun[];
  total: Receipt;
}

export interface Group {
  /** A day, a month, a project's folder or a kind of work. */
  name: string;
  runs: number;
  cost_usd: number | null;
  estimated_saving_usd: number | null;
}

/** The cost of every request that the hosts have logged since a given time, whether or not it was part of a run. */
export interface WholeBill {
  hosts: string[];
  since: string;
  cost_usd: number;
  /** The requests to models with no price, which `cost_usd` leaves out. */
  unpriced_requests: number;
}

export interface BillWithSaving extends WholeBill {
  estimated_saving_usd: number;
  /** The saving as a share of what the bill would have been without prewalk. */
  saving_share: number;
}

/** The ways in which an executor's run can turn out. */
export const RESULTS = ['accepted_at_once', 'reworked', 'rescued', 'undone', 'other'] as const;
export type RunResult = (typeof RESULTS)[number];

/** The summary at the top of a report. */
export interface Overview {
  bill: BillWithSaving | null;
  /** The jobs that automatic mode left with the planner, by the reason. */
  stayed: Record<Stayed['reason'], number>;
  /** The runs that were handed off, as `large_jobs` and `routine_work`. A kind with no run is left out. */
  kinds: Group[];
  executors: ({ executor: string; runs: number } & Record<RunResult, number>)[];
}

const sumOf = (runs: PricedRun[], amount: (run: PricedRun) => number | null): number =>
  sum(runs, (run) => amount(run) ?? 0);

/** Adds up receipts. A run that makes no comparison counts as having cost the same without prewalk. */
function addUp(all: PricedRun[]): Omit<Receipt, 'models'> {
  const runs = all.filter(({ models }) => models.length > 0);
  const cost_usd = sumOrNull(runs.map((run) => run.cost_usd));
  const estimate = runs.some((run) => run.planner_only_estimate_usd !== null)
    ? sumOrNull(runs.map((run) => run.planner_only_estimate_usd ?? run.cost_usd))
    : null;
  const return_usd = sumOf(runs, (run) => run.return_usd);
  return {
    cost_usd,
    planner_only_estimate_usd: estimate,
    return_usd,
    estimated_saving_usd: cost_usd === null || estimate === null ? null : estimate - cost_usd - return_usd,
    rescues: sumOf(all, (run) => run.rescues),
  };
}

/** Prices each entry of the history, and adds them up. */
export function reportOn(
  entries: (CostedRun & { packet?: unknown; logs?: unknown; unlogged?: unknown })[],
  prices: PriceList,
): Report {
  const runs = entries.map((entry) => {
    // These fields are bulky or internal, so the JSON leaves them out.
    const {
      requests: _requests,
      packet: _packet,
      logs: _logs,
      unlogged: _unlogged,
      schema_version: _version,
      ...facts
    } = entry;
    return { ...facts, ...receiptOf(entry, prices) };
  });
  const requests = entries.flatMap((entry) => entry.requests ?? []);
  return { runs, total: { models: totalsOf(requests, prices), ...addUp(runs) } };
}

/** Sorts runs into lists by the name that each is given. The lists are in the order of their names. */
function splitRuns(runs: PricedRun[], nameOf: (run: PricedRun) => string): [string, PricedRun[]][] {
  const members = new Map<string, PricedRun[]>();
  for (const run of runs) {
    const own = members.get(nameOf(run)) ?? [];
    own.push(run);
    members.set(nameOf(run), own);
  }
  return [...members].sort(([a], [b]) => a.localeCompare(b));
}

function groupRuns(runs: PricedRun[], nameOf: (run: PricedRun) => string): Group[] {
  return splitRuns(runs, nameOf).map(([name, own]) => {
    const { cost_usd, estimated_saving_usd } = addUp(own);
    return { name, runs: own.length, cost_usd, estimated_saving_usd };
  });
}

/** Adds up the runs for `--by`. Days and months come in date order, and projects with the most expensive first. */
export function groupsOf(runs: PricedRun[], by: Grouping): Group[] {
  if (by === 'project')
    return groupRuns(runs, ({ project }) => project ?? 'unknown').sort((a, b) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0));
  return groupRuns(runs, ({ started_at }) => localDay(Date.parse(started_at)).slice(0, by === 'day' ? 10 : 7));
}

function countsOf<Key extends string>(keys: readonly Key[], all: Key[]): Record<Key, number> {
  return Object.fromEntries(keys.map((key) => [key, all.filter((one) => one === key).length])) as Record<Key, number>;
}

/** Names the worst thing that happened to a run, so that each run is counted once. */
function resultOf(run: PricedRun): RunResult {
  if (isUndone(run)) return 'undone';
  if (run.rescues > 0) return 'rescued';
  if (run.reworks) return 'reworked';
  return run.review === 'accepted' ? 'accepted_at_once' : 'other';
}

function addSavingToBill(bill: WholeBill, runs: PricedRun[]): BillWithSaving | null {
  // A run that is older than the oldest log is not in the bill, so its saving is left out too.
  const billed = runs.filter(({ ended_at }) => Date.parse(ended_at) >= Date.parse(bill.since));
  const saving = sumOf(billed, (run) => run.estimated_saving_usd);
  const runsUsd = sumOf(billed, (run) => run.cost_usd);
  const cost_usd = Math.max(bill.cost_usd, runsUsd);
  if (cost_usd === 0) return null;
  return { ...bill, cost_usd, estimated_saving_usd: saving, saving_share: saving / (cost_usd + saving) };
}

export function overviewOf(runs: PricedRun[], stayed: Stayed[], bill: WholeBill | null): Overview {
  const handedOff = runs.filter(({ route }) => route);
  const executors = splitRuns(handedOff, ({ models_seen, executor }) => models_seen.at(-1) ?? executor).map(
    ([executor, own]) => ({ executor, runs: own.length, ...countsOf(RESULTS, own.map(resultOf)) }),
  );
  const reasons = stayed.map(({ reason }) => reason);
  return {
    bill: bill && addSavingToBill(bill, runs),
    stayed: countsOf(STAY_REASONS, reasons),
    kinds: groupRuns(handedOff, ({ routine }) => (routine ? 'routine_work' : 'large_jobs')),
    executors: executors.sort((a, b) => b.runs - a.runs),
  };
}
