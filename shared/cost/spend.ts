import type { ModelRequest } from '../model-request.ts';
import { costOf, loadPrices, type PriceList, priceOf } from './prices.ts';

export type Meter = (request: ModelRequest) => number;

/** Only for the running total on show. A faulty price file is named by the receipt. */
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
