// Parses the rows of a transcript that hold a model's answer, and works out what each request was billed for.
import * as z from 'zod/mini';
import { MOST_TOKENS, type ModelRequest, promptSize } from '../../../shared/model-request.ts';
import { fieldOf, isObject } from '../../../shared/system/files.ts';

/** The model that the host names on messages of its own making, such as errors. */
const SYNTHETIC = '<synthetic>';

const tokens = z.nullish(z.number().check(z.gte(0), z.lte(MOST_TOKENS)));
const text = z.nullish(z.string());

const counts = z.object({
  input_tokens: tokens,
  output_tokens: tokens,
  cache_creation_input_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation: z.nullish(z.object({ ephemeral_1h_input_tokens: tokens })),
});

const messageSchema = z.object({
  id: z.optional(z.string()),
  model: z.optional(z.string()),
  content: z.optional(z.unknown()),
  usage: z.optional(
    z.extend(counts, {
      speed: text,
      service_tier: text,
      iterations: z.nullish(z.array(z.extend(counts, { type: z.string(), model: text }))),
    }),
  ),
});

const ownAnswer = z.object({ type: z.literal('assistant'), message: messageSchema, advisorModel: text });

/** Early versions keep a subagent's answers inside `progress` rows of the main log. */
const answerSchema = z.discriminatedUnion('type', [
  z.extend(ownAnswer, { timestamp: z.string(), isSidechain: z.nullish(z.boolean()) }),
  z.object({ type: z.literal('progress'), timestamp: z.string(), data: z.object({ message: ownAnswer }) }),
]);

/** One row of a model's answer. The host writes a row for each content block, and all of them have the same `id`. */
export interface Answer {
  id: string;
  /**
   * Null for a message that no model was asked for. Its `ms` is 0 here, since one row does not show how long it took.
   */
  request: ModelRequest | null;
  /** What the same request was billed for before it answered: an advisor, a compaction, its own earlier steps. */
  before: ModelRequest[];
  content: unknown;
  bySubagent: boolean;
}

type Counts = z.infer<typeof counts>;
type Usage = NonNullable<z.infer<typeof messageSchema>['usage']>;

function tokensOf(logged: Counts): Omit<ModelRequest, 'model' | 'at' | 'ms'> {
  const cache_write = logged.cache_creation_input_tokens ?? 0;
  return {
    input: logged.input_tokens ?? 0,
    cache_write,
    cache_write_1h: Math.min(cache_write, logged.cache_creation?.ephemeral_1h_input_tokens ?? 0),
    cache_read: logged.cache_read_input_tokens ?? 0,
    output: logged.output_tokens ?? 0,
  };
}

/**
 * Splits a request that ran a model several times into its final answer and the parts billed `before` it. Its top-level
 * counts will not do: they add up the `message` iterations, which overstates the context, and they leave out an
 * advisor's and a compaction's.
 */
function splitIterations(usage: Usage): { answer: Counts; before: NonNullable<Usage['iterations']> } {
  const all = usage.iterations ?? [];
  const messages = all.filter(({ type }) => type === 'message');
  const last = messages.length > 1 && all.at(-1)?.type === 'message' ? all.at(-1) : undefined;
  const billedApart = ['advisor_message', 'compaction', ...(last ? ['message'] : [])];
  return { answer: last ?? usage, before: all.filter((each) => each !== last && billedApart.includes(each.type)) };
}

function requestsOf(
  { message, advisorModel }: z.infer<typeof ownAnswer>,
  at: number,
): Pick<Answer, 'request' | 'before'> {
  const { model, usage } = message;
  const total = tokensOf(usage ?? {});
  // A step that a plugin answered, and a fork's copy of an answer, are logged with no tokens.
  if (!model || model === SYNTHETIC || !usage || promptSize(total) + total.output === 0)
    return { request: null, before: [] };
  const tier = usage.speed === 'fast' ? 'fast' : usage.service_tier === 'priority' ? 'priority' : undefined;
  const own: Pick<ModelRequest, 'model' | 'at' | 'ms' | 'tier'> = { model, at, ms: 0, ...(tier && { tier }) };
  const { answer, before } = splitIterations(usage);
  return {
    request: { ...own, ...tokensOf(answer) },
    before: before.map((each) =>
      each.type === 'advisor_message'
        ? { model: each.model ?? advisorModel ?? 'unknown', at, ms: 0, ...tokensOf(each), advisor: true }
        : { ...own, ...tokensOf(each) },
    ),
  };
}

/** Reads an answer's row. Gives undefined for any other row, and for an answer whose time or counts are impossible. */
export function answerIn(value: unknown): Answer | undefined {
  const row = answerSchema.safeParse(value).data;
  const at = Date.parse(row?.timestamp ?? '');
  if (!row || Number.isNaN(at)) return undefined;
  const own = row.type === 'progress' ? row.data.message : row;
  return {
    id: own.message.id ?? row.timestamp,
    ...requestsOf(own, at),
    content: own.message.content,
    bySubagent: row.type === 'progress' || row.isSidechain === true,
  };
}

/** Whether a row has the type of an answer, even if it is too damaged to be read as one. */
export function claimsAnswer(row: Record<string, unknown>): boolean {
  return fieldOf(row.type === 'progress' && isObject(row.data) ? row.data.message : row, 'type') === 'assistant';
}

/**
 * Adds up an answer's output tokens. They grow as the answer streams, so the row with the most has the final counts.
 */
export const outputOf = ({ request, before }: Pick<Answer, 'request' | 'before'>): number =>
  before.reduce((sum, { output }) => sum + output, request?.output ?? 0);
