import type { Price } from './prices.ts';

/** When the prices below were collected. They come from third parties: no vendor's page was seen. */
export const NEWER_PRICES_DATE = '2026-12-25';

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

/** Models too new for `@pydantic/genai-prices`, whose own entry wins as soon as it has one. */
export const NEWER_PRICES: Record<string, Price> = {
  'claude-fable-5-2': claude(8, 0.2, 40),
  'claude-opus-5-6': claude(4, 0.2, 20),
  'claude-sonnet-5-6': claude(2, 0.1, 10),
  'gpt-6.3-astra': gpt(8, 0.4, 40),
  'gpt-6.2-astra': gpt(8, 0.4, 40),
  'gpt-6.2-sol': gpt(2, 0.1, 10),
  'gpt-6.1-terra': gpt(1, 0.05, 5),
};
