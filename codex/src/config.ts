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

const configSchema = z.partial(
  z.object({
    model: z.string(),
    model_provider: z.string(),
    model_providers: z.record(
      z.string(),
      z.object({ requires_openai_auth: z.optional(z.boolean()), env_key: z.optional(z.string()) }),
    ),
    agents: toggle,
    features: z.partial(z.object({ hooks: toggle, multi_agent_v2: toggle })),
    plugins: z.record(z.string(), toggle),
  }),
);

export type CodexConfig = z.infer<typeof configSchema>;

export const configFile = (): string => join(codexHome(), 'config.toml');

/** The user's config.toml. It is only ever read. */
export function readConfig(): CodexConfig {
  return configSchema.safeParse(readDocument(configFile(), parseToml)?.value).data ?? {};
}

export function isOn(setting: z.infer<typeof toggle> | undefined): boolean | undefined {
  return typeof setting === 'object' ? setting.enabled : setting;
}
