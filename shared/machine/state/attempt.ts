// A shift is one model's stretch of work after planning. An order says which is to come.

import * as z from 'zod/mini';
import { flag, maybeNumber, maybeText, number, ofKind, text, texts } from './fields.ts';
import type { Route } from './settings.ts';
import { contextSchema, executorSchema, modelChoiceSchema } from './settings.ts';

/** `words` are what the user has just said to it. */
const executorAssignment = z.object({
  role: z.literal('executor'),
  words: maybeText,
  /** Null is the user's latest choice. */
  executor: z.nullable(modelChoiceSchema),
  packet: flag,
  /** Whether it carries on with the last attempt, rather than being a new one. */
  continues: flag,
});
const rescuerAssignment = z.object({ role: z.literal('rescuer'), words: maybeText, item: number });
const reviewerAssignment = z.object({ role: z.literal('reviewer'), words: maybeText });
/** `on_trial` where the planner may have done the rest while the run waited. If a check fails, the executor goes on. */
const finisherAssignment = z.object({ role: z.literal('finisher'), words: maybeText, on_trial: flag });

export const assignmentSchema = z.discriminatedUnion('role', [
  executorAssignment,
  rescuerAssignment,
  reviewerAssignment,
  finisherAssignment,
]);

/**
 * How the executor is started. The adapter starts a `direct` subagent itself, and the planner starts any other with a
 * `call`. With `manual-model` the user switches model, and with `swap` the conversation is copied to another server.
 */
const launchSchema = z.discriminatedUnion('kind', [
  ofKind(['swap', 'manual-model'], {}),
  ofKind(['direct'], { agent: maybeText }),
  ofKind(['call'], { agent: maybeText, call: maybeText, accepted: flag }),
]);

const ofAnyAttempt = {
  attempt_number: number,
  token: text,
  host_pid: maybeNumber,
  requested_at: number,
  started_at: maybeNumber,
  turn_id: maybeText,
  log: maybeText,
};

const executorAttempt = z.extend(executorAssignment, {
  ...ofAnyAttempt,
  executor: executorSchema,
  launch: launchSchema,
  context: contextSchema,
  /** The effort to send, which is the executor's own default unless one was set. */
  effort: maybeText,
  window: maybeNumber,
  model_seen: maybeText,
  /** Another model to name, should the host refuse this one. */
  alternative: maybeText,
});

export const attemptSchema = z.discriminatedUnion('role', [
  executorAttempt,
  z.extend(rescuerAssignment, ofAnyAttempt),
  z.extend(reviewerAssignment, { ...ofAnyAttempt, model_seen: maybeText }),
  z.extend(finisherAssignment, ofAnyAttempt),
]);

/** What is counted of the model at work, the planner too. It starts afresh with each shift. */
export const workSchema = z.object({
  /** `silent` is one that an older version had lost track of. One that is `gone` can be told nothing more. */
  state: z.enum(['active', 'awaits_job', 'silent', 'gone']),
  requests: number,
  reminders: number,
  failures: number,
  /** How often each call has had the same result since a file last changed. */
  repeats: z._default(z.record(text, number), {}),
  /** The checks that have been asked for, each with the state of the files at the time. */
  asked: texts,
  /** Its background jobs. It needs the result of a `check`, may need that of an `other`, and a `server` never ends. */
  jobs: z.array(z.object({ id: text, kind: z.enum(['check', 'other', 'server']) })),
  has_claimed: flag,
  told_to_end: flag,
  /** Whether it has lost its instructions to a compaction. */
  needs_brief: flag,
});

export type Assignment = z.infer<typeof assignmentSchema>;
export type ExecutorAssignment = z.infer<typeof executorAssignment>;
export type PlannerAssignment = Exclude<Assignment, ExecutorAssignment>;
export type Attempt = z.infer<typeof attemptSchema>;
export type ExecutorAttempt = z.infer<typeof executorAttempt>;
export type Role = Attempt['role'];
export type Work = z.infer<typeof workSchema>;

export const FRESH_WORK: Work = {
  state: 'active',
  requests: 0,
  reminders: 0,
  failures: 0,
  repeats: {},
  asked: [],
  jobs: [],
  has_claimed: false,
  told_to_end: false,
  needs_brief: false,
};

export const NEW_ATTEMPT: ExecutorAssignment = {
  role: 'executor',
  words: null,
  executor: null,
  packet: false,
  continues: false,
};

/** The same model, at the same job. */
export function continuationOf(attempt: Attempt): Assignment {
  const assignment = assignmentSchema.parse({ ...attempt, words: null });
  return assignment.role === 'executor' ? { ...assignment, continues: true } : assignment;
}

export const isExecutor = <S extends Attempt>(attempt: S): attempt is S & ExecutorAttempt =>
  attempt.role === 'executor';

/** Null for a shift of the planner's. */
export const launchOf = (attempt: Attempt): ExecutorAttempt['launch'] | null =>
  isExecutor(attempt) ? attempt.launch : null;

export const routeOf = ({ launch: { kind } }: ExecutorAttempt): Route =>
  kind === 'direct' || kind === 'call' ? 'spawn' : kind;

/** The shift's subagent; null for the root conversation. */
export function agentOf(attempt: Attempt): string | null {
  const launch = launchOf(attempt);
  return launch && 'agent' in launch ? launch.agent : null;
}
