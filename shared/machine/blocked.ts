// A run that waits for the user: after a question, an interrupt, or an attempt that fell short.
import { isApproval } from '../plan/words.ts';
import { answer, instruct, notify, type Obstacle, type Step, step } from './effects.ts';
import type { Command, EventOf } from './events.ts';
import { dueFor } from './fresh.ts';
import { itemsLeft, itemsOf, withSkipped } from './items.ts';
import { type BlockedRun, isActive, type Run } from './run.ts';
import { dueOf, handoffObstacle, refuseHandoff, startDue, startExecutor, startPlanner } from './starting.ts';

export function promptedWhileBlocked(run: BlockedRun, event: EventOf<'user_prompt'>): Step {
  const { kind } = run.reason;
  const last = run.shifts.at(-1);
  const waiting = { ...run, due: null, halted: false };
  if (last && (kind === 'question' || kind === 'interrupt')) {
    const due = { ...dueOf(last), continues: true, words: event.text, tentative: kind === 'interrupt' };
    return startDue({ ...waiting, due }, event);
  }
  if (isApproval(event.text)) return step(waiting, answer({ kind: 'standing' }));
  return step(waiting, notify({ kind: 'standing' }), instruct({ kind: 'hold' }));
}

export function mayHandOff(run: Run | null, command: 'go' | 'retry', now: boolean): run is Run {
  if (run === null || isActive(run)) return false;
  return now || run.phase === (command === 'go' ? 'ready' : 'blocked');
}

export function whyNoHandoff(run: Run, command: Command & { type: 'go' | 'retry' }): Obstacle | null {
  const { skip } = command;
  const numbers = itemsOf(run).map(({ number }) => number);
  const unknown = skip.find((number) => !numbers.includes(number));
  if (unknown !== undefined) return { kind: 'no_such_item', item: unknown, numbers };
  const leavesNothing =
    skip.length > 0 && itemsLeft(withSkipped(run, skip)).length === 0 && !run.files.changed_since_handoff;
  return leavesNothing ? { kind: 'nothing_left' } : handoffObstacle(run, command);
}

/** `pw-go` and `pw-retry`. A retry goes back to a review or a finish that fell short, unless it names another executor or route. */
export function handOff(before: Run, event: EventOf<'go' | 'retry'>): Step {
  const { skip, packet, offer } = event;
  const obstacle = whyNoHandoff(before, event);
  if (obstacle) return refuseHandoff(before, obstacle);
  const skipping = withSkipped(before, skip);
  const words = event.words.trim() || null;
  const role = before.shifts.at(-1)?.role;
  const isSameExecutor = offer.executor.model === before.executor.model;
  // After an undo there is nothing left to review.
  const wasPlanners = role === 'finisher' || (role === 'reviewer' && before.files.changed_since_handoff);
  if (event.type === 'retry' && !packet && isSameExecutor && wasPlanners) {
    return startPlanner(skipping, dueFor(role, { words }), event);
  }
  const origin = event.now && before.phase === 'planning' ? 'now' : before.origin;
  return startExecutor({ ...skipping, origin, executor: offer.executor }, dueFor('executor', { packet, words }), event);
}
