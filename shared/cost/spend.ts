import { costOf, loadPrices, priceOf } from './prices.ts';
import type { ModelRequest } from './request.ts';

/** Only for the running total on show. A faulty price file is named by the receipt. */
export function spendOn(home: string, request: ModelRequest): number {
  try {
    const price = priceOf(loadPrices(home), request.model);
    return price ? costOf(request, price) : 0;
  } catch {
    return 0;
  }
}
