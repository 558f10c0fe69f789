// What the machine asks for in answer to an event: words for the user, words for a model, and work for the runtime.

import type { ModelChoice } from '../models.ts';
import type { Proposal } from '../plan/read.ts';
import type { LineCount } from './events.ts';
import type { RouteChoice } from './facts/routes.ts';
import type { Role } from './state/attempt.ts';
import type { Defect, Failure, Reason, Warning } from './state/reasons.ts';
import type { Evidence, ResultDetails, Run } from './state/run.ts';
import type { AutoMode, StayReason } from './state/settings.ts';

export type RunOutcome = 'complete' | 'finished_by_planner' | 'abandoned';

/** Why a run cannot be armed, or cannot hand off. */
export type Obstacle =
  | { kind: 'no_task' | 'no_conversation' | 'other_project' | 'nothing_left' | 'needs_user' | 'plan_mode' }
  | { kind: 'host'; text: string; alternative?: string | null }
  | { kind: 'forbidden'; text: string }
  | { kind: 'kept_by_rule'; path: string }
  | { kind: 'other_server'; preset: string | null }
  | { kind: 'same_model'; model: string; effort: string | null }
  | { kind: 'route_unusable'; choice: RouteChoice }
  | { kind: 'no_such_item'; item: number; numbers: number[] };

/** Why the planner has not accepted the work. */
export type Unreviewed = { kind: 'off' | 'no_planner' | 'by_hand' | 'no_verdict' | 'planner_finished' };

/** The result of a run, as the user is shown it and as the history keeps it. */
export interface Summary extends Partial<ResultDetails> {
  outcome: RunOutcome;
  evidence: Evidence | null;
  warnings: Warning[];
  model: string | null;
  byHand: { number: number; text: string; check: string }[];
  skipped: number[];
  files: LineCount[];
  /** The files that someone else changed during the run. */
  others: string[];
  rescued: number[];
  /** Null where there was no executor's work to review. */
  review: { by: string | null } | { lacking: Unreviewed } | null;
  reworks: string[];
  /** What the host's auto permission mode said about the executor's calls. */
  hostWarnings?: string[];
  /** The executor's last message, where no planner speaks after it. */
  report?: string;
}

/**
 * A message for the user. It may wait in the outbox until the run has moved on, so it carries its own facts. Only the
 * advice on what to type next is worked out when it is shown.
 */
export type Notice =
  | { kind: 'text' | 'host_warning' | 'sent_back'; text: string }
  | { kind: 'rewound' | 'replaced' | 'reviewing' | 'planner_finishes' }
  | { kind: 'moved'; to: string }
  /** These three say that undo and the review will not reach every change. */
  | { kind: 'git_fails'; text: string | null }
  | { kind: 'too_large'; paths: string[] }
  | { kind: 'too_many_files' }
  | { kind: 'standing' | 'already_active' | 'back_to_planner' | 'needs_changes' | 'no_proof' | 'no_executor' }
  | { kind: 'not_now'; command: string }
  | { kind: 'not_armed' | 'no_handoff' | 'auto_unusable'; obstacle: Obstacle }
  | { kind: 'armed'; choice: RouteChoice; warnings: string[] }
  /** This is shown only if the attempt with this token is still under way. */
  | { kind: 'handing_off'; choice: RouteChoice; warnings: string[]; token: string }
  | { kind: 'stalled' | 'routine_returned'; reason: Reason }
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

/** A message for a model. Its text is written later, from the run as it then stands. */
export type Prompt =
  | { kind: 'text' | 'report'; text: string }
  | { kind: 'plan' | 'plan_again' | 'plan_first' | 'plan_missing' | 'plan_form' | 'start_now' | 'stop_now' | 'wrap_up' }
  | { kind: 'restate_plan'; source: 'plan_mode' | 'todo_list' }
  /** These four are results of the plan tool. */
  | { kind: 'plan_noted' | 'routine_noted' | 'plan_declined' | 'plan_ignored' }
  | { kind: 'bad_plan'; faults: string[] }
  /** For the user's own model while the run waits. In automatic mode it may start `another` job. */
  | { kind: 'waiting'; another: boolean }
  | { kind: 'executor_asks'; text: string }
  | { kind: 'revise'; changes: string }
  | { kind: 'rejected'; defects: Defect[] }
  | { kind: 'brief' | 'no_marker' | 'no_change' | 'rescue_ends' | 'no_verdict' | 'not_reworked' | 'repeating' }
  | { kind: 'run_checks'; lines: string[] }
  | { kind: 'checks_failed'; failures: Failure[] }
  | { kind: 'warnings'; warnings: Warning[] }
  | { kind: 'standing'; allowsRoutine: boolean }
  | { kind: 'undone'; files: string[]; redo: boolean }
  | { kind: 'standing_off' | 'cancel' | 'hold' | 'work_alone' }
  | { kind: 'no_web_search' | 'stand_down' | 'bad_token' | 'already_launched' };

export interface Ending {
  run: Run;
  summary: Summary;
}

export type Effect =
  /** Tells the user something while the host goes on. */
  | { type: 'notify'; notice: Notice }
  /** Tells the user something in place of a model request. */
  | { type: 'answer'; notice: Notice }
  /** Tells the model that the event came from. At a stop, this continues its turn. */
  | { type: 'instruct'; prompt: Prompt }
  | { type: 'deny'; prompt: Prompt }
  /** Cuts the root's turn short. */
  | { type: 'halt' }
  /** Ends by force the turn that the event came from, because its model goes on calling tools that are denied. */
  | { type: 'cut_off' }
  | { type: 'announce_checkpoint' }
  /** Asks what the host can do for this executor. Answered by `prepared`. */
  | { type: 'prepare'; executor: ModelChoice }
  /** Has the adapter start the executor as a subagent. Answered by `agent_started` or `agent_refused`. */
  | { type: 'start_agent' }
  | { type: 'stop_agent'; agent: string }
  /** Asks the planner to start the executor with a tool call of its own. */
  | { type: 'request_launch'; attempt_number: number; token: string }
  /** Lets that call through, and sets its arguments. */
  | { type: 'launch'; model: string; effort: string | null; inherits: boolean }
  /** Has the host's own shell tool run these lines. The adapter then reports the same stop again. */
  | { type: 'run_checks'; lines: string[]; timeoutMs: number }
  /** Says until when to wait for a model's background job. */
  | { type: 'wake'; at: number }
  /** Reads the changed files. Answered by `inspected`. */
  | { type: 'inspect' }
  /** Reads the presets and prices a plan, if there is one. Answered by `auto_considered` or `auto_failed`. */
  | { type: 'consider_auto'; proposal: Proposal | null; task: string | null }
  /** Counts the files that have changed, and stores nothing of them. Answered by `changes_counted`. */
  | { type: 'count_changes'; since: number }
  /** Adds one to the count of large jobs that stayed on the planner in automatic mode. */
  | { type: 'count_stayed'; reason: StayReason }
  /** Writes the run that has ended to the history. */
  | { type: 'archive'; ending: Ending }
  /** Brings the files in line with a rewind, as far as the host has done so itself. */
  | { type: 'follow_rewind'; since: number }
  /** Works out what the finished run cost. Answered by `receipt_settled`. */
  | { type: 'settle_receipt'; userHasSpoken: boolean };

export type EffectOf<T extends Effect['type']> = Effect & { type: T };

/** What a rule returns: the run as it is afterwards, or null if it has ended, and the effects to carry out. */
export interface Step {
  run: Run | null;
  effects: Effect[];
}

export const step = (run: Run | null, ...effects: Effect[]): Step => ({ run, effects });
export const notify = (notice: Notice): Effect => ({ type: 'notify', notice });
export const answer = (notice: Notice): Effect => ({ type: 'answer', notice });
export const instruct = (prompt: Prompt): Effect => ({ type: 'instruct', prompt });
export const deny = (prompt: Prompt): Effect => ({ type: 'deny', prompt });

export const addEffects = ({ run, effects }: Step, ...more: Effect[]): Step => step(run, ...effects, ...more);
