import * as z from 'zod/mini';
import { contextSchema as context, modelChoiceSchema, routeSchema, settingsSchema as settings } from './settings.ts';

export const SCHEMA_VERSION = 5;

const text = z.string();
const texts = z.array(text);
const flag = z.boolean();
const number = z.number();
const maybeText = z.nullable(text);
/** Times are milliseconds since 1970. */
const maybeTime = z.nullable(number);

export const evidenceSchema = z.enum(['verified', 'unverified']);

const observation = z.object({
  command: text,
  status: z.enum(['passed', 'failed', 'running', 'unreported', 'hidden']),
  at: number,
});

const checkpoint = z.object({
  packet: text,
  plan: z.array(z.object({ text, done: flag, check: text, commands: texts })),
  evidence: evidenceSchema,
  warning: maybeText,
  changed_files: texts,
  at: number,
  handed_off_at: maybeTime,
  /** False once a compaction may have taken the packet out of the conversation. */
  in_context: flag,
});

const attempt = z.object({
  number,
  token: text,
  route: routeSchema,
  context,
  effort_applied: flag,
  /** Whether the executor takes over the turn in progress, so that nothing else may answer first. */
  same_turn: flag,
  /** The session's own model, where a swap has to give it back. */
  own: z.nullable(modelChoiceSchema),
  host_pid: z.nullable(number),
  requested_at: number,
  started_at: maybeTime,
  call_id: maybeText,
  launched: flag,
  agent_id: maybeText,
  turn_id: maybeText,
  log: maybeText,
  model_seen: maybeText,
  reminders: number,
});

const pastAttempt = z.object({
  number,
  route: routeSchema,
  model: text,
  model_seen: maybeText,
  agent_id: maybeText,
  reason: text,
});

const common = {
  schema_version: z.literal(SCHEMA_VERSION),
  id: text,
  task: text,
  /** Null in a record from the Python plugin, which kept only `workspace_id`. */
  project: maybeText,
  workspace_id: maybeText,
  git_head: maybeText,
  settings,
  planner: z.object({ model: maybeText, effort: maybeText }),
  created_at: number,
  last_event_at: number,
  observations: z.array(observation),
  files_read: texts,
  logs: texts,
  context_tokens: z.nullable(number),
  /** Whether the model at work lost its instructions to a compaction and has yet to get them back. */
  needs_refresher: flag,
  past_attempts: z.array(pastAttempt),
  last_error: maybeText,
};

const planning = z.object({
  ...common,
  phase: z.literal('planning'),
  rejections: number,
  turns: number,
  last_request: maybeText,
  edits: number,
  edits_at_first_check: z.nullable(number),
  nudged: flag,
});

/** `advances` is set while the next handoff is due without a command from the user. */
const waiting = z.object({ ...common, phase: z.enum(['checkpoint_ready', 'incomplete']), checkpoint, advances: flag });

const active = z.object({
  ...common,
  phase: z.enum(['handoff_requested', 'executor_running', 'stale']),
  checkpoint,
  attempt,
});

export const runSchema = z.discriminatedUnion('phase', [planning, waiting, active]);

type PerPhase<T extends { phase: string }> = { [P in T['phase']]: Omit<T, 'phase'> & { phase: P } }[T['phase']];

export type PlanningRun = z.infer<typeof planning>;
export type WaitingRun = PerPhase<z.infer<typeof waiting>>;
export type ActiveRun = PerPhase<z.infer<typeof active>>;
export type Run = PlanningRun | WaitingRun | ActiveRun;
export type RunCommon = Pick<Run, keyof typeof common>;
export type Evidence = z.infer<typeof evidenceSchema>;
export type Observation = z.infer<typeof observation>;
export type Checkpoint = z.infer<typeof checkpoint>;
export type Attempt = z.infer<typeof attempt>;

export const isActive = (run: Run | null): run is ActiveRun => run !== null && 'attempt' in run;
export const isWaiting = (run: Run | null): run is WaitingRun => run !== null && 'advances' in run;

/** The fields that outlive a change of phase. */
export function commonOf(run: Run): RunCommon {
  return Object.fromEntries(Object.entries(run).filter(([key]) => key in common)) as RunCommon;
}

export const FRESH_PLANNING = {
  phase: 'planning',
  rejections: 0,
  turns: 0,
  last_request: null,
  edits: 0,
  edits_at_first_check: null,
  nudged: false,
} as const;

export function newRun(facts: Pick<Run, 'id' | 'task' | 'settings' | 'created_at'>): PlanningRun {
  return {
    schema_version: SCHEMA_VERSION,
    ...FRESH_PLANNING,
    ...facts,
    project: null,
    workspace_id: null,
    git_head: null,
    planner: { model: null, effort: null },
    last_event_at: facts.created_at,
    observations: [],
    files_read: [],
    logs: [],
    context_tokens: null,
    needs_refresher: false,
    past_attempts: [],
    last_error: null,
  };
}

export function newAttempt(facts: Pick<Attempt, 'number' | 'token' | 'route' | 'requested_at'>): Attempt {
  return {
    ...facts,
    context: 'full',
    effort_applied: false,
    same_turn: false,
    own: null,
    host_pid: null,
    started_at: null,
    call_id: null,
    launched: false,
    agent_id: null,
    turn_id: null,
    log: null,
    model_seen: null,
    reminders: 0,
  };
}

/** Whether `agent` (null is the root conversation) is the bound executor. */
export function isExecutor({ attempt }: ActiveRun, agent: string | null): boolean {
  return attempt.started_at !== null && attempt.agent_id === agent;
}

/** A manual handoff has no executor until the user switches model, so there is nothing to lose track of. */
export function awaitsManualSwitch(run: Run | null): boolean {
  return isActive(run) && run.attempt.route === 'manual-model' && run.attempt.started_at === null;
}
