import { type Absence, asExecutor, type Billing, comingBack, costTo, openingOf, termsOf } from '../cost/bill.ts';
import { type Payoff, payoffOf } from '../cost/payoff.ts';
import { type Price, type PriceList, priceOf, type Tokens } from '../cost/prices.ts';
import type { Route } from '../machine/settings.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import type { LoggedRequest } from './log-format.ts';

/** A task with fewer edits is taken to have had no plan. */
export const FEWEST_EDITS = 3;
/** Each edit stands for an item of the plan, up to the longest plan that the defaults allow. */
const MOST_ITEMS = 12;

/** How automatic mode would have run. */
export interface Setup {
  prices: PriceList;
  route: Route;
  review: boolean;
}

export interface Executor {
  model: string;
  price: Price;
}

/** What handing one task to one executor would have done. */
export interface Handoff {
  verdict: Payoff['verdict'];
  savingUsd: number;
  /** It has come off the saving. */
  reviewUsd: number;
}

export const tokensIn = (tokens: Tokens): number => promptSize(tokens) + tokens.output;

/** A task from its first edit on. Its requests are priced as they come, so none is kept. */
export class EditingTask {
  movedTokens = 0;
  private edits: number;
  /** The output of the requests that edited, which stands for the diff. */
  private written = 0;
  private readonly firstEdit: ModelRequest;
  private readonly absence: Absence;
  private readonly billing: Billing;
  private readonly sides: { executor: Executor; savingUsd: number }[];
  /** Whether another model took over at the first edit, as under prewalk itself. */
  private handedOff = false;

  constructor({ request, edits }: LoggedRequest, billing: Billing, executors: Executor[]) {
    this.firstEdit = request;
    this.edits = edits;
    this.absence = { before: promptSize(request), after: promptSize(request), requests: 0, ms: 0 };
    this.billing = billing;
    this.sides = executors.map((executor) => ({ executor, savingUsd: 0 }));
  }

  /** Takes a request that came after the first edit. The first of them finds the executor's cache cold. */
  add({ request, edits }: LoggedRequest, costUsd: number, billing: Billing): void {
    const { absence, firstEdit } = this;
    const isPlanners = request.model === firstEdit.model;
    const isFirst = absence.requests === 0;
    this.edits += edits;
    this.handedOff ||= isFirst && !isPlanners;
    if (this.handedOff || !isPlanners) return;
    for (const side of this.sides)
      side.savingUsd += costUsd - costTo(asExecutor(side.executor.price, billing), request, isFirst ? 0 : Infinity);
    this.movedTokens += tokensIn(request);
    if (edits > 0) this.written += request.output;
    absence.requests++;
    absence.after = promptSize(request);
    absence.ms = request.at - firstEdit.at;
  }

  /**
   * One for each executor, or none for a task that automatic mode would not notice. `first` is the session's first
   * request, and `next` the first after the user went on.
   */
  handoffs({ prices, route, review }: Setup, first: ModelRequest, next: ModelRequest | undefined): Handoff[] {
    const { firstEdit, absence, billing } = this;
    if (this.edits < FEWEST_EDITS || absence.requests === 0) return [];
    const history = [first, firstEdit];
    const price = priceOf(prices, firstEdit.model);
    const goingOn = next && { pauseMs: next.at - firstEdit.at - absence.ms, warm: next.cache_read };
    const terms = price && { ...termsOf(firstEdit.model, { ...billing, price }, route, openingOf(history)), review };
    const { reviewUsd = 0, returnUsd = 0 } = terms ? comingBack(terms, absence, this.written, goingOn) : {};
    const job = {
      planner: firstEdit.model,
      contextTokens: tokensIn(firstEdit),
      items: Math.min(this.edits, MOST_ITEMS),
      window: null,
      route,
      review,
      inherits: true,
      history,
    };
    return this.sides.map(({ executor, savingUsd }) => ({
      verdict: payoffOf({ ...job, executor: executor.model }, prices).verdict,
      savingUsd: savingUsd - reviewUsd - returnUsd,
      reviewUsd,
    }));
  }
}
