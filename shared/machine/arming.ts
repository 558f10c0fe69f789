// Starts a run from the command `prewalk`, or says why none can start.

import { matchModel } from '../models.ts';
import { addEffects, answer, type Effect, instruct, notify, type Obstacle, type Step, step } from './effects.ts';
import { endingOfAbandoned } from './ending.ts';
import type { Arming, EventOf } from './events.ts';
import { chooseRoute } from './facts/routes.ts';
import { firstFiles } from './facts/snapshots.ts';
import { obstacleTo, startExecutor } from './handoff.ts';
import { NEW_ATTEMPT } from './state/attempt.ts';
import { newRun, type PlanningRun, type Run } from './state/run.ts';

/** Says why no run can start with this planner and executor on this host, or returns null if one can. */
export function armingObstacle({ config, planner, support }: Arming): Obstacle | null {
  const { executor } = support;
  const obstacle = obstacleTo(config, support);
  if (obstacle) return obstacle;
  const sameEffort = executor.effort === null || executor.effort === planner.effort;
  if (
    !config.executor_provider &&
    sameEffort &&
    planner.model &&
    matchModel(executor, planner.model, null) === 'same'
  ) {
    return { kind: 'same_model', model: planner.model, effort: planner.effort };
  }
  const choice = chooseRoute(config, support);
  return config.handoff_mode === 'spawn' && choice.noSubagent ? { kind: 'route_unusable', choice } : null;
}

export function createRun(
  { id, project, config, planner, support, log, invocation = null }: Arming,
  task: string,
  at: number,
): PlanningRun {
  const run = newRun({ id, task, config: { ...config, executor: support.executor }, created_at: at });
  return { ...run, project, planner, invocation, logs: log ? [log] : [] };
}

/** Whether a new run may take this one's place, which is so only until it has a plan. */
export const isReplaceable = (run: Run | null): boolean =>
  run === null || (run.phase === 'planning' && run.plan === null);

function whyNotArmed(event: EventOf<'arm'>): Obstacle | null {
  if (!event.task.trim() && !event.hasConversation) return { kind: event.now ? 'no_conversation' : 'no_task' };
  if (event.snapshot && 'fault' in event.snapshot) return { kind: 'host', text: event.snapshot.fault };
  return event.now && event.support.forbidsEdits ? { kind: 'plan_mode' } : armingObstacle(event);
}

/** Starts a run in the planning phase. With `--now` it skips planning, and starts the executor at once. */
export function armRun(old: Run | null, event: EventOf<'arm'>): Step {
  const { task, support, now, packet, at } = event;
  if (!isReplaceable(old)) return step(old, answer({ kind: 'already_active' }));
  const obstacle = whyNotArmed(event);
  // The user has asked for the work, so where their rules forbid the executor, their own model does it.
  if (obstacle?.kind === 'forbidden' && !now)
    return step(old, notify({ kind: 'kept', why: obstacle.text }), instruct({ kind: 'work_alone' }));
  if (obstacle) return step(old, answer({ kind: 'not_armed', obstacle }));

  const isUnderWay = now || !task.trim();
  const origin = now ? 'now' : isUnderWay ? 'conversation' : 'typed';
  const files = firstFiles(event, isUnderWay);
  const run: PlanningRun = { ...createRun(event, task.trim() && task, at), origin, files };
  const replaced: Effect[] = old ? [{ type: 'archive', ending: endingOfAbandoned(old) }] : [];
  if (now)
    return addEffects(startExecutor(run, { ...NEW_ATTEMPT, packet, words: task.trim() || null }, event), ...replaced);
  const choice = chooseRoute(run.config, support);
  return step(
    run,
    ...replaced,
    notify({ kind: 'armed', choice, warnings: support.warnings }),
    instruct({ kind: 'plan' }),
  );
}
