import * as z from 'zod/mini';
import { builtInPrices, loadPrices, type PriceList, priceOf } from '../../shared/cost/prices.ts';
import { canonicalModel } from '../../shared/models.ts';
import { UserError } from '../../shared/system/errors.ts';
import { parseJson } from '../../shared/system/files.ts';
import { outputOf } from '../../shared/system/programs.ts';
import { readConfig } from './config.ts';
import { codexHome, DEFAULT_EXECUTORS } from './features.ts';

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

const CHEAPEST_EXECUTORS = ['gpt-6-luna', 'gpt-5.6-luna'] as const;
/** Below this multiple of the usual executor's price, a handoff to it saves too little. */
const LEAST_PRICE_RATIO = 4;

/** Loads the prices. A fault in the user's price file is reported with the cost, so here it must not stop the run. */
function usablePrices(): PriceList {
  try {
    return loadPrices(codexHome());
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return builtInPrices();
  }
}

/** The executors for a user who names none, in order of preference. */
export function executorsFor(planner: string | null | undefined): readonly [string, ...string[]] {
  const prices = usablePrices();
  const [own, usual] = [planner, DEFAULT_EXECUTORS[0]].map((model) => model && priceOf(prices, model)?.rates);
  const isClose = own && usual && own.input + own.output < LEAST_PRICE_RATIO * (usual.input + usual.output);
  return isClose ? [...CHEAPEST_EXECUTORS, ...DEFAULT_EXECUTORS] : DEFAULT_EXECUTORS;
}
