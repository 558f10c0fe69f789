import type { Weakening } from '../checks/weakening.ts';
import type { PacketDefect } from '../plan/read.ts';

export interface Failure {
  command: string;
  /** Null for one of the user's own checks. */
  item: number | null;
  output: string;
}

/** How a turn ended without a message, in the host's words. `gone` is an end that nobody saw. */
export interface Break {
  kind: 'error' | 'interrupt' | 'gone';
  text: string;
  /** The check that the host was running, or asking the user about. */
  check?: string;
}

/** What only the planner can mend. */
export type Defect =
  | PacketDefect
  | { kind: 'too_long'; characters: number }
  | { kind: 'no_items' }
  | { kind: 'too_many_items'; items: number; cap: number }
  | { kind: 'no_check' | 'hidden_status'; item: number }
  | { kind: 'nothing_changed' }
  | { kind: 'check_not_run'; line: string }
  | { kind: 'check_failed'; failure: Failure };

/** Why planning stalled, or why a shift ended. */
export type Reason =
  | Break
  | { kind: 'done' }
  | { kind: 'gave_up' | 'question' | 'files_unreadable' | 'confirmed'; text: string }
  | { kind: 'no_marker' | 'no_change' | 'not_launched' | 'no_plan' | 'no_edit' }
  | { kind: 'plan_rejected'; defects: Defect[] }
  | { kind: 'checks_failed'; failures: Failure[] }
  | { kind: 'checks_not_run'; commands: string[] }
  | { kind: 'check_refused' | 'check_timeout'; command: string }
  | { kind: 'wrong_model'; seen: string; asked: string }
  /** `text` is the host's own objection; null when the user or a rule denied the call. */
  | { kind: 'launch_refused'; text: string | null }
  | { kind: 'rescue_failed'; item: number; text: string | null };

/** Why passing checks prove less than they seem to. */
export type Doubt =
  | { kind: 'weakened'; files: { path: string; how: Weakening }[] }
  | { kind: 'untouched'; items: { number: number; files: string[] }[] }
  | { kind: 'skip_unasked' | 'check_corrected'; item: number }
  | { kind: 'excused'; text: string }
  | { kind: 'unsettled'; command: string }
  | { kind: 'no_check' | 'no_change' | 'no_exit_status' | 'no_git' | 'snapshot_lost' }
  | { kind: 'task_1_open' | 'task_1_by_hand' | 'task_1_outdated' | 'task_1_failed' };
