// Makes sure that a model stops once its work is over. A subagent is told to stop, and its calls are denied until it
// has. A model that goes on calling tools regardless has its turn ended by force.

import { MAX_DENIALS_IN_A_ROW } from '../limits.ts';
import type { Effect } from './effects.ts';
import type { Event } from './events.ts';
import { plannersLaunchOf } from './facts/view.ts';
import { agentOf } from './state/attempt.ts';
import { isActive, type Run } from './state/run.ts';
import { type SessionStep, sessionStep } from './state/session.ts';

/** A subagent that was told to stop this long ago is taken to have ended. */
const LONGEST_STOPPING_MS = 60 * 60_000;

/** Stops a subagent whose attempt has just ended while it may still be running, as after `pw-off`. */
export function stopLeftoverAgent(before: Run | null, { session, effects }: SessionStep, event: Event): SessionStep {
  const hasStopped = (agent: string): boolean => event.type === 'stopped' && event.agent === agent;
  const stopping = session.stopping.filter(
    ({ agent, since }) => event.at - since < LONGEST_STOPPING_MS && !hasStopped(agent),
  );
  const agent = isActive(before) ? agentOf(before.attempt) : null;
  const goesOn = isActive(session.run) && agentOf(session.run.attempt) === agent;
  const hasFailed = event.type === 'broke_off' && event.agent === agent && event.reason.kind === 'error';
  const hasEnded = hasFailed || ['stopped', 'inspected', 'worker_gone', 'launch_failed'].includes(event.type);
  if (agent === null || goesOn || hasEnded) return sessionStep({ ...session, stopping }, ...effects);
  // The adapter can always end a subagent that it started itself. Any other is remembered, to deny its calls.
  if (plannersLaunchOf(before)) stopping.push({ agent, since: event.at });
  return sessionStep({ ...session, stopping }, { type: 'stop_agent', agent }, ...effects);
}

/** Counts a model's denied calls, and cuts its turn off if there are too many in a row. */
export function cutOffAfterDenials({ session, effects }: SessionStep, event: Event): SessionStep {
  if (event.type === 'tick' && event.beforePrompt) return sessionStep({ ...session, denied: [] }, ...effects);
  if (event.type !== 'tool_requested' && event.type !== 'launch_requested') return { session, effects };
  const { agent } = event;
  // A planner that may not search the web has not been asked to stop.
  const isDenied = effects.some((effect) => effect.type === 'deny' && effect.prompt.kind !== 'no_web_search');
  const others = session.denied.filter((each) => each !== agent);
  const denied = isDenied ? [...session.denied, agent] : others;
  const isTooMany = denied.length - others.length > MAX_DENIALS_IN_A_ROW;
  const endings: Effect[] = agent === null ? [{ type: 'halt' }, { type: 'cut_off' }] : [{ type: 'cut_off' }];
  return sessionStep({ ...session, denied }, ...effects, ...(isTooMany ? endings : []));
}
