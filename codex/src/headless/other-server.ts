import { UserError } from '../../../shared/errors.ts';
import type { Provider } from '../../../shared/machine/settings.ts';
import { unknownChoice } from '../../../shared/text/nearest.ts';
import { configFile, readConfig } from '../config.ts';

const BUILT_IN_PROVIDERS = ['openai', 'ollama', 'lmstudio'];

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
