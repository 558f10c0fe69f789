import { appendFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../../shared/errors.ts';
import { isObject, parseJson } from '../../shared/files.ts';
import type { Provider } from '../../shared/machine/run.ts';
import { linesOf } from '../../shared/store/json-lines.ts';
import { unknownChoice } from '../../shared/text/nearest.ts';
import { configFile, readConfig } from './config.ts';

const BUILT_IN_PROVIDERS = ['openai', 'ollama', 'lmstudio'];

export const threadOf = (log: string): string => basename(log, '.jsonl').slice(-36);

export function checkedProvider(provider: Provider): string {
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

/** Without the other providers' keys, so that not even a command of the executor's can print one. */
export function environmentFor(provider: string): NodeJS.ProcessEnv {
  const { model_providers: entries = {} } = readConfig();
  const openAiKeys = provider === 'openai' ? [] : ['OPENAI_API_KEY', 'CODEX_API_KEY'];
  const foreign = [...openAiKeys, ...Object.values(entries).map(({ env_key }) => env_key)];
  const isOwn = (name: string): boolean => name === entries[provider]?.env_key || !foreign.includes(name);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => isOwn(name)));
}

/** Reasoning, and whatever else only the server that made it can decrypt. */
const isServerBound = (item: unknown): boolean =>
  isObject(item) && (item.type === 'reasoning' || 'encrypted_content' in item);

function portable(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => !isServerBound(item)).map(portable);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, portable(inner)]))
    : value;
}

/**
 * Codex refuses to resume a thread on another provider, and a fork brings the encrypted reasoning along. So the
 * rollout is copied into a new thread without it, and without its token counts. Returns that thread's id.
 */
export function copyForProvider(log: string, provider: string): string {
  const [from, to] = [threadOf(log), crypto.randomUUID()];
  const copy = join(dirname(log), basename(log).replace(from, to));
  writeFileSync(copy, '', { mode: 0o600, flag: 'wx' });
  let ordinal = 0;
  for (const line of linesOf(log)) {
    const row = portable(parseJson(line.toString().replaceAll(from, to)));
    if (!isObject(row) || !isObject(row.payload) || isServerBound(row.payload)) continue;
    if (row.type === 'token_usage_record' || row.payload.type === 'token_count') continue;
    if (row.type === 'session_meta') row.payload.model_provider = provider;
    if ('ordinal' in row) row.ordinal = ordinal++;
    appendFileSync(copy, `${JSON.stringify(row)}\n`);
  }
  return to;
}
