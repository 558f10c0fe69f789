import { executorPrompt } from '../prompts/executor.ts';
import { deny, instruct, refuse, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { type ActiveRun, type Attempt, isActive, type Run } from './run.ts';

export function withLog<R extends Run>(run: R, log: string | null): R {
  return log === null || run.logs.includes(log) ? run : { ...run, logs: [...run.logs, log] };
}

export function isDismissed(run: Run, agent: string | null): boolean {
  return agent !== null && run.past_attempts.some((past) => past.agent_id === agent);
}

/** One token starts one subagent. Every other call that claims to be the handoff is denied. */
export function launchRequested(run: Run | null, { token, call, agent, at }: EventOf<'launch_requested'>): Step {
  if (!isActive(run) || run.attempt.route !== 'spawn' || run.attempt.token !== token || agent !== null) {
    return step(run, deny('This call does not carry the token of a waiting prewalk handoff. Do not repeat it.'));
  }
  const { attempt, settings } = run;
  if (attempt.launched || (attempt.call_id ?? call) !== call) {
    return step(run, deny('The prewalk executor has been started already. Do not start another.'));
  }
  const launch = {
    model: settings.executor.model,
    effort: attempt.effort_applied ? settings.executor.effort : null,
    inherits: attempt.context === 'full',
    brief: executorPrompt(run),
  };
  return step({ ...run, last_event_at: at, attempt: { ...attempt, call_id: call } }, { type: 'launch', launch });
}

function bound(run: ActiveRun, at: number, facts: Partial<Attempt>): ActiveRun {
  const attempt = { ...run.attempt, ...facts, launched: true, started_at: run.attempt.started_at ?? at };
  return withLog({ ...run, phase: 'executor_running', last_event_at: at, attempt }, attempt.log);
}

export function launchSucceeded(run: ActiveRun, { call, agent, at }: EventOf<'launch_succeeded'>): Step {
  if (run.attempt.call_id !== call || run.attempt.started_at !== null || isDismissed(run, agent)) return step(run);
  return step(agent ? bound(run, at, { agent_id: agent }) : { ...run, attempt: { ...run.attempt, launched: true } });
}

function claimsAttempt(run: ActiveRun, { token, agent }: EventOf<'executor_started'>): boolean {
  const { attempt } = run;
  if (agent === null) return attempt.route === 'swap' && token === attempt.token && attempt.started_at === null;
  const isFree = (attempt.agent_id ?? agent) === agent && !isDismissed(run, agent);
  return attempt.call_id !== null && (token ?? attempt.token) === attempt.token && isFree;
}

export function executorStarted(run: Run | null, event: EventOf<'executor_started'>): Step {
  if (!isActive(run) || !claimsAttempt(run, event)) {
    return event.agent === null ? step(run, refuse('That handoff is no longer waiting.')) : step(run);
  }
  const running = bound(run, event.at, { agent_id: event.agent, turn_id: event.turn, log: event.log });
  return step(running, instruct(executorPrompt(running)));
}
