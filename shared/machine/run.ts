import * as z from 'zod/mini';
import type { Doubt, Reason } from './causes.ts';
import { flag, maybeNumber, maybeText, number, text, texts } from './fields.ts';
import {
  dueSchema,
  filesSchema,
  gateSchema,
  plannerSchema,
  planSchema,
  resultSchema,
  shiftSchema,
  tagged,
} from './parts.ts';
import { executorSchema, settingsSchema } from './settings.ts';

export * from './parts.ts';

export const SCHEMA_VERSION = 6;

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
  gate: gateSchema,
  doubts: z.array(tagged<Doubt>()),
  /** Whether the executor has been told of the doubts that it could still clear. */
  warned: flag,
  /** What the user has said since the plan was made. */
  words: texts,
  files_read: texts,
  logs: texts,
  context_tokens: maybeNumber,
  /** The requests of the model at work, and the latest one's id. */
  requests: number,
  last_request: maybeText,
  spent_usd: number,
  /** Whether the model at work has been told to wrap up. */
  nudged: flag,
  /** Whether the model at work lost its instructions to a compaction and has yet to get them back. */
  needs_refresher: flag,
  shifts: z.array(z.extend(shiftSchema, { ended_at: number, reason: tagged<Reason>() })),
};

const planning = z.object({
  ...common,
  phase: z.literal('planning'),
  rejections: number,
  edits: number,
  edits_at_first_check: maybeNumber,
  prodded: flag,
  /** Whether the user has asked for a change to the plan, which has yet to be written. */
  revising: flag,
  /** Set at the first edit: the planner's next stop is the handoff. */
  stop_requested: flag,
  stalled: z.nullable(tagged<Reason>()),
});

const ready = z.object({
  ...common,
  phase: z.literal('ready'),
  due: z.nullable(dueSchema),
  /** Whether the checkpoint notice is the last thing that was said. */
  announced: flag,
  /** The user's words that the planner is answering. */
  heard: maybeText,
  replanned: flag,
});

const active = z.object({ ...common, phase: z.enum(['starting', 'working']), shift: shiftSchema });

const blocked = z.object({
  ...common,
  phase: z.literal('blocked'),
  reason: tagged<Reason>(),
  due: z.nullable(dueSchema),
  /** Whether the root's turn is still going, and its tool calls must be denied. */
  halted: flag,
});

export const runSchema = z.discriminatedUnion('phase', [planning, ready, active, blocked]);

export type PlanningRun = z.infer<typeof planning>;
export type ReadyRun = z.infer<typeof ready>;
export type ActiveRun = z.infer<typeof active>;
export type BlockedRun = z.infer<typeof blocked>;
export type Run = PlanningRun | ReadyRun | ActiveRun | BlockedRun;
export type RunCommon = Pick<Run, keyof typeof common>;
export type EndedShift = Run['shifts'][number];

export const isActive = (run: Run | null): run is ActiveRun => run !== null && 'shift' in run;
export const isWaiting = (run: Run | null): run is ReadyRun | BlockedRun => run !== null && 'due' in run;

/** The fields that outlive a change of phase. */
export function commonOf(run: RunCommon): RunCommon {
  return Object.fromEntries(Object.entries(run).filter(([key]) => key in common)) as RunCommon;
}
