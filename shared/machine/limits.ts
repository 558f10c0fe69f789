// The limits on a run's requests and cost. A run that reaches one waits, and the user can allow as much again.

import { MAX_REVIEW_REQUESTS } from '../limits.ts';
import type { Role } from './state/attempt.ts';
import type { Reason } from './state/reasons.ts';
import { isActive, NOTHING_USED, type Run, type RunCommon } from './state/run.ts';

/** The limit that keeps a model in this role from making another request, if any. A null role is the first planning. */
export function limitFor({ config, used }: RunCommon, role: Role | null, requests = 0): Reason | null {
  const { max_cost_usd, max_requests } = config;
  if (max_cost_usd !== null && used.usd >= max_cost_usd)
    return { kind: 'limit', limit: 'max_cost_usd', value: max_cost_usd };
  if (role === 'executor' && used.executor_requests >= max_requests)
    return { kind: 'limit', limit: 'max_requests', value: max_requests };
  return role === 'reviewer' && requests >= MAX_REVIEW_REQUESTS
    ? { kind: 'limit', limit: 'review_requests', value: MAX_REVIEW_REQUESTS }
    : null;
}

/** The limit that the model at work has reached. */
export function limitReached(run: Run): Reason | null {
  if (isActive(run)) return limitFor(run, run.attempt.role, run.work.requests);
  return run.phase === 'planning' && run.stage.kind === 'open' ? limitFor(run, null) : null;
}

/** Starts the count afresh for each limit that has been reached, since the user has told the run to go on. */
export function allowAsMuchAgain<R extends RunCommon>(run: R): R {
  const { config, used } = run;
  const isSpent = used.usd >= (config.max_cost_usd ?? Infinity);
  const hasAskedEnough = used.executor_requests >= config.max_requests;
  return {
    ...run,
    used: {
      usd: (isSpent ? NOTHING_USED : used).usd,
      executor_requests: (hasAskedEnough ? NOTHING_USED : used).executor_requests,
    },
  };
}
