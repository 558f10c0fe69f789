import type { Report } from '../machine/events.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';

/** What a finished request tells the machine. `usd` is only for the running total on show. */
export function requestReports(request: ModelRequest & { id?: string }, agent: string | null, usd = 0): Report[] {
  const { model, id, at, output } = request;
  return [
    { type: 'model_seen', agent, model, answered: true },
    { type: 'request_finished', agent, request: id ?? String(at), contextTokens: promptSize(request) + output, usd },
  ];
}
