import type { ModelChoice } from '../models.ts';
import type { LineCount } from './events.ts';
import type { Defect, Doubt, Failure, Reason } from './reasons.ts';
import type { RouteChoice } from './routes.ts';
import type { Evidence, Run } from './run.ts';
import type { StayReason } from './session.ts';
import type { AutoMode } from './settings.ts';
import type { Role } from './shift.ts';

export type Outcome = 'complete' | 'finished_by_planner' | 'abandoned';

/** Why a run cannot be armed, or cannot hand off. */
export type Obstacle =
  | { kind: 'no_task' | 'no_conversation' | 'other_project' | 'nothing_left' | 'needs_user' }
  | { kind: 'host'; text: string; alternative?: string | null }
  | { kind: 'kept_by_rule'; path: string }
  | { kind: 'other_server'; preset: string | null }
  | { kind: 'same_model'; model: string; effort: string | null }
  | { kind: 'route_unusable'; choice: RouteChoice }
  | { kind: 'no_such_item'; item: number; numbers: number[] };

/** Why the planner has not accepted the work. */
export type Unreviewed =
  { kind: 'off' | 'no_planner' | 'by_hand' | 'no_verdict' | 'planner_finished' } | { kind: 'failed'; text: string };

export interface Summary {
  outcome: Outcome;
  evidence: Evidence | null;
  doubts: Doubt[];
  model: string | null;
  passed: string[];
  byHand: { number: number; text: string; check: string }[];
  skipped: number[];
  files: LineCount[];
  /** What else has changed meanwhile. */
  others: string[];
  rescued: number[];
  flaky: string[];
  /** Null where there was no executor's work to review. */
  review: { by: string | null } | { lacking: Unreviewed } | null;
  reworks: string[];
}

/** For the user. A notice may wait in the outbox, so it holds all that it needs but the next command. */
export type Notice =
  | { kind: 'text'; text: string }
  | { kind: 'passed_on' | 'rewound' | 'replaced' }
  | { kind: 'moved'; to: string }
  | { kind: 'standing' | 'already_active' | 'back_to_planner' | 'needs_changes' | 'no_proof' | 'no_executor' }
  | { kind: 'not_now'; command: string }
  | { kind: 'not_armed' | 'no_handoff' | 'auto_unusable'; obstacle: Obstacle }
  | { kind: 'armed'; choice: RouteChoice; warnings: string[] }
  /** Said only if the shift with this token is still the run's. */
  | { kind: 'handing_off'; choice: RouteChoice; warnings: string[]; token: string }
  | { kind: 'stalled'; reason: Reason }
  | { kind: 'planner_finishes' | 'reviewing' | 'handoff_gone' }
  | { kind: 'sent_back'; text: string }
  | { kind: 'rescuing'; item: number; reason: Reason }
  | { kind: 'resumed'; model: string }
  | { kind: 'still_on'; model: string; wanted: string }
  | { kind: 'switch_back'; model: string | null }
  | { kind: 'other_model'; seen: string; asked: string }
  | { kind: 'incomplete'; role: Role; reason: Reason; goesOn: boolean }
  | { kind: 'finished'; summary: Summary }
  | { kind: 'off'; subagentMayRun: boolean }
  | { kind: 'auto'; mode: AutoMode }
  | { kind: 'kept'; why: string }
  | { kind: 'kept_by_rule'; path: string };

/** For a model. It is put into words together with the run as it then stands. */
export type Prompt =
  | { kind: 'text'; text: string }
  | { kind: 'plan' | 'plan_again' | 'plan_first' | 'plan_missing' | 'start_now' | 'wrap_up' | 'hold' }
  /** For the user's own model while the run waits. In automatic mode it may start `another` job. */
  | { kind: 'waiting'; another: boolean }
  | { kind: 'plan_noted' | 'plan_ignored' }
  | { kind: 'bad_plan'; faults: string[] }
  | { kind: 'revise'; changes: string }
  | { kind: 'rejected'; defects: Defect[] }
  | { kind: 'brief' | 'no_marker' | 'no_change' | 'rescue_ends' | 'no_verdict' | 'not_reworked' }
  | { kind: 'run_checks'; lines: string[] }
  | { kind: 'checks_failed'; failures: Failure[] }
  | { kind: 'doubts'; doubts: Doubt[] }
  | { kind: 'standing' | 'standing_off' | 'cancel' }
  | { kind: 'no_web_search' | 'stand_down' | 'bad_token' | 'already_launched' };

export interface Ending {
  run: Run;
  summary: Summary;
}

export type Effect =
  /** While the host goes on. */
  | { type: 'notify'; notice: Notice }
  /** In place of a model request. */
  | { type: 'answer'; notice: Notice }
  /** For the model that the event came from; at a stop, it continues the turn. */
  | { type: 'instruct'; prompt: Prompt }
  | { type: 'deny'; prompt: Prompt }
  /** Cut the turn in progress short. */
  | { type: 'halt' }
  /** End the planner's turn once its tool calls have returned, or else ask it to. */
  | { type: 'stop_planner' }
  | { type: 'announce_checkpoint' }
  /** Answered by `prepared`. */
  | { type: 'prepare'; executor: ModelChoice }
  /**
   * Start the shift in the root conversation, on `model` or else the user's own. `swaps` when the root's last turn
   * was on another. Answered by `shift_started` or `route_refused`.
   */
  | { type: 'begin'; token: string; model: ModelChoice | null; swaps: boolean; words: string | null }
  /**
   * Start the executor as a subagent, and wait for it. Each shift has a new one, which sees what the user and the
   * planner have said since. Answered by `shift_started` or `route_refused`.
   */
  | { type: 'start_agent' }
  /**
   * Give the planner the review request outside the conversation, with its `earlier` answer if that held no verdict.
   * Answered by `answered_alone` or `worker_gone`.
   */
  | { type: 'ask_alone'; earlier: string | null }
  /** Another model has spoken since the executor, whose words are still to be the run's last. */
  | { type: 'repeat_last_words'; text: string }
  | { type: 'request_launch'; attempt: number; token: string }
  | { type: 'launch'; model: string; effort: string | null; inherits: boolean }
  /** A call of the host's own shell tool. Answered by `check_finished`. */
  | { type: 'run_check'; line: string; timeoutMs: number }
  /** Answered by `tick`. */
  | { type: 'wake'; at: number }
  /** Answered by `inspected`. */
  | { type: 'inspect'; commands: string[] }
  /** Answered by `restored`. */
  | { type: 'restore' }
  /** Answered by `auto_considered` or `auto_failed`. */
  | { type: 'consider_auto' }
  /** Find in the host's log what led to a plan, since none of it was stored. Answered by `turn_recalled`. */
  | { type: 'recall_turn' }
  /** Count the files that have changed, and store nothing of them. Answered by `changes_counted`. */
  | { type: 'count_changes'; since: number }
  | { type: 'count_stayed'; reason: StayReason }
  | { type: 'archive'; ending: Ending }
  /** Bring the files in line with a rewind, as far as the host has done so itself. */
  | { type: 'follow_rewind'; since: number }
  /** Answered by `receipt_settled`. */
  | { type: 'settle_receipt'; userHasSpoken: boolean };

export type EffectOf<T extends Effect['type']> = Effect & { type: T };

export interface Step {
  run: Run | null;
  effects: Effect[];
}

export const step = (run: Run | null, ...effects: Effect[]): Step => ({ run, effects });
export const notify = (notice: Notice): Effect => ({ type: 'notify', notice });
export const answer = (notice: Notice): Effect => ({ type: 'answer', notice });
export const instruct = (prompt: Prompt): Effect => ({ type: 'instruct', prompt });
export const deny = (prompt: Prompt): Effect => ({ type: 'deny', prompt });

export const adding = ({ run, effects }: Step, ...more: Effect[]): Step => step(run, ...effects, ...more);
