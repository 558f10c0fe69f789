// The payoff rule, which decides whether a handoff is expected to cost less than leaving the job with the planner.

import type { ModelRequest } from '../model-request.ts';
import {
  asExecutor,
  type BilledModel,
  billingOf,
  costTo,
  type HandoffTerms,
  inConversation,
  type PlannerCosts,
  plannerCostsOf,
  shortRequestUsd,
  sumOfCosts,
  takeoverTokens,
} from './bill.ts';
import { type Price, type PriceList, priceOf, type Tokens } from './prices.ts';

// The numbers below describe a typical job. They are assumptions, not measurements.
/** Models batch their edits, so an item takes one request to read and one to write. */
const REQUESTS_PER_ITEM = 2;
const NEW_TOKENS_PER_REQUEST = 1500;
const OUTPUT_TOKENS_PER_REQUEST = 500;
/** The part of that output that ends up in the diff. */
const DIFF_TOKENS_PER_REQUEST = 250;
/** The time that a request takes, including the calls and checks that follow it. */
const MS_PER_REQUEST = 20_000;
const UNKNOWN_CONTEXT_TOKENS = 40_000;
/** Raises the executor's cost to allow for its brief, a failed check and an occasional rescue. */
const EXECUTOR_OVERHEAD = 1.25;
/** Routine work, such as a search or a round of lint fixes, is taken to be as long as a plan of this many items. */
const ROUTINE_ITEMS = 3;

export interface Job extends HandoffTerms {
  planner: string | null;
  /** The executor's resolved name. */
  executor: string;
  contextTokens: number | null;
  /** How many items are left to do. */
  items: number;
  /** The executor's window, as the host gives it. Where it gives none, the price list's is used. */
  window: number | null;
  /** Whether the executor gets the conversation, and not only the packet. */
  inherits: boolean;
  /** The session's requests so far, which show its kind of cache and its service tier. */
  history: ModelRequest[];
}

export interface Figures extends PlannerCosts {
  /** Whether the executor costs less than the planner for the same warm request. */
  cheaper: boolean;
  /** What the executor pays to read the conversation for the first time. */
  coldReadUsd: number;
  /** What the planner pays for a request in which it only calls the plan tool. */
  planCallUsd: number;
  /** Negative for a loss. */
  savingUsd: number;
}

export type Payoff =
  | { verdict: 'pays' | 'loses'; figures: Figures }
  | { verdict: 'too_large'; window: number; figures: Figures | null }
  | { verdict: 'unpriced'; figures: null; model: string | null };

/**
 * Prices the typical job. An executor that starts from the packet is assumed to read as many tokens from files as the
 * conversation holds, so both kinds of handoff are priced alike.
 */
function figuresOf(job: Job, plannerPrice: Price, executorPrice: Price): Figures {
  const size = job.contextTokens || UNKNOWN_CONTEXT_TOKENS;
  const billing = billingOf(inConversation(job.history));
  const planner: BilledModel = { ...billing, model: job.planner ?? '', price: plannerPrice };
  const executor = asExecutor(job.executor, executorPrice, billing);
  const requests = Math.max(1, job.items * REQUESTS_PER_ITEM);
  const warmRequest = (done: number): Partial<Tokens> => ({
    cache_read: size + done * NEW_TOKENS_PER_REQUEST,
    cache_write: NEW_TOKENS_PER_REQUEST,
    output: OUTPUT_TOKENS_PER_REQUEST,
  });
  const after = size + requests * NEW_TOKENS_PER_REQUEST;
  const absence = { before: size, after, requests, ms: requests * MS_PER_REQUEST };
  const costs = plannerCostsOf(planner, job, absence, requests * DIFF_TOKENS_PER_REQUEST, 0);
  const coldReadUsd = costTo(executor, { cache_write: size + takeoverTokens(executor) });
  // The loop prices every request as warm. Start with the difference that the executor's first, cold read makes.
  let savingUsd = costTo(executor, { cache_read: size }) - coldReadUsd - sumOfCosts(costs);
  for (let done = 0; done < requests; done++)
    savingUsd += costTo(planner, warmRequest(done)) - costTo(executor, warmRequest(done)) * EXECUTOR_OVERHEAD;
  const cheaper = costTo(executor, warmRequest(0)) < costTo(planner, warmRequest(0));
  return { ...costs, cheaper, coldReadUsd, planCallUsd: shortRequestUsd(planner, size), savingUsd };
}

/**
 * Says whether handing a job off is expected to pay. The executor reads the conversation cold and then saves on each
 * request. The planner pays to start it, to keep its own cache alive and to review.
 */
export function payoffOf(job: Job, prices: PriceList): Payoff {
  const executorPrice = priceOf(prices, job.executor);
  const plannerPrice = job.planner === null ? undefined : priceOf(prices, job.planner);
  const figures = executorPrice && plannerPrice ? figuresOf(job, plannerPrice, executorPrice) : null;
  const window = job.window ?? executorPrice?.window;
  if (job.inherits && window && (job.contextTokens ?? 0) > window) return { verdict: 'too_large', window, figures };
  if (!figures) return { verdict: 'unpriced', figures, model: executorPrice ? job.planner : job.executor };
  return { verdict: figures.savingUsd > 0 ? 'pays' : 'loses', figures };
}

/**
 * Says whether routine work is worth handing off at all, for these two models and a conversation of this size.
 * Such work has no first edit, so the request that calls the plan tool is one more cost of the handoff.
 */
export function routinePays(job: Omit<Job, 'items'>, prices: PriceList): boolean {
  const payoff = payoffOf({ ...job, items: ROUTINE_ITEMS }, prices);
  return payoff.verdict === 'pays' && payoff.figures.savingUsd > payoff.figures.planCallUsd;
}
