import { STAND_DOWN } from '../prompts/executor.ts';
import { reviewPrompt } from '../prompts/planner.ts';
import { clip, lines } from '../text/display.ts';
import { answer, deny, type Effect, type Ending, notify, refuse, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { restoreEffects } from './handoff.ts';
import { nextFallback, nextLine } from './next.ts';
import { type ActiveRun, awaitsManualSwitch, commonOf, isActive, type Run, type WaitingRun } from './run.ts';

/** Only the user can undo a switch that they made by hand. */
function switchBackHint(run: Run): string | false {
  const switched = isActive(run) && run.attempt.route === 'manual-model' && !awaitsManualSwitch(run);
  return switched && `Switch back with /model ${run.planner.model ?? '<your model>'}`;
}

export function endAttempt(run: ActiveRun, why: string, byUser: boolean, prefix: string): Step {
  const { number, route, model_seen, agent_id } = run.attempt;
  const reason = clip(why, 600);
  const past = { number, route, model: run.settings.executor.model, model_seen, agent_id, reason };
  const ended: WaitingRun = {
    ...commonOf(run),
    phase: 'incomplete',
    checkpoint: run.checkpoint,
    past_attempts: [...run.past_attempts, past],
    last_error: reason,
    advances: false,
  };
  const advances = run.settings.fast && !byUser && nextFallback(ended) !== undefined;
  const text = lines(`Incomplete: ${reason}`, switchBackHint(run), !advances && nextLine(ended, prefix));
  return step({ ...ended, advances }, ...restoreEffects(run), notify(text));
}

/** Ends an attempt whose turn is still going on the wrong model, and stops that turn. */
export function haltAttempt(run: ActiveRun, why: string, prefix: string): Step {
  const ended = endAttempt(run, why, false, prefix);
  return step(ended.run, ...ended.effects, deny(STAND_DOWN), { type: 'halt' });
}

export function complete(run: ActiveRun, { evidence, warning }: Pick<Ending, 'evidence' | 'warning'>): Step {
  const { model_seen, route } = run.attempt;
  const reviews = run.settings.review && route !== 'manual-model';
  const text = lines(
    `Complete${model_seen ? ` on ${model_seen}` : ''}, ${evidence}${warning ? `: ${warning}` : ''}.`,
    switchBackHint(run),
    run.settings.review && (reviews ? 'The planner now reviews the change.' : 'Then ask it to review the change.'),
  );
  const review: Effect[] = reviews ? [{ type: 'review', text: reviewPrompt() }] : [];
  const ending: Ending = { run, outcome: 'complete', evidence, warning };
  return step(null, ...restoreEffects(run), { type: 'archive', ending }, notify(text), ...review);
}

export function abandonment(run: Run): Ending {
  const { evidence = null, warning = null } = run.phase === 'planning' ? {} : run.checkpoint;
  return { run, outcome: 'abandoned', evidence, warning };
}

export function turnOff(run: Run): Step {
  const spawned = isActive(run) && run.attempt.route === 'spawn' && run.attempt.launched;
  const text = lines(
    'Prewalk is off. Your files are as they were left.',
    spawned && 'The subagent was not stopped, and may still be working.',
    switchBackHint(run),
  );
  const restore = isActive(run) ? restoreEffects(run) : [];
  return step(null, ...restore, { type: 'archive', ending: abandonment(run) }, answer(text));
}

/** Reached only when the host's records gave no proof, since proof ends the attempt by itself. */
export function reconcile(run: ActiveRun, { confirmation, prefix }: EventOf<'reconcile'>): Step {
  if (!confirmation) {
    const how = `Once you are sure that it is not running: ${prefix}pw-reconcile --confirmed-not-running <why>`;
    return step(run, refuse(lines("The host's records do not show that the executor has ended.", how)));
  }
  const ended = endAttempt(run, `you confirmed that the executor is not running (${confirmation})`, true, prefix);
  return step(ended.run, ...ended.effects.map((effect) => (effect.type === 'notify' ? answer(effect.text) : effect)));
}
