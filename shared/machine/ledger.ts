// What a run knows of its job in every phase: the plan, the files, the results of checks, and the review.

import * as z from 'zod/mini';
import { OUTPUT_FACTS } from '../checks/output.ts';
import { flag, maybeText, number, ofKind, text, texts } from './fields.ts';
import { doubtSchema } from './reasons.ts';

export const ITEM_STATES = ['open', 'passed', 'failed', 'skipped', 'by_hand'] as const;

export const evidenceSchema = z.enum(['verified', 'unverified']);
export const plannerSchema = z.object({ model: maybeText, effort: maybeText });
/** The changes between two snapshots. `own` are those that the run made: null is all, and a span of 0.6.0 does not say. */
export const spanSchema = z.object({ from: text, to: text, after_handoff: flag, own: z.optional(z.nullable(texts)) });

const itemSchema = z.object({
  number,
  text,
  check: text,
  commands: texts,
  /** The planner's claim to have done it. */
  ticked: flag,
  /** What was last seen. Whether that holds for the files as they are now is for the gate to say. */
  state: z.enum(ITEM_STATES),
});

export const planSchema = z.object({
  items: z.array(itemSchema),
  notes: text,
  /** Where its checks start. */
  folder: text,
  /** The planner's whole packet, if it wrote one. */
  packet: maybeText,
  /** Why the planner could not check task 1. */
  excuse: maybeText,
  /** False once a compaction may have taken the plan out of the conversation. */
  in_context: flag,
  /** Set where it mirrors the host's own todo list. */
  from_todos: z.optional(flag),
});

export const filesSchema = z.object({
  /** Snapshots: at the start, at the handoff, and the latest. */
  base: maybeText,
  handoff: maybeText,
  last: maybeText,
  /** The checkout that the session works in now. */
  root: maybeText,
  checkouts: texts,
  tree: text,
  /** Rises with each change that no check made. */
  change_count: number,
  /** Rises with each call that may have changed what the snapshots cannot see. */
  unseen: number,
  changed_at: number,
  changed: texts,
  changed_since_handoff: flag,
  /** Changes that predate the first snapshot and belong to the work. Null asks the first look for them. */
  earlier: z.nullable(texts),
  /** Whether the executor was at work where no snapshot shows it. */
  worked_unseen: flag,
  authored: texts,
  by_products: texts,
  spans: z.array(spanSchema),
  /** The files that the run's calls have changed. Null in a run of 0.6.0, which took every change for its own. */
  own: z._default(z.nullable(texts), null),
  /** Changes that no call accounts for yet, each with its span and the time in which it was made. */
  unclaimed: z._default(z.array(z.object({ path: text, span: number, from: number, to: number })), []),
  /** When those calls ran after which the files could not be looked at. The next look accounts for them. */
  unlooked: z._default(z.array(z.object({ from: number, to: number })), []),
  /** Whether a job of the run's has been left in the background, so that others' changes may be its work. */
  had_job: z._default(flag, false),
  /** When the latest snapshot was first seen. */
  last_at: z._default(number, 0),
  exact: flag,
  git_missing: flag,
  lost: flag,
  fault: maybeText,
});

export const resultSchema = z.object({
  key: text,
  status: z.enum(['passed', 'failed', 'refused', 'unreported']),
  tree: text,
  change_count: number,
  /** On how many trees it has run since the last change that no check made. */
  times: number,
  has_failed: flag,
  /** Whether it has both failed and passed on the same files. */
  flaky: z._default(flag, false),
  /** Whether it failed before the run's first edit, and has not passed since. */
  failed_before: z._default(flag, false),
  fact: z._default(z.nullable(z.enum(OUTPUT_FACTS)), null),
  /** The lines that matter, and a file that holds them all. */
  output: text,
  output_file: z._default(maybeText, null),
});

export const reviewSchema = z.object({
  /** The planner's latest word on the executor's work. An acceptance is of the files at that `change_count`. */
  verdict: z.nullable(
    z.discriminatedUnion('kind', [
      ofKind(['accepted'], { change_count: number, by: maybeText }),
      ofKind(['rework'], { text }),
      ofKind(['missing'], {}),
    ]),
  ),
  /** All that it has sent back, with the files as they were. */
  reworks: z.array(z.object({ text, tree: text })),
  /** What the gate had in doubt when it asked for the latest review, and why that one could not be had. */
  doubts: z.array(doubtSchema),
  failure: maybeText,
});

export type Evidence = z.infer<typeof evidenceSchema>;
export type Planner = z.infer<typeof plannerSchema>;
export type Item = z.infer<typeof itemSchema>;
export type Plan = z.infer<typeof planSchema>;
export type Files = z.infer<typeof filesSchema>;
export type Review = z.infer<typeof reviewSchema>;
export type Result = z.infer<typeof resultSchema>;

export const NO_FILES: Files = {
  base: null,
  handoff: null,
  last: null,
  root: null,
  checkouts: [],
  tree: '',
  change_count: 0,
  unseen: 0,
  changed_at: 0,
  changed: [],
  changed_since_handoff: false,
  earlier: [],
  worked_unseen: false,
  authored: [],
  by_products: [],
  spans: [],
  own: [],
  unclaimed: [],
  unlooked: [],
  had_job: false,
  last_at: 0,
  exact: true,
  git_missing: false,
  lost: false,
  fault: null,
};

export const NO_REVIEW: Review = { verdict: null, reworks: [], doubts: [], failure: null };
