import type { Run } from '../machine/run.ts';
import { count, dollars, grouped } from '../text/display.ts';
import { costOf, NO_TOKENS, type PriceList, priceOf } from './prices.ts';

/** Assumptions, not measurements: what one request adds, and how many requests an item takes. */
const TYPICAL_REQUEST = { cache_write: 1500, output: 500 };
const REQUESTS_PER_TASK = 4;

export interface Outlook {
  tasksLeft: number;
  inherits: boolean;
  contextWindow: number | null;
  prefix: string;
}

function windowWarning(run: Run, prices: PriceList, { inherits, contextWindow, prefix }: Outlook): string[] {
  const window = contextWindow ?? priceOf(prices, run.settings.executor.resolved)?.window;
  const size = run.context_tokens ?? 0;
  if (!inherits || !window || size <= window) return [];
  const problem = `the context (${grouped(size)} tokens) does not fit the executor's window (${grouped(window)})`;
  return [`Warning: ${problem}. Run /compact first, or use packet mode: ${prefix}pw-go --packet`];
}

function payoff(run: Run, prices: PriceList, { tasksLeft, inherits }: Outlook): string {
  const { executor } = run.settings;
  const cheap = priceOf(prices, executor.resolved);
  const strong = run.planner.model === null ? undefined : priceOf(prices, run.planner.model);
  if (!cheap || !strong)
    return `Payoff: unknown; ${cheap ? (run.planner.model ?? 'the planner') : executor.model} is unpriced.`;
  const size = run.context_tokens ?? 0;
  const warm = { ...NO_TOKENS, ...TYPICAL_REQUEST, cache_read: size };
  const savedPerRequest = costOf(warm, strong) - costOf(warm, cheap);
  if (savedPerRequest <= 0) return `Warning: ${executor.model} is no cheaper per request than the planner.`;
  if (!inherits) return 'Payoff: the executor is cheaper, but starts from the packet and reads files again.';
  if (size === 0) return 'Payoff: the executor is cheaper; the size of the context is not known.';
  const coldRead = costOf({ ...NO_TOKENS, cache_write: size }, cheap);
  const breakEven = Math.max(
    1,
    Math.ceil((coldRead - costOf({ ...NO_TOKENS, cache_read: size }, cheap)) / savedPerRequest),
  );
  const likely = breakEven <= tasksLeft * REQUESTS_PER_TASK ? 'likely' : 'unlikely';
  const reading = `Reading ${grouped(size)} tokens cold costs about ${dollars(coldRead)}`;
  return `Payoff: ${likely}. ${reading}, earned back in about ${count(breakEven, 'request')}.`;
}

export function adviceFor(run: Run, prices: PriceList, outlook: Outlook): string[] {
  return [payoff(run, prices, outlook), ...windowWarning(run, prices, outlook)];
}
