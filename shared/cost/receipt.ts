// Works out a run's receipt: what it cost, model by model, and how that compares with the planner working alone.

import type { ModelRequest } from '../model-request.ts';
import { clip, count, dollars, lines } from '../text/display.ts';
import { type CostedRun, isFinished, isUndone } from './costed-run.ts';
import { formatParts, isAboutTheSame, roundToCent, sum } from './figures.ts';
import { costOf, type PriceList, priceOf } from './prices.ts';
import { attributeRequests, plannerAloneUsd, returnUsd } from './saving.ts';

export interface ModelTotal {
  model: string;
  requests: number;
  input_tokens: number;
  cache_write_tokens: number;
  cache_read_tokens: number;
  output_tokens: number;
  seconds: number;
  /** Null for a model with no price. */
  cost_usd: number | null;
  price_source: string | null;
}

export interface Receipt {
  models: ModelTotal[];
  /** Null unless there were requests and every model has a price. */
  cost_usd: number | null;
  /** What the planner alone would have cost. Null where no comparison is made. */
  planner_only_estimate_usd: number | null;
  /** What the planner will pay to reread the conversation when the user goes on. It is taken off the saving. */
  return_usd: number;
  /** Negative when the handoff cost more than it saved. */
  estimated_saving_usd: number | null;
  rescues: number;
}

const NO_COMPARISON = { planner_only_estimate_usd: null, return_usd: 0, estimated_saving_usd: null };

/** Adds up amounts. The sum is null if there are none, or if any is unknown. */
export function sumOrNull(amounts: (number | null)[]): number | null {
  const add = (total: number | null, amount: number | null): number | null =>
    total === null || amount === null ? null : total + amount;
  return amounts.length === 0 ? null : amounts.reduce(add, 0);
}

/** Adds up the requests of each model. */
export function totalsOf(requests: ModelRequest[], prices: PriceList): ModelTotal[] {
  return [...new Set(requests.map(({ model }) => model))].map((model) => {
    const own = requests.filter((request) => request.model === model);
    const price = priceOf(prices, model);
    return {
      model,
      requests: own.length,
      input_tokens: sum(own, ({ input }) => input),
      cache_write_tokens: sum(own, ({ cache_write }) => cache_write),
      cache_read_tokens: sum(own, ({ cache_read }) => cache_read),
      output_tokens: sum(own, ({ output }) => output),
      seconds: sum(own, ({ ms }) => ms) / 1000,
      cost_usd: price ? sum(own, (request) => costOf(request, price)) : null,
      price_source: price?.source ?? null,
    };
  });
}

/** Prices a run. A saving is estimated only if the run was handed off and the planner has a price. */
export function receiptOf(run: CostedRun, prices: PriceList): Receipt {
  const requests = run.requests ?? [];
  const models = totalsOf(requests, prices);
  const cost_usd = sumOrNull(models.map((total) => total.cost_usd));
  const rescues = run.rescues ?? run.planner_shifts?.filter(({ role }) => role === 'rescuer').length ?? 0;
  const costOnly = { models, cost_usd, ...NO_COMPARISON, rescues };
  const planner = run.planner ?? requests[0]?.model ?? '';
  const price = priceOf(prices, planner);
  if (!price || !run.handed_off_at || requests.length === 0) return costOnly;

  const attributed = attributeRequests(run, planner, price);
  // Planning and advisors would have cost the same without a handoff.
  const dueAnyway = requests.filter(({ at, advisor }) => advisor || at <= Date.parse(run.handed_off_at ?? ''));
  const dueAnywayUsd = totalsOf(dueAnyway, prices).map((total) => total.cost_usd);
  const estimate = sumOrNull([...dueAnywayUsd, plannerAloneUsd(attributed)]);
  const return_usd = returnUsd(attributed);
  const saving = cost_usd === null || estimate === null ? null : estimate - cost_usd - return_usd;
  // A run that was dropped or undone claims no saving, but it does report a loss.
  const isWorkKept = isFinished(run) && !isUndone(run);
  if (!isWorkKept && (saving ?? 0) >= 0) return costOnly;
  return { ...costOnly, planner_only_estimate_usd: estimate, return_usd, estimated_saving_usd: saving };
}

export const withRescues = ({ rescues }: Receipt): string => (rescues > 0 ? `, with ${count(rescues, 'rescue')}` : '');

/** Compares the cost with that of the planner working alone. Returns null if there is nothing to compare. */
export function describeSaving(receipt: Receipt): string | null {
  const { cost_usd, planner_only_estimate_usd, return_usd, estimated_saving_usd } = receipt;
  if (cost_usd === null || planner_only_estimate_usd === null || estimated_saving_usd === null) return null;
  if (isAboutTheSame(estimated_saving_usd, planner_only_estimate_usd))
    return 'Without prewalk it would have cost about the same.';
  // The estimate is added up from the other figures as they are shown, so that they all agree after rounding.
  const [saving, rereading] = [roundToCent(estimated_saving_usd), roundToCent(return_usd)];
  const estimate = roundToCent(cost_usd) + rereading + saving;
  const outcome = `you ${saving < 0 ? 'lost' : 'saved'} about ${dollars(Math.abs(saving))}`;
  const allowance =
    rereading > 0 ? ` That allows ${dollars(rereading)} for your model to reread the conversation.` : '';
  return `Without prewalk it would have cost about ${dollars(estimate)}, so ${outcome}.${allowance}`;
}

/** Writes the receipt that the user sees when a run ends. */
export function receiptLine(receipt: Receipt): string {
  if (receipt.models.length === 0) return "Cost: unknown, as the host's logs show no request for this run.";
  const costs = formatParts(receipt.models.map(({ cost_usd }) => cost_usd));
  const parts = receipt.models.map(
    ({ model, requests }, at) => `${clip(model, 60)} ${costs[at] ?? 'unpriced'} in ${count(requests, 'request')}`,
  );
  const total = receipt.cost_usd === null ? 'not fully priced' : dollars(receipt.cost_usd);
  return lines(`Cost: ${total} (${parts.join(', ')})${withRescues(receipt)}.`, describeSaving(receipt));
}
