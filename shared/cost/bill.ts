// The one model of the bill. The payoff rule gives it an assumed job, the estimate a logged job with no handoff, and a
// receipt a logged job with one.
import type { PlannerCache } from '../machine/events.ts';
import type { Route, Settings } from '../machine/settings.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import { likelyVendorOf } from '../models.ts';
import { anthropicCache, OPENAI_CACHE } from './cache.ts';
import { costOf, type Price, type Tokens } from './prices.ts';

/** How far back from a prompt's end Anthropic's cache looks for what it holds. */
const LOOK_BACK_POSITIONS = 20;
/** Its thinking, its calls and their results. */
const POSITIONS_PER_REQUEST = 3;
/** A log that begins with more than this begins with an earlier conversation. */
const MOST_OPENING_TOKENS = 30_000;

/** At each change of model, Codex adds the new model's instructions to the conversation. */
const CODEX_SWITCH_TOKENS = 5000;

/** The review's instruction, the plan, the checks' last lines and the list of the executor's calls. */
const REVIEW_FRAME_TOKENS = 1200;
const LONGEST_DIFF_TOKENS = 15_000;
const VERDICT_TOKENS = 400;

/** How a session's requests are charged, whatever their size. */
export interface Billing {
  oneHourCache: boolean;
  tier: Tokens['tier'];
}

export interface Payer extends Billing {
  price: Price;
}

/** What a handoff costs the planner depends on these. */
export interface Terms {
  planner: Payer;
  cache: PlannerCache;
  route: Route;
  /** The tokens of the host's own instructions and tools, which are cached apart from the conversation. */
  opening: number;
  /** What the planner pays to read what one change of model adds to its thread. */
  switchUsd: number;
}

/** What has happened since the planner last read the conversation. */
export interface Absence {
  /** The conversation's tokens as the planner left it, and as the executor did. */
  before: number;
  after: number;
  requests: number;
  ms: number;
}

/** An advisor costs the same with or without a handoff, and its prompt is not the conversation. */
export const inConversation = (requests: ModelRequest[]): ModelRequest[] => requests.filter(({ advisor }) => !advisor);

/** A request that wrote nothing does not tell which cache the session is on, so an earlier one does. */
export function billingOf(requests: Tokens[]): Billing {
  const wrote = requests.findLast(({ cache_write }) => cache_write > 0);
  return { oneHourCache: (wrote?.cache_write_1h ?? 0) > 0, tier: requests.at(-1)?.tier };
}

/** The least that any of a session's requests found in the cache, or else sent. */
export function openingOf(requests: ModelRequest[]): number {
  const least = inConversation(requests).reduce(
    (sofar, request) => Math.min(sofar, request.cache_read || promptSize(request)),
    Infinity,
  );
  return least > MOST_OPENING_TOKENS ? 0 : least;
}

/** A tier stays with the thread, but fast mode belongs to the planner's model and ends with it. */
export function asExecutor(price: Price, { oneHourCache, tier }: Billing): Payer {
  return { price, oneHourCache, tier: tier === 'fast' ? undefined : tier };
}

/** What a request costs a model whose cache holds no more than `cached` tokens of it. */
export function costTo({ price, oneHourCache, tier }: Payer, counts: Partial<Tokens>, cached = Infinity): number {
  const { input = 0, cache_write: fresh = 0, cache_read: old = 0, output = 0 } = counts;
  const cache_read = Math.min(old, cached);
  const cache_write = fresh + old - cache_read;
  return costOf(
    { input, cache_write, cache_write_1h: oneHourCache ? cache_write : 0, cache_read, output, tier },
    price,
  );
}

/** A fork or a subagent leaves the planner's thread as it was. */
const sharesThread = ({ route }: Pick<Terms, 'route'>): boolean => route !== 'spawn';

/** A model of no known vendor gets the short life, and no limit to the look-back. */
export function termsOf(model: string, planner: Payer, route: Route, opening: number): Terms {
  const vendor = likelyVendorOf(model);
  if (vendor !== 'openai') {
    const cache = { ...anthropicCache(planner.oneHourCache), outlastsSwap: vendor === null };
    return { planner, cache, route, opening, switchUsd: 0 };
  }
  const switchUsd = sharesThread({ route }) ? costTo(planner, { cache_write: CODEX_SWITCH_TOKENS }) : 0;
  return { planner, cache: OPENAI_CACHE, route, opening, switchUsd };
}

const threadAfter = (terms: Terms, { before, after }: Absence): number => (sharesThread(terms) ? after : before);

function cachedAfter(terms: Terms, { before, requests, ms }: Absence): number {
  const { lifeMs, outlastsSwap } = terms.cache;
  if (ms >= lifeMs) return 0;
  const isOutOfReach = sharesThread(terms) && !outlastsSwap && requests * POSITIONS_PER_REQUEST >= LOOK_BACK_POSITIONS;
  return isOutOfReach ? Math.min(terms.opening, before) : before;
}

/** What the planner's next request costs beyond a warm one. `warm` is what it would have found cached with no handoff. */
export function rereadingUsd(terms: Terms, absence: Absence, warm = Infinity): number {
  const request = { cache_read: Math.min(threadAfter(terms, absence), warm) };
  return costTo(terms.planner, request, cachedAfter(terms, absence)) - costTo(terms.planner, request) + terms.switchUsd;
}

/**
 * The review of a diff, and the planner's reading when the user goes on after a pause. A review in the conversation
 * does that reading itself. Where the cache is lost the planner reviews alone, as the machine's `hasLostCache` has it.
 */
export function comingBack(
  terms: Terms & Pick<Settings, 'review'>,
  absence: Absence,
  diffTokens: number,
  next: { pauseMs: number; warm: number } | undefined,
): { reviewUsd: number; returnUsd: number } {
  const { planner, cache, switchUsd } = terms;
  // No log has the change to the executor either.
  const returnUsd = next
    ? rereadingUsd(terms, { ...absence, ms: absence.ms + next.pauseMs }, next.warm) + switchUsd
    : 0;
  if (!terms.review || terms.route === 'manual-model') return { reviewUsd: 0, returnUsd };
  const material = REVIEW_FRAME_TOKENS + Math.min(diffTokens, LONGEST_DIFF_TOKENS);
  if (absence.ms >= cache.lifeMs || (sharesThread(terms) && !cache.outlastsSwap))
    return { reviewUsd: costTo(planner, { input: material, output: VERDICT_TOKENS }), returnUsd };
  const review = { cache_read: threadAfter(terms, absence), cache_write: material, output: VERDICT_TOKENS };
  return { reviewUsd: costTo(planner, review, cachedAfter(terms, absence)) + 2 * switchUsd, returnUsd: 0 };
}
