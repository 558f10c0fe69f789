import * as z from 'zod/mini';
import type { Effect, Notice, Prompt } from './effects.ts';
import { flag, text } from './fields.ts';
import { filesSchema, plannerSchema, planSchema, type Run, tagged } from './run.ts';
import { AUTO_MODES, modelChoiceSchema } from './settings.ts';

/** What automatic mode keeps of the turn in progress, in case it becomes a run. */
const watchSchema = z.object({
  /** The user's latest words, and those that led to the plan. */
  prompt: text,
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
});

/** Everything that the machine knows of a session, other than its run. */
export const surroundingsSchema = z.object({
  /** The user's own model: taken once, and cleared when it is seen to be back. `lent` names its stand-ins. */
  home: z.nullable(z.object({ own: modelChoiceSchema, lent: z.array(text), owed: flag })),
  /** `told` once a model has had the standing instruction, which has to be taken back when the mode ends. */
  auto: z.nullable(z.object({ mode: z.enum(AUTO_MODES), typed: flag, told: flag })),
  watch: z.nullable(watchSchema),
  /** Notices that arose where the user could not see them. */
  outbox: z.array(tagged<Notice>()),
  /** Prompts for the root's next turn. */
  unsaid: z.array(tagged<Prompt>()),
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
  home: null,
  auto: null,
  watch: null,
  outbox: [],
  unsaid: [],
  receipt: null,
};
