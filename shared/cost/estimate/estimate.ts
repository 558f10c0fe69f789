// Adds up what one host's logs cost, and what each executor would have saved on them.

import { likelyVendorOf } from '../../models.ts';
import { UserError } from '../../system/errors.ts';
import { clip } from '../../text/display.ts';
import { nearest } from '../../text/nearest.ts';
import { costOf, makeNewestModelFinder, priceOf } from '../prices.ts';
import type { LogFormat, ParsedLog } from './log-format.ts';
import {
  type Executor,
  type Handoff,
  oneHourCacheSavingUsd,
  replayExplore,
  replayTask,
  type Setup,
  type Task,
  tasksIn,
  tokensIn,
} from './replay.ts';
import { type LogFile, readLogs, type ScanOptions } from './scan.ts';

export interface HostLogs extends Setup {
  host: string;
  format: LogFormat;
  files: LogFile[];
  executor: string;
  /** Other executors that this host could use. Those with no price are left out. */
  rivals: string[];
}

/** A project's totals, with the chosen executor. */
export interface ProjectSums {
  sessions: number;
  tasks: number;
  handoffs: number;
  requests: number;
  pricedRequests: number;
  actualUsd: number;
  /** The saving includes `exploreSavingUsd`, and `reviewUsd` is already taken off it. */
  savingUsd: number;
  reviewUsd: number;
  exploreRequests: number;
  exploreSavingUsd: number;
}

/** What one executor would have done with all of a host's tasks. */
export interface ExecutorSums {
  executor: Executor;
  savingUsd: number;
  /** The tokens that the executor would have spent in the planner's place. */
  sparedTokens: number;
  /** Counts the tasks that were large enough for a plan but would have stayed with the planner, by the reason. */
  kept: Record<Exclude<Handoff['verdict'], 'pays'>, number>;
  /** What the tasks that were not expected to pay would have saved, had they been handed off anyway. */
  keptSavingUsd: number;
}

interface ModelUse {
  requests: number;
  tokens: number;
  /** Whether it led a conversation, rather than only serving subagents. */
  leads: boolean;
}

const NO_SUMS: ProjectSums = {
  sessions: 0,
  tasks: 0,
  handoffs: 0,
  requests: 0,
  pricedRequests: 0,
  actualUsd: 0,
  savingUsd: 0,
  reviewUsd: 0,
  exploreRequests: 0,
  exploreSavingUsd: 0,
};

/** Captures `haiku` in `claude-haiku-4-5`. */
const CLAUDE_FAMILY = /^claude-([a-z]+)/;

/**
 * Lists the chosen executor and then its rivals. Two names for one model count once. Throws if the chosen executor has
 * no price.
 */
export function executorsOf({
  executor,
  rivals,
  prices,
}: Pick<HostLogs, 'executor' | 'rivals' | 'prices'>): Executor[] {
  if (!priceOf(prices, executor)) {
    const aliases = rivals.flatMap((model) => CLAUDE_FAMILY.exec(model)?.[1] ?? []);
    const meant = nearest(executor, [...aliases, ...rivals, ...prices.keys()])[0];
    const fix = `Did you mean "${meant}"? Otherwise give it a price in prewalk-prices.json, or name another with --into.`;
    throw new UserError(`The executor "${clip(executor, 60)}" has no price. ${fix}`);
  }
  const priced = [executor, ...rivals].flatMap((model) => {
    const price = priceOf(prices, model);
    return price ? { model, price } : [];
  });
  return priced.filter(({ price }, at) => priced.findIndex((other) => other.price === price) === at);
}

/** One host's running totals. */
export class Tally {
  readonly projects: Map<string, ProjectSums> = new Map();
  readonly models: Map<string, ModelUse> = new Map();
  /** The chosen executor comes first. */
  readonly executors: ExecutorSums[];
  oneHourCacheSavingUsd = 0;
  firstAt: number = Infinity;
  lastAt: number = -Infinity;
  private readonly setup: Setup;

  constructor(logs: HostLogs) {
    this.setup = logs;
    this.executors = executorsOf(logs).map((executor) => ({
      executor,
      savingUsd: 0,
      sparedTokens: 0,
      kept: { loses: 0, too_large: 0, unpriced: 0 },
      keptSavingUsd: 0,
    }));
  }

  add(log: ParsedLog): void {
    if (log.requests.length === 0) return;
    const project = this.projects.get(log.project ?? 'unknown') ?? { ...NO_SUMS };
    this.projects.set(log.project ?? 'unknown', project);
    const tasks = tasksIn(log.requests);
    project.sessions += Number(tasks.length > 0);
    project.tasks += tasks.length;
    this.addBill(log, project);
    // Only the chosen executor's savings count for the project.
    for (const [rank, sums] of this.executors.entries())
      this.addSavings(log, tasks, sums, rank === 0 ? project : { ...NO_SUMS });
    const onClaude = log.requests.flatMap(({ thread, request }) =>
      thread === 'main' && likelyVendorOf(request.model) === 'anthropic' ? request : [],
    );
    this.oneHourCacheSavingUsd += oneHourCacheSavingUsd(onClaude, this.setup.prices);
  }

  private addBill({ requests }: ParsedLog, project: ProjectSums): void {
    for (const { request, thread } of requests) {
      const price = priceOf(this.setup.prices, request.model);
      project.requests++;
      if (price) {
        project.pricedRequests++;
        project.actualUsd += costOf(request, price);
      }
      const use = this.models.get(request.model) ?? { requests: 0, tokens: 0, leads: false };
      this.models.set(request.model, use);
      use.requests++;
      use.tokens += tokensIn(request);
      use.leads ||= thread === 'main';
      this.firstAt = Math.min(this.firstAt, request.at);
      this.lastAt = Math.max(this.lastAt, request.at);
    }
  }

  private addSavings({ requests }: ParsedLog, tasks: Task[], sums: ExecutorSums, project: ProjectSums): void {
    const save = (usd: number, tokens: number): void => {
      sums.savingUsd += usd;
      sums.sparedTokens += tokens;
      project.savingUsd += usd;
    };
    for (const handoff of tasks.flatMap((task) => replayTask(task, sums.executor, this.setup) ?? [])) {
      if (handoff.verdict === 'pays') {
        save(handoff.savingUsd, handoff.movedTokens);
        project.handoffs++;
        project.reviewUsd += handoff.reviewUsd;
      } else sums.kept[handoff.verdict]++;
      if (handoff.verdict === 'loses') sums.keptSavingUsd += handoff.savingUsd;
    }
    for (const { request } of requests.filter(({ thread }) => thread === 'explore')) {
      const usd = replayExplore(request, sums.executor, this.setup);
      if (usd === null) continue;
      save(usd, tokensIn(request));
      project.exploreRequests++;
      project.exploreSavingUsd += usd;
    }
  }
}

/** Tallies the logs twice: with the models that they name, and with each model replaced by the newest of its family. */
export function talliesOf(logs: HostLogs, options: ScanOptions): { logged: Tally; today: Tally } {
  const [logged, today] = [new Tally(logs), new Tally(logs)];
  const newest = makeNewestModelFinder(logs.prices);
  for (const log of readLogs(logs.format, logs.files, options)) {
    logged.add(log);
    const requests = log.requests.map((one) => ({
      ...one,
      request: { ...one.request, model: newest(one.request.model) },
    }));
    today.add({ ...log, requests });
  }
  return { logged, today };
}
