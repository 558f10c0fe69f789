import { matchModel } from '../models.ts';
import { adding, answer, type Effect, instruct, notify, type Obstacle, type Step, step } from './effects.ts';
import { abandonment } from './ending.ts';
import type { Arming, EventOf } from './events.ts';
import { afterLook } from './files.ts';
import { NO_FILES } from './ledger.ts';
import { NOTHING_DONE } from './ownership.ts';
import { chooseRoute, obstacleTo } from './routes.ts';
import type { PlanningRun, Run } from './run.ts';
import { newRun } from './run.ts';
import { NEW_ATTEMPT } from './shift.ts';
import { startExecutor } from './starting.ts';

export function armingObstacle({ config, planner, offer }: Arming): Obstacle | null {
  const { executor } = offer;
  const choice = chooseRoute(config, offer);
  const obstacle = obstacleTo(config, offer);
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
  return config.handoff_mode !== 'auto' && choice.route !== config.handoff_mode
    ? { kind: 'route_unusable', choice }
    : null;
}

export function armed(
  { id, project, config, planner, offer, log, invocation = null }: Arming,
  task: string,
  at: number,
): PlanningRun {
  const run = newRun({ id, task, config: { ...config, executor: offer.executor }, created_at: at });
  return { ...run, project, planner, invocation, logs: log ? [log] : [] };
}

/** A run gives way to a new one only while it has no plan. */
export const isReplaceable = (run: Run | null): boolean =>
  run === null || (run.phase === 'planning' && run.plan === null);

function obstacleIn(event: EventOf<'arm'>): Obstacle | null {
  if (!event.task.trim() && !event.hasConversation) return { kind: event.now ? 'no_conversation' : 'no_task' };
  if (event.look && 'fault' in event.look) return { kind: 'host', text: event.look.fault };
  return armingObstacle(event);
}

export function arm(old: Run | null, event: EventOf<'arm'>): Step {
  const { task, offer, now, packet, look, at } = event;
  if (!isReplaceable(old)) return step(old, answer({ kind: 'already_active' }));
  const obstacle = obstacleIn(event);
  if (obstacle) return step(old, answer({ kind: 'not_armed', obstacle }));

  const isUnderWay = now || !task.trim();
  const blank = { ...NO_FILES, earlier: isUnderWay ? null : [] };
  const files = look ? afterLook({ files: blank, plan: null }, look, { by: 'user' }, NOTHING_DONE, at).files : blank;
  const origin = now ? 'now' : isUnderWay ? 'conversation' : 'typed';
  const run: PlanningRun = { ...armed(event, task.trim() && task, at), origin, files };
  const replaced: Effect[] = old ? [{ type: 'archive', ending: abandonment(old) }] : [];
  if (now)
    return adding(startExecutor(run, { ...NEW_ATTEMPT, packet, words: task.trim() || null }, event), ...replaced);
  const choice = chooseRoute(run.config, offer);
  return step(
    run,
    ...replaced,
    notify({ kind: 'armed', choice, warnings: offer.warnings }),
    instruct({ kind: 'plan' }),
  );
}
