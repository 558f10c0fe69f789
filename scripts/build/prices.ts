// Generates the built-in price list from the @pydantic/genai-prices package.
import { readFileSync } from 'node:fs';
import { findProvider, type ModelInfo, type ModelPrice } from '@pydantic/genai-prices';
import type { Price, Rates } from '../../shared/cost/prices.ts';
import { canonicalModel } from '../../shared/models.ts';

const PROVIDERS = { anthropic: /^claude-/, openai: /^(?:gpt-(?:4\.1|5|6|oss)|o\d|codex)/ };

function ratesAt(price: ModelPrice, promptTokens: number): Rates | null {
  const rate = (key: string): number | undefined => {
    const value = price[key];
    return typeof value === 'object'
      ? (value.tiers.findLast(({ start }) => promptTokens > start)?.price ?? value.base)
      : value;
  };
  const [input, output] = [rate('input_mtok'), rate('output_mtok')];
  if (input === undefined || output === undefined) return null;
  return {
    input,
    output,
    cache_write: rate('cache_write_mtok'),
    cache_write_1h: rate('cache_write_1h_mtok'),
    cache_read: rate('cache_read_mtok'),
  };
}

/** Returns a model's current price. Where its price has changed, the package lists the prices oldest first. */
function priceOf({ prices, context_window: window }: ModelInfo): Price | null {
  const current = Array.isArray(prices) ? prices.at(-1)?.prices : prices;
  const rates = current && ratesAt(current, 0);
  if (!rates) return null;
  const above = typeof current.input_mtok === 'object' ? current.input_mtok.tiers[0]?.start : undefined;
  const longRates = above === undefined ? null : ratesAt(current, above + 1);
  return { rates, window, ...(above !== undefined && longRates && { long: { above, rates: longRates } }) };
}

export function listPrices(root: string): string {
  const { version } = JSON.parse(readFileSync(`${root}/node_modules/@pydantic/genai-prices/package.json`, 'utf8'));
  const rows = Object.entries(PROVIDERS).flatMap(([providerId, wanted]) =>
    (findProvider({ providerId })?.models ?? []).flatMap((model) => {
      const price = wanted.test(model.id) && priceOf(model);
      return price ? `${JSON.stringify(canonicalModel(model.id))}: ${JSON.stringify(price)}` : [];
    }),
  );
  return `{\n"source": "@pydantic/genai-prices ${version}",\n"models": {\n${rows.join(',\n')}\n}\n}\n`;
}
