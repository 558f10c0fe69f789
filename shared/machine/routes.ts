import type { Prospect, RouteOffer } from './events.ts';
import { type Attempt, ROUTES, type Route, type Settings } from './run.ts';

export interface RouteChoice extends Pick<Attempt, 'route' | 'context' | 'effort_applied' | 'same_turn'> {
  /** Each route that came first, with why it was passed over. */
  skipped: string[];
  unpinned: string | null;
}

const MANUAL: RouteOffer = { unpinned: null, appliesEffort: false, inherits: true, sameTurn: true };

function offerFor(route: Route, settings: Settings, prospect: Prospect): RouteOffer {
  if (route === 'manual-model') return MANUAL;
  if (route === 'swap' && settings.executor_context === 'packet')
    return { unavailable: 'packet mode needs a subagent' };
  const offer = prospect[route];
  return 'unpinned' in offer && offer.unpinned && settings.require_model_routing
    ? { unavailable: offer.unpinned }
    : offer;
}

/** The first usable route from the preferred one on. The last, a switch by hand, is always there. */
export function chooseRoute(settings: Settings, prospect: Prospect): RouteChoice {
  const skipped: string[] = [];
  for (const route of ROUTES.slice(settings.handoff_mode === 'auto' ? 0 : ROUTES.indexOf(settings.handoff_mode))) {
    const offer = offerFor(route, settings, prospect);
    if ('unavailable' in offer) {
      skipped.push(`no ${route}: ${offer.unavailable}`);
      continue;
    }
    const wantsPacket = route === 'spawn' && settings.executor_context === 'packet';
    return {
      route,
      context: offer.inherits && !wantsPacket ? 'full' : 'packet',
      effort_applied: offer.appliesEffort && prospect.executor.effort !== null,
      same_turn: offer.sameTurn,
      skipped,
      unpinned: offer.unpinned,
    };
  }
  throw new Error('manual-model must always be available');
}

export function describeRoute({ route, context, skipped }: RouteChoice): string {
  const subagent = context === 'full' ? 'a fork of this conversation' : 'a subagent that gets the packet';
  const what = { swap: 'this same conversation', spawn: subagent, 'manual-model': 'you switch with /model' }[route];
  return `${route} (${[what, ...skipped].join('; ')})`;
}

export function routeWarnings(choice: RouteChoice, { executor, warnings }: Prospect): string[] {
  return [
    ...warnings,
    ...(choice.unpinned ? [`The executor's model is not pinned: ${choice.unpinned}.`] : []),
    ...(executor.effort && !choice.effort_applied
      ? [`This route does not apply the effort "${executor.effort}".`]
      : []),
  ].map((warning) => `Warning: ${warning}`);
}

/** Why no route at all can run this executor. */
export function obstacleTo(settings: Settings, prospect: Prospect): string | null {
  if (!settings.executor_provider || prospect.reachesProvider) return prospect.refusal;
  return `A session cannot move to another server, as executor_provider asks. In a shell, use: prewalk run --preset ${settings.preset}`;
}
