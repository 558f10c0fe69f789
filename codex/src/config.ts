// Reads the settings that matter to prewalk from Codex's config.toml. Prewalk never writes that file.
import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod/mini';
import { readDocument, SyntaxProblem } from '../../shared/config/document.ts';
import { codexHome } from './features.ts';

export function parseToml(text: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    throw error instanceof TomlError ? new SyntaxProblem(error.line, `${error.message.split('\n')[0]}.`) : error;
  }
}

const toggle = z.union([z.boolean(), z.object({ enabled: z.optional(z.boolean()) })]);

const texts = z.record(z.string(), z.string());

const providerSchema = z.lazy(() =>
  z.partial(
    z.object({
      base_url: z.string(),
      requires_openai_auth: z.boolean(),
      env_key: z.string(),
      experimental_bearer_token: z.string(),
      http_headers: texts,
      env_http_headers: texts,
      query_params: z.unknown(),
      auth: z.unknown(),
      aws: z.unknown(),
      gateway_oauth: z.unknown(),
    }),
  ),
);

const hookState = z.partial(
  z.object({ enabled: z.boolean(), trusted_hash: z.string(), trusted_content_hash: z.string() }),
);

const configSchema = z.lazy(() =>
  z.partial(
    z.object({
      model: z.string(),
      model_reasoning_effort: z.string(),
      model_provider: z.string(),
      model_providers: z.record(z.string(), providerSchema),
      sandbox_workspace_write: z.partial(z.object({ writable_roots: z.array(z.string()) })),
      agents: toggle,
      features: z.partial(z.object({ hooks: toggle, multi_agent_v2: toggle })),
      hooks: z.object({ state: z.optional(z.record(z.string(), hookState)) }),
      plugins: z.record(z.string(), toggle),
    }),
  ),
);

export type CodexConfig = z.infer<typeof configSchema>;

export const configFile = (): string => join(codexHome(), 'config.toml');

/** Returns the user's settings, or none if they do not fit the schema. Throws if the file is not valid TOML. */
export function readConfig(): CodexConfig {
  return configSchema.safeParse(readDocument(configFile(), parseToml)?.value).data ?? {};
}

/** Reads a switch that may be written as `x = true` or as `x.enabled = true`. Returns undefined if it is not set. */
export function isOn(setting: z.infer<typeof toggle> | undefined): boolean | undefined {
  return typeof setting === 'object' ? setting.enabled : setting;
}
