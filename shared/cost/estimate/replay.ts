// Replays a logged session to find what it would have cost in automatic mode, with a given executor.

import { type ModelRequest, promptSize } from '../../model-request.ts';
import {
  asExecutor,
  type BilledModel,
  billingOf,
  cacheLifeMs,
  costTo,
  type HandoffTerms,
  plannerCostsOf,
  sumOfCosts,
  takeoverTokens,
} from '../bill.ts';
import { sum } from '../figures.ts';
import { type Job, type Payoff, payoffOf, routinePays } from '../payoff.ts';
import { costOf, type Price, type PriceList, priceOf, type Tokens } from '../prices.ts';
import type { LoggedRequest } from './log-format.ts';

/** A task with fewer edits is taken to have had no plan. */
export const FEWEST_EDITS = 3;
/** Each edit is counted as one item of the plan, up to the longest plan that the default settings allow. */
const MOST_ITEMS = 12;

/** How automatic mode would have been set up. */
export interface Setup extends HandoffTerms {
  prices: PriceList;
  /** Whether Explore subagents would have run on the executor. */
  delegate: boolean;
}

export interface Executor {
  model: string;
  price: Price;
}

/** The requests that one prompt of the user's led to, in the main thread. */
export interface Task {
  requests: LoggedRequest[];
  /** The first request of the next task, if there is one. */
  next: ModelRequest | undefined;
}

/** What handing one task to the executor would have done. */
export interface Handoff {
  verdict: Payoff['verdict'];
  savingUsd: number;
  /** The cost of the review, which is already taken off `savingUsd`. */
  reviewUsd: number;
  /** The tokens that the executor would have spent in the planner's place. */
  movedTokens: number;
}

export const tokensIn = (tokens: Tokens): number => promptSize(tokens) + tokens.output;

/** Splits a log's main thread at each prompt that a person typed. */
export function tasksIn(logged: LoggedRequest[]): Task[] {
  const tasks: Task[] = [];
  for (const one of logged.filter(({ thread }) => thread === 'main')) {
    const open = tasks.at(-1);
    if (open?.requests[0]?.task === one.task) open.requests.push(one);
    else {
      if (open) open.next = one.request;
      tasks.push({ requests: [one], next: undefined });
    }
  }
  return tasks;
}

/** What the executor would have paid for these requests. Its cache is cold at first, and after a long pause. */
function executorUsd(executor: BilledModel, requests: ModelRequest[]): number {
  const added = takeoverTokens(executor);
  return requests.reduce((usd, request, index) => {
    const isWarm = request.at - (requests[index - 1]?.at ?? -Infinity) < cacheLifeMs(executor);
    return usd + costTo(executor, { ...request, cache_read: request.cache_read + added }, isWarm ? Infinity : 0);
  }, 0);
}

function jobFor(planner: ModelRequest, executor: Executor, setup: Setup): Omit<Job, 'items' | 'contextTokens'> {
  const { route, plannerLaunches, review } = setup;
  const models = { planner: planner.model, executor: executor.model };
  return { ...models, route, plannerLaunches, review, window: null, inherits: true, history: [planner] };
}

/**
 * Prices a task as if it had been handed off at its first edit. Returns null if the task is too small to have had a
 * plan, or if another model did take over there.
 */
export function replayTask({ requests, next }: Task, executor: Executor, setup: Setup): Handoff | null {
  const at = requests.findIndex(({ edits }) => edits > 0);
  const [firstEdit, after] = [requests[at]?.request, requests.slice(at + 1)];
  const edits = sum(requests, (one) => one.edits);
  if (!firstEdit || edits < FEWEST_EDITS || after[0]?.request.model !== firstEdit.model) return null;

  const later = after.filter(({ request }) => request.model === firstEdit.model);
  const moved = later.map(({ request }) => request);
  const last = moved.at(-1) ?? firstEdit;
  const history = requests.slice(0, at + 1).map(({ request }) => request);
  const size = { contextTokens: tokensIn(firstEdit), items: Math.min(edits, MOST_ITEMS) };
  const { verdict } = payoffOf({ ...jobFor(firstEdit, executor, setup), ...size, history }, setup.prices);
  const price = priceOf(setup.prices, firstEdit.model);
  if (!price) return { verdict, savingUsd: 0, reviewUsd: 0, movedTokens: 0 };

  const billing = billingOf(history);
  const absence = {
    before: promptSize(firstEdit),
    after: promptSize(last),
    requests: moved.length,
    ms: last.at - firstEdit.at,
  };
  // Logs hold no diff, so its size is taken to be the output of the requests that made edits.
  const diffTokens = sum(later, ({ request, edits }) => (edits > 0 ? request.output : 0));
  const planner = { ...billing, model: firstEdit.model, price };
  const costs = plannerCostsOf(planner, setup, absence, diffTokens, next ? next.at - last.at : null);
  const spared = sum(moved, (request) => costOf(request, price));
  const spent = executorUsd(asExecutor(executor.model, executor.price, billing), moved) + sumOfCosts(costs);
  return { verdict, savingUsd: spared - spent, reviewUsd: costs.reviewUsd, movedTokens: sum(moved, tokensIn) };
}

/**
 * Returns what a request of an Explore subagent would have saved on the executor, or null if it would not have moved.
 */
export function replayExplore(request: ModelRequest, executor: Executor, setup: Setup): number | null {
  const price = priceOf(setup.prices, request.model);
  const job = { ...jobFor(request, executor, setup), contextTokens: null };
  if (!price || !setup.delegate || !routinePays(job, setup.prices)) return null;
  return costOf(request, price) - costTo(asExecutor(executor.model, executor.price, billingOf([request])), request);
}

/**
 * What Anthropic's one-hour cache would have saved on a session's main thread; negative if it would have cost more.
 * Each write costs more, but a pause of up to an hour no longer loses the conversation.
 */
export function oneHourCacheSavingUsd(requests: ModelRequest[], prices: PriceList): number {
  if (requests.some(({ cache_write_1h }) => cache_write_1h > 0)) return 0;
  return requests.reduce((usd, request, index) => {
    const price = priceOf(prices, request.model);
    if (!price) return usd;
    const short: BilledModel = { model: request.model, price, tier: request.tier, oneHourCache: false };
    const long = { ...short, oneHourCache: true };
    const before = requests[index - 1];
    const pauseMs = before?.model === request.model ? request.at - before.at : Infinity;
    const cachedBefore = before ? before.cache_read + before.cache_write : 0;
    const cachedNow = request.cache_read + request.cache_write;
    // A prompt that has shrunk was compacted or rewound, and no cache would have held it.
    const wouldStayCached = pauseMs >= cacheLifeMs(short) && pauseMs < cacheLifeMs(long) && cachedNow >= cachedBefore;
    const cache_read = Math.max(request.cache_read, wouldStayCached ? cachedBefore : 0);
    return usd + costOf(request, price) - costTo(long, { ...request, cache_read, cache_write: cachedNow - cache_read });
  }, 0);
}
