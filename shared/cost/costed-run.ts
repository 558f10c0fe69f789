// Describes a run as receipts and reports see it. The fields are those of a stored history entry.

import type { Route } from '../machine/state/settings.ts';
import type { ModelRequest, Span } from '../model-request.ts';

/** A period after the handoff in which the planner worked again. */
export interface PlannerSpan extends Span {
  role: 'rescuer' | 'reviewer' | 'finisher';
  /** Set only in history from before 0.8, for a review that was asked for outside the conversation. */
  alone?: boolean;
}

export interface CostedRun {
  schema_version?: number;
  task: string;
  project: string | null;
  outcome: 'complete' | 'finished_by_planner' | 'abandoned' | 'unfinished';
  /** How well the checks support the work, such as "verified". It is null for work that changed no file. */
  evidence: string | null;
  /** Whether the planner handed it off at once, with no first edit. */
  routine?: boolean;
  route: Route | null;
  planner: string | null;
  executor: string;
  models_seen: string[];
  started_at: string;
  handed_off_at: string | null;
  ended_at: string;
  /** When a check first failed after the executor had said it was done, or the planner first sent the work back. */
  setback_at?: string | null;
  /** When the executor, having said that it was done, was first asked to run the checks itself. */
  checks_asked_at?: string | null;
  /** When its changes were last taken back, unless they have been brought back since. */
  undone_at?: string | null;
  requests: ModelRequest[] | null;
  /** The tokens that prewalk added to each of the planner's prompts. */
  instruction_tokens?: number;
  /** The tokens of the host's own instructions and tools. Only history from before 0.8 has them. */
  opening_tokens?: number;
  review?: 'accepted' | null;
  reworks?: number;
  rescues?: number;
  planner_shifts?: PlannerSpan[];
}

export const isFinished = ({ outcome }: Pick<CostedRun, 'outcome'>): boolean =>
  outcome !== 'abandoned' && outcome !== 'unfinished';

/** Whether the run's work was taken back. A run that went on and finished after an undo does not count as undone. */
export const isUndone = (run: Pick<CostedRun, 'outcome' | 'ended_at' | 'undone_at'>): boolean =>
  Boolean(run.undone_at) && (!isFinished(run) || (run.undone_at ?? '') >= run.ended_at);

export const plannerSpanAt = ({ planner_shifts }: CostedRun, at: number): PlannerSpan | undefined =>
  planner_shifts?.find(({ from, to }) => at > from && at <= to);

/** Writes words such as "complete, verified". For a run that did not finish, the evidence covers only task 1. */
export function describeOutcome(run: Pick<CostedRun, 'outcome' | 'evidence'>): string {
  const scope = isFinished(run) ? '' : 'task 1 ';
  return `${run.outcome.replaceAll('_', ' ')}${run.evidence ? `, ${scope}${run.evidence}` : ''}`;
}
