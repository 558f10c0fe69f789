// Claude Code's module loads this too, so it needs no schema.
import { answersAs } from '../models.ts';
import type { Planner } from './run.ts';
import type { Session } from './session.ts';

/** While the host is still on a stand-in, the model that it names is not the user's. */
export function ownModel(home: Session['home'], current: Planner): Planner {
  const { model } = current;
  if (!home || model === null || !home.lent.some((name) => answersAs(name, model))) return current;
  return home.owed || !answersAs(home.own.model, model) ? home.own : current;
}
