// What the machine knows of a session besides its run. This part is stored in the session's note.

import * as z from 'zod/mini';
import type { Proposal } from '../../plan/read.ts';
import type { Effect, Notice, Prompt } from '../effects.ts';
import { flag, maybeNumber, maybeText, number, text } from './fields.ts';
import type { Run } from './run.ts';
import { AUTO_MODES, STAY_REASONS } from './settings.ts';

export { STAY_REASONS, type StayReason } from './settings.ts';

/** A schema that checks only for a `kind`. That is enough, because only the machine writes these values. */
const tagged = <T extends { kind: string }>(): z.ZodMiniType<T> =>
  z.looseObject({ kind: text }) as unknown as z.ZodMiniType<T>;

/**
 * What automatic mode remembers of the user's latest turn. It holds none of their words or files until there is a plan.
 */
const turnSchema = z.object({
  started_at: number,
  /** The executor's model if routine work and searches may go to it, and otherwise null. */
  delegates_to: maybeText,
  /** Whether the conversation holds the standing instruction. */
  instructed: flag,
  /** The model that answered last, and the size of its context. */
  model: maybeText,
  context_tokens: maybeNumber,
  /** A plan from an earlier turn that nobody has begun. An edit to one of its files makes a run of it. */
  earlier_plan: z.nullable(z.object({ proposal: z.unknown() as z.ZodMiniType<Proposal>, task: maybeText })),
  /** How many files this turn has changed. The counting stops once they are enough for a large job. */
  changed: number,
  /** Why the turn's job has not been handed off. */
  stays_for: z.enum(STAY_REASONS),
  /** Whether the planner has had this turn's one reminder to write a plan. */
  reminded: flag,
  /** Whether the turn needs no more counting, because it has been counted as a job that stayed or has become a run. */
  counted: flag,
});

export const sessionNotesSchema = z.object({
  /**
   * Automatic mode. `typed` means that the user chose it in this session. `told_at` is when a model last got the
   * standing instruction, which has to be withdrawn when the mode ends.
   */
  auto: z.nullable(z.object({ mode: z.enum(AUTO_MODES), typed: flag, told_at: maybeNumber })),
  /** Null until automatic mode has been found to work in this session. */
  turn: z._default(z.nullable(turnSchema), null),
  /** Subagents that have been told to stop, and that the adapter may be unable to end. Their calls are denied. */
  stopping: z._default(z.array(z.object({ agent: text, since: number })), []),
  /** The calls that have been denied in a row, each given by the agent that made it. */
  denied: z._default(z.array(maybeText), []),
  /** Text that the host could not carry to a model yet. See held-text.ts. */
  held: z._default(z.array(z.object({ agent: maybeText, text, about: text, times_asked: number })), []),
  /** Notices that arose where the user could not see them. */
  outbox: z.array(tagged<Notice>()),
  /** Prompts that wait until the root can be told. */
  prompts_due: z.array(tagged<Prompt>()),
  /** The finished run whose cost is not final yet. With `awaits_planner`, the planner has one more request to make. */
  receipt: z.nullable(z.object({ id: text, awaits_planner: z._default(flag, false) })),
});

export type Turn = z.infer<typeof turnSchema>;
export type SessionNotes = z.infer<typeof sessionNotesSchema>;
export type Session = SessionNotes & { run: Run | null };

export interface SessionStep {
  session: Session;
  effects: Effect[];
}

export const sessionStep = (session: Session, ...effects: Effect[]): SessionStep => ({ session, effects });

export const IDLE_SESSION: Session = {
  run: null,
  auto: null,
  turn: null,
  stopping: [],
  denied: [],
  held: [],
  outbox: [],
  prompts_due: [],
  receipt: null,
};
