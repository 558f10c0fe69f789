import type { Executor, Handoff } from './task.ts';

export interface Sums {
  sessions: number;
  tasks: number;
  handoffs: number;
  actualUsd: number;
  savingUsd: number;
  reviewUsd: number;
  pricedRequests: number;
  requests: number;
}

/** What one executor would have done with a host's tasks. */
export interface Outcome {
  executor: Executor;
  savingUsd: number;
  sparedTokens: number;
  /** Tasks that were large enough, but that the planner would have kept, by the reason. */
  kept: Record<Exclude<Handoff['verdict'], 'pays'>, number>;
  /** What handing off those that were not expected to pay would have saved after all. */
  forgoneUsd: number;
}

export interface ModelUse {
  requests: number;
  tokens: number;
  /** Whether it led a conversation, rather than only serving subagents. */
  leads: boolean;
}

const noSums = (): Sums => ({
  sessions: 0,
  tasks: 0,
  handoffs: 0,
  actualUsd: 0,
  savingUsd: 0,
  reviewUsd: 0,
  pricedRequests: 0,
  requests: 0,
});

function entryOf<T>(map: Map<string, T>, key: string, fresh: () => T): T {
  const entry = map.get(key) ?? fresh();
  map.set(key, entry);
  return entry;
}

/** One host's running totals. The projects' handoffs and savings are those of the first executor. */
export class Tally {
  readonly projects = new Map<string, Sums>();
  readonly models = new Map<string, ModelUse>();
  readonly executors: Executor[];
  readonly outcomes: Outcome[];
  firstAt = Number.POSITIVE_INFINITY;
  lastAt = Number.NEGATIVE_INFINITY;

  constructor(executors: Executor[]) {
    this.executors = executors;
    this.outcomes = executors.map((executor) => ({
      executor,
      savingUsd: 0,
      sparedTokens: 0,
      kept: { loses: 0, too_large: 0, unpriced: 0 },
      forgoneUsd: 0,
    }));
  }

  project(folder: string | null): Sums {
    return entryOf(this.projects, folder ?? 'unknown', noSums);
  }

  model(name: string): ModelUse {
    return entryOf(this.models, name, () => ({ requests: 0, tokens: 0, leads: false }));
  }

  addTask(project: Sums, handoffs: Handoff[], movedTokens: number): void {
    for (const [index, outcome] of this.outcomes.entries()) {
      const handoff = handoffs[index];
      if (!handoff) continue;
      const { verdict, savingUsd } = handoff;
      if (verdict === 'loses') outcome.forgoneUsd += savingUsd;
      if (verdict !== 'pays') {
        outcome.kept[verdict]++;
        continue;
      }
      outcome.savingUsd += savingUsd;
      outcome.sparedTokens += movedTokens;
      if (index > 0) continue;
      project.handoffs++;
      project.savingUsd += savingUsd;
      project.reviewUsd += handoff.reviewUsd;
    }
  }
}
