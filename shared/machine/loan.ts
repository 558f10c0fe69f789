// The user's own model: remembered when a swap first borrows the session, and owed back whenever none does.

import { answersAs, matchModel } from '../models.ts';
import type { Event } from './events.ts';
import { ownModel } from './own-model.ts';
import type { Run } from './run.ts';
import { isActive } from './run.ts';
import type { Session } from './session.ts';
import type { ExecutorShift } from './shift.ts';
import { isExecutor } from './shift.ts';
import { executorShifts } from './view.ts';

type Loan = Session['loan'];

/** The executor's shift for which the root conversation is, or is about to be, on another model. */
function swapOf(run: Run | null): ExecutorShift | null {
  return isActive(run) && isExecutor(run.shift) && run.shift.launch.kind === 'swap' ? run.shift : null;
}

export const isOwed = ({ loan, run }: Session): boolean => loan?.owed === true && !swapOf(run);

const isNamed = (names: string[], model: string): boolean => names.some((name) => answersAs(name, model));

/** A model that has been this run's executor, or could not be given back, is never taken for the planner. */
export function isStandIn({ loan, run }: Session, model: string): boolean {
  if (isActive(run)) return false;
  if (loan?.owed && isNamed(loan.lent, model)) return true;
  if (!run || (run.planner.model !== null && answersAs(run.planner.model, model))) return false;
  return executorShifts(run).some(
    ({ executor, model_seen }) => model_seen === model || matchModel(executor, model, null) === 'same',
  );
}

export function loanAfter(loan: Loan, run: Run | null, event: Event): Loan {
  const swap = swapOf(run);
  if (!run || !swap) {
    if (event.type === 'restored') return loan && event.lingers ? { ...loan, owed: false } : null;
    return event.type === 'model_settled' ? null : loan;
  }
  const current = ('offer' in event && event.offer.own) || run.planner;
  const { model, effort } = loan && !('offer' in event) ? loan.own : ownModel(loan, current);
  if (model === null) return loan;
  const { executor, model_seen } = swap;
  const names = [
    executor.model,
    executor.resolved,
    ...(model_seen && !isNamed([model], model_seen) ? [model_seen] : []),
  ];
  return { own: { model, effort }, lent: [...new Set([...(loan?.lent ?? []), ...names])], owed: true };
}
