import { costOf, loadPrices, priceOf, promptSize } from '../cost/prices.ts';
import type { ModelRequest } from '../cost/request.ts';
import type { Report } from '../machine/events.ts';

/** Only for the running total on show. A faulty price file is named by the receipt. */
function spendOn(home: string, request: ModelRequest): number {
  try {
    const price = priceOf(loadPrices(home), request.model);
    return price ? costOf(request, price) : 0;
  } catch {
    return 0;
  }
}

/** What a finished request tells the machine. With `home`, it is priced too. */
export function requestReports(
  logged: (ModelRequest & { id?: string }) | null,
  agent: string | null,
  home?: string,
): Report[] {
  if (!logged) return [];
  const { model, id, at, output } = logged;
  return [
    { type: 'model_seen', agent, model, answered: true },
    {
      type: 'request_finished',
      agent,
      request: id ?? String(at),
      contextTokens: promptSize(logged) + output,
      usd: home ? spendOn(home, logged) : 0,
    },
  ];
}
