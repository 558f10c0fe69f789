// Sends each typed command to its rule, if it applies to the run's phase.
import { arm } from './arming.ts';
import { handOff, mayHandOff } from './blocked.ts';
import { answer, type Step, step } from './effects.ts';
import { reconcile, turnOff } from './ending.ts';
import type { Command, Event, EventOf } from './events.ts';
import { withItems } from './items.ts';
import { withLook } from './observing.ts';
import { revise } from './planning.ts';
import { isActive, isWaiting, type Run } from './run.ts';
import { resumeByHand } from './starting.ts';
import { awaitsManualSwitch } from './view.ts';

export type RunCommand = Event & { type: Exclude<Command['type'], 'set_auto'> };

/** Undo must not race a model that may be writing. */
export const mayUndo = (run: Run | null): boolean => !isActive(run) || awaitsManualSwitch(run);

/** What was taken back is open again. */
function undone(run: Run, all: boolean): Run {
  const wasRescued = (number: number): boolean => run.shifts.some(({ item }) => item === number);
  const takesAll = all || run.handed_off_at === null;
  return withItems(run, (item) => {
    const ticked = item.ticked && !takesAll && !wasRescued(item.number);
    const isSeen = item.state === 'passed' || item.state === 'failed';
    return { ...item, ticked, state: isSeen && !ticked ? 'open' : item.state };
  });
}

/** A script has one route and cannot pause, wherever the run began. The fallbacks are the other server's models too. */
function invoked(run: Run, { invocation, executor, leavesServer }: EventOf<'invoked'>): Run {
  const config: Run['config'] = {
    ...run.config,
    ...(leavesServer && { executor_provider: null, fallback_executors: [] }),
    ...{ fast: true, handoff_mode: 'swap', executor_context: 'full' },
  };
  return { ...run, invocation, config, executor: executor ?? run.executor };
}

export function onCommand(before: Run | null, event: RunCommand): Step {
  if (event.type === 'arm') return arm(before, event);
  const run = before && withLook(before, event).run;
  switch (event.type) {
    case 'off':
      return run ? turnOff(run) : step(null, answer({ kind: 'standing' }));
    case 'go':
    case 'retry':
      if (mayHandOff(run, event.type, event.now)) return handOff(run, event);
      break;
    case 'resume':
      if (run && (isWaiting(run) || awaitsManualSwitch(run))) return resumeByHand(run, event);
      break;
    case 'revise':
      if (run && !isActive(run)) return revise(run, event);
      break;
    case 'reconcile':
      return isActive(run) ? reconcile(run, event) : step(run, answer({ kind: 'no_executor' }));
    case 'invoked':
      return step(run && !isActive(run) ? invoked(run, event) : run);
    case 'undone':
      return step(run && undone(run, event.all));
  }
  return step(run, answer({ kind: 'not_now', command: `pw-${event.type}` }));
}
