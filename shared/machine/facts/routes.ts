// Chooses how the executor is started, from the user's settings and what the host can do.

import type { Executor, Route, Settings } from '../state/settings.ts';

export type SubagentSupport =
  /** The host can start no subagent, and says why. */
  | { unavailable: string }
  | {
      /** Why the route cannot hold the executor to its model. Null when it can. */
      unpinned: string | null;
      appliesEffort: boolean;
      /** Whether the subagent is a fork, which has the whole conversation. Otherwise it gets the packet. */
      inherits: boolean;
      /** Set where the adapter starts the subagent itself, with no request of the planner's. */
      direct?: true;
    };

/** What the host can do for one executor, right now. */
export interface HostSupport {
  executor: Executor;
  /** The executor's own default effort. It is used if the user has set none, so that the planner's is not inherited. */
  defaultEffort: string | null;
  /** Why this executor cannot be used on any route. */
  refusal: string | null;
  /** The user's rule that forbids every subagent on this executor, as a clause: "your rule Agent denies it". */
  forbidden: string | null;
  /** Set while the session is in a mode in which no model can change a file, such as Codex's Plan mode. */
  forbidsEdits?: boolean;
  /** Whether the host lists the model. One that it does not list may still work. */
  known: boolean;
  warnings: string[];
  spawn: SubagentSupport;
  /** Whether this session already talks to `executor_provider`. */
  reachesProvider: boolean;
  /** Set under `prewalk run`, which can copy the conversation to that server. */
  canCopyConversation?: boolean;
  /** Another model that the host could run in its place. */
  alternative: string | null;
  hostPid: number | null;
  contextWindow: number | null;
}

export interface RouteChoice {
  route: Route;
  context: 'full' | 'packet';
  appliesEffort: boolean;
  /** Why there is no subagent, where the user has to switch model by hand in its place. */
  noSubagent: string | null;
  unpinned: string | null;
  direct: boolean;
}

const IN_ONE_THREAD = { context: 'full', noSubagent: null, unpinned: null, direct: false } as const;

export const BY_HAND: RouteChoice = { ...IN_ONE_THREAD, route: 'manual-model', appliesEffort: false };
export const ON_OTHER_SERVER: RouteChoice = { ...IN_ONE_THREAD, route: 'swap', appliesEffort: true };

export const needsOtherServer = (settings: Settings, support: HostSupport): boolean =>
  settings.executor_provider !== null && !support.reachesProvider;

/** Chooses a subagent wherever the host can start one, and otherwise a switch by hand, which is always possible. */
export function chooseRoute(settings: Settings, support: HostSupport): RouteChoice {
  const { spawn } = support;
  if (needsOtherServer(settings, support)) return ON_OTHER_SERVER;
  if (settings.handoff_mode === 'manual-model') return BY_HAND;
  if ('unavailable' in spawn) return { ...BY_HAND, noSubagent: spawn.unavailable };
  const { unpinned, appliesEffort, inherits, direct = false } = spawn;
  if (unpinned && settings.require_model_routing) return { ...BY_HAND, noSubagent: unpinned };
  const context = inherits ? settings.executor_context : 'packet';
  return { route: 'spawn', context, appliesEffort, noSubagent: null, unpinned, direct };
}
