// What a run knows of its job in every phase: the plan, the files, the results of checks, and the review.

import * as z from 'zod/mini';
import { OUTPUT_FACTS } from '../../checks/output.ts';
import { flag, maybeText, number, ofKind, text, texts } from './fields.ts';
import { warningSchema } from './reasons.ts';

export const ITEM_STATES = ['open', 'passed', 'failed', 'skipped', 'by_hand'] as const;

export const evidenceSchema = z.enum(['verified', 'unverified']);
export const plannerSchema = z.object({ model: maybeText, effort: maybeText });
const itemSchema = z.object({
  number,
  text,
  /** The check as the planner wrote it. `commands` are the lines in it that can be run. */
  check: text,
  commands: texts,
  /** Whether the planner says that it has done the item. */
  ticked: flag,
  /** How its check last ended, though the files may have changed since. A `by_hand` item has no command to run. */
  state: z.enum(ITEM_STATES),
  /** Whether only a person can do it. */
  manual: z._default(flag, false),
  /** Whether the user has said that its check need not pass. */
  waived: z._default(flag, false),
});

export const planSchema = z.object({
  items: z.array(itemSchema),
  notes: text,
  /** The folder that its checks run in. */
  folder: text,
  /** The planner's whole packet, if it wrote one. */
  packet: maybeText,
  /** The planner's reason why the check of item 1 cannot be run here. */
  excuse: maybeText,
  /** False once a compaction may have taken the plan out of the conversation. */
  in_context: flag,
});

/** The latest result of one command line. */
export const resultSchema = z.object({
  key: text,
  status: z.enum(['passed', 'failed', 'refused', 'unreported']),
  /** The run's `files.tree` and `files.change_count` when the command ended. */
  tree: text,
  change_count: number,
  /** On how many different trees it has run since the last edit. It rises when the checks themselves change files. */
  times: number,
  has_failed: flag,
  /** Whether it has both failed and passed on the same files. */
  flaky: z._default(flag, false),
  /** Whether it failed before the run's first edit, and has not passed since. */
  failed_before: z._default(flag, false),
  /** What the output showed that the exit status did not, such as that no test ran. */
  fact: z._default(z.nullable(z.enum(OUTPUT_FACTS)), null),
  /** An excerpt of the output, and a file that holds all of it. */
  output: text,
  output_file: z._default(maybeText, null),
});

/** Why a reviewer may be given only the name of a changed file, and need not read it. */
const WHY_ONLY_NAMED = ['lock', 'generated', 'ignored', 'outside', 'denied', 'binary', 'by_product'] as const;

const namedFileSchema = z.object({ path: text, why: z.enum(WHY_ONLY_NAMED) });

export const reviewSchema = z.object({
  /** The planner's latest verdict. An acceptance holds only while the files stay at that `change_count`. */
  verdict: z.nullable(
    z.discriminatedUnion('kind', [
      ofKind(['accepted'], { change_count: number, by: maybeText }),
      ofKind(['rework'], { text }),
      ofKind(['missing'], {}),
    ]),
  ),
  /** Each request for rework, with the state of the files that it was about. */
  reworks: z.array(z.object({ text, tree: text })),
  /** The warnings that stood when the latest review was asked for. */
  warnings: z.array(warningSchema),
  /** What the executors said each time that they stopped, oldest first. */
  reports: z._default(z.array(z.object({ attempt_number: number, text })), []),
  /** The executors' commands that may have changed files, oldest first, and how many more did not fit. */
  commands: z._default(texts, []),
  commands_dropped: z._default(number, 0),
  /** What the latest review request left out. The reviewer has to read the `unread` files itself. */
  left_out: z._default(
    z.nullable(z.object({ tree: text, unread: texts, named: z.array(namedFileSchema), has_gap: flag })),
    null,
  ),
});

export type Evidence = z.infer<typeof evidenceSchema>;
export type Planner = z.infer<typeof plannerSchema>;
export type Item = z.infer<typeof itemSchema>;
export type Plan = z.infer<typeof planSchema>;
export type Review = z.infer<typeof reviewSchema>;
export type NamedFile = z.infer<typeof namedFileSchema>;
export type Result = z.infer<typeof resultSchema>;

export const NO_REVIEW: Review = {
  verdict: null,
  reworks: [],
  warnings: [],
  reports: [],
  commands: [],
  commands_dropped: 0,
  left_out: null,
};

/** What the result says of one check. `unproven` covers a check that did not run, and one that ran no test. */
export interface CheckOutcome {
  command: string;
  outcome: 'passed' | 'flaky' | 'waived' | 'failed' | 'unproven';
  /** Whether it failed before the work began, and has not passed since. */
  failedBefore: boolean;
}

/** What the result of a finished run says about its checks and its review. */
export interface ResultDetails {
  checks: CheckOutcome[];
  /** The numbers of the items that have no check, and that need no person either. */
  untested: number[];
  named: NamedFile[];
  /** Whether an executor worked on the job. */
  wasHandedOff: boolean;
}
