// The stored reasons: why a plan is sent back, why a model's work has ended, and why a run is not verified.
// Most runs have none of these, so their schemas are lazy, which spares each hook the time to build them.

import * as z from 'zod/mini';
import { flag, maybeNumber, maybeText, number, ofKind, text, texts } from './fields.ts';

/** The ways in which a change can weaken a check. The last two are found only in runs that older versions stored. */
export const WEAKENINGS = [
  'deleted',
  'altered',
  'skipped',
  'runner_changed',
  'fewer_cases',
  'fewer_assertions',
] as const;

/** A check that has failed. `item` is null for one of the user's own checks. */
const failure = z.object({
  command: text,
  item: maybeNumber,
  output: text,
  output_file: z.optional(maybeText),
  /** Whether it failed before the run's first edit too. */
  failed_before: z.optional(flag),
  cannot_start: z.optional(flag),
});

/** A fault in a plan. The plan is sent back to the planner with these. */
const defect = z.lazy(() =>
  z.discriminatedUnion('kind', [
    ofKind(['missing_section', 'empty_section'], { section: text }),
    ofKind(['no_items', 'nothing_changed'], {}),
    ofKind(['too_long'], { characters: number }),
    ofKind(['too_many_items'], { items: number, cap: number }),
    ofKind(['no_check'], { item: number }),
    ofKind(['hidden_status'], { item: number, text: z.optional(text) }),
    ofKind(['check_not_run'], { line: text }),
    ofKind(['check_failed'], { failure }),
  ]),
);

/** A turn that ended with no last message. `text` is the host's wording, and `gone` is an end that no hook saw. */
const breakOff = ofKind(['error', 'interrupt', 'gone'], { text });

/** Why a model's work has ended, or why planning has stalled. */
export const reasonSchema = z.lazy(() =>
  z.discriminatedUnion('kind', [
    breakOff,
    /** `paused` means that the user typed something while the executor was working. */
    ofKind(['done', 'paused', 'no_marker', 'no_change', 'not_launched', 'no_plan', 'no_edit'], {}),
    ofKind(['gave_up', 'question', 'files_unreadable', 'confirmed', 'sent_back'], { text }),
    ofKind(['plan_rejected'], { defects: z.array(defect) }),
    ofKind(['checks_failed'], { failures: z.array(failure) }),
    ofKind(['checks_not_run'], { commands: texts }),
    ofKind(['check_refused', 'check_timeout'], { command: text }),
    ofKind(['wrong_model'], { seen: text, asked: text }),
    /** `text` is the host's own objection; null when the user or a rule denied the call. */
    ofKind(['launch_refused'], { text: maybeText }),
    ofKind(['looping'], { command: maybeText }),
    ofKind(['limit'], { limit: z.enum(['max_requests', 'max_cost_usd', 'review_requests']), value: number }),
    ofKind(['rescue_failed'], { item: number, text: maybeText }),
  ]),
);

/** Something that keeps a checkpoint or a finished run from being called verified. */
export const warningSchema = z.lazy(() =>
  z.discriminatedUnion('kind', [
    ofKind(['weakened'], { files: z.array(z.object({ path: text, how: z.enum(WEAKENINGS) })) }),
    ofKind(['untouched'], { items: z.array(z.object({ number, files: texts })) }),
    /** `unread` files did not fit in the review, and `unsaved` ones were too large for a snapshot. */
    ofKind(['kept_paths', 'unread', 'unsaved'], { paths: texts }),
    ofKind(['other_reviewer'], { seen: text, planner: text }),
    ofKind(['skip_unasked', 'check_corrected'], { item: number }),
    ofKind(['excused'], { text }),
    ofKind(['unsettled', 'no_test', 'hidden_status', 'flaky'], { command: text }),
    ofKind(['sent_back'], { text }),
    ofKind(['no_verdict'], {}),
    ofKind(['no_check', 'no_change', 'no_exit_status', 'no_git', 'snapshot_lost', 'inexact'], {}),
    ofKind(['task_1_open', 'task_1_by_hand', 'task_1_outdated', 'task_1_failed', 'task_1_red'], {}),
  ]),
);

export type Failure = z.infer<typeof failure>;
export type Defect = z.infer<typeof defect>;
export type Break = z.infer<typeof breakOff>;
export type Reason = z.infer<typeof reasonSchema>;
export type Warning = z.infer<typeof warningSchema>;
