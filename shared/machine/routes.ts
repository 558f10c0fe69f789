import type { ModelChoice } from '../models.ts';
import type { Obstacle } from './effects.ts';
import type { Executor } from './settings.ts';
import { ROUTES, type Route, type Settings } from './settings.ts';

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
  /** Another model that the host could run in its place. */
  alternative: string | null;
  hostPid: number | null;
  contextWindow: number | null;
}

export interface RouteChoice {
  route: Route;
  context: 'full' | 'packet';
  appliesEffort: boolean;
  /** Each route that came first, with why it was passed over. Null is packet mode, which needs a subagent. */
  skipped: { route: Route; why: string | null }[];
  unpinned: string | null;
  direct: boolean;
}

const MANUAL: RouteOffer = { unpinned: null, appliesEffort: false, inherits: true };

function offerFor(route: Route, settings: Settings, offer: Offer): RouteOffer | { unavailable: null } {
  if (route === 'manual-model') return MANUAL;
  if (route === 'swap' && settings.executor_context === 'packet') return { unavailable: null };
  const offered = offer[route];
  return 'unpinned' in offered && offered.unpinned && settings.require_model_routing
    ? { unavailable: offered.unpinned }
    : offered;
}

/** A subagent that costs no planner request beats a swap, since it leaves the planner's thread short and cached. */
function inOrder({ handoff_mode }: Settings, { spawn }: Offer): readonly Route[] {
  if (handoff_mode === 'swap' || handoff_mode === 'manual-model') return ROUTES.slice(ROUTES.indexOf(handoff_mode));
  if (spawn.direct) return ['spawn', 'swap', 'manual-model'];
  return ROUTES.slice(handoff_mode === 'spawn' ? 1 : 0);
}

/** The first usable route from the preferred one on. The last, a switch by hand, is always there. */
export function chooseRoute(settings: Settings, offer: Offer): RouteChoice {
  const skipped: RouteChoice['skipped'] = [];
  for (const route of inOrder(settings, offer)) {
    const offered = offerFor(route, settings, offer);
    if ('unavailable' in offered) {
      skipped.push({ route, why: offered.unavailable });
      continue;
    }
    const wantsPacket = route === 'spawn' && settings.executor_context === 'packet';
    const context = offered.inherits && !wantsPacket ? 'full' : 'packet';
    const { appliesEffort, unpinned, direct = false } = offered;
    return { route, context, appliesEffort, skipped, unpinned, direct };
  }
  throw new Error('manual-model must always be available');
}

/** Why no route at all can run this executor. */
export function obstacleTo(settings: Settings, offer: Offer): Obstacle | null {
  if (settings.executor_provider && !offer.reachesProvider) return { kind: 'other_server', preset: settings.preset };
  return offer.refusal ? { kind: 'host', text: offer.refusal, alternative: offer.alternative } : null;
}
