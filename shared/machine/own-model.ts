// Claude Code's module loads this too, so it needs no schema.
import { answersAs } from '../models.ts';
import type { Planner } from './run.ts';
import type { Session } from './session.ts';

/** While the host is still on a stand-in, the model that it names is not the user's. */
export function ownModel(loan: Session['loan'], current: Planner): Planner {
  const { model } = current;
  if (!loan || model === null || !loan.lent.some((name) => answersAs(name, model))) return current;
  return loan.owed || !answersAs(loan.own.model, model) ? loan.own : current;
}
