import type { Tokens } from './prices.ts';

/** How a session's requests are charged, whatever their size. */
export interface Billing {
  oneHourCache: boolean;
  tier: Tokens['tier'];
}

/** A request that wrote nothing does not tell which cache the session is on, so an earlier one does. */
export function billingOf(requests: Tokens[]): Billing {
  const wrote = requests.findLast(({ cache_write }) => cache_write > 0);
  return { oneHourCache: (wrote?.cache_write_1h ?? 0) > 0, tier: requests.at(-1)?.tier };
}

/** A service tier stays with the thread. Fast mode belongs to the planner's model, and ends with it. */
export function forExecutor({ oneHourCache, tier }: Billing): Billing {
  return { oneHourCache, tier: tier === 'fast' ? undefined : tier };
}

export function billed({ oneHourCache, tier }: Billing, counts: Partial<Tokens>): Tokens {
  const { input = 0, cache_write = 0, cache_read = 0, output = 0 } = counts;
  return { input, cache_write, cache_write_1h: oneHourCache ? cache_write : 0, cache_read, output, tier };
}
