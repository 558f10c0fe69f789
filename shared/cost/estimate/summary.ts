// Turns the tallies into the figures of `prewalk estimate`. The interfaces here are the shapes of its JSON, so their
// field names are public.

import { sum } from '../figures.ts';
import { priceOf } from '../prices.ts';
import type { ExecutorSums, HostLogs, ProjectSums, Tally } from './estimate.ts';
import type { Skipped } from './scan.ts';

export interface Totals {
  sessions: number;
  tasks: number;
  handoffs: number;
  /** Null when none of the requests has a price. */
  actual_usd: number | null;
  /** What the same work would have cost in automatic mode. */
  estimate_usd: number | null;
  /** The part of `estimate_usd` that pays for the planner's reviews. */
  review_usd: number;
  /** Negative for a loss. */
  saving_usd: number;
  /** The requests of Explore subagents that would have run on the executor. */
  explore_requests: number;
  /** The part of the saving that comes from them. */
  explore_saving_usd: number;
}

export interface HostEstimate extends Totals {
  host: string;
  executor: string;
  kept: ExecutorSums['kept'];
  kept_saving_usd: number;
  /** The executor that would have saved most, or null if none would have saved anything. */
  best_executor: string | null;
  best_saving_usd: number;
  planner_tokens: number;
  planner_tokens_spared: number;
  /** What Anthropic's one-hour cache would have saved, with no handoff. Negative where it would have cost more. */
  one_hour_cache_saving_usd: number;
}

export interface Estimate extends Totals {
  /** The executor's name. If both hosts have logs, it is both executors' names, joined by a comma. */
  executor: string;
  since: string | null;
  first_request_at: string | null;
  last_request_at: string | null;
  hosts: HostEstimate[];
  projects: (Totals & { project: string })[];
  /** The models with no price. Every amount leaves their requests out. */
  unpriced_models: { model: string; requests: number }[];
  price_sources: string[];
  logs: number;
  skipped: Skipped;
  folders: string[];
}

export type Tallied = HostLogs & { tally: Tally };

const isoTime = (at: number): string | null => (Number.isFinite(at) ? new Date(at).toISOString() : null);

function totalsOf(all: ProjectSums[]): Totals {
  const total = (key: keyof ProjectSums): number => sum(all, (sums) => sums[key]);
  const isKnown = total('pricedRequests') > 0 || total('requests') === 0;
  return {
    sessions: total('sessions'),
    tasks: total('tasks'),
    handoffs: total('handoffs'),
    actual_usd: isKnown ? total('actualUsd') : null,
    estimate_usd: isKnown ? total('actualUsd') - total('savingUsd') : null,
    review_usd: total('reviewUsd'),
    saving_usd: total('savingUsd'),
    explore_requests: total('exploreRequests'),
    explore_saving_usd: total('exploreSavingUsd'),
  };
}

/** Returns the host's figures, or an empty list if its logs hold no request. */
function hostEstimate({ host, tally, prices }: Tallied): HostEstimate[] {
  const [chosen] = tally.executors;
  if (!chosen || tally.models.size === 0) return [];
  const best = tally.executors.reduce((leader, rival) => (rival.savingUsd > leader.savingUsd ? rival : leader));
  const planners = [...tally.models].filter(
    ([model, { leads }]) => leads && priceOf(prices, model) !== chosen.executor.price,
  );
  return [
    {
      host,
      executor: chosen.executor.model,
      ...totalsOf([...tally.projects.values()]),
      kept: chosen.kept,
      kept_saving_usd: chosen.keptSavingUsd,
      best_executor: best.savingUsd > 0 ? best.executor.model : null,
      best_saving_usd: Math.max(0, best.savingUsd),
      planner_tokens: sum(planners, ([, { tokens }]) => tokens),
      planner_tokens_spared: chosen.sparedTokens,
      one_hour_cache_saving_usd: tally.oneHourCacheSavingUsd,
    },
  ];
}

export function summaryOf(tallied: Tallied[], since: number | null, skipped: Skipped): Estimate {
  const hosts = tallied.flatMap(hostEstimate);
  const tallies = tallied.map(({ tally }) => tally);
  const projects = [...new Set(tallies.flatMap((tally) => [...tally.projects.keys()]))].map((project) => ({
    project,
    ...totalsOf(tallies.flatMap((tally) => tally.projects.get(project) ?? [])),
  }));
  const models = tallied.flatMap(({ tally, prices }) =>
    Array.from(tally.models, ([model, { requests }]) => ({ model, requests, price: priceOf(prices, model) })),
  );
  const executorPrices = tallied.map(({ tally, prices, executor }) =>
    tally.models.size > 0 ? priceOf(prices, executor) : undefined,
  );
  return {
    ...totalsOf(tallies.flatMap((tally) => [...tally.projects.values()])),
    executor: [...new Set((hosts.length > 0 ? hosts : tallied).map(({ executor }) => executor))].join(', '),
    since: since === null ? null : isoTime(since),
    first_request_at: isoTime(Math.min(...tallies.map(({ firstAt }) => firstAt))),
    last_request_at: isoTime(Math.max(...tallies.map(({ lastAt }) => lastAt))),
    hosts,
    projects: projects.sort((a, b) => b.saving_usd - a.saving_usd || (b.actual_usd ?? 0) - (a.actual_usd ?? 0)),
    unpriced_models: models.flatMap(({ price, ...use }) => (price ? [] : use)),
    price_sources: [
      ...new Set([...models.map(({ price }) => price), ...executorPrices].flatMap((price) => price?.source ?? [])),
    ],
    logs: sum(tallied, ({ files }) => files.length),
    skipped,
    folders: tallied.flatMap(({ format }) => format.folders),
  };
}
