// Who works on a run after planning. An assignment says which model is to work next, and in which role. An attempt is
// an assignment that has begun, and lasts until that model's work ends.
//
// There are four roles. The executor does the plan's items, and the planner takes the other three: as the rescuer it
// does one item that the executor could not, as the reviewer it judges the work, and as the finisher it does the rest
// of the job itself.

import * as z from 'zod/mini';
import { flag, maybeNumber, maybeText, number, ofKind, text, texts } from './fields.ts';
import { contextSchema, executorSchema, modelChoiceSchema, type Route } from './settings.ts';

/** In every assignment, `words` are what the user has just said for that model. */
const executorAssignment = z.object({
  role: z.literal('executor'),
  words: maybeText,
  /** The fallback model to use. Null stands for the executor that the user chose last. */
  executor: z.nullable(modelChoiceSchema),
  /** Whether the executor is to get only the packet, and not the whole conversation. */
  packet: flag,
  /** Whether the executor carries on under the last attempt's number, as after a question or a review. */
  continues: flag,
});
const rescuerAssignment = z.object({ role: z.literal('rescuer'), words: maybeText, item: number });
const reviewerAssignment = z.object({ role: z.literal('reviewer'), words: maybeText });
/**
 * `on_trial` means that the planner may already have done the rest while the run waited. The checks then run at once,
 * and if one fails, the work goes to the executor after all.
 */
const finisherAssignment = z.object({ role: z.literal('finisher'), words: maybeText, on_trial: flag });

export const assignmentSchema = z.discriminatedUnion('role', [
  executorAssignment,
  rescuerAssignment,
  reviewerAssignment,
  finisherAssignment,
]);

/**
 * How the executor is started. With `direct` the adapter starts a subagent, and with `call` the planner starts one
 * through a tool call. With `manual-model` the user switches model by hand. With `swap`, `prewalk run` copies the
 * conversation to another server.
 */
const launchSchema = z.discriminatedUnion('kind', [
  ofKind(['swap', 'manual-model'], {}),
  ofKind(['direct'], { agent: maybeText }),
  ofKind(['call'], { agent: maybeText, call: maybeText, accepted: flag }),
]);

const ofAnyAttempt = {
  attempt_number: number,
  /** A random text that ties the host's reports to this attempt, so that a late report of another changes nothing. */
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
  /** The size of the executor's context window, in tokens. */
  window: maybeNumber,
  model_seen: maybeText,
  /** Another model to suggest to the user if the host refuses this one. */
  alternative: maybeText,
});

export const attemptSchema = z.discriminatedUnion('role', [
  executorAttempt,
  z.extend(rescuerAssignment, ofAnyAttempt),
  z.extend(reviewerAssignment, { ...ofAnyAttempt, model_seen: maybeText }),
  z.extend(finisherAssignment, ofAnyAttempt),
]);

/** The counts and flags for the model that is working now. They start afresh with planning, and with each attempt. */
export const workSchema = z.object({
  /** A model that is `gone` can be told nothing more. `silent` marks one that an older version had lost track of. */
  state: z.enum(['active', 'awaits_job', 'silent', 'gone']),
  requests: number,
  /** How often the model has been reminded of something, and how often its plan or its checks have failed. */
  reminders: number,
  failures: number,
  /** How often each call has had the same result since a file last changed. */
  repeats: z._default(z.record(text, number), {}),
  /** The checks that have been asked for, each with the state of the files at the time. */
  asked: texts,
  /**
   * The model's background jobs. It needs the result of a `check`, may need that of an `other`, and never waits for a
   * `server`.
   */
  jobs: z.array(z.object({ id: text, kind: z.enum(['check', 'other', 'server']) })),
  /** Whether the model has said that it is done. */
  has_claimed: flag,
  /** Whether it has been told to wrap up, which is said only once. */
  told_to_end: flag,
  /** Whether a compaction has removed its instructions, so that they have to be given again. */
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

export const PLANNER_FINISHES: PlannerAssignment = { role: 'finisher', words: null, on_trial: false };

/** Returns the assignment with which this attempt's model carries on in the same role. */
export function continuationOf(attempt: Attempt): Assignment {
  const assignment = assignmentSchema.parse({ ...attempt, words: null });
  return assignment.role === 'executor' ? { ...assignment, continues: true } : assignment;
}

export const isExecutor = <S extends Attempt>(attempt: S): attempt is S & ExecutorAttempt =>
  attempt.role === 'executor';

/** How the attempt was started. It is null for the planner, which is already in the conversation. */
export const launchOf = (attempt: Attempt): ExecutorAttempt['launch'] | null =>
  isExecutor(attempt) ? attempt.launch : null;

export const routeOf = ({ launch: { kind } }: ExecutorAttempt): Route =>
  kind === 'direct' || kind === 'call' ? 'spawn' : kind;

/** The subagent that makes this attempt, or null if it is made in the user's own conversation. */
export function agentOf(attempt: Attempt): string | null {
  const launch = launchOf(attempt);
  return launch && 'agent' in launch ? launch.agent : null;
}
