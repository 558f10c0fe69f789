import type { Route } from '../machine/settings.ts';
import type { ModelRequest, Span } from '../model-request.ts';

/** A time after the handoff when the planner was at work again. */
export interface PlannerShift extends Span {
  role: 'rescuer' | 'reviewer' | 'finisher';
  /** Whether it was asked outside the conversation. */
  alone?: boolean;
}

/** What receipts and reports need to know of a run. */
export interface CostedRun {
  task: string;
  project: string | null;
  outcome: 'complete' | 'finished_by_planner' | 'abandoned' | 'unfinished';
  evidence: string | null;
  route: Route | null;
  planner: string | null;
  executor: string;
  models_seen: string[];
  started_at: string;
  handed_off_at: string | null;
  ended_at: string;
  /** When a check first failed at the gate, or the planner first sent the work back. */
  setback_at?: string | null;
  /** When its changes were last taken back, unless they have been brought back since. */
  undone_at?: string | null;
  requests: ModelRequest[] | null;
  /** Prewalk's own part of each of the planner's prompts, and the host's. */
  instruction_tokens?: number;
  opening_tokens?: number;
  review?: 'accepted' | null;
  reworks?: number;
  rescues?: number;
  planner_shifts?: PlannerShift[];
}

export const isFinished = ({ outcome }: Pick<CostedRun, 'outcome'>): boolean =>
  outcome !== 'abandoned' && outcome !== 'unfinished';

/** A run that went on to its end after an undo stands. */
export const isUndone = (run: Pick<CostedRun, 'outcome' | 'ended_at' | 'undone_at'>): boolean =>
  Boolean(run.undone_at) && (!isFinished(run) || (run.undone_at ?? '') >= run.ended_at);

/** Without a handoff it was the planner alone, and work that was dropped or undone saved nothing. */
export const canSave = (run: Omit<CostedRun, 'requests'>): boolean =>
  Boolean(run.handed_off_at) && isFinished(run) && !isUndone(run);

export const shiftAt = ({ planner_shifts }: CostedRun, at: number): PlannerShift | undefined =>
  planner_shifts?.find(({ from, to }) => at > from && at <= to);

/** The evidence of a run that did not finish is only task 1's. */
export function describeOutcome(run: Pick<CostedRun, 'outcome' | 'evidence'>): string {
  const scope = isFinished(run) ? '' : 'task 1 ';
  return `${run.outcome.replaceAll('_', ' ')}${run.evidence ? `, ${scope}${run.evidence}` : ''}`;
}
