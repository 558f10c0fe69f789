// How a shift ends, and how a run does.

import { MAX_QUESTIONS_TO_PLANNER } from '../limits.ts';
import type { Effect, Ending, RunOutcome, Step, Summary } from './effects.ts';
import { addEffects, answer, deny, notify, step } from './effects.ts';
import type { EventOf, LineCount } from './events.ts';
import { itemsOf } from './facts/items.ts';
import { othersChanges } from './facts/ownership.ts';
import {
  evidenceOf,
  hasPlanner,
  isLaunched,
  isOnOtherServer,
  lastExecutorAttempt,
  nextFallback,
  rescuedItems,
} from './facts/view.ts';
import type { Assignment } from './state/attempt.ts';
import { agentOf, continuationOf, launchOf, NEW_ATTEMPT } from './state/attempt.ts';
import type { Reason, Warning } from './state/reasons.ts';
import type { ActiveRun, Run, RunCommon, WaitingRun } from './state/run.ts';
import { commonOf, inDue, inWaiting, isActive } from './state/run.ts';

/** After these the user has to speak first, or another model would meet the same end. */
const NEEDS_THE_USER: Reason['kind'][] = [
  'interrupt',
  'paused',
  'gone',
  'question',
  'limit',
  'check_refused',
  'files_unreadable',
];

/** Only the user can undo a switch that they made by hand. */
function tellToSwitchBack(run: Run): Effect[] {
  const switched = isActive(run) && run.phase !== 'starting' && launchOf(run.attempt)?.kind === 'manual-model';
  return switched ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
}

export function recordEndedAttempt(run: ActiveRun, reason: Reason, at: number): RunCommon {
  return { ...commonOf(run), attempts: [...run.attempts, { ...run.attempt, ended_at: at, reason }], last_event_at: at };
}

/** The last executor carries on with its attempt. */
export function continueExecutor(run: Run): Assignment {
  const last = lastExecutorAttempt(run);
  return last ? continuationOf(last) : NEW_ATTEMPT;
}

/** The model that asked gets the answer, and a review or a finish that was cut short is taken up again. */
function assignmentAfter(run: ActiveRun, { kind }: Reason): Assignment {
  const { attempt } = run;
  if (kind === 'sent_back') return continueExecutor(run);
  const needsExecutor = attempt.role === 'reviewer' && (kind === 'checks_failed' || kind === 'checks_not_run');
  const isResumed =
    ['question', 'paused', 'limit'].includes(kind) || attempt.role === 'reviewer' || attempt.role === 'finisher';
  return isResumed && !needsExecutor ? continuationOf(attempt) : NEW_ATTEMPT;
}

export const waitAfterAttempt = (run: ActiveRun, reason: Reason, at: number): WaitingRun =>
  inWaiting(recordEndedAttempt(run, reason, at), reason, assignmentAfter(run, reason));

/** An executor's question goes to the planner, unless the two have only been passing questions back and forth. */
function asksPlanner(run: ActiveRun): boolean {
  const inARow = run.attempts.length - 1 - run.attempts.findLastIndex(({ reason }) => reason.kind !== 'question');
  return (
    run.attempt.role === 'executor' && hasPlanner(run) && !isOnOtherServer(run) && inARow < MAX_QUESTIONS_TO_PLANNER
  );
}

/**
 * Ends a model's work short of its goal. The run then waits for the user, unless routine work can go back to the planner
 * or a run with no pause has a fallback executor.
 */
export function endAttempt(run: ActiveRun, reason: Reason, at: number): Step {
  const { role } = run.attempt;
  const waiting = waitAfterAttempt(run, reason, at);
  if (reason.kind === 'question' && asksPlanner(run)) return step({ ...waiting, talk: { kind: 'to_ask' } });
  const mayGoOn = role === 'executor' && !NEEDS_THE_USER.includes(reason.kind);
  if (mayGoOn && run.routine)
    return step(
      inDue(waiting, { role: 'finisher', words: null, on_trial: false }),
      notify({ kind: 'routine_returned', reason }),
    );
  const model = mayGoOn && run.config.fast ? nextFallback(run) : undefined;
  const next = model ? inDue(waiting, { ...NEW_ATTEMPT, executor: { model, effort: run.executor.effort } }) : waiting;
  const hint = reason.kind === 'question' ? [] : tellToSwitchBack(run);
  return step(next, notify({ kind: 'incomplete', role, reason, goesOn: model !== undefined }), ...hint);
}

/** Stops the turn of a model whose work has just been ended. A subagent is stopped by `stop_agent` instead. */
export function cutTurnShort(run: ActiveRun, { run: next, effects }: Step): Step {
  const standDown = deny({ kind: 'stand_down' });
  if (agentOf(run.attempt) !== null) return step(next, ...effects, standDown);
  const halted =
    next?.phase === 'due'
      ? { ...next, halted: true }
      : next?.phase === 'waiting'
        ? { ...next, talk: { kind: 'halted' as const } }
        : next;
  return step(halted, ...effects, standDown, { type: 'halt' });
}

export const haltAttempt = (run: ActiveRun, reason: Reason, at: number): Step =>
  cutTurnShort(run, endAttempt(run, reason, at));

export function summaryOf(run: Run, outcome: RunOutcome, files: LineCount[]): Summary {
  const items = itemsOf(run);
  return {
    outcome,
    evidence: null,
    warnings: [],
    model: lastExecutorAttempt(run)?.model_seen ?? null,
    passed: [],
    byHand: items
      .filter(({ manual, state }) => manual && state !== 'skipped')
      .map(({ number, text, check }) => ({ number, text, check })),
    skipped: items.filter(({ state }) => state === 'skipped').map(({ number }) => number),
    files,
    others: othersChanges(run.files),
    rescued: rescuedItems(run),
    flaky: [],
    review: null,
    hostWarnings: run.host_warnings,
    reworks: run.review.reworks.map(({ text }) => text),
  };
}

export const finishRun = (run: Run, summary: Summary): Step =>
  step(
    null,
    { type: 'archive', ending: { run, summary } },
    notify({ kind: 'finished', summary }),
    ...tellToSwitchBack(run),
  );

/** Routine work that changed no file, such as a search, needs no verdict. The planner gets the report instead. */
export const finishWithReport = (run: Run): Step =>
  step(null, { type: 'archive', ending: { run, summary: summaryOf(run, 'complete', []) } });

/** A task that was only a question has been answered, and leaves no run behind. */
export const finishWithAnswer = (run: Run): Step =>
  step(null, { type: 'archive', ending: { run, summary: summaryOf(run, 'finished_by_planner', []) } });

export function endingOfAbandoned(run: Run): Ending {
  const { evidence, warning } = evidenceOf(run);
  const warnings: Warning[] = warning ? [warning] : [];
  return { run, summary: { ...summaryOf(run, 'abandoned', []), evidence, warnings } };
}

export const abandonRun = (run: Run, ...effects: Effect[]): Step =>
  step(null, { type: 'archive', ending: endingOfAbandoned(run) }, ...effects);

export function turnOff(run: Run): Step {
  return abandonRun(run, ...tellToSwitchBack(run), answer({ kind: 'off', subagentMayRun: isLaunched(run) }));
}

/** Reached only when the host's records gave no proof, since proof ends the shift by itself. */
export function onReconcile(run: ActiveRun, { confirmation, at }: EventOf<'reconcile'>): Step {
  if (!confirmation) return step(run, answer({ kind: 'no_proof' }));
  const reason: Reason = { kind: 'confirmed', text: confirmation };
  return addEffects(
    step(waitAfterAttempt(run, reason, at), ...tellToSwitchBack(run)),
    answer({ kind: 'incomplete', role: run.attempt.role, reason, goesOn: false }),
  );
}
