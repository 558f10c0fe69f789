// Asks an executor's own server which models it has, before any work is sent there.

import * as z from 'zod/mini';
import { answersAs } from '../models.ts';
import { messageOf, UserError } from '../system/errors.ts';
import { fieldOf, parseJson } from '../system/files.ts';
import { clip, grouped } from '../text/display.ts';
import { nearest } from '../text/nearest.ts';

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
  /** The arguments that the model is started with. Only llama.cpp's router gives them. */
  status: z.catch(z.optional(z.object({ args: z.catch(z.array(z.string()), []) })), undefined),
  max_model_len: tokens,
  loaded_context_length: tokens,
});

/** The list of models. Ollama with no models answers `data: null`. */
const listingSchema = z.object({ data: z.nullable(z.array(modelSchema)), has_more: z.optional(z.boolean()) });
const llamaSchema = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });
const ollamaSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });

type ListedModel = z.infer<typeof modelSchema>;

/** Fetches JSON from the server. A redirect is not followed, so that the key goes to no other address. */
async function get({ url, headers }: Server, path: string): Promise<{ status: number; body: unknown }> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(new URL(path, `${url}/`), { headers, signal, redirect: 'manual' });
  return { status: response.status, body: parseJson(await response.text()) };
}

/** Returns the listed models, or null if the answer is not a complete list. */
function modelsIn(body: unknown): ListedModel[] | null {
  const listing = listingSchema.safeParse(body).data;
  if (!listing || listing.has_more || listing.data?.some(({ id }) => id.includes('*'))) return null;
  return listing.data ?? [];
}

/** Whether Ollama, LM Studio, vLLM or llama.cpp listed the model. These are their names in `owned_by`. */
const isFromLocalServer = ({ owned_by }: ListedModel): boolean =>
  ['library', 'organization_owner', 'vllm', 'llamacpp'].includes(owned_by ?? '');

/** Finds the listed model that would answer to this name. */
function findListed(model: string, listed: ListedModel[]): ListedModel | undefined {
  const answers = ({ id, owned_by, status, aliases }: ListedModel): boolean => {
    // With one model, llama.cpp takes any name.
    if (owned_by === 'llamacpp') return !status || aliases.includes(model);
    return owned_by !== 'vllm' && answersAs(model, id);
  };
  return listed.find(({ id }) => id === model) ?? listed.find(answers);
}

/** Returns the window that the model is served with, not the one it was trained for. Asking never loads a model. */
async function askForWindow(server: Server, entry: ListedModel): Promise<number | undefined> {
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

const NOT_READY = [502, 503, 504];
const NOBODY_THERE = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|TimeoutError)$/;
const PROXY_VARIABLE = /^(?:https?|all)_proxy$/i;

const HOW_TO_WIDEN: Record<string, string> = {
  library: 'Start Ollama with a larger OLLAMA_CONTEXT_LENGTH.',
  organization_owner: 'Load it in LM Studio with a larger context length.',
  vllm: 'Start vLLM with a larger --max-model-len.',
  llamacpp: 'Start llama-server with a larger --ctx-size.',
};

interface Findings {
  warnings: string[];
  /** The context window in tokens, for each model whose window the server tells. */
  windows: Map<string, number>;
}

const isLoopback = ({ url }: Server): boolean => /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);

/**
 * Throws if the server is surely not there, and otherwise returns a warning. The host may still reach it, through a
 * proxy or with a certificate that this process does not know.
 */
function explainNoAnswer(server: Server, where: string, error: unknown): string {
  const { name, cause } = error as Error;
  const reason = fieldOf(cause, 'code') ?? (name === 'TimeoutError' ? name : clip(messageOf(cause ?? name)));
  const isProxied = Object.entries(process.env).some(([key, value]) => value && PROXY_VARIABLE.test(key));
  if (NOBODY_THERE.test(reason) && (isLoopback(server) || !isProxied)) {
    throw new UserError(`${where} does not answer (${reason}). Start it, or correct its base_url.`);
  }
  return `${where} could not be checked (${reason}).`;
}

function describeMissingModel(model: string, listed: ListedModel[], where: string): string {
  const names = listed.map(({ id }) => clip(id, 100));
  const has = names.length > 0 ? `The nearest it has: ${nearest(model, names, 3).join(', ')}.` : 'It has no models.';
  return `${where} does not list ${model}. ${has} Add the model there, or name another with --into.`;
}

/**
 * Asks the executor's server for its models, before the planner is paid. Throws a `UserError` for what cannot work.
 * `leastWindow` is what the host needs for its own prompt and tools, the planner's reads and an answer.
 */
export async function checkServer(server: Server, models: string[], leastWindow: number): Promise<Findings> {
  if (!URL.canParse(server.url)) throw new UserError("The base_url of the executor's server is not a URL.");
  const where = `The executor's server at ${new URL(server.url).host}`;
  const findings: Findings = { warnings: [], windows: new Map() };
  const answer = await get(server, 'models').catch((error: unknown) => explainNoAnswer(server, where, error));
  if (typeof answer === 'string') return { ...findings, warnings: [answer] };
  const listed = modelsIn(answer.body);
  // llama.cpp lists its models to anyone, so the key is tried on another path.
  const listsWithoutKey = listed?.some(({ owned_by }) => owned_by === 'llamacpp');
  const keyedAnswer = listsWithoutKey ? await get(server, '../props').catch(() => null) : answer;
  if (keyedAnswer?.status === 401) {
    throw new UserError(`${where} wants another key (HTTP 401). Check the variable that its key is read from.`);
  }
  if (NOT_READY.includes(answer.status)) {
    throw new UserError(`${where} is not ready (HTTP ${answer.status}). Try again when it has loaded its model.`);
  }
  if (!listed) return findings;
  for (const model of models) {
    const entry = findListed(model, listed);
    if (!entry) {
      // A hosted gateway often serves more than it lists.
      if (isLoopback(server) || listed.some(isFromLocalServer))
        throw new UserError(describeMissingModel(model, listed, where));
      findings.warnings.push(describeMissingModel(model, listed, where));
    }
    const window = entry && (await askForWindow(server, entry));
    if (!window) continue;
    findings.windows.set(model, window);
    if (window >= leastWindow) continue;
    const fix = HOW_TO_WIDEN[entry.owned_by ?? ''] ?? 'Serve it with a larger one.';
    findings.warnings.push(
      `${model} is served with a window of ${grouped(window)} tokens, and needs about ${grouped(leastWindow)} to hold the planner's work. ${fix}`,
    );
  }
  return findings;
}
