import { type Billing, billed, forExecutor } from '../cost/billing.ts';
import { type Payoff, payoffOf } from '../cost/payoff.ts';
import { costOf, type Price, type PriceList, type Tokens } from '../cost/prices.ts';
import type { Route } from '../machine/settings.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';

/** A task with fewer edits is taken to have had no plan. */
export const FEWEST_EDITS = 3;
/** Each edit stands for an item of the plan, up to the longest plan that the defaults allow. */
const MOST_ITEMS = 12;

export interface Executor {
  model: string;
  price: Price;
}

/** What handing one task to one executor would have done. */
export interface Handoff {
  verdict: Payoff['verdict'];
  savingUsd: number;
}

export const tokensIn = (tokens: Tokens): number => promptSize(tokens) + tokens.output;

/** The same request on a model whose cache holds only the first `cached` tokens: it writes the rest. */
export function withCacheOf(cached: number, request: Tokens, { oneHourCache, tier }: Billing): Tokens {
  const missed = Math.max(0, request.cache_read - cached);
  return {
    input: request.input,
    cache_read: request.cache_read - missed,
    cache_write: request.cache_write + missed,
    cache_write_1h: request.cache_write_1h + (oneHourCache ? missed : 0),
    output: request.output,
    tier,
  };
}

/** A task from its first edit on. Its requests are priced as they come, so none is kept. */
export class EditingTask {
  readonly firstEdit: ModelRequest;
  edits = 0;
  movedTokens = 0;
  private readonly billing: Billing;
  private readonly sides: { executor: Executor; savingUsd: number }[];
  /** Whether another model took over at the first edit, as under prewalk itself. */
  private handedOff = false;

  constructor(firstEdit: ModelRequest, billing: Billing, executors: Executor[]) {
    this.firstEdit = firstEdit;
    this.billing = billing;
    this.sides = executors.map((executor) => ({ executor, savingUsd: 0 }));
  }

  /** Takes a request that came after the first edit. The first of them finds the executor's cache cold. */
  add(request: ModelRequest, costUsd: number, billing: Billing): void {
    const isPlanners = request.model === this.firstEdit.model;
    const isFirst = this.movedTokens === 0;
    this.handedOff ||= isFirst && !isPlanners;
    if (this.handedOff || !isPlanners) return;
    const tokens = withCacheOf(isFirst ? 0 : request.cache_read, request, forExecutor(billing));
    for (const side of this.sides) side.savingUsd += costUsd - costOf(tokens, side.executor.price);
    this.movedTokens += tokensIn(request);
  }

  /** One for each executor, or none for a task that automatic mode would not notice. */
  handoffs(prices: PriceList, route: Route, catchingUpUsd: number): Handoff[] {
    if (this.edits < FEWEST_EDITS || this.movedTokens === 0) return [];
    const { firstEdit } = this;
    const job = {
      planner: firstEdit.model,
      contextTokens: tokensIn(firstEdit),
      items: Math.min(this.edits, MOST_ITEMS),
      window: null,
      route,
      inherits: true,
      latest: { ...firstEdit, ...billed(this.billing, firstEdit) },
    };
    return this.sides.map(({ executor, savingUsd }) => ({
      verdict: payoffOf({ ...job, executor: executor.model }, prices).verdict,
      savingUsd: savingUsd - catchingUpUsd,
    }));
  }
}
