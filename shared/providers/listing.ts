import * as z from 'zod/mini';
import { parseJson } from '../files.ts';
import { answersAs } from '../models.ts';

const TIMEOUT_MS = 5000;

export interface Server {
  /** The API's root, such as `http://localhost:11434/v1`. */
  url: string;
  headers: Record<string, string>;
}

const tokens = z.catch(z.optional(z.number()), undefined);

const modelSchema = z.object({
  id: z.string(),
  owned_by: z.nullish(z.string()),
  aliases: z.catch(z.array(z.string()), []),
  /** Only llama.cpp's router has this: how it starts the model. */
  status: z.catch(z.optional(z.object({ args: z.catch(z.array(z.string()), []) })), undefined),
  max_model_len: tokens,
  loaded_context_length: tokens,
});

/** Ollama with no models says `data: null`. */
const listingSchema = z.object({ data: z.nullable(z.array(modelSchema)), has_more: z.optional(z.boolean()) });
const llamaSchema = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });
const ollamaSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });

export type ListedModel = z.infer<typeof modelSchema>;

/** A redirect is not followed, so the key goes to no other address. */
export async function get({ url, headers }: Server, path: string): Promise<{ status: number; body: unknown }> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(new URL(path, `${url}/`), { headers, signal, redirect: 'manual' });
  return { status: response.status, body: parseJson(await response.text()) };
}

/** Null for an answer that is not the whole list. */
export function modelsIn(body: unknown): ListedModel[] | null {
  const listing = listingSchema.safeParse(body).data;
  if (!listing || listing.has_more || listing.data?.some(({ id }) => id.includes('*'))) return null;
  return listing.data ?? [];
}

/** What Ollama, LM Studio, vLLM and llama.cpp call the owner of their models. */
export const isLocalKind = ({ owned_by }: ListedModel): boolean =>
  ['library', 'organization_owner', 'vllm', 'llamacpp'].includes(owned_by ?? '');

export function entryFor(model: string, listed: ListedModel[]): ListedModel | undefined {
  const answers = ({ id, owned_by, status, aliases }: ListedModel): boolean => {
    // With one model, llama.cpp takes any name.
    if (owned_by === 'llamacpp') return !status || aliases.includes(model);
    return owned_by !== 'vllm' && answersAs(model, id);
  };
  return listed.find(({ id }) => id === model) ?? listed.find(answers);
}

/** The window that the model is served with, not the one it was trained for. Asking never loads a model. */
export async function windowOf(server: Server, entry: ListedModel): Promise<number | undefined> {
  const { id, owned_by, status } = entry;
  const ask = async (path: string): Promise<unknown> => (await get(server, path).catch(() => null))?.body;
  if (owned_by === 'llamacpp') {
    if (status) return Number(/ --ctx-size (\d+)/.exec(status.args.join(' '))?.[1]) || undefined;
    return llamaSchema.safeParse(await ask('../props')).data?.default_generation_settings.n_ctx;
  }
  if (owned_by === 'organization_owner') {
    return modelsIn(await ask('../api/v0/models'))?.find((model) => model.id === id)?.loaded_context_length;
  }
  // Ollama's names always end in a tag.
  if (entry.max_model_len || !id.includes(':')) return entry.max_model_len;
  return ollamaSchema.safeParse(await ask('../api/ps')).data?.models.find(({ name }) => name === id)?.context_length;
}
