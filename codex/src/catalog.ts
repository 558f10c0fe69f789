import * as z from 'zod/mini';
import { parseJson } from '../../shared/files.ts';
import { canonicalModel } from '../../shared/models.ts';
import { outputOf } from '../../shared/programs.ts';
import { readConfig } from './config.ts';

const maybeText = z.nullish(z.string());

const modelSchema = z.object({
  slug: z.string(),
  visibility: maybeText,
  default_reasoning_level: maybeText,
  supported_reasoning_levels: z.array(z.object({ effort: z.string() })),
  context_window: z.nullish(z.number()),
  effective_context_window_percent: z.nullish(z.number()),
  /** Models that differ in this cannot share a history without a compaction. */
  comp_hash: maybeText,
  multi_agent_version: maybeText,
});

export type CatalogModel = z.infer<typeof modelSchema>;

const catalogs = new Map<string, CatalogModel[] | null>();

const isBedrock = (provider: string | undefined): boolean => provider?.startsWith('amazon-bedrock') ?? false;

/** The models that this Codex lists, or null when it would not say. Only Amazon Bedrock has a list of its own. */
export function catalogOf(program: string, provider?: string): CatalogModel[] | null {
  const isOther = provider !== undefined && isBedrock(provider) !== isBedrock(readConfig().model_provider);
  const choice = isOther ? ['-c', `model_provider=${JSON.stringify(isBedrock(provider) ? provider : 'openai')}`] : [];
  const key = [program, ...choice].join(' ');
  if (!catalogs.has(key)) {
    const listing = z
      .object({ models: z.array(modelSchema) })
      .safeParse(parseJson(outputOf(program, ['debug', 'models', ...choice])));
    catalogs.set(key, listing.data?.models ?? null);
  }
  return catalogs.get(key) ?? null;
}

/** Finds a model in the catalog. A bare name also finds its `openai.` spelling, the only one that Bedrock takes. */
export function catalogEntry(program: string, model: string | null, provider?: string): CatalogModel | undefined {
  const catalog = catalogOf(program, provider);
  const isBedrocks = (slug: string): boolean => slug.includes('openai.') && canonicalModel(slug) === model;
  return catalog?.find(({ slug }) => slug === model) ?? catalog?.find(({ slug }) => isBedrocks(slug));
}

export const effortsOf = (model: CatalogModel): string[] =>
  model.supported_reasoning_levels.map(({ effort }) => effort);
