// What a run knows of its job in every phase: the plan, the files, the results of checks, and the review.

import * as z from 'zod/mini';
import { OUTPUT_FACTS } from '../checks/output.ts';
import { flag, maybeText, number, ofKind, text, texts } from './fields.ts';
import { doubtSchema } from './reasons.ts';

export const ITEM_STATES = ['open', 'passed', 'failed', 'skipped', 'by_hand'] as const;

export const evidenceSchema = z.enum(['verified', 'unverified']);
export const plannerSchema = z.object({ model: maybeText, effort: maybeText });
const itemSchema = z.object({
  number,
  text,
  check: text,
  commands: texts,
  /** The planner's claim to have done it. */
  ticked: flag,
  /** What was last seen. Whether that holds for the files as they are now is for the gate to say. */
  state: z.enum(ITEM_STATES),
  /** Whether only a person can do it. */
  manual: z._default(flag, false),
  /** Whether the user has said that its check need not pass. */
  waived: z._default(flag, false),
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
export type Review = z.infer<typeof reviewSchema>;
export type Result = z.infer<typeof resultSchema>;

export const NO_REVIEW: Review = { verdict: null, reworks: [], doubts: [], failure: null };
