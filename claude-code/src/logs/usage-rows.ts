import * as z from 'zod/mini';
import type { ModelRequest } from '../../../shared/model-request.ts';

/** The model that the host names on messages of its own making, such as errors. */
export const SYNTHETIC = '<synthetic>';

const tokens = z.nullish(z.number().check(z.gte(0)));

const messageSchema = z.object({
  id: z.optional(z.string()),
  model: z.optional(z.string()),
  content: z.optional(z.unknown()),
  usage: z.optional(
    z.object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_creation_input_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation: z.nullish(z.object({ ephemeral_1h_input_tokens: tokens })),
      speed: z.nullish(z.string()),
      service_tier: z.nullish(z.string()),
    }),
  ),
});

const ownAnswer = z.object({ type: z.literal('assistant'), message: messageSchema });

/** Early versions keep a subagent's answers inside `progress` rows of the main log. */
const answerSchema = z.discriminatedUnion('type', [
  z.extend(ownAnswer, { timestamp: z.string(), isSidechain: z.nullish(z.boolean()) }),
  z.object({ type: z.literal('progress'), timestamp: z.string(), data: z.object({ message: ownAnswer }) }),
]);

/** One row of a model's answer, which fills a row per content block. */
export interface Answer {
  id: string;
  /** Null for a message that no model was asked for. Its `ms` is not known from the row alone. */
  request: ModelRequest | null;
  content: unknown;
  bySubagent: boolean;
}

function requestOf({ model, usage }: z.infer<typeof messageSchema>, at: number): ModelRequest | null {
  if (!model || model === SYNTHETIC || !usage || Number.isNaN(at)) return null;
  // A step that a plugin answered is logged under the session's model, with no tokens.
  if (
    !usage.input_tokens &&
    !usage.output_tokens &&
    !usage.cache_read_input_tokens &&
    !usage.cache_creation_input_tokens
  )
    return null;
  const tier = usage.speed === 'fast' ? 'fast' : usage.service_tier === 'priority' ? 'priority' : undefined;
  return {
    model,
    at,
    ms: 0,
    input: usage.input_tokens ?? 0,
    cache_write: usage.cache_creation_input_tokens ?? 0,
    cache_write_1h: usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
    ...(tier && { tier }),
  };
}

export function answerIn(value: unknown): Answer | undefined {
  const row = answerSchema.safeParse(value).data;
  if (!row) return undefined;
  const { message } = row.type === 'progress' ? row.data.message : row;
  return {
    id: message.id ?? row.timestamp,
    request: requestOf(message, Date.parse(row.timestamp)),
    content: message.content,
    bySubagent: row.type === 'progress' || row.isSidechain === true,
  };
}
