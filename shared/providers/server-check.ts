import { messageOf, UserError } from '../errors.ts';
import { fieldOf } from '../files.ts';
import { clip, grouped } from '../text/display.ts';
import { nearest } from '../text/nearest.ts';
import { entryFor, get, isLocalKind, type ListedModel, modelsIn, type Server, windowOf } from './listing.ts';

const NOT_READY = [502, 503, 504];
const NOBODY_THERE = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|TimeoutError)$/;
const PROXY_VARIABLE = /^(?:https?|all)_proxy$/i;

const WIDENING: Record<string, string> = {
  library: 'Start Ollama with a larger OLLAMA_CONTEXT_LENGTH.',
  organization_owner: 'Load it in LM Studio with a larger context length.',
  vllm: 'Start vLLM with a larger --max-model-len.',
  llamacpp: 'Start llama-server with a larger --ctx-size.',
};

export interface Findings {
  warnings: string[];
  /** In tokens, for each model whose window the server tells. */
  windows: Map<string, number>;
}

const isLoopback = ({ url }: Server): boolean => /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);

/** Throws for a server that is not there. The host may know a proxy or a certificate that this process does not. */
function unreached(server: Server, where: string, error: unknown): string {
  const { name, cause } = error as Error;
  const reason = fieldOf(cause, 'code') ?? (name === 'TimeoutError' ? name : clip(messageOf(cause ?? name)));
  const isProxied = Object.entries(process.env).some(([key, value]) => value && PROXY_VARIABLE.test(key));
  if (NOBODY_THERE.test(reason) && (isLoopback(server) || !isProxied)) {
    throw new UserError(`${where} does not answer (${reason}). Start it, or correct its base_url.`);
  }
  return `${where} could not be checked (${reason}).`;
}

function absence(model: string, listed: ListedModel[], where: string): string {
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
  const answer = await get(server, 'models').catch((error: unknown) => unreached(server, where, error));
  if (typeof answer === 'string') return { ...findings, warnings: [answer] };
  const listed = modelsIn(answer.body);
  // llama.cpp lists its models to anyone.
  const isOpen = listed?.some(({ owned_by }) => owned_by === 'llamacpp');
  if ((isOpen ? await get(server, '../props').catch(() => null) : answer)?.status === 401) {
    throw new UserError(`${where} wants another key (HTTP 401). Check the variable that its key is read from.`);
  }
  if (NOT_READY.includes(answer.status)) {
    throw new UserError(`${where} is not ready (HTTP ${answer.status}). Try again when it has loaded its model.`);
  }
  if (!listed) return findings;
  for (const model of models) {
    const entry = entryFor(model, listed);
    if (!entry) {
      // A hosted gateway often serves more than it lists.
      if (isLoopback(server) || listed.some(isLocalKind)) throw new UserError(absence(model, listed, where));
      findings.warnings.push(absence(model, listed, where));
    }
    const window = entry && (await windowOf(server, entry));
    if (!window) continue;
    findings.windows.set(model, window);
    if (window >= leastWindow) continue;
    const fix = WIDENING[entry.owned_by ?? ''] ?? 'Serve it with a larger one.';
    findings.warnings.push(
      `${model} is served with a window of ${grouped(window)} tokens, and needs about ${grouped(leastWindow)} to hold the planner's work. ${fix}`,
    );
  }
  return findings;
}
