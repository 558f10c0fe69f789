import * as z from 'zod/mini';
import type { Doubt, Reason } from './causes.ts';
import { contextSchema, executorSchema, modelChoiceSchema, routeSchema, settingsSchema } from './settings.ts';

export const SCHEMA_VERSION = 6;
export const ITEM_STATES = ['open', 'passed', 'failed', 'skipped', 'by_hand'] as const;

const text = z.string();
const texts = z.array(text);
const flag = z.boolean();
/** Times are milliseconds since 1970. */
const number = z.number();
const maybeText = z.nullable(text);
const maybeNumber = z.nullable(number);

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

const resultSchema = z.object({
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

const gateSchema = z.object({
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
const dueSchema = z.object({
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

const shiftSchema = z.extend(dueSchema, {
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
export type EndedShift = Run['shifts'][number];

export const isActive = (run: Run | null): run is ActiveRun => run !== null && 'shift' in run;
export const isWaiting = (run: Run | null): run is ReadyRun | BlockedRun => run !== null && 'due' in run;

/** The fields that outlive a change of phase. */
export function commonOf(run: RunCommon): RunCommon {
  return Object.fromEntries(Object.entries(run).filter(([key]) => key in common)) as RunCommon;
}
