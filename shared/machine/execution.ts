import { judgeCompletion } from '../evidence/verdicts.ts';
import { MAX_REMINDERS } from '../limits.ts';
import { answersAs } from '../models.ts';
import { missingChecksPrompt, stoppedEarlyPrompt } from '../prompts/executor.ts';
import { readMarker } from '../text/marker.ts';
import { type Effect, instruct, notify, type Step, step } from './effects.ts';
import { complete, endAttempt, haltAttempt } from './ending.ts';
import type { EventOf } from './events.ts';
import { type ActiveRun, isExecutor } from './run.ts';

function remindOrEnd(run: ActiveRun, reminder: Effect, reason: string, prefix: string): Step {
  const { attempt } = run;
  if (attempt.reminders >= MAX_REMINDERS) return endAttempt(run, reason, false, prefix);
  return step({ ...run, attempt: { ...attempt, reminders: attempt.reminders + 1 } }, reminder);
}

function executorStopped(run: ActiveRun, { message, changes, prefix }: EventOf<'stopped'>): Step {
  const marker = readMarker(message);
  if (marker?.kind === 'incomplete') return endAttempt(run, `the executor gave up: ${marker.reason}`, false, prefix);
  if (!marker) {
    return remindOrEnd(run, instruct(stoppedEarlyPrompt(run)), 'the executor kept stopping without a marker', prefix);
  }
  const verdict = judgeCompletion(run.checkpoint, run.observations, changes);
  if (!('defects' in verdict)) return complete(run, verdict);
  const reason = `the executor said it was done, but ${verdict.defects.join(' ')}`;
  return remindOrEnd(run, instruct(missingChecksPrompt(verdict.defects)), reason, prefix);
}

/** The root is at work although the executor should have had this turn. */
export function missedSwap({ attempt }: ActiveRun, agent: string | null): boolean {
  return agent === null && attempt.route === 'swap' && attempt.same_turn && attempt.started_at === null;
}

export const MISSED_SWAP = 'the host did not switch to the executor';

export function stoppedDuringAttempt(run: ActiveRun, event: EventOf<'stopped'>): Step {
  const { attempt } = run;
  const { agent, prefix } = event;
  if (agent === null && event.message === run.checkpoint.packet) return step(run);
  if (isExecutor(run, agent)) return executorStopped(run, event);
  if (missedSwap(run, agent)) return endAttempt(run, MISSED_SWAP, false, prefix);
  if (agent !== null || attempt.route !== 'spawn' || attempt.launched) return step(run);
  if (attempt.call_id !== null)
    return endAttempt(run, "the host refused or denied the executor's launch", false, prefix);
  const again: Effect = { type: 'request_launch', attempt: attempt.number, token: attempt.token };
  return remindOrEnd(run, again, 'the planner did not launch the executor', prefix);
}

export function executorModelSeen(run: ActiveRun, { model, answered, prefix }: EventOf<'model_seen'>): Step {
  if (run.attempt.model_seen === model) return step(run);
  const seen: ActiveRun = { ...run, attempt: { ...run.attempt, model_seen: model } };
  const { executor, require_model_routing } = run.settings;
  if (answersAs(executor.resolved, model)) return step(answered ? seen : run);
  const mismatch = `the host ran ${model} instead of ${executor.model}`;
  if (!require_model_routing) return step({ ...seen, last_error: mismatch }, notify(`Warning: ${mismatch}.`));
  return haltAttempt(seen, mismatch, prefix);
}

/** An error or interrupt at the root leaves a subagent running, so it ends only an attempt that the root carries. */
export function brokeOffDuringAttempt(run: ActiveRun, { agent, reason, byUser, prefix }: EventOf<'broke_off'>): Step {
  const { attempt } = run;
  const launchIsLost = agent === null && attempt.route === 'spawn' && !attempt.launched;
  const ends = isExecutor(run, agent) || launchIsLost || missedSwap(run, agent);
  return ends ? endAttempt(run, reason, byUser, prefix) : step(run);
}
