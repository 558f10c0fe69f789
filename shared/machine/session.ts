import * as z from 'zod/mini';
import type { Effect, Notice, Prompt } from './effects.ts';
import { flag, maybeNumber, text } from './fields.ts';
import type { Files, Planner } from './ledger.ts';
import { NO_FILES } from './ledger.ts';
import { filesSchema, plannerSchema, planSchema, type Run } from './run.ts';
import { AUTO_MODES, modelChoiceSchema } from './settings.ts';

/** Only the machine writes these, and they are put into words as they are. */
const tagged = <T extends { kind: string }>(): z.ZodMiniType<T> =>
  z.looseObject({ kind: text }) as unknown as z.ZodMiniType<T>;

export const STAY_REASONS = ['no_plan', 'would_not_pay', 'kept_by_rule'] as const;

export type StayReason = (typeof STAY_REASONS)[number];

/** What automatic mode keeps of the turn in progress, in case it becomes a run. */
const watchSchema = z.object({
  /** The user's words that led to the plan. Until there is one, nothing of theirs or of the project is kept. */
  task: text,
  started_at: z.number(),
  files: filesSchema,
  plan: z.nullable(planSchema),
  /** The user's prompts since the plan was written. */
  plan_age: z.number(),
  files_read: z.array(text),
  planner: plannerSchema,
  context_tokens: z.nullable(z.number()),
  /** Whether the conversation holds the standing instruction. */
  instructed: flag,
  /** Whether this turn's job has been left with the planner. */
  kept: flag,
  /** How many files this turn has changed, as far as that matters, and why it has not been handed off. */
  changed: z._default(z.number(), 0),
  stays_for: z._default(z.enum(STAY_REASONS), 'no_plan'),
  /** What this turn has had, of the things that happen once in it. */
  reminded: z._default(flag, false),
  counted: z._default(flag, false),
});

/** Everything that the machine knows of a session, other than its run. */
export const surroundingsSchema = z.object({
  /** The user's own model: taken once, and cleared when it is seen to be back. `lent` names its stand-ins. */
  loan: z.nullable(z.object({ own: modelChoiceSchema, lent: z.array(text), owed: flag })),
  /** `told_at` is when a model last had the standing instruction, which has to be taken back when the mode ends. */
  auto: z.nullable(z.object({ mode: z.enum(AUTO_MODES), typed: flag, told_at: maybeNumber })),
  watch: z.nullable(watchSchema),
  /** Notices that arose where the user could not see them. */
  outbox: z.array(tagged<Notice>()),
  /** Prompts for the root's next turn. */
  prompts_due: z.array(tagged<Prompt>()),
  /** The finished run whose last turn is still going. */
  receipt: z.nullable(z.object({ id: text, shown: flag })),
});

export type Watch = z.infer<typeof watchSchema>;
export type Surroundings = z.infer<typeof surroundingsSchema>;
export type Session = Surroundings & { run: Run | null };

export interface SessionStep {
  session: Session;
  effects: Effect[];
}

export const IDLE_SESSION: Session = {
  run: null,
  loan: null,
  auto: null,
  watch: null,
  outbox: [],
  prompts_due: [],
  receipt: null,
};

/** The first look at these asks what has been changed before it. */
export const UNSEEN_FILES: Files = { ...NO_FILES, earlier: null };

export const NEW_TURN = { kept: false, changed: 0, stays_for: 'no_plan', reminded: false, counted: false } as const;

export const newWatch = (planner: Planner, at: number): Watch => ({
  task: '',
  started_at: at,
  files: UNSEEN_FILES,
  plan: null,
  plan_age: 0,
  files_read: [],
  planner,
  context_tokens: null,
  instructed: false,
  ...NEW_TURN,
});
