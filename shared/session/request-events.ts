import type { ModelRequest } from '../cost/request.ts';
import type { Happening } from '../machine/events.ts';

export function answeredEvents(
  agent: string | null,
  model: string,
  request: string,
  contextTokens: number,
): Happening[] {
  return [
    { type: 'model_seen', agent, model, answered: true },
    { type: 'request_finished', agent, request, contextTokens },
  ];
}

/** What a request in the host's log tells the state machine. */
export function requestEvents(
  logged: (ModelRequest & { id?: string }) | null,
  agent: string | null = null,
): Happening[] {
  if (!logged) return [];
  const { model, id, at, input, cache_write, cache_read, output } = logged;
  return answeredEvents(agent, model, id ?? String(at), input + cache_write + cache_read + output);
}
