// The parts of a run's record: its plan, its files, the results of its checks, the gate and the shifts.
import * as z from 'zod/mini';
import { flag, maybeNumber, maybeText, number, text, texts } from './fields.ts';
import { contextSchema, executorSchema, modelChoiceSchema, routeSchema } from './settings.ts';

export const ITEM_STATES = ['open', 'passed', 'failed', 'skipped', 'by_hand'] as const;

/** A member of one of the machine's tagged unions, which only the machine writes. */
export const tagged = <T extends { kind: string }>(): z.ZodMiniType<T> =>
  z.looseObject({ kind: text }) as unknown as z.ZodMiniType<T>;

export const evidenceSchema = z.enum(['verified', 'unverified']);
export const plannerSchema = z.object({ model: maybeText, effort: maybeText });
export const spanSchema = z.object({ from: text, to: text, after_handoff: flag });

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
  edition: number,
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
  /** The stretches in which a model of this run was at work. */
  spans: z.array(spanSchema),
  exact: flag,
  git_missing: flag,
  lost: flag,
  fault: maybeText,
});

export const resultSchema = z.object({
  key: text,
  status: z.enum(['passed', 'failed', 'refused', 'unreported']),
  tree: text,
  edition: number,
  /** On how many trees it has run in this edition. */
  times: number,
  has_failed: flag,
  output: text,
});

/** The host's own shell tool, where prewalk can have the host call it. */
const runnerSchema = z.object({ timeout_ms: number });

export const gateSchema = z.object({
  /** What the model at work last said of the job. */
  claim: z.nullable(z.union([z.literal('complete'), z.object({ gave_up: text })])),
  runner: z.nullable(runnerSchema),
  shell: z.enum(['posix', 'powershell']),
  cwd: text,
  /** The checks that the host has run since the model last stopped. */
  ran: texts,
  pending: z.nullable(z.object({ command: text, folder: text, job: maybeText, deadline: number })),
  /** The tree and the checks that the model was last asked for. */
  asked: maybeText,
  asks: number,
  failures: number,
  reminders: number,
  /** Whether the model is past hearing, so that no reminder can help. */
  deaf: flag,
  /** Background jobs that the model at work started. */
  jobs: texts,
  /** Those of them that are commands and run no check, such as a dev server. */
  side_jobs: texts,
  waiting: flag,
});

const roleSchema = z.enum(['executor', 'rescuer', 'reviewer', 'finisher']);

/** A shift that should start as soon as the root conversation can be prompted. */
export const dueSchema = z.object({
  role: roleSchema,
  /** Null for the planner's roles. */
  executor: z.nullable(modelChoiceSchema),
  packet: flag,
  /** The rescuer's item. */
  item: maybeNumber,
  /** Whether it carries on with the last attempt, rather than being a new one. */
  continues: flag,
  /** What the user has just said to it. */
  words: maybeText,
  /** Whether it may only be answering the user, and owes no result. */
  tentative: flag,
});

export const shiftSchema = z.extend(dueSchema, {
  executor: z.nullable(executorSchema),
  attempt: number,
  token: text,
  route: routeSchema,
  context: contextSchema,
  /** The effort to send, which is the executor's own default unless one was set. */
  effort: maybeText,
  effort_applied: flag,
  window: maybeNumber,
  host_pid: maybeNumber,
  requested_at: number,
  started_at: maybeNumber,
  /** The edition of the files when it began. */
  edition: number,
  call_id: maybeText,
  launched: flag,
  agent_id: maybeText,
  turn_id: maybeText,
  log: maybeText,
  model_seen: maybeText,
  /** Set for a shift that an older version had lost track of. */
  silent: flag,
});

export type Evidence = z.infer<typeof evidenceSchema>;
export type Planner = z.infer<typeof plannerSchema>;
export type Item = z.infer<typeof itemSchema>;
export type Plan = z.infer<typeof planSchema>;
export type Files = z.infer<typeof filesSchema>;
export type Result = z.infer<typeof resultSchema>;
export type Gate = z.infer<typeof gateSchema>;
export type Role = z.infer<typeof roleSchema>;
export type Due = z.infer<typeof dueSchema>;
export type Shift = z.infer<typeof shiftSchema>;
