// Opens the runs and the notes that 0.6.0 stored. What has kept its shape is checked as part of the new record.

import * as z from 'zod/mini';
import { MAX_ASKS } from '../limits.ts';
import { flag, maybeNumber, maybeText, number, text, texts } from '../machine/fields.ts';
import { NO_REVIEW } from '../machine/ledger.ts';
import type { Reason } from '../machine/reasons.ts';
import { reasonSchema } from '../machine/reasons.ts';
import type { Run } from '../machine/run.ts';
import { runSchema, SCHEMA_VERSION } from '../machine/run.ts';
import type { Surroundings } from '../machine/session.ts';
import { surroundingsSchema } from '../machine/session.ts';
import { routeSchema } from '../machine/settings.ts';
import type { Work } from '../machine/shift.ts';
import { NEW_ATTEMPT } from '../machine/shift.ts';

const counted = z.looseObject({ edition: number });
const renamed = ({ edition, ...rest }: z.infer<typeof counted>): object => ({ ...rest, change_count: edition });

function schemaOfRun() {
  const due = z.object({
    role: z.enum(['executor', 'rescuer', 'reviewer', 'finisher']),
    executor: z.nullable(z.looseObject({})),
    packet: flag,
    item: maybeNumber,
    continues: flag,
    words: maybeText,
  });
  const shift = z.looseObject({
    ...due.shape,
    route: routeSchema,
    call_id: maybeText,
    launched: flag,
    agent_id: maybeText,
    silent: flag,
  });
  const gate = z.object({
    claim: z.nullable(z.union([z.literal('complete'), z.object({ gave_up: text })])),
    runner: z.unknown(),
    shell: text,
    cwd: text,
    ran: texts,
    pending: z.unknown(),
    asks: number,
    failures: number,
    reminders: number,
    jobs: texts,
    side_jobs: texts,
    waiting: flag,
  });
  const common = {
    files: counted,
    results: z.array(counted),
    gate,
    requests: number,
    nudged: flag,
    needs_refresher: flag,
    shifts: z.array(shift),
  };
  const maybeDue = z.nullable(due);
  return z.discriminatedUnion('phase', [
    z.looseObject({
      ...common,
      phase: z.literal('planning'),
      rejections: number,
      prodded: flag,
      stop_requested: flag,
      stalled: z.nullable(reasonSchema),
    }),
    z.looseObject({ ...common, phase: z.literal('ready'), due: maybeDue, announced: flag }),
    z.looseObject({ ...common, phase: z.enum(['starting', 'working']), shift }),
    z.looseObject({ ...common, phase: z.literal('blocked'), reason: reasonSchema, due: maybeDue, halted: flag }),
  ]);
}

type Run6 = z.infer<ReturnType<typeof schemaOfRun>>;
type Shift6 = Run6['shifts'][number];

/** A subagent of 0.6.0 was always started by a call of the planner's. */
function shiftOf(old: Shift6): object {
  const { route, agent_id: agent, call_id: call, launched: accepted } = old;
  const launch = route === 'spawn' ? { kind: 'call', agent, call, accepted } : { kind: route };
  return { ...old, launch, alternative: null, on_trial: false, alone: false };
}

function workOf(old: Run6): Work {
  const { gate, requests, nudged, needs_refresher } = old;
  const isSilent = (old.phase === 'starting' || old.phase === 'working') && old.shift.silent;
  return {
    state: isSilent ? 'silent' : gate.waiting && !gate.pending ? 'awaits_job' : 'active',
    requests,
    reminders: old.phase === 'planning' ? Number(old.prodded) : gate.reminders,
    failures: old.phase === 'planning' ? old.rejections : gate.failures,
    asked: Array(Math.min(gate.asks, MAX_ASKS)).fill(''),
    jobs: gate.jobs.map((id) => ({ id, kind: gate.side_jobs.includes(id) ? 'other' : 'check' })),
    has_claimed: gate.claim === 'complete',
    told_to_end: nudged,
    needs_brief: needs_refresher,
  };
}

/** What 0.6.0 would have gone on with, on an answer or on `pw-retry`. */
function nextAfter({ shifts }: Run6, why: Reason): object {
  const last = shifts.at(-1);
  const isResumed = last && (why.kind === 'question' || last.role === 'reviewer' || last.role === 'finisher');
  return isResumed ? { ...last, words: null, continues: true, on_trial: false } : NEW_ATTEMPT;
}

function phaseOf(old: Run6): object {
  const { ran, pending, claim } = old.gate;
  const round = { ran, pending };
  if (old.phase === 'planning') {
    const stage = old.stalled
      ? { kind: 'stalled', reason: old.stalled }
      : { kind: old.stop_requested ? 'stopping' : 'open' };
    return { stage: pending ? { kind: 'checking', round } : stage };
  }
  if (old.phase === 'ready' || old.phase === 'blocked') {
    const halted = old.phase === 'blocked' && old.halted;
    if (old.due) return { phase: 'due', next: { ...old.due, on_trial: false }, halted };
    const talk = { kind: halted ? 'halted' : old.phase === 'ready' && !old.announced ? 'answered' : 'announced' };
    const cause =
      old.phase === 'ready'
        ? { why: { kind: 'checkpoint' }, next: NEW_ATTEMPT }
        : { why: old.reason, next: nextAfter(old, old.reason) };
    return { phase: 'waiting', ...cause, talk, edited: [] };
  }
  const gave_up = claim !== null && claim !== 'complete' ? claim.gave_up : null;
  return { shift: shiftOf(old.shift), ...(pending ? { phase: 'checking', gave_up, round } : {}) };
}

/** Undefined for a record that is not whole. */
export function fromSchema6(record: unknown): Run | undefined {
  const old = schemaOfRun().safeParse(record).data;
  if (!old) return undefined;
  const { runner, shell: kind, cwd } = old.gate;
  return runSchema.safeParse({
    ...old,
    schema_version: SCHEMA_VERSION,
    files: renamed(old.files),
    results: old.results.map(renamed),
    shell: { runner, kind, cwd },
    work: workOf(old),
    warned: old.warned ? ['weakened', 'untouched'] : [],
    review: NO_REVIEW,
    last_words: '',
    planner_read_at: null,
    setback_at: null,
    unlogged: [],
    asides: [],
    shifts: old.shifts.map(shiftOf),
    ...phaseOf(old),
  }).data;
}

export function fromNote6(note: unknown): Surroundings | undefined {
  const schema = z.looseObject({
    auto: z.nullable(z.looseObject({ told: flag })),
    watch: z.nullable(z.looseObject({ files: counted })),
  });
  const old = schema.safeParse(note).data;
  if (!old) return undefined;
  return surroundingsSchema.safeParse({
    ...old,
    loan: old.home,
    auto: old.auto && { ...old.auto, told_at: old.auto.told ? 0 : null },
    watch: old.watch && { ...old.watch, files: renamed(old.watch.files) },
    prompts_due: old.unsaid,
  }).data;
}
