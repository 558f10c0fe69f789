// The record of a run. A reader who knows the phase knows the file: planning.ts, waiting.ts, starting.ts (for `due`
// too), working.ts and checking.ts.

import * as z from 'zod/mini';
import { requestSchema } from '../model-request.ts';
import { flag, maybeNumber, maybeText, number, ofKind, text, texts } from './fields.ts';
import { filesSchema, NO_FILES, NO_REVIEW, plannerSchema, planSchema, resultSchema, reviewSchema } from './ledger.ts';
import { doubtSchema, reasonSchema } from './reasons.ts';
import { executorSchema, settingsSchema } from './settings.ts';
import type { Order, Work } from './shift.ts';
import { FRESH_WORK, NEW_ATTEMPT, orderSchema, shiftSchema, workSchema } from './shift.ts';

export * from './ledger.ts';

export const SCHEMA_VERSION = 7;

/** What the host's shell could do at the last stop. With a `runner`, prewalk can have the host run a check. */
const shellSchema = z.object({
  runner: z.nullable(z.object({ timeout_ms: number })),
  kind: z.enum(['posix', 'powershell']),
  cwd: text,
});

const common = {
  schema_version: z.literal(SCHEMA_VERSION),
  id: text,
  task: text,
  origin: z.enum(['typed', 'conversation', 'auto', 'now']),
  /** Null in a record from the Python plugin, which kept only `workspace_id`. */
  project: maybeText,
  workspace_id: maybeText,
  /** Changes after arming only where `prewalk run` takes the run up again. */
  config: settingsSchema,
  /** The user's latest choice. A fallback does not replace it. */
  executor: executorSchema,
  planner: plannerSchema,
  /** What `prewalk run` needs to start the host again. */
  invocation: z.nullable(z.object({ program: text, planner: maybeText, host_args: texts })),
  created_at: number,
  last_event_at: number,
  handed_off_at: maybeNumber,
  plan: z.nullable(planSchema),
  files: filesSchema,
  results: z.array(resultSchema),
  shell: shellSchema,
  doubts: z.array(doubtSchema),
  /** The kinds of doubt that the executor has been told of, since it could still clear them. */
  warned: texts,
  review: reviewSchema,
  /** The files that the planner was the last to change, in a shift of its own. */
  planner_edits: z._default(texts, []),
  /** The executor's latest message. */
  last_words: text,
  /** What the user has said since the plan was made. */
  words: texts,
  files_read: texts,
  logs: texts,
  context_tokens: maybeNumber,
  last_request: maybeText,
  /** When the planner last read the conversation, which is what keeps its cache alive. */
  planner_read_at: maybeNumber,
  /** When the gate first failed a check or the planner first sent the work back. No work after it saves anything. */
  setback_at: z._default(maybeNumber, null),
  /** Requests that are in none of the host's logs. */
  unlogged: z.array(requestSchema),
  spent_usd: number,
  /** Turns about other things, which are no part of the run's cost. */
  asides: z.array(z.object({ from: number, to: number })),
  shifts: z.array(z.intersection(shiftSchema, z.object({ ended_at: number, reason: reasonSchema }))),
};

/** The checks that the host has run since the model stopped, and the one that it is running. */
const roundSchema = z.object({
  ran: texts,
  pending: z.nullable(z.object({ command: text, folder: text, job: maybeText, deadline: number })),
});

const planning = z.object({
  ...common,
  phase: z.literal('planning'),
  work: workSchema,
  stage: z.discriminatedUnion('kind', [
    /** A planner that is `stopping` has made its first edit, and its next stop is the handoff. */
    ofKind(['open', 'stopping'], {}),
    ofKind(['checking'], { round: roundSchema }),
    ofKind(['stalled'], { reason: reasonSchema }),
  ]),
  edits: number,
  edits_at_first_check: maybeNumber,
  /** Whether the user has asked for a change to the plan, which has yet to be written. */
  revising: flag,
});

/** No model is at work on the run, so the user talks to their own. */
const waiting = z.object({
  ...common,
  phase: z.literal('waiting'),
  why: z.union([ofKind(['checkpoint'], {}), reasonSchema]),
  /** What goes on when the user says so. */
  next: orderSchema,
  talk: z.discriminatedUnion('kind', [
    /** Whose words came last: prewalk's or the model's. A turn that was `halted` is still going, and may make no call. */
    ofKind(['announced', 'answered', 'halted'], {}),
    /** The user's own model is answering `words`, typed at the time `since` and the files' `snapshot`. */
    ofKind(['answering'], {
      words: text,
      since: number,
      snapshot: maybeText,
      replanned: flag,
      edited: flag,
      /** The first few files that it has changed outside the plan. */
      others: z._default(texts, []),
      reminders: number,
    }),
  ]),
  /** The plan's files that the planner has changed meanwhile. */
  edited: texts,
});

/** A shift starts as soon as the root conversation can be prompted. */
const due = z.object({ ...common, phase: z.literal('due'), next: orderSchema, halted: flag });

const onShift = { ...common, shift: shiftSchema, work: workSchema };
const starting = z.object({ ...onShift, phase: z.literal('starting') });
const working = z.object({ ...onShift, phase: z.literal('working') });
/** The model has stopped. With no check pending, the changed files are being read. */
const checking = z.object({ ...onShift, phase: z.literal('checking'), gave_up: maybeText, round: roundSchema });

export const runSchema = z.discriminatedUnion('phase', [planning, waiting, due, starting, working, checking]);

export type Run = z.infer<typeof runSchema>;
export type PlanningRun = z.infer<typeof planning>;
export type WaitingRun = z.infer<typeof waiting>;
export type DueRun = z.infer<typeof due>;
export type WorkingRun = z.infer<typeof working>;
export type CheckingRun = z.infer<typeof checking>;
export type ActiveRun = z.infer<typeof starting> | WorkingRun | CheckingRun;
export type RunCommon = Pick<Run, keyof typeof common>;
export type EndedShift = Run['shifts'][number];
export type Round = z.infer<typeof roundSchema>;
export type Shell = z.infer<typeof shellSchema>;

export const isActive = (run: Run | null): run is ActiveRun => run !== null && 'shift' in run;

/** The fields that outlive a change of phase. */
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
  const counts = { work: FRESH_WORK, edits: 0, edits_at_first_check: null };
  return { ...commonOf(run), ...counts, phase: 'planning', stage: { kind: 'open' }, revising: false };
}

export function inWaiting(run: RunCommon, why: WaitingRun['why'], next: Order = NEW_ATTEMPT): WaitingRun {
  return { ...commonOf(run), phase: 'waiting', why, next, talk: { kind: 'announced' }, edited: [] };
}

export const inDue = (run: RunCommon, next: Order): DueRun => ({ ...commonOf(run), phase: 'due', next, halted: false });

export const inWorking = (run: RunCommon & Pick<ActiveRun, 'shift' | 'work'>): WorkingRun => ({
  ...commonOf(run),
  phase: 'working',
  shift: run.shift,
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
    doubts: [],
    warned: [],
    review: NO_REVIEW,
    planner_edits: [],
    last_words: '',
    words: [],
    files_read: [],
    logs: [],
    context_tokens: null,
    last_request: null,
    planner_read_at: null,
    setback_at: null,
    unlogged: [],
    spent_usd: 0,
    asides: [],
    shifts: [],
  });
}
