import type { ModelChoice } from '../models.ts';
import type { Executor } from './settings.ts';

export type RouteOffer =
  /** `unknown` marks a route that only a live session could vouch for. */
  | { unavailable: string; unknown?: true; direct?: true }
  | {
      /** Why the route cannot hold the executor to its model; null when it can. */
      unpinned: string | null;
      appliesEffort: boolean;
      inherits: boolean;
      /** Set where the adapter starts the subagent itself, and waits for it, with no request of the planner's. */
      direct?: true;
    };

/** What the host can do for one executor, right now. */
export interface Offer {
  executor: Executor;
  /** The effort that the executor has by itself, which replaces the planner's when none is set. */
  defaultEffort: string | null;
  /** Why this executor cannot be used on any route. */
  refusal: string | null;
  /** Whether the host lists the model. One that it does not list may still work. */
  known: boolean;
  warnings: string[];
  swap: RouteOffer;
  spawn: RouteOffer;
  /** Whether the executor can be reached on `executor_provider` from here. */
  reachesProvider: boolean;
  own: ModelChoice | null;
  hostPid: number | null;
  contextWindow: number | null;
}
