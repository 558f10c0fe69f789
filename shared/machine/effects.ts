import type { ModelChoice } from '../models.ts';
import type { Evidence, Run } from './run.ts';

export type Outcome = 'complete' | 'finished_by_planner' | 'abandoned';

export interface Launch {
  model: string;
  effort: string | null;
  inherits: boolean;
  brief: string;
}

export interface Ending {
  run: Run;
  outcome: Outcome;
  evidence: Evidence | null;
  warning: string | null;
}

export type Effect =
  /** For the user, while the host goes on. */
  | { type: 'notify'; text: string }
  /** For the user, in place of a model request. */
  | { type: 'answer'; text: string; refused: boolean }
  /** For the model that the event came from; at a stop, it continues the turn. */
  | { type: 'instruct'; text: string }
  | { type: 'deny'; reason: string }
  /** Stop the turn in progress. */
  | { type: 'halt' }
  | { type: 'announce_checkpoint' }
  | { type: 'swap'; token: string; executor: ModelChoice; brief: string }
  | { type: 'restore'; own: ModelChoice; from: string }
  | { type: 'request_launch'; attempt: number; token: string }
  | { type: 'launch'; launch: Launch }
  /** One more turn for the planner, after the run has ended. */
  | { type: 'review'; text: string }
  | { type: 'archive'; ending: Ending };

export interface Step {
  run: Run | null;
  effects: Effect[];
}

export const step = (run: Run | null, ...effects: Effect[]): Step => ({ run, effects });
export const notify = (text: string): Effect => ({ type: 'notify', text });
export const answer = (text: string): Effect => ({ type: 'answer', text, refused: false });
export const refuse = (text: string): Effect => ({ type: 'answer', text, refused: true });
export const instruct = (text: string): Effect => ({ type: 'instruct', text });
export const deny = (reason: string): Effect => ({ type: 'deny', reason });
