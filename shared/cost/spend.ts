import type { ModelRequest } from '../model-request.ts';
import { costOf, loadPrices, type PriceList, priceOf } from './prices.ts';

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
