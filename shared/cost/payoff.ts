import type { Route } from '../machine/settings.ts';
import type { ModelRequest } from '../model-request.ts';
import { vendorOf } from '../models.ts';
import { billed, billingOf, forExecutor } from './billing.ts';
import { costOf, type Price, type PriceList, priceOf } from './prices.ts';

// Assumptions, not measurements.
const REQUESTS_PER_ITEM = 4;
const NEW_TOKENS_PER_REQUEST = 1500;
const OUTPUT_TOKENS_PER_REQUEST = 500;
/** Its thinking, its calls and their results. */
const POSITIONS_PER_REQUEST = 3;
const UNKNOWN_CONTEXT_TOKENS = 40_000;
/** Its briefing, the gate's reminders and the odd rescue, so that a saving on paper alone does not count. */
const EXECUTOR_OVERHEAD = 1.25;
/** A handoff that has not paid after this many requests never will. */
const LONGEST_JOB_REQUESTS = 100;

/** How far back from a prompt's end Anthropic's cache looks for what it holds. */
const LOOK_BACK_POSITIONS = 20;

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
  /** The planner's latest request, which tells the cache and the tier that the session is on. */
  latest: ModelRequest | null;
}

export interface Figures {
  /** Whether the executor costs less than the planner for the same warm request. */
  cheaper: boolean;
  coldReadUsd: number;
  /** What the planner pays to write the whole conversation to its cache again, or null if its cache is still of use. */
  coldReturnUsd: number | null;
  /** Negative for a loss. */
  savingUsd: number;
  /** The requests after which the handoff has paid, or null if it never does. */
  breakEven: number | null;
}

export type Payoff =
  | { verdict: 'pays' | 'loses'; figures: Figures }
  | { verdict: 'too_large'; window: number; figures: Figures | null }
  | { verdict: 'unpriced'; figures: null; model: string | null };

/** An executor that starts from the packet is taken to read as much again. */
function figuresOf(job: Job, strong: Price, cheap: Price): Figures {
  const size = job.contextTokens || UNKNOWN_CONTEXT_TOKENS;
  const planners = billingOf(job.latest ? [job.latest] : []);
  const onPlanner = (counts: Partial<ModelRequest>): number => costOf(billed(planners, counts), strong);
  const executors = forExecutor(planners);
  const onExecutor = (counts: Partial<ModelRequest>): number => costOf(billed(executors, counts), cheap);
  const warm = (done: number): Partial<ModelRequest> => ({
    cache_read: size + done * NEW_TOKENS_PER_REQUEST,
    cache_write: NEW_TOKENS_PER_REQUEST,
    output: OUTPUT_TOKENS_PER_REQUEST,
  });
  // A fork or a subagent leaves the planner's thread as it was.
  const sharesThread = job.route !== 'spawn';
  const looksBack = sharesThread && vendorOf(job.planner ?? '') === 'anthropic';
  const returnsCold = (done: number): boolean => looksBack && done * POSITIONS_PER_REQUEST >= LOOK_BACK_POSITIONS;
  const catchingUp = (done: number): number => {
    const whole = size + (sharesThread ? done * NEW_TOKENS_PER_REQUEST : 0);
    const cached = returnsCold(done) ? 0 : size;
    return onPlanner({ cache_read: cached, cache_write: whole - cached }) - onPlanner({ cache_read: whole });
  };
  const coldReadUsd = onExecutor({ cache_write: size });
  const expected = Math.min(Math.max(1, job.items * REQUESTS_PER_ITEM), LONGEST_JOB_REQUESTS);
  let saved = onExecutor({ cache_read: size }) - coldReadUsd;
  let savingUsd = 0;
  let breakEven: number | null = null;
  for (let done = 1; done <= expected || (breakEven === null && done <= LONGEST_JOB_REQUESTS); done++) {
    saved += onPlanner(warm(done - 1)) - onExecutor(warm(done - 1)) * EXECUTOR_OVERHEAD;
    const net = saved - catchingUp(done);
    if (done === expected) savingUsd = net;
    // Long-context rates or a cold return can undo an early gain.
    breakEven = net > 0 ? (breakEven ?? done) : null;
  }
  const coldReturnUsd = returnsCold(expected) ? catchingUp(expected) : null;
  return { cheaper: onExecutor(warm(0)) < onPlanner(warm(0)), coldReadUsd, coldReturnUsd, savingUsd, breakEven };
}

/**
 * Whether handing a job off is expected to pay: the executor reads the context cold and saves on each request, and after
 * a swap the planner pays to catch up. Automatic mode, the checkpoint's advice and the estimate all ask this.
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
