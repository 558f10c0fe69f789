// Finds the executor's own server in Codex's settings, and keeps the planner's credentials away from it.

import type { Provider } from '../../../shared/machine/state/settings.ts';
import type { Server } from '../../../shared/providers/server-check.ts';
import { UserError } from '../../../shared/system/errors.ts';
import { isObject } from '../../../shared/system/files.ts';
import { unknownChoice } from '../../../shared/text/nearest.ts';
import { configFile, readConfig } from '../config.ts';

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
