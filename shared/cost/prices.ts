// Holds the price of each model, from the built-in lists and the user's price file, and prices a request.

import * as z from 'zod/mini';
import { isComment, parseJsonc, readDocument } from '../config/document.ts';
import { type ModelRequest, promptSize, type Tier } from '../model-request.ts';
import { answersAs, CLAUDE_FAMILIES, canonicalModel, FAMILIES, modelKey } from '../models.ts';
import { priceFile } from '../store/paths.ts';
import { isObject } from '../system/files.ts';
import { unknownChoice } from '../text/nearest.ts';
import listed from './list-prices.generated.json';

/** When the prices below were collected. They come from third parties: no vendor's page was seen. */
const NEWER_PRICES_DATE = '2026-12-25';

const claude = (input: number, cache_read: number, output: number): Price => ({
  rates: { input, cache_write: input * 1.25, cache_write_1h: input * 2, cache_read, output },
});

const gpt = (input: number, cache_read: number, output: number): Price => ({
  rates: { input, cache_write: input * 1.25, cache_read, output },
  long: {
    above: 272_000,
    rates: { input: input * 2, cache_write: input * 2.5, cache_read: cache_read * 2, output: output * 1.5 },
  },
});

/** The models that are too new for `@pydantic/genai-prices`. Once that list has a model, its entry is used instead. */
const NEWER_PRICES: Record<string, Price> = {
  'claude-fable-5-2': claude(8, 0.2, 40),
  'claude-opus-5-6': claude(4, 0.2, 20),
  'claude-sonnet-5-6': claude(2, 0.1, 10),
  'gpt-6.3-astra': gpt(8, 0.4, 40),
  'gpt-6.2-astra': gpt(8, 0.4, 40),
  'gpt-6.2-sol': gpt(2, 0.1, 10),
  'gpt-6.1-terra': gpt(1, 0.05, 5),
};

/** What each tier costs, as a multiple of the standard price. */
const TIER_FACTORS: Record<Tier, number> = { fast: 2, priority: 2, ultrafast: 6, flex: 0.5 };
/** The models for which a tier costs a different multiple. */
const MODELS_OWN_FACTORS: Record<string, Price['tiers']> = {
  'claude-opus-4-6': { fast: 6 },
  'claude-opus-4-7': { fast: 6 },
  'gpt-5.5': { priority: 2.5 },
};

const NOT_A_RATE = 'Expected US dollars per million tokens, as a number.';
const rate = z.number(NOT_A_RATE).check(z.gte(0, NOT_A_RATE));

/** US dollars per million tokens. A cache rate that is left out is the input rate. */
const ratesSchema = z.object(
  {
    input: rate,
    output: rate,
    cache_write: z.optional(rate),
    cache_write_1h: z.optional(rate),
    cache_read: z.optional(rate),
  },
  'Expected rates such as { "input": 1, "output": 5 }.',
);

export type Rates = z.infer<typeof ratesSchema>;

export interface Price {
  rates: Rates;
  /** The rates of a whole request whose prompt is longer than `above`. */
  long?: { above: number; rates: Rates };
  window?: number;
  /** The multiples of the standard price that differ from `TIER_FACTORS` for this model. */
  tiers?: Partial<Record<Tier, number>>;
}

export type PriceList = Map<string, Price & { source: string }>;
export type Tokens = Omit<ModelRequest, 'model' | 'at' | 'ms'>;

export const NO_TOKENS: Tokens = { input: 0, cache_write: 0, cache_write_1h: 0, cache_read: 0, output: 0 };

function readUserPrices(home: string): Record<string, Price> {
  const document = readDocument(priceFile(home), parseJsonc);
  if (!document) return {};
  if (!isObject(document.value)) throw document.fault([], 'Expected model names with their rates.');
  const keys = Object.keys(ratesSchema.shape);
  const entries = Object.entries(document.value).filter(([model]) => !isComment(model));
  return Object.fromEntries(
    entries.map(([model, value]) => {
      const unknown = isObject(value) && Object.keys(value).find((key) => !keys.includes(key) && !isComment(key));
      if (unknown) throw document.fault([model, unknown], unknownChoice('key', unknown, keys));
      const { data, error } = ratesSchema.safeParse(value);
      if (!data)
        throw document.fault([model, ...(error.issues[0]?.path ?? [])], error.issues[0]?.message ?? NOT_A_RATE);
      return [canonicalModel(model), { rates: data }];
    }),
  );
}

function withSource(prices: Record<string, Price>, source: string): [string, Price & { source: string }][] {
  return Object.entries(prices).map(([model, price]) => [
    model,
    { ...price, tiers: MODELS_OWN_FACTORS[model], source },
  ]);
}

export function builtInPrices(): PriceList {
  return new Map([
    ...withSource(NEWER_PRICES, `third-party figures of ${NEWER_PRICES_DATE}`),
    ...withSource(listed.models, listed.source),
  ]);
}

/**
 * Returns the built-in prices, overridden by the price file in each of these hosts' homes. Throws if a file is faulty.
 */
export function loadPrices(...homes: string[]): PriceList {
  return new Map([...builtInPrices(), ...homes.flatMap((home) => withSource(readUserPrices(home), priceFile(home)))]);
}

/** Names the priced model with the highest version in a family such as `haiku`. */
export function newestOfFamily(prices: PriceList, family: string): string | undefined {
  const version = (name: string): number => Number(name.match(/\d+/g)?.slice(0, 2).join('.') ?? 0);
  return [...prices.keys()].filter((name) => answersAs(family, name)).sort((a, b) => version(b) - version(a))[0];
}

/**
 * Finds the name under which a model is priced. Older models are listed under other names than their logs use, and an
 * alias such as `haiku` stands for the newest model of its family.
 */
function listedName(prices: PriceList, model: string): string | undefined {
  const name = canonicalModel(model);
  const spellings = [name, `${name}-0`, `${name}-latest`, name.replace(/-codex(?:-max)?$/, '')];
  return (
    spellings.find((spelling) => prices.has(spelling)) ??
    (CLAUDE_FAMILIES.includes(name) ? newestOfFamily(prices, name) : undefined)
  );
}

/** The names are remembered, because the estimate asks once for each of a month's requests. */
const namesFound = new WeakMap<PriceList, Map<string, string>>();

export function priceOf(prices: PriceList, model: string): (Price & { source: string }) | undefined {
  const names = namesFound.get(prices) ?? new Map<string, string>();
  namesFound.set(prices, names);
  if (!names.has(model)) names.set(model, listedName(prices, model) ?? '');
  return prices.get(names.get(model) ?? '');
}

/**
 * Assigns a family to GPT models from before the families had names: `gpt-5-mini` is Luna, `gpt-5-pro` is Astra, and
 * `gpt-5.5` and `gpt-5.1-codex-max` are Sol, which Codex itself suggests as the upgrade.
 */
const FAMILY_OF_OLDER_GPT: [RegExp, string][] = [
  [/^(?:gpt-[\d.]+(?:-codex)?|codex)-(?:mini|nano)$/, 'luna'],
  [/^gpt-[\d.]+-pro$/, 'astra'],
  [/^gpt-[\d.]+(?:-codex(?:-max)?)?$/, 'sol'],
];

const familyOf = (model: string): string | undefined =>
  FAMILIES.find((name) => answersAs(name, model)) ??
  FAMILY_OF_OLDER_GPT.find(([name]) => name.test(modelKey(model)))?.[1];

/**
 * Makes a function that names the newest model of a model's family. A model with no family or no price keeps its name,
 * and so does one that the user priced.
 */
export function makeNewestModelFinder(prices: PriceList): (model: string) => string {
  const builtIn = builtInPrices();
  const known = new Map<string, string>();
  const newestRelativeOf = (model: string): string => {
    const [family, price] = [familyOf(model), priceOf(prices, model)];
    const isBuiltIn = price !== undefined && price.source === priceOf(builtIn, model)?.source;
    return (isBuiltIn && family && newestOfFamily(prices, family)) || model;
  };
  return (model) => {
    const newest = known.get(model) ?? newestRelativeOf(model);
    known.set(model, newest);
    return newest;
  };
}

/** What one request costs, in US dollars. */
export function costOf(tokens: Tokens, price: Price): number {
  const rates = price.long && promptSize(tokens) > price.long.above ? price.long.rates : price.rates;
  const write = rates.cache_write ?? rates.input;
  const perMillion =
    tokens.input * rates.input +
    (tokens.cache_write - tokens.cache_write_1h) * write +
    tokens.cache_write_1h * (rates.cache_write_1h ?? write) +
    tokens.cache_read * (rates.cache_read ?? rates.input) +
    tokens.output * rates.output;
  const { tier } = tokens;
  return (perMillion / 1e6) * (tier ? (price.tiers?.[tier] ?? TIER_FACTORS[tier]) : 1);
}

export type Meter = (request: ModelRequest) => number;

/**
 * Makes a function that prices a request for a run's running total. It gives zero where it knows no price, so that a
 * faulty price file never breaks a run. The receipt names that fault.
 */
export function meterFor(home: string): Meter {
  let prices: PriceList | undefined;
  return (request) => {
    try {
      prices ??= loadPrices(home);
      const price = priceOf(prices, request.model);
      return price ? costOf(request, price) : 0;
    } catch {
      return 0;
    }
  };
}
