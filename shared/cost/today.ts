import { answersAs, FAMILIES } from '../models.ts';
import { builtInPrices, newestOfFamily, type PriceList, priceOf } from './prices.ts';

/** Names the newest model of a model's family. One with no family or no price stays, and so does one that the user priced. */
export function todaysModels(prices: PriceList): (model: string) => string {
  const listed = builtInPrices();
  const known = new Map<string, string>();
  const successorOf = (model: string): string => {
    const family = FAMILIES.find((name) => answersAs(name, model));
    const price = priceOf(prices, model);
    const isListed = price !== undefined && price.source === priceOf(listed, model)?.source;
    return (isListed && family && newestOfFamily(prices, family)) || model;
  };
  return (model) => known.get(model) ?? known.set(model, successorOf(model)).get(model) ?? model;
}
