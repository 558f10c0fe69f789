// Reads Codex's catalog of models (`codex debug models`), and chooses the default executor.
import * as z from 'zod/mini';
import { builtInPrices, loadPrices, type PriceList, priceOf } from '../../shared/cost/prices.ts';
import { canonicalModel } from '../../shared/models.ts';
import { UserError } from '../../shared/system/errors.ts';
import { parseJson } from '../../shared/system/files.ts';
import { outputOf } from '../../shared/system/programs.ts';
import { readConfig } from './config.ts';
import { codexHome, DEFAULT_EXECUTORS } from './features.ts';
import { maybeText } from './logs/rollout.ts';

const modelSchema = z.object({
  slug: z.string(),
  visibility: maybeText,
  default_reasoning_level: maybeText,
  supported_reasoning_levels: z.array(z.object({ effort: z.string() })),
  context_window: z.nullish(z.number()),
  effective_context_window_percent: z.nullish(z.number()),
  /** Codex compacts a history when it passes between two models that differ in this. */
  comp_hash: maybeText,
  multi_agent_version: maybeText,
});

export type CatalogModel = z.infer<typeof modelSchema>;

const catalogs = new Map<string, CatalogModel[] | null>();

const isBedrock = (provider: string | undefined): boolean => provider?.startsWith('amazon-bedrock') ?? false;

/**
 * Returns the models that this Codex lists, or null if it gives no list. Amazon Bedrock has a catalog of its own, and
 * every other provider has OpenAI's.
 */
export function catalogOf(program: string, provider?: string): CatalogModel[] | null {
  const needsOtherCatalog = provider !== undefined && isBedrock(provider) !== isBedrock(readConfig().model_provider);
  const owner = isBedrock(provider) ? provider : 'openai';
  const override = needsOtherCatalog ? ['-c', `model_provider=${JSON.stringify(owner)}`] : [];
  const key = [program, ...override].join(' ');
  if (!catalogs.has(key)) {
    const listing = z
      .object({ models: z.array(modelSchema) })
      .safeParse(parseJson(outputOf(program, ['debug', 'models', ...override])));
    catalogs.set(key, listing.data?.models ?? null);
  }
  return catalogs.get(key) ?? null;
}

/** Finds a model in the catalog. A bare name also finds its `openai.` spelling, the only one that Bedrock takes. */
export function catalogEntry(program: string, model: string | null, provider?: string): CatalogModel | undefined {
  const catalog = catalogOf(program, provider);
  const isBedrockSpelling = (slug: string): boolean => slug.includes('openai.') && canonicalModel(slug) === model;
  return catalog?.find(({ slug }) => slug === model) ?? catalog?.find(({ slug }) => isBedrockSpelling(slug));
}

export const effortsOf = (model: CatalogModel): string[] =>
  model.supported_reasoning_levels.map(({ effort }) => effort);

const CHEAPEST_EXECUTORS = ['gpt-6-luna', 'gpt-5.6-luna'] as const;
/** A planner must cost this many times as much as the usual executor, or the cheapest executors are preferred. */
const LEAST_PRICE_RATIO = 4;

/** Loads the prices, or the built-in ones if the user's price file is faulty. The receipt reports that fault. */
function loadUsablePrices(): PriceList {
  try {
    return loadPrices(codexHome());
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return builtInPrices();
  }
}

/** Returns the executors to try when the user names none, best first. */
export function executorsFor(planner: string | null | undefined): readonly [string, ...string[]] {
  const prices = loadUsablePrices();
  const plannerRates = planner ? priceOf(prices, planner)?.rates : undefined;
  const usualRates = priceOf(prices, DEFAULT_EXECUTORS[0])?.rates;
  if (!plannerRates || !usualRates) return DEFAULT_EXECUTORS;
  const savesLittle =
    plannerRates.input + plannerRates.output < LEAST_PRICE_RATIO * (usualRates.input + usualRates.output);
  return savesLittle ? [...CHEAPEST_EXECUTORS, ...DEFAULT_EXECUTORS] : DEFAULT_EXECUTORS;
}
