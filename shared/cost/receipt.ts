import type { ModelRequest } from '../model-request.ts';
import { count, dollars } from '../text/display.ts';
import { type CostedRun, canSave } from './costed-run.ts';
import { costOf, type PriceList, priceOf } from './prices.ts';
import { castOf, plannerAloneUsd, returnUsd } from './saving.ts';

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
  planner_only_estimate_usd: number | null;
  /** What the planner must read again when the user goes on. It comes off the saving. */
  return_usd: number;
  /** Negative when the handoff cost more than it saved. */
  estimated_saving_usd: number | null;
  rescues: number;
}

export function sumOrNull(amounts: (number | null)[]): number | null {
  const add = (total: number | null, amount: number | null): number | null =>
    total === null || amount === null ? null : total + amount;
  return amounts.length === 0 ? null : amounts.reduce(add, 0);
}

export function totalsOf(requests: ModelRequest[], prices: PriceList): ModelTotal[] {
  return [...new Set(requests.map(({ model }) => model))].map((model) => {
    const own = requests.filter((request) => request.model === model);
    const sum = (value: (request: ModelRequest) => number): number => own.reduce((total, one) => total + value(one), 0);
    const price = priceOf(prices, model);
    return {
      model,
      requests: own.length,
      input_tokens: sum(({ input }) => input),
      cache_write_tokens: sum(({ cache_write }) => cache_write),
      cache_read_tokens: sum(({ cache_read }) => cache_read),
      output_tokens: sum(({ output }) => output),
      seconds: sum(({ ms }) => ms) / 1000,
      cost_usd: price ? sum((request) => costOf(request, price)) : null,
      price_source: price?.source ?? null,
    };
  });
}

export function withSaving(
  models: ModelTotal[],
  estimate: number | null,
  return_usd: number,
  rescues: number,
): Receipt {
  const cost_usd = sumOrNull(models.map((total) => total.cost_usd));
  return {
    models,
    cost_usd,
    planner_only_estimate_usd: models.length > 0 ? estimate : null,
    return_usd,
    estimated_saving_usd: cost_usd === null || estimate === null ? null : estimate - cost_usd - return_usd,
    rescues,
  };
}

export function receiptOf(run: CostedRun, prices: PriceList): Receipt {
  const requests = run.requests ?? [];
  const models = totalsOf(requests, prices);
  const rescues = run.rescues ?? run.planner_shifts?.filter(({ role }) => role === 'rescuer').length ?? 0;
  const planner = run.planner ?? requests[0]?.model ?? '';
  const price = priceOf(prices, planner);
  if (!price || !canSave(run)) return withSaving(models, null, 0, rescues);
  const cast = castOf(run, planner, price);
  const dueAnyway = requests.filter(({ at, advisor }) => advisor || at <= Date.parse(run.handed_off_at ?? ''));
  const estimate = sumOrNull([...totalsOf(dueAnyway, prices).map(({ cost_usd }) => cost_usd), plannerAloneUsd(cast)]);
  return withSaving(models, estimate, returnUsd(cast), rescues);
}

export const withRescues = ({ rescues }: Receipt): string => (rescues > 0 ? `, with ${count(rescues, 'rescue')}` : '');

export function comparison({
  planner_only_estimate_usd: estimate,
  return_usd,
  estimated_saving_usd: saving,
}: Receipt): string | null {
  if (estimate === null || saving === null) return null;
  const outcome = saving < 0 ? `a loss of ${dollars(-saving)}` : `a saving of ${dollars(saving)}`;
  const rereading = return_usd > 0 ? `, counting ${dollars(return_usd)} for the planner to catch up` : '';
  return `Estimate for the planner alone: ${dollars(estimate)}, so ${outcome}${rereading}.`;
}

export function receiptLine(receipt: Receipt): string {
  if (receipt.models.length === 0) return "Cost: unknown; the host's logs show no request for this run.";
  const parts = receipt.models.map(
    ({ model, requests, cost_usd }) =>
      `${model} ${cost_usd === null ? 'unpriced' : dollars(cost_usd)} in ${count(requests, 'request')}`,
  );
  const total = receipt.cost_usd === null ? 'not fully priced' : dollars(receipt.cost_usd);
  return `Cost: ${total} (${parts.join(', ')})${withRescues(receipt)}. ${comparison(receipt) ?? ''}`.trimEnd();
}
