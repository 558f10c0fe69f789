// The user's own model: remembered when a swap first borrows the session, and owed back whenever none does.
import { answersAs } from '../models.ts';
import type { Effect } from './effects.ts';
import type { Event } from './events.ts';
import { ownModel } from './own-model.ts';
import { isActive, type Run } from './run.ts';
import type { Session } from './session.ts';
import { borrowsRoot } from './view.ts';

type Home = Session['home'];

export const isBorrowed = (run: Run | null): boolean => isActive(run) && borrowsRoot(run.shift);

const isNamed = (names: string[], model: string): boolean => names.some((name) => answersAs(name, model));

/** Whether the root is on a stand-in only because its own model could not be given back. That one is no planner. */
export const isStillLent = ({ home, run }: Session, model: string): boolean =>
  home?.owed === true && !isActive(run) && isNamed(home.lent, model);

function lent(home: Home, run: Run | null, event: Event): Home {
  if (!isActive(run) || !borrowsRoot(run.shift) || !run.shift.executor) return home;
  const current = ('offer' in event && event.offer.own) || run.planner;
  const { model, effort } = home && !('offer' in event) ? home.own : ownModel(home, current);
  if (model === null) return home;
  const { executor, model_seen } = run.shift;
  const names = [
    executor.model,
    executor.resolved,
    ...(model_seen && !isNamed([model], model_seen) ? [model_seen] : []),
  ];
  return { own: { model, effort }, lent: [...new Set([...(home?.lent ?? []), ...names])], owed: true };
}

export function homeAfter(home: Home, run: Run | null, event: Event): Home {
  if (isBorrowed(run)) return lent(home, run, event);
  if (event.type === 'restored') return home && event.lingers ? { ...home, owed: false } : null;
  return event.type === 'model_settled' ? null : home;
}

/** A failure keeps the debt, so the next event tries again. */
export const restoreEffects = ({ home, run }: Session): Effect[] =>
  home?.owed && !isBorrowed(run) ? [{ type: 'restore', own: home.own, lent: home.lent }] : [];
