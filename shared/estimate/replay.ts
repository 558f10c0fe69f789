import { type Billing, billingOf } from '../cost/bill.ts';
import { costOf, priceOf } from '../cost/prices.ts';
import type { ModelRequest } from '../model-request.ts';
import type { LoggedRequest, LogListener } from './log-format.ts';
import type { Sums, Tally } from './tally.ts';
import { EditingTask, type Setup, tokensIn } from './task.ts';

export interface Replaying extends Setup {
  tally: Tally;
}

/** Plays one log again as automatic mode would have had it. A subagent's requests stay as they were. */
export class Replay implements LogListener {
  private readonly shared: Replaying;
  private billing: Billing = billingOf([]);
  /** Set by the session's first request. */
  private first: ModelRequest | null = null;
  private project: Sums | null = null;
  private awaitsTask = true;
  private task: EditingTask | null = null;

  constructor(shared: Replaying) {
    this.shared = shared;
  }

  prompt(): void {
    this.awaitsTask = true;
  }

  request(logged: LoggedRequest, folder: string | null): void {
    const { request, edits, bySubagent } = logged;
    const { tally, prices } = this.shared;
    const price = priceOf(prices, request.model);
    const costUsd = price ? costOf(request, price) : 0;
    const project = tally.project(folder);
    const use = tally.model(request.model);
    project.actualUsd += costUsd;
    project.requests++;
    if (price) project.pricedRequests++;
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
    this.first ??= request;
    if (this.awaitsTask) {
      this.endTask(request);
      project.tasks++;
      this.awaitsTask = false;
    }
    if (this.task) this.task.add(logged, costUsd, this.billing);
    else if (edits > 0) this.task = new EditingTask(logged, this.billing, tally.executors);
  }

  /** `next` is the first request after the user went on. */
  endTask(next?: ModelRequest): void {
    const { task, project, first, shared } = this;
    this.task = null;
    if (task && project && first) shared.tally.addTask(project, task.handoffs(shared, first, next), task.movedTokens);
  }
}
