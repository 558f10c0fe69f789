import { type Billing, billingOf } from '../cost/billing.ts';
import { costOf, type PriceList, priceOf } from '../cost/prices.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import type { LogFormat, LoggedRequest, LogListener } from './log-format.ts';
import type { SeenIds } from './seen-ids.ts';
import type { Sums, Tally } from './tally.ts';
import { EditingTask, tokensIn, withCacheOf } from './task.ts';

export interface Replaying {
  format: LogFormat;
  prices: PriceList;
  since: number;
  seen: SeenIds;
  tally: Tally;
}

/** Plays one log again as automatic mode would have had it. A subagent's requests stay as they were. */
export class Replay implements LogListener {
  private readonly shared: Replaying;
  private billing: Billing = billingOf([]);
  /** Set by the session's first request. */
  private project: Sums | null = null;
  private awaitsTask = true;
  private task: EditingTask | null = null;

  constructor(shared: Replaying) {
    this.shared = shared;
  }

  prompt(): void {
    this.awaitsTask = true;
  }

  request({ id, request, edits, bySubagent }: LoggedRequest, folder: string | null): void {
    const { since, seen, tally, prices } = this.shared;
    if (request.at < since || !seen.add(id)) return;
    const costUsd = this.cost(request);
    const project = tally.project(folder);
    const use = tally.model(request.model);
    project.actualUsd += costUsd;
    project.requests++;
    if (priceOf(prices, request.model)) project.pricedRequests++;
    use.requests++;
    use.tokens += tokensIn(request);
    tally.firstAt = Math.min(tally.firstAt, request.at);
    tally.lastAt = Math.max(tally.lastAt, request.at);
    if (bySubagent) return;
    use.leads = true;
    const oneHourCache = request.cache_write > 0 ? request.cache_write_1h > 0 : this.billing.oneHourCache;
    this.billing = { oneHourCache, tier: request.tier };
    if (!this.project) project.sessions++;
    this.project = project;
    if (this.awaitsTask) {
      this.endTask(request);
      project.tasks++;
      this.awaitsTask = false;
    }
    if (this.task) this.task.add(request, costUsd, this.billing);
    else if (edits > 0)
      this.task = new EditingTask(
        request,
        this.billing,
        tally.outcomes.map(({ executor }) => executor),
      );
    if (this.task) this.task.edits += edits;
  }

  private cost(request: ModelRequest): number {
    const price = priceOf(this.shared.prices, request.model);
    return price ? costOf(request, price) : 0;
  }

  /** The planner's cache ends at the first edit, and may have lapsed while the executor worked. */
  private catchingUp({ firstEdit }: EditingTask, next: ModelRequest): number {
    const { format } = this.shared;
    const lapsed = next.at - firstEdit.at > format.cacheMinutes(this.billing) * 60_000;
    const own = Math.min(promptSize(firstEdit), next.cache_read);
    // What a fork adds never joins the planner's thread, so it is left at the price that it had.
    const unsent = format.route === 'spawn' ? next.cache_read - own : 0;
    const caughtUp = withCacheOf(unsent + (lapsed ? 0 : own), next, this.billing);
    return this.cost({ ...next, ...caughtUp }) - this.cost(next);
  }

  /** `next` is the first request after the user went on. */
  endTask(next?: ModelRequest): void {
    const { task, project } = this;
    this.task = null;
    if (!task || !project) return;
    const { prices, format } = this.shared;
    const handoffs = task.handoffs(prices, format.route, next ? this.catchingUp(task, next) : 0);
    this.shared.tally.addTask(project, handoffs, task.movedTokens);
  }
}
