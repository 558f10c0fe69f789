// The stored record of a run: the fields that every phase has, then each phase's own, then the functions that enter a
// phase. phases.ts says what the phases are, and where their rules are.

import * as z from 'zod/mini';
import { requestSchema } from '../../model-request.ts';
import { filesSchema, NO_FILES } from '../facts/files.ts';
import type { Assignment, Work } from './attempt.ts';
import { assignmentSchema, attemptSchema, FRESH_WORK, NEW_ATTEMPT, workSchema } from './attempt.ts';
import { flag, maybeNumber, maybeText, number, ofKind, text, texts } from './fields.ts';
import { NO_REVIEW, plannerSchema, planSchema, resultSchema, reviewSchema } from './job.ts';
import { reasonSchema, warningSchema } from './reasons.ts';
import { executorSchema, settingsSchema } from './settings.ts';

export { type Files, NO_FILES, spanSchema } from '../facts/files.ts';
export * from './job.ts';

export const SCHEMA_VERSION = 8;

/** The host's shell as it was when a model last stopped. With a `runner`, prewalk can have the host run a check. */
const shellSchema = z.object({
  runner: z.nullable(z.object({ timeout_ms: number })),
  kind: z.enum(['posix', 'powershell']),
  cwd: text,
});

const NOTHING_USED = { executor_requests: 0, usd: 0 };

const common = {
  schema_version: z.literal(SCHEMA_VERSION),
  id: text,
  task: text,
  /**
   * How the run began: with a `typed` task, with the task taken from the `conversation`, from a plan in `auto` mode, or
   * with `--now`, which hands off without planning.
   */
  origin: z.enum(['typed', 'conversation', 'auto', 'now']),
  /** Whether the planner handed this off at once, as routine work with no first edit. */
  routine: z._default(flag, false),
  /** Null in a record from the Python plugin, which kept only `workspace_id`. */
  project: maybeText,
  workspace_id: maybeText,
  /** The settings that the run was armed with. Only `prewalk run` changes them, when it resumes the run. */
  config: settingsSchema,
  /** The executor that the user chose last. A fallback does not replace it. */
  executor: executorSchema,
  planner: plannerSchema,
  /** What `prewalk run` needs to start the host again. */
  invocation: z.nullable(
    z.object({ program: text, planner: maybeText, host_args: texts, conversation: z._default(maybeText, null) }),
  ),
  created_at: number,
  last_event_at: number,
  handed_off_at: maybeNumber,
  plan: z.nullable(planSchema),
  files: filesSchema,
  results: z.array(resultSchema),
  shell: shellSchema,
  warnings: z.array(warningSchema),
  /** The kinds of warning that the executor has been told of, so that it hears each only once. */
  warned: texts,
  review: reviewSchema,
  /** The files under `keep_on_planner` that the planner was the last to change after planning. */
  planner_edits: z._default(texts, []),
  /** How many edits the planner made before the handoff. A call that changes three files counts as three. */
  edits: z._default(number, 0),
  /** What the planner said as it passed the work back to the executor, such as the answer to a question. */
  planner_reply: z._default(text, ''),
  /** What the host's auto permission mode has said about the executor's calls. */
  host_warnings: z._default(texts, []),
  /** The executor's latest message. */
  last_words: text,
  /** What the user has said since the plan was made. */
  words: texts,
  files_read: texts,
  logs: texts,
  context_tokens: maybeNumber,
  /** The id of the latest request, so that one that is reported twice is counted once. */
  last_request: maybeText,
  /** The time of the latest report from the host's logs, for each key. See `Logged` in events.ts. */
  read_until: z._default(z.record(text, number), {}),
  /** How often the planner's cache has been kept alive while the executor worked. */
  cache_refreshes: z._default(number, 0),
  /** What counts towards the limits. A count restarts when the user lets the run go past that limit. */
  used: z._default(z.object({ executor_requests: number, usd: number }), NOTHING_USED),
  /**
   * When the executor's checks first failed, or the review first sent the work back. The receipt claims no saving for
   * any work after that.
   */
  setback_at: z._default(maybeNumber, null),
  /**
   * When the executor was first asked to run checks that it had left out. The planner alone would not have cost that.
   */
  checks_asked_at: z._default(maybeNumber, null),
  /** Requests that are in none of the host's logs. */
  unlogged: z.array(requestSchema),
  spent_usd: number,
  /** The times of turns that were about something else while the run waited. They are no part of its cost. */
  other_turns: z.array(z.object({ from: number, to: number })),
  /** The attempts that have ended, oldest first. */
  attempts: z.array(z.intersection(attemptSchema, z.object({ ended_at: number, reason: reasonSchema }))),
};

const planning = z.object({
  ...common,
  phase: z.literal('planning'),
  work: workSchema,
  stage: z.discriminatedUnion('kind', [
    /**
     * The planner is at work while the stage is `open`. At `stopping` it has made its first edit, and the handoff takes
     * the place of its next request.
     */
    ofKind(['open', 'stopping'], {}),
    /** The planner has stopped short of a checkpoint, and the user has to speak. */
    ofKind(['stalled'], { reason: reasonSchema }),
  ]),
  /** How many edits the planner had made when a command first passed after them. It shows a planner that overruns. */
  edits_at_first_check: maybeNumber,
  /** Whether the user has asked for a change to the plan, which has yet to be written. */
  revising: flag,
});

/** No model is at work on the run, so the user talks to their own. */
const waiting = z.object({
  ...common,
  phase: z.literal('waiting'),
  why: z.union([ofKind(['checkpoint'], {}), reasonSchema]),
  /** The work that starts when the user says to go on. */
  next: assignmentSchema,
  /** Where the conversation stands. A bare "ok" approves the run only if prewalk spoke last. */
  talk: z.discriminatedUnion('kind', [
    /**
     * With `announced` prewalk spoke last, and with `answered` the user's model did. With `halted` prewalk has cut a
     * turn short, and denies its calls until it has ended.
     */
    ofKind(['announced', 'answered', 'halted'], {}),
    /** The executor has asked a question, which goes to the planner as soon as it can be prompted. */
    ofKind(['to_ask'], {}),
    /**
     * The user's own model is answering `words`, which were typed at the time `since`. The flags say whether it has
     * changed the plan, or one of the plan's files, in this turn.
     */
    ofKind(['answering'], {
      words: text,
      since: number,
      replanned: flag,
      edited: flag,
      reminders: number,
    }),
  ]),
  /** The plan's files that the planner has changed meanwhile. */
  edited: texts,
});

/** `next` starts as soon as the root can be prompted. While `halted`, a turn that was cut short has to end first. */
const due = z.object({ ...common, phase: z.literal('due'), next: assignmentSchema, halted: flag });

const onAttempt = { ...common, attempt: attemptSchema, work: workSchema };
const starting = z.object({ ...onAttempt, phase: z.literal('starting') });
const working = z.object({ ...onAttempt, phase: z.literal('working') });
/** The checks have passed, and the changed files are being read. `provisional` is as in the `stopped` event. */
const checking = z.object({ ...onAttempt, phase: z.literal('checking'), provisional: z._default(flag, false) });

export const runSchema = z.discriminatedUnion('phase', [planning, waiting, due, starting, working, checking]);

export type Run = z.infer<typeof runSchema>;
export type PlanningRun = z.infer<typeof planning>;
export type WaitingRun = z.infer<typeof waiting>;
export type DueRun = z.infer<typeof due>;
export type WorkingRun = z.infer<typeof working>;
export type CheckingRun = z.infer<typeof checking>;
export type ActiveRun = z.infer<typeof starting> | WorkingRun | CheckingRun;
export type RunCommon = Pick<Run, keyof typeof common>;
export type EndedAttempt = Run['attempts'][number];
export type Shell = z.infer<typeof shellSchema>;

/** Whether the run has an attempt under way, which is so in `starting`, `working` and `checking`. */
export const isActive = (run: Run | null): run is ActiveRun => run !== null && 'attempt' in run;

/** Returns only the fields that outlive a change of phase. */
export function commonOf(run: RunCommon): RunCommon {
  return Object.fromEntries(Object.entries(run).filter(([key]) => key in common)) as RunCommon;
}

export const withWork = <R extends { work: Work }>(run: R, change: Partial<Work>): R => ({
  ...run,
  work: { ...run.work, ...change },
});

export const withSetback = <R extends RunCommon>(run: R, at: number): R => ({
  ...run,
  setback_at: run.setback_at ?? at,
});

export function inPlanning(run: RunCommon): PlanningRun {
  return {
    ...commonOf(run),
    phase: 'planning',
    work: FRESH_WORK,
    stage: { kind: 'open' },
    edits_at_first_check: null,
    revising: false,
  };
}

export function inWaiting(run: RunCommon, why: WaitingRun['why'], next: Assignment = NEW_ATTEMPT): WaitingRun {
  return { ...commonOf(run), phase: 'waiting', why, next, talk: { kind: 'announced' }, edited: [] };
}

export const inDue = (run: RunCommon, next: Assignment): DueRun => ({
  ...commonOf(run),
  phase: 'due',
  next,
  halted: false,
});

/** Turns a run that was due into one that waits, with the same work to come next. */
export const asWaiting = (run: WaitingRun | DueRun): WaitingRun =>
  run.phase === 'waiting' ? run : inWaiting(run, run.attempts.at(-1)?.reason ?? { kind: 'checkpoint' }, run.next);

export const inWorking = (run: RunCommon & Pick<ActiveRun, 'attempt' | 'work'>): WorkingRun => ({
  ...commonOf(run),
  phase: 'working',
  attempt: run.attempt,
  work: run.work,
});

export function newRun(facts: Pick<RunCommon, 'id' | 'task' | 'config' | 'created_at'>): PlanningRun {
  return inPlanning({
    schema_version: SCHEMA_VERSION,
    ...facts,
    origin: 'typed',
    project: null,
    workspace_id: null,
    executor: facts.config.executor,
    planner: { model: null, effort: null },
    invocation: null,
    last_event_at: facts.created_at,
    handed_off_at: null,
    plan: null,
    files: NO_FILES,
    results: [],
    shell: { runner: null, kind: 'posix', cwd: '' },
    warnings: [],
    warned: [],
    review: NO_REVIEW,
    planner_edits: [],
    routine: false,
    edits: 0,
    planner_reply: '',
    host_warnings: [],
    last_words: '',
    words: [],
    files_read: [],
    logs: [],
    context_tokens: null,
    last_request: null,
    read_until: {},
    cache_refreshes: 0,
    used: NOTHING_USED,
    setback_at: null,
    checks_asked_at: null,
    unlogged: [],
    spent_usd: 0,
    other_turns: [],
    attempts: [],
  });
}
