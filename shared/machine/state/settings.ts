// The settings that are stored with a run, and the values that they may take.

import * as z from 'zod/mini';
import { maybeText, text } from './fields.ts';

/** The ways to reach an executor: on another server (`swap`), as a subagent (`spawn`), or by a switch of the user's. */
export const ROUTES = ['swap', 'spawn', 'manual-model'] as const;
export const HANDOFF_MODES = ['auto', 'spawn', 'manual-model'] as const;
export const HANDOFF_POINTS = ['first-edit', 'task-1'] as const;
export const AUTO_MODES = ['on', 'ask', 'off'] as const;
/** Why a large job in automatic mode stayed on the planner. */
export const STAY_REASONS = ['no_plan', 'would_not_pay', 'kept_by_rule'] as const;
export const DEFAULT_MAX_RESCUES = 2;
export const DEFAULT_MAX_REQUESTS = 200;

export const routeSchema = z.enum(ROUTES);
export const contextSchema = z.enum(['full', 'packet']);
export const modelChoiceSchema = z.object({ model: text, effort: maybeText });

/** `resolved` is the name that the host is expected to answer with, where the user's set-up remaps `model`. */
export const executorSchema = z.object({ model: text, effort: maybeText, resolved: text });

const providerSchema = z.union([text, z.object({ base_url: text, api_key_env: maybeText })]);

/** What a run was armed with. The defaults stand in for keys that a record of schema 5 lacks. */
export const settingsSchema = z.object({
  preset: maybeText,
  executor: executorSchema,
  max_todos: z.number(),
  handoff_mode: z.enum(HANDOFF_MODES),
  require_model_routing: z.boolean(),
  executor_context: contextSchema,
  executor_provider: z.nullable(providerSchema),
  stale_after_minutes: z.number(),
  fallback_executors: z.array(text),
  allow_web_search: z.boolean(),
  review: z.boolean(),
  fast: z.boolean(),
  /** When the planner hands off. If it is null, `handoffPoint` decides by how the run was started. */
  handoff_at: z._default(z.nullable(z.enum(HANDOFF_POINTS)), null),
  /** The user's own checks. */
  checks: z._default(z.array(text), []),
  /** Globs of the paths that only the planner may change. */
  keep_on_planner: z._default(z.array(text), []),
  auto: z._default(z.enum(AUTO_MODES), 'off'),
  max_rescues: z._default(z.number(), DEFAULT_MAX_RESCUES),
  max_requests: z._default(z.number(), DEFAULT_MAX_REQUESTS),
  max_cost_usd: z._default(z.nullable(z.number()), null),
  /** Whether automatic mode may hand off routine work and searches. */
  delegate: z._default(z.boolean(), true),
});

export type Route = z.infer<typeof routeSchema>;
export type Executor = z.infer<typeof executorSchema>;
export type Provider = z.infer<typeof providerSchema>;
export type Settings = z.infer<typeof settingsSchema>;
export type AutoMode = Settings['auto'];
export type HandoffPoint = (typeof HANDOFF_POINTS)[number];
export type StayReason = (typeof STAY_REASONS)[number];
