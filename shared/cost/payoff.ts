import type { Route } from '../machine/settings.ts';
import type { ModelRequest } from '../model-request.ts';
import { asExecutor, billingOf, comingBack, costTo, inConversation, openingOf, termsOf } from './bill.ts';
import { type Price, type PriceList, priceOf, type Tokens } from './prices.ts';

// Assumptions, not measurements.
const REQUESTS_PER_ITEM = 5;
const NEW_TOKENS_PER_REQUEST = 1500;
const OUTPUT_TOKENS_PER_REQUEST = 500;
/** The part of that output that ends up in the diff. */
const DIFF_TOKENS_PER_REQUEST = 250;
const MS_PER_REQUEST = 10_000;
const UNKNOWN_CONTEXT_TOKENS = 40_000;
/** Its briefing, the gate's reminders and the odd rescue, so that a saving on paper alone does not count. */
const EXECUTOR_OVERHEAD = 1.25;
/** A handoff that has not paid after this many requests never will. */
const LONGEST_JOB_REQUESTS = 100;

export interface Job {
  planner: string | null;
  /** Its resolved name. */
  executor: string;
  contextTokens: number | null;
  /** Those left to do. */
  items: number;
  /** The host's figure for the executor. Without one, the price list's counts. */
  window: number | null;
  route: Route;
  inherits: boolean;
  review: boolean;
  /** The session's requests so far, which tell its cache, its tier and what the host opens each prompt with. */
  history: ModelRequest[];
}

export interface Figures {
  /** Whether the executor costs less than the planner for the same warm request. */
  cheaper: boolean;
  coldReadUsd: number;
  /** Zero where there is none. */
  reviewUsd: number;
  /** What the planner pays to read the conversation again when the user goes on. */
  returnUsd: number;
  /** Negative for a loss. */
  savingUsd: number;
  /** The requests after which the handoff has paid, or null if it never does. */
  breakEven(): number | null;
}

export type Payoff =
  | { verdict: 'pays' | 'loses'; figures: Figures }
  | { verdict: 'too_large'; window: number; figures: Figures | null }
  | { verdict: 'unpriced'; figures: null; model: string | null };

/** An executor that starts from the packet is taken to read as much again. */
function figuresOf(job: Job, strong: Price, cheap: Price): Figures {
  const size = job.contextTokens || UNKNOWN_CONTEXT_TOKENS;
  const billing = billingOf(inConversation(job.history));
  const [planner, executor] = [{ ...billing, price: strong }, asExecutor(cheap, billing)];
  const terms = { ...termsOf(job.planner ?? '', planner, job.route, openingOf(job.history)), review: job.review };
  const warm = (done: number): Partial<Tokens> => ({
    cache_read: size + done * NEW_TOKENS_PER_REQUEST,
    cache_write: NEW_TOKENS_PER_REQUEST,
    output: OUTPUT_TOKENS_PER_REQUEST,
  });
  const backAfter = (requests: number): Pick<Figures, 'reviewUsd' | 'returnUsd'> => {
    const after = size + requests * NEW_TOKENS_PER_REQUEST;
    const absence = { before: size, after, requests, ms: requests * MS_PER_REQUEST };
    return comingBack(terms, absence, requests * DIFF_TOKENS_PER_REQUEST, { pauseMs: 0, warm: after });
  };
  const coldReadUsd = costTo(executor, { cache_write: size });
  const expected = Math.min(Math.max(1, job.items * REQUESTS_PER_ITEM), LONGEST_JOB_REQUESTS);
  const savingAfter = (requests: number): number => {
    const { reviewUsd, returnUsd } = backAfter(requests);
    let saved = costTo(executor, { cache_read: size }) - coldReadUsd - reviewUsd - returnUsd;
    for (let done = 0; done < requests; done++) {
      const request = warm(done);
      saved += costTo(planner, request) - costTo(executor, request) * EXECUTOR_OVERHEAD;
    }
    return saved;
  };
  const breakEven = (): number | null => {
    let since: number | null = null;
    // Long-context rates or a cold return can undo an early gain.
    for (let done = 1; done <= expected || (since === null && done <= LONGEST_JOB_REQUESTS); done++)
      since = savingAfter(done) > 0 ? (since ?? done) : null;
    return since;
  };
  const cheaper = costTo(executor, warm(0)) < costTo(planner, warm(0));
  return { cheaper, coldReadUsd, ...backAfter(expected), savingUsd: savingAfter(expected), breakEven };
}

/**
 * Whether handing a job off is expected to pay: the executor reads the context cold and saves on each request, and the
 * planner pays to review and to catch up. Automatic mode, the checkpoint's advice and the estimate all ask this.
 */
export function payoffOf(job: Job, prices: PriceList): Payoff {
  const cheap = priceOf(prices, job.executor);
  const strong = job.planner === null ? undefined : priceOf(prices, job.planner);
  const figures = cheap && strong ? figuresOf(job, strong, cheap) : null;
  const window = job.window ?? cheap?.window;
  if (job.inherits && window && (job.contextTokens ?? 0) > window) return { verdict: 'too_large', window, figures };
  if (!figures) return { verdict: 'unpriced', figures, model: cheap ? job.planner : job.executor };
  return { verdict: figures.savingUsd > 0 ? 'pays' : 'loses', figures };
}
