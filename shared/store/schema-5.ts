// Opens the runs that 0.5.0 stored. They have no snapshots, so the files are known from the first look on.

import * as z from 'zod/mini';
import { NO_FILES } from '../machine/ledger.ts';
import type { Reason } from '../machine/reasons.ts';
import {
  commonOf,
  type EndedShift,
  type Item,
  inDue,
  inWaiting,
  newRun,
  type Plan,
  plannerSchema,
  type Run,
  type RunCommon,
} from '../machine/run.ts';
import type { Executor } from '../machine/settings.ts';
import { contextSchema, modelChoiceSchema, routeSchema, settingsSchema } from '../machine/settings.ts';
import type { ExecutorShift, Shift, Work } from '../machine/shift.ts';
import { FRESH_WORK, NEW_ATTEMPT } from '../machine/shift.ts';

function schemaOfRun() {
  const [text, flag, number] = [z.string(), z.boolean(), z.number()];
  const [texts, maybeText, maybeNumber] = [z.array(text), z.nullable(text), z.nullable(number)];
  const checkpoint = z.object({
    packet: text,
    plan: z.array(z.object({ text, done: flag, check: text, commands: texts })),
    warning: maybeText,
    changed_files: texts,
    handed_off_at: maybeNumber,
    in_context: flag,
  });
  const ofAnyAttempt = { number, route: routeSchema, model_seen: maybeText, agent_id: maybeText };
  const attempt = z.object({
    ...ofAnyAttempt,
    token: text,
    context: contextSchema,
    effort_applied: flag,
    own: z.nullable(modelChoiceSchema),
    host_pid: maybeNumber,
    requested_at: number,
    started_at: maybeNumber,
    call_id: maybeText,
    launched: flag,
    turn_id: maybeText,
    log: maybeText,
    reminders: number,
  });
  const common = {
    id: text,
    task: text,
    project: maybeText,
    workspace_id: maybeText,
    settings: settingsSchema,
    planner: plannerSchema,
    created_at: number,
    last_event_at: number,
    observations: z.array(z.object({ command: text, status: text, at: number })),
    files_read: texts,
    logs: texts,
    context_tokens: maybeNumber,
    needs_refresher: flag,
    past_attempts: z.array(z.object({ ...ofAnyAttempt, model: text, reason: text })),
    last_error: maybeText,
  };
  return z.discriminatedUnion('phase', [
    z.object({ ...common, phase: z.literal('planning') }),
    z.object({ ...common, phase: z.enum(['checkpoint_ready', 'incomplete']), checkpoint, advances: flag }),
    z.object({ ...common, phase: z.enum(['handoff_requested', 'executor_running', 'stale']), checkpoint, attempt }),
  ]);
}

export type Run5 = z.infer<ReturnType<typeof schemaOfRun>>;
type PastCheckpoint = Extract<Run5, { checkpoint: unknown }>;

const EXCUSE = 'the planner could not check task 1: ';

function planOf({ checkpoint, observations, project }: PastCheckpoint): Plan {
  const { plan, packet, warning, in_context, handed_off_at } = checkpoint;
  const hasPassed = (command: string): boolean =>
    observations.some(
      (seen) => seen.command === command && seen.status === 'passed' && seen.at > (handed_off_at ?? Infinity),
    );
  const items = plan.map(({ text, done, check, commands }, at): Item => {
    const passed = at === 0 ? warning === null : commands.every(hasPassed);
    return {
      number: at + 1,
      text,
      check,
      commands,
      ticked: done,
      state: commands.length === 0 ? 'by_hand' : passed ? 'passed' : 'open',
    };
  });
  const isExcuse = warning?.startsWith(EXCUSE) || warning?.includes('Python plugin');
  return {
    items,
    notes: '',
    folder: project ?? '',
    packet,
    excuse: isExcuse ? (warning?.replace(EXCUSE, '') ?? null) : null,
    in_context,
  };
}

const reasonFrom = (text: string): Reason => ({ kind: /interrupted/.test(text) ? 'interrupt' : 'gone', text });

type Attempt = Pick<Extract<Run5, { attempt: unknown }>['attempt'], 'number' | 'route' | 'model_seen' | 'agent_id'>;

function shiftOf(
  { number, route, model_seen, agent_id: agent }: Attempt,
  executor: Executor,
  at: number,
): ExecutorShift {
  return {
    ...NEW_ATTEMPT,
    ...{ attempt: number, token: '', requested_at: at, started_at: null, host_pid: null, turn_id: null, log: null },
    ...{ executor, model_seen, context: 'full', effort: null, window: null, alternative: null },
    launch: route === 'spawn' ? { kind: 'call', agent, call: null, accepted: false } : { kind: route },
  };
}

function endedShifts({ past_attempts, created_at, last_event_at }: Run5): EndedShift[] {
  return past_attempts.map(({ model, reason, ...attempt }) => ({
    ...shiftOf(attempt, { model, effort: null, resolved: model }, created_at),
    ended_at: last_event_at,
    reason: reasonFrom(reason),
  }));
}

function pastCheckpoint(old: PastCheckpoint, common: RunCommon, work: Work): Run {
  const { handed_off_at, changed_files } = old.checkpoint;
  // An empty `handoff` stands for a snapshot that was never taken.
  const files = { ...common.files, changed: changed_files, handoff: handed_off_at === null ? null : '' };
  const run = { ...common, plan: planOf(old), handed_off_at, files };
  const { executor } = old.settings;
  if ('advances' in old) {
    if (old.phase === 'incomplete') return inWaiting(run, reasonFrom(old.last_error ?? 'the attempt ended'));
    return old.advances ? inDue(run, NEW_ATTEMPT) : inWaiting(run, { kind: 'checkpoint' });
  }
  const { token, context, host_pid, requested_at, started_at, turn_id, log, call_id, launched, reminders } =
    old.attempt;
  const { launch, ...basics } = shiftOf(old.attempt, executor, requested_at);
  const shift: Shift = {
    ...{ ...basics, token, context, host_pid, started_at, turn_id, log },
    effort: old.attempt.effort_applied ? executor.effort : null,
    launch: launch.kind === 'call' ? { ...launch, call: call_id, accepted: launched } : launch,
  };
  const state = old.phase === 'stale' ? 'silent' : 'active';
  return { ...run, phase: started_at === null ? 'starting' : 'working', shift, work: { ...work, reminders, state } };
}

/** Undefined for a record that is not whole. */
export function fromSchema5(record: unknown): Run | undefined {
  const old = schemaOfRun().safeParse(record).data;
  if (!old) return undefined;
  const {
    id,
    task,
    created_at,
    project,
    workspace_id,
    planner,
    last_event_at,
    files_read,
    logs,
    context_tokens,
    needs_refresher,
  } = old;
  // Its planner was told to finish task 1, whatever the run's speed.
  const config = { ...old.settings, handoff_at: 'task-1' as const };
  const run = {
    ...newRun({ id, task, config, created_at }),
    ...{ project, workspace_id, planner, last_event_at, files_read, logs, context_tokens },
    files: { ...NO_FILES, earlier: null },
    shifts: endedShifts(old),
  };
  const work = { ...FRESH_WORK, needs_brief: needs_refresher };
  if (old.phase !== 'planning') return pastCheckpoint(old, commonOf(run), work);
  return {
    ...run,
    work,
    stage: old.last_error === null ? run.stage : { kind: 'stalled', reason: reasonFrom(old.last_error) },
  };
}
