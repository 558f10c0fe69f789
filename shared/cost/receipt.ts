// A run's cost, model by model, and how it compares with the planner's alone.
import type { ModelRequest } from '../model-request.ts';
import { clip, count, dollars, lines } from '../text/display.ts';
import { type CostedRun, isFinished, isUndone } from './costed-run.ts';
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
  /** What the planner must read again when the user goes on. It comes off the saving. */
  return_usd: number;
  /** Negative when the handoff cost more than it saved. */
  estimated_saving_usd: number | null;
  rescues: number;
}

const HALF_A_CENT = 0.005;
const NO_COMPARISON = { planner_only_estimate_usd: null, return_usd: 0, estimated_saving_usd: null };

/** Adds up amounts. The sum is null if there are none, or if any is unknown. */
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
  const dueAnyway = requests.filter(({ at, advisor }) => advisor || at <= Date.parse(run.handed_off_at ?? ''));
  const dueAnywayUsd = totalsOf(dueAnyway, prices).map((total) => total.cost_usd);
  const estimate = sumOrNull([...dueAnywayUsd, plannerAloneUsd(attributed)]);
  const return_usd = returnUsd(attributed);
  const saving = cost_usd === null || estimate === null ? null : estimate - cost_usd - return_usd;
  // Work that was dropped or undone saved nothing, but what its handoff lost is still lost.
  const stands = isFinished(run) && !isUndone(run);
  if (!stands && (saving ?? 0) >= 0) return costOnly;
  return { ...costOnly, planner_only_estimate_usd: estimate, return_usd, estimated_saving_usd: saving };
}

export const withRescues = ({ rescues }: Receipt): string => (rescues > 0 ? `, with ${count(rescues, 'rescue')}` : '');

/** Compares the cost with the planner's alone, in a sentence or two. Null where there is nothing to compare. */
export function describeSaving(receipt: Receipt): string | null {
  const { planner_only_estimate_usd: estimate, return_usd, estimated_saving_usd: saving } = receipt;
  if (estimate === null || saving === null) return null;
  if (Math.abs(saving) < HALF_A_CENT) return 'Without prewalk it would have cost about the same.';
  const outcome = `you ${saving < 0 ? 'lost' : 'saved'} about ${dollars(Math.abs(saving))}`;
  const rereading =
    return_usd < HALF_A_CENT ? '' : ` That allows ${dollars(return_usd)} for your model to reread the conversation.`;
  return `Without prewalk it would have cost about ${dollars(estimate)}, so ${outcome}.${rereading}`;
}

/** The cost line that closes a run. */
export function receiptLine(receipt: Receipt): string {
  if (receipt.models.length === 0) return "Cost: unknown, as the host's logs show no request for this run.";
  const parts = receipt.models.map(
    ({ model, requests, cost_usd }) =>
      `${clip(model, 60)} ${cost_usd === null ? 'unpriced' : dollars(cost_usd)} in ${count(requests, 'request')}`,
  );
  const total = receipt.cost_usd === null ? 'not fully priced' : dollars(receipt.cost_usd);
  return lines(`Cost: ${total} (${parts.join(', ')})${withRescues(receipt)}.`, describeSaving(receipt));
}
