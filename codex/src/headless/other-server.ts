// Moves a thread to the executor's own server, and keeps the planner's credentials away from it. The executor gets a
// copy of the thread, since Codex refuses to resume a thread on another provider.

import { writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Provider } from '../../../shared/machine/state/settings.ts';
import type { Server } from '../../../shared/providers/server-check.ts';
import { linesOf } from '../../../shared/store/json-lines.ts';
import { UserError } from '../../../shared/system/errors.ts';
import { fieldOf, isObject, parseJson } from '../../../shared/system/files.ts';
import { unknownChoice } from '../../../shared/text/nearest.ts';
import { configFile, readConfig } from '../config.ts';
import { moveMessagesAfterOutputs, toPlainItem } from './plain-requests.ts';

const LOCAL_PORTS = new Map([
  ['ollama', 11434],
  ['lmstudio', 1234],
]);
const BUILT_IN_PROVIDERS = ['openai', 'amazon-bedrock', ...LOCAL_PORTS.keys()];

/** Returns the provider's name. Throws if it is unknown, lacks its key, or would be sent the user's OpenAI login. */
export function validateProvider(provider: Provider): string {
  if (typeof provider !== 'string')
    throw new UserError('For Codex, executor_provider is the name of a model_providers entry.');
  const { model_providers: entries = {} } = readConfig();
  const names = [...Object.keys(entries), ...BUILT_IN_PROVIDERS];
  if (!names.includes(provider))
    throw new UserError(`${configFile()}: ${unknownChoice('model provider', provider, names)}`);
  const { requires_openai_auth, env_key } = entries[provider] ?? {};
  if (requires_openai_auth) {
    throw new UserError(
      `The provider ${provider} has requires_openai_auth, which would send it your OpenAI login. Use env_key.`,
    );
  }
  if (env_key && !process.env[env_key])
    throw new UserError(`The provider ${provider} reads its key from ${env_key}, which is not set.`);
  return provider;
}

/**
 * Returns where Codex sends the provider's requests, or null if only Codex knows how to address it or sign in to it.
 */
export function serverOf(provider: string): Server | null {
  const { env } = process;
  const port = LOCAL_PORTS.get(provider);
  const builtIn = port && (env.CODEX_OSS_BASE_URL || `http://localhost:${env.CODEX_OSS_PORT || port}/v1`);
  const entry = readConfig().model_providers?.[provider] ?? {};
  const url = entry.base_url ?? builtIn;
  if (!url || entry.auth || entry.aws || entry.gateway_oauth || entry.query_params) return null;
  const key = entry.env_key ? env[entry.env_key] : entry.experimental_bearer_token;
  const fromVariables = Object.entries(entry.env_http_headers ?? {}).map(([header, name]) => [header, env[name]]);
  const headers = {
    ...(key && { authorization: `Bearer ${key}` }),
    ...entry.http_headers,
    ...Object.fromEntries(fromVariables.filter(([, value]) => value)),
  };
  return { url: url.replace(/\/$/, ''), headers };
}

/**
 * Returns the environment without the other providers' keys, so that not even a command of the executor's can print one.
 * `given` holds the providers that a profile or `-c` adds.
 */
export function environmentFor(provider: string, given: unknown): NodeJS.ProcessEnv {
  const { model_providers: entries = {} } = readConfig();
  const variablesOf = (entry: unknown): unknown[] =>
    isObject(entry) ? [entry.env_key, ...Object.values(entry.env_http_headers ?? {})] : [];
  const builtIn = [
    ...(provider === 'openai' ? [] : ['OPENAI_API_KEY', 'CODEX_API_KEY']),
    ...(provider === 'amazon-bedrock' ? [] : ['AWS_BEARER_TOKEN_BEDROCK']),
  ];
  const all = [...builtIn, ...[...Object.values(entries), ...Object.values(given ?? {})].flatMap(variablesOf)];
  const own = variablesOf(entries[provider]);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => own.includes(name) || !all.includes(name)));
}

/** Matches context about the previous model and its tools. It is dropped, since Codex sends the next model its own. */
const MODEL_BOUND = /^<(?:model_switch|multi_agent_\w+|tools|apps_instructions|plugins_instructions)>/;

const UUID_LENGTH = 36;

type Row = Record<string, unknown>;

/**
 * Rewrites one rollout, row by row. With `isPlain`, developer messages become user messages, because many chat
 * templates take only one system message, and that is Codex's own prompt.
 */
class Copier {
  private readonly provider: string;
  private readonly isPlain: boolean;
  private basePrompt: string | null = null;

  constructor(provider: string, isPlain: boolean) {
    this.provider = provider;
    this.isPlain = isPlain;
  }

  private copyItem(item: unknown): object | null {
    if (!isObject(item) || item.role !== 'developer' || !Array.isArray(item.content)) return toPlainItem(item);
    const texts = item.content.flatMap((part) => fieldOf(part, 'text') ?? []);
    const kept = texts.filter((text) => text.trim() && text !== this.basePrompt && !MODEL_BOUND.test(text));
    if (kept.length === 0) return null;
    const role = this.isPlain ? 'user' : 'developer';
    return { type: 'message', role, content: kept.map((text) => ({ type: 'input_text', text })) };
  }

  /** Returns a row's payload as the copy should have it, or null to leave the row out. */
  copyPayload(type: unknown, payload: Row): object | null {
    switch (type) {
      case 'session_meta': {
        const { base_instructions, ...rest } = payload;
        this.basePrompt = fieldOf(base_instructions, 'text');
        return { ...rest, model_provider: this.provider };
      }
      case 'response_item':
        return this.copyItem(payload);
      case 'compacted': {
        const history = payload.replacement_history;
        if (!Array.isArray(history)) return payload;
        const items = history.flatMap((item) => this.copyItem(item) ?? []);
        return { ...payload, replacement_history: moveMessagesAfterOutputs(items, (item) => item) };
      }
      // These would say that the model has its tools already, and announce a change of model.
      case 'world_state':
      case 'turn_context':
        return null;
      default:
        return payload;
    }
  }
}

/** Whether a row counts tokens. The copy leaves those out, or the planner's requests would be billed twice. */
const isUsage = (type: unknown, payload: Row): boolean =>
  type === 'token_usage_record' || payload.type === 'token_count';

/** Writes the copy beside the original, without `instructions`, and returns its thread id. */
export function copyThread(log: string, provider: string, isPlain: boolean, instructions: string[]): string {
  const original = basename(log, '.jsonl').slice(-UUID_LENGTH);
  const thread = crypto.randomUUID();
  const copier = new Copier(provider, isPlain);
  const rows = [...linesOf(log)].flatMap((line): Row[] => {
    let text = line.toString().replaceAll(original, thread);
    for (const each of instructions) text = text.replaceAll(JSON.stringify(each).slice(1, -1), '');
    const row = parseJson(text);
    if (!isObject(row) || !isObject(row.payload) || isUsage(row.type, row.payload)) return [];
    const payload = copier.copyPayload(row.type, row.payload);
    return payload ? [{ ...row, payload }] : [];
  });
  const arranged = moveMessagesAfterOutputs(rows, ({ type, payload }) => (type === 'response_item' ? payload : null));
  const lines = arranged.map((row, ordinal) => `${JSON.stringify('ordinal' in row ? { ...row, ordinal } : row)}\n`);
  const file = join(dirname(log), basename(log).replace(original, thread));
  writeFileSync(file, lines.join(''), { mode: 0o600, flag: 'wx' });
  return thread;
}
