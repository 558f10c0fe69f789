import { builtInPrices, loadPrices, type PriceList, priceOf } from '../../shared/cost/prices.ts';
import { UserError } from '../../shared/errors.ts';
import { codexHome, DEFAULT_EXECUTORS } from './features.ts';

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
