import type { Offer, RouteOffer } from './offer.ts';
import type { Attempt } from './run.ts';
import { ROUTES, type Route, type Settings } from './settings.ts';

export interface RouteChoice extends Pick<Attempt, 'route' | 'context' | 'effort_applied' | 'same_turn'> {
  /** Each route that came first, with why it was passed over. */
  skipped: string[];
  unpinned: string | null;
}

const MANUAL: RouteOffer = { unpinned: null, appliesEffort: false, inherits: true, sameTurn: true };

function offerFor(route: Route, settings: Settings, offer: Offer): RouteOffer {
  if (route === 'manual-model') return MANUAL;
  if (route === 'swap' && settings.executor_context === 'packet')
    return { unavailable: 'packet mode needs a subagent' };
  const offered = offer[route];
  return 'unpinned' in offered && offered.unpinned && settings.require_model_routing
    ? { unavailable: offered.unpinned }
    : offered;
}

/** The first usable route from the preferred one on. The last, a switch by hand, is always there. */
export function chooseRoute(settings: Settings, offer: Offer): RouteChoice {
  const skipped: string[] = [];
  for (const route of ROUTES.slice(settings.handoff_mode === 'auto' ? 0 : ROUTES.indexOf(settings.handoff_mode))) {
    const offered = offerFor(route, settings, offer);
    if ('unavailable' in offered) {
      skipped.push(`no ${route}: ${offered.unavailable}`);
      continue;
    }
    const wantsPacket = route === 'spawn' && settings.executor_context === 'packet';
    return {
      route,
      context: offered.inherits && !wantsPacket ? 'full' : 'packet',
      effort_applied: offered.appliesEffort && offer.executor.effort !== null,
      same_turn: offered.sameTurn,
      skipped,
      unpinned: offered.unpinned,
    };
  }
  throw new Error('manual-model must always be available');
}

export function describeRoute({ route, context, skipped }: RouteChoice): string {
  const subagent = context === 'full' ? 'a fork of this conversation' : 'a subagent that gets the packet';
  const what = { swap: 'this same conversation', spawn: subagent, 'manual-model': 'you switch with /model' }[route];
  return `${route} (${[what, ...skipped].join('; ')})`;
}

export function routeWarnings(choice: RouteChoice, { executor, warnings }: Offer): string[] {
  return [
    ...warnings,
    ...(choice.unpinned ? [`The executor's model is not pinned: ${choice.unpinned}.`] : []),
    ...(executor.effort && !choice.effort_applied
      ? [`This route does not apply the effort "${executor.effort}".`]
      : []),
  ].map((warning) => `Warning: ${warning}`);
}

/** Why no route at all can run this executor. */
export function obstacleTo(settings: Settings, offer: Offer): string | null {
  if (!settings.executor_provider || offer.reachesProvider) return offer.refusal;
  return `A session cannot move to another server, as executor_provider asks. In a shell, use: prewalk run --preset ${settings.preset}`;
}
