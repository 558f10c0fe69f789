// Prices the extra requests and lost caches that a handoff causes. The payoff rule applies this to an assumed job, the
// estimate to a logged job that had no handoff, and a receipt to a logged job that had one.

import { MAX_CACHE_REFRESHES } from '../limits.ts';
import type { Route } from '../machine/state/settings.ts';
import type { ModelRequest } from '../model-request.ts';
import { likelyVendorOf } from '../models.ts';
import { costOf, type Price, type Tokens } from './prices.ts';

const MINUTE_MS = 60_000;

/** Claude Code's module refreshes the planner's cache when this share of the cache's life has passed. */
const REFRESH_AT_SHARE_OF_LIFE = 0.8;

/**
 * After this many requests by another model, Anthropic no longer finds the planner's cached prompt. Its cache searches
 * the last 20 blocks of a prompt, and each request adds three: its thinking, its calls and their results.
 */
const REQUESTS_BEYOND_LOOK_BACK = 7;

/** Codex adds a model's instructions to a conversation whenever that model takes it over. */
const CODEX_INSTRUCTION_TOKENS = 5000;

/** A request in which the planner only makes one short call, such as the one that starts the executor. */
const SHORT_REQUEST = { cache_write: 300, output: 250 };

/**
 * The size of a review without its diff: the instruction, the plan, the executor's report and the checks' last lines.
 */
const REVIEW_FRAME_TOKENS = 1200;
const LONGEST_DIFF_TOKENS = 100_000;
const VERDICT_TOKENS = 400;

/** How a session's requests are charged, whatever their size. */
export interface Billing {
  oneHourCache: boolean;
  tier: Tokens['tier'];
}

/** A model, with all that decides what a request to it costs. */
export interface BilledModel extends Billing {
  model: string;
  price: Price;
}

/** How a job is handed off. */
export interface HandoffTerms {
  route: Route;
  /** Whether the planner's own calls start the executor and wait for it, as on Codex and with command hooks. */
  plannerLaunches: boolean;
  review: boolean;
}

/** What has happened since the planner last read the conversation. */
export interface Absence {
  /** The size of the conversation in tokens, when the planner left it. */
  before: number;
  /** The size of the conversation in tokens, when the executor had finished. */
  after: number;
  requests: number;
  ms: number;
}

/** What a handoff makes the planner pay. Each part is zero where it does not apply. */
export interface PlannerCosts {
  launchUsd: number;
  refreshUsd: number;
  reviewUsd: number;
  /** The cost of rereading what is no longer in the planner's cache, when the user goes on. */
  returnUsd: number;
}

/**
 * Leaves out the requests of advisors. They cost the same with or without a handoff, and their prompts are not the
 * conversation.
 */
export const inConversation = (requests: ModelRequest[]): ModelRequest[] => requests.filter(({ advisor }) => !advisor);

/**
 * Works out how a session is charged from its requests. Only a request that wrote to the cache shows which kind of
 * cache is in use.
 */
export function billingOf(requests: Tokens[]): Billing {
  const wrote = requests.findLast(({ cache_write }) => cache_write > 0);
  return { oneHourCache: (wrote?.cache_write_1h ?? 0) > 0, tier: requests.at(-1)?.tier };
}

/**
 * Says how an executor is charged. A fork keeps the session's service tier, but not its fast mode or its one-hour
 * cache.
 */
export function asExecutor(model: string, price: Price, { tier }: Billing): BilledModel {
  return { model, price, oneHourCache: false, tier: tier === 'fast' ? undefined : tier };
}

const isOpenAiModel = ({ model }: BilledModel): boolean => likelyVendorOf(model) === 'openai';

/** How long a prompt stays cached after it was last read. A model of no known vendor gets the shortest life. */
export function cacheLifeMs(billed: BilledModel): number {
  if (isOpenAiModel(billed)) return 30 * MINUTE_MS;
  return (billed.oneHourCache ? 60 : 5) * MINUTE_MS;
}

/**
 * Prices a request to a model whose cache holds at most `cached` tokens of it. The rest of what the request would have
 * read from the cache is priced as written to it.
 */
export function costTo(billed: BilledModel, counts: Partial<Tokens>, cached = Infinity): number {
  const { input = 0, cache_write: fresh = 0, cache_read: old = 0, output = 0 } = counts;
  const cache_read = Math.min(old, cached);
  const cache_write = fresh + old - cache_read;
  const cache_write_1h = billed.oneHourCache ? cache_write : 0;
  return costOf({ input, cache_write, cache_write_1h, cache_read, output, tier: billed.tier }, billed.price);
}

export const shortRequestUsd = (planner: BilledModel, contextTokens: number): number =>
  costTo(planner, { cache_read: contextTokens, ...SHORT_REQUEST });

/** The tokens that the host adds to a conversation when this model takes it over. */
export const takeoverTokens = (billed: BilledModel): number => (isOpenAiModel(billed) ? CODEX_INSTRUCTION_TOKENS : 0);

/** The extra cost of reading `tokens` when only `cached` of them are in the cache, compared with all of them. */
export const rereadingUsd = (billed: BilledModel, tokens: number, cached: number): number =>
  costTo(billed, { cache_read: tokens }, cached) - costTo(billed, { cache_read: tokens });

/**
 * What the planner pays to take back a thread that the executor has written in, as after a switch by hand.
 * `openingTokens` are the host's own instructions and tools, which are cached apart from the conversation.
 */
export function threadReturnUsd(planner: BilledModel, absence: Absence, openingTokens = 0): number {
  const { before, after, requests, ms } = absence;
  const isOutOfReach = likelyVendorOf(planner.model) === 'anthropic' && requests >= REQUESTS_BEYOND_LOOK_BACK;
  const reachable = isOutOfReach ? Math.min(openingTokens, before) : before;
  const cached = ms >= cacheLifeMs(planner) ? 0 : reachable;
  return rereadingUsd(planner, after, cached) + costTo(planner, { cache_write: takeoverTokens(planner) });
}

/** Prices the planner's part in a handoff. `pauseMs` is the time until the user goes on, or null if they never do. */
export function plannerCostsOf(
  planner: BilledModel,
  { route, plannerLaunches, review }: HandoffTerms,
  absence: Absence,
  diffTokens: number,
  pauseMs: number | null,
): PlannerCosts {
  const { before, ms } = absence;
  if (route === 'manual-model') {
    const returnUsd = pauseMs === null ? 0 : threadReturnUsd(planner, { ...absence, ms: ms + pauseMs });
    return { launchUsd: 0, refreshUsd: 0, reviewUsd: 0, returnUsd };
  }
  const lifeMs = cacheLifeMs(planner);
  const intervalMs = lifeMs * REFRESH_AT_SHARE_OF_LIFE;
  const isRefreshed = route === 'spawn' && !plannerLaunches;
  const refreshes = isRefreshed ? Math.min(MAX_CACHE_REFRESHES, Math.floor(ms / intervalMs)) : 0;
  const unreadMs = ms - refreshes * intervalMs;
  const material = REVIEW_FRAME_TOKENS + Math.min(diffTokens, LONGEST_DIFF_TOKENS);
  const reviewRequest = { cache_read: before, cache_write: material, output: VERDICT_TOKENS };
  // A lost cache counts against the handoff only if the user's pause alone would not have lost it.
  const lapsesByReturn = !review && pauseMs !== null && pauseMs < lifeMs && unreadMs + pauseMs >= lifeMs;
  return {
    launchUsd: plannerLaunches ? 2 * shortRequestUsd(planner, before) : 0,
    refreshUsd: refreshes * costTo(planner, { cache_read: before, output: 1 }),
    reviewUsd: review ? costTo(planner, reviewRequest, unreadMs < lifeMs ? before : 0) : 0,
    returnUsd: lapsesByReturn ? rereadingUsd(planner, before, 0) : 0,
  };
}

export const sumOfCosts = ({ launchUsd, refreshUsd, reviewUsd, returnUsd }: PlannerCosts): number =>
  launchUsd + refreshUsd + reviewUsd + returnUsd;
