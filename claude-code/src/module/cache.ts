// Keeps the planner's cache of the conversation alive while the executor works, so that the review can read it.
import type { Engine } from './api.ts';
import { sendAction, toModelRequest } from './machine.ts';
import { state } from './state.ts';

const LIFE_MS = { '5m': 300_000, '1h': 3_600_000 };

/** A refresh is sent once this share of the cache's life has passed. */
const REFRESH_AT = 0.8;

export function stopRefreshing(): void {
  state.cache.timer?.cancel();
  state.cache.timer = null;
}

/** Sends a one-token request on the planner's conversation, which starts the cache's life again. */
async function refreshCache($: Engine): Promise<void> {
  if (!state.note?.keeps_cache) return;
  const askedAt = Date.now();
  const { model = await $.session.model(), usage } = await $.model.complete({ from: {}, prompt: '.', maxTokens: 1 });
  const request = toModelRequest(model, usage, askedAt);
  // A request that failed has read nothing, and was not billed.
  if (request.input + request.cache_read + request.cache_write === 0) return;
  state.cache.readAt = askedAt;
  await sendAction($, { type: 'cache_refreshed', request });
  if (state.executor) await startRefreshing($);
}

/** Sets the timer for the next refresh. A cache that has lapsed already is left to the planner's next request. */
export async function startRefreshing($: Engine): Promise<void> {
  const { ttl = '5m', expiresAt = 0 } = (await $.session.usage()).promptCache ?? {};
  // Tests and the benchmark shorten the life, so that they need not wait for minutes.
  const life = Number(await $.env.get('PREWALK_CACHE_LIFE_MS')) || LIFE_MS[ttl];
  const age = Date.now() - (state.cache.readAt ?? expiresAt - life);
  stopRefreshing();
  if (age >= life) return;
  state.cache.timer = $.clock.after(Math.max(1, life * REFRESH_AT - age), () => void refreshCache($).catch(() => {}));
}
