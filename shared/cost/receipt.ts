import { type ModelRequest, promptSize } from '../model-request.ts';
import { answersAs } from '../models.ts';
import { count, dollars } from '../text/display.ts';
import { billed, billingOf } from './billing.ts';
import { type CostedRun, isFinished, type PlannerShift } from './costed-run.ts';
import { costOf, NO_TOKENS, type PriceList, priceOf } from './prices.ts';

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

function roleAt(run: CostedRun, at: number): PlannerShift['role'] | undefined {
  return run.planner_shifts?.find(({ from, to }) => at > from && at <= to)?.role;
}

/**
 * The same requests had the planner gone on: each reads the previous prompt from a warm cache and pays in full only
 * for what is new. What exists only because of the handoff is left out: the planner's later requests (a launch, a
 * rescue, a review) unless it is finishing the job, and whatever the executor's first prompt adds to the planner's last.
 */
function plannerOnlyEstimate(run: CostedRun, requests: ModelRequest[], prices: PriceList): number | null {
  const planner = run.planner ?? requests[0]?.model;
  const price = planner && priceOf(prices, planner);
  if (!price || !run.handed_off_at || !isFinished(run)) return null;
  const handoff = Date.parse(run.handed_off_at);
  const planning = requests.filter(({ at }) => at <= handoff);
  const plannerExecuted = run.models_seen.some((model) => answersAs(planner, model));
  const doesTheJob = ({ at, model }: ModelRequest): boolean => {
    if (!answersAs(planner, model)) return true;
    const role = roleAt(run, at);
    return role ? role === 'finisher' : plannerExecuted;
  };
  const executing = requests.filter((request) => request.at > handoff && doesTheJob(request));
  const billing = billingOf(planning.filter(({ model }) => answersAs(planner, model)));
  const newTokensAre = planning.some(({ cache_write }) => cache_write > 0) ? 'cache_write' : 'input';
  const last = planning.at(-1) ?? NO_TOKENS;
  const briefing = Math.max(0, promptSize(executing[0] ?? NO_TOKENS) - promptSize(last) - last.output);
  let cached = promptSize(last);
  let estimate = 0;
  for (const request of executing) {
    const size = Math.max(0, promptSize(request) - briefing);
    const cache_read = Math.min(cached, size);
    estimate += costOf(
      billed(billing, { cache_read, [newTokensAre]: size - cache_read, output: request.output }),
      price,
    );
    cached = size;
  }
  return sumOrNull([...totalsOf(planning, prices).map(({ cost_usd }) => cost_usd), estimate]);
}

export function withSaving(models: ModelTotal[], estimate: number | null, rescues: number): Receipt {
  const cost_usd = sumOrNull(models.map((total) => total.cost_usd));
  const estimated_saving_usd = cost_usd === null || estimate === null ? null : estimate - cost_usd;
  return {
    models,
    cost_usd,
    planner_only_estimate_usd: models.length > 0 ? estimate : null,
    estimated_saving_usd,
    rescues,
  };
}

export function receiptOf(run: CostedRun, prices: PriceList): Receipt {
  const requests = run.requests ?? [];
  const rescues = run.rescues ?? run.planner_shifts?.filter(({ role }) => role === 'rescuer').length ?? 0;
  return withSaving(totalsOf(requests, prices), plannerOnlyEstimate(run, requests, prices), rescues);
}

export const withRescues = ({ rescues }: Receipt): string => (rescues > 0 ? `, with ${count(rescues, 'rescue')}` : '');

export function comparison({
  planner_only_estimate_usd: estimate,
  estimated_saving_usd: saving,
}: Receipt): string | null {
  if (estimate === null || saving === null) return null;
  const outcome = saving < 0 ? `a loss of ${dollars(-saving)}` : `a saving of ${dollars(saving)}`;
  return `Estimate for the planner alone: ${dollars(estimate)}, so ${outcome}.`;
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
