import type { ModelRequest, Span } from '../model-request.ts';

/** A time after the handoff when the planner was at work again. */
export interface PlannerShift extends Span {
  role: 'rescuer' | 'reviewer' | 'finisher';
}

/** What receipts and reports need to know of a run. */
export interface CostedRun {
  task: string;
  project: string | null;
  outcome: 'complete' | 'finished_by_planner' | 'abandoned' | 'unfinished';
  evidence: string | null;
  route: string | null;
  planner: string | null;
  models_seen: string[];
  started_at: string;
  handed_off_at: string | null;
  requests: ModelRequest[] | null;
  rescues?: number;
  planner_shifts?: PlannerShift[];
}

export const isFinished = ({ outcome }: Pick<CostedRun, 'outcome'>): boolean =>
  outcome !== 'abandoned' && outcome !== 'unfinished';

/** The evidence of a run that did not finish is only task 1's. */
export function describeOutcome(run: Pick<CostedRun, 'outcome' | 'evidence'>): string {
  const scope = isFinished(run) ? '' : 'task 1 ';
  return `${run.outcome.replaceAll('_', ' ')}${run.evidence ? `, ${scope}${run.evidence}` : ''}`;
}
