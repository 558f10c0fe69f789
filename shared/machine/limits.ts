// The limits on a run's requests and cost. A run that reaches one waits, and the user can allow as much again.

import { MAX_REVIEW_REQUESTS } from '../limits.ts';
import type { Role } from './state/attempt.ts';
import type { Reason } from './state/reasons.ts';
import { isActive, type Run, type RunCommon } from './state/run.ts';

/** Returns the limit that keeps a model in this role from making another request. The role is null during planning. */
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

/** Returns the limit that the model at work has reached, if any. */
export function limitReached(run: Run): Reason | null {
  if (isActive(run)) return limitFor(run, run.attempt.role, run.work.requests);
  return run.phase === 'planning' && run.stage.kind === 'open' ? limitFor(run, null) : null;
}

/** Restarts the count of each limit that has been reached. It is called when the user tells the run to go on. */
export function resetReachedLimits<R extends RunCommon>(run: R): R {
  const { config, used } = run;
  const usd = used.usd >= (config.max_cost_usd ?? Infinity) ? 0 : used.usd;
  const executor_requests = used.executor_requests >= config.max_requests ? 0 : used.executor_requests;
  return { ...run, used: { usd, executor_requests } };
}
