// How an attempt ends, and how a run does. An attempt that ends short of its goal leaves the run `waiting`, or `due` if
// another model can take over without the user. A run that ends is archived, and the session then has none.

import { MAX_QUESTIONS_TO_PLANNER } from '../limits.ts';
import type { Effect, Ending, RunOutcome, Step, Summary } from './effects.ts';
import { answer, deny, notify, step } from './effects.ts';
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
import { type Assignment, agentOf, continuationOf, launchOf, NEW_ATTEMPT, PLANNER_FINISHES } from './state/attempt.ts';
import type { Reason, Warning } from './state/reasons.ts';
import type { ActiveRun, Run, RunCommon, WaitingRun } from './state/run.ts';
import { commonOf, inDue, inWaiting, isActive } from './state/run.ts';

/** After these reasons no other model takes over, because the user wants a say or that model would end the same way. */
const NEEDS_THE_USER: Reason['kind'][] = [
  'interrupt',
  'paused',
  'gone',
  'question',
  'limit',
  'check_refused',
  'files_unreadable',
];

/** Tells the user to switch back to the planner if they switched model by hand, since only they can do that. */
function tellToSwitchBack(run: Run): Effect[] {
  const switched = isActive(run) && run.phase !== 'starting' && launchOf(run.attempt)?.kind === 'manual-model';
  return switched ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
}

export function recordEndedAttempt(run: ActiveRun, reason: Reason, at: number): RunCommon {
  return { ...commonOf(run), attempts: [...run.attempts, { ...run.attempt, ended_at: at, reason }], last_event_at: at };
}

/** Returns the assignment with which the last executor carries on. */
export function continueExecutor(run: Run): Assignment {
  const last = lastExecutorAttempt(run);
  return last ? continuationOf(last) : NEW_ATTEMPT;
}

/**
 * The work that comes next after an attempt has ended for this reason. The same model carries on after a question, a
 * pause or a limit, and so does a reviewer or a finisher. Otherwise the executor starts a new attempt.
 */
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

/** Whether a question goes to the planner. After too many questions in a row, the user is asked instead. */
function shouldAskPlanner(run: ActiveRun): boolean {
  const questionsInARow =
    run.attempts.length - 1 - run.attempts.findLastIndex(({ reason }) => reason.kind !== 'question');
  return (
    run.attempt.role === 'executor' &&
    hasPlanner(run) &&
    !isOnOtherServer(run) &&
    questionsInARow < MAX_QUESTIONS_TO_PLANNER
  );
}

/**
 * Ends an attempt short of its goal, so that the run waits for the user. There are three exceptions: an executor's
 * question goes to the planner, so does routine work, and a run with no pause tries its next fallback executor.
 */
export function endAttempt(run: ActiveRun, reason: Reason, at: number): Step {
  const { role } = run.attempt;
  const waiting = waitAfterAttempt(run, reason, at);
  if (reason.kind === 'question' && shouldAskPlanner(run)) return step({ ...waiting, talk: { kind: 'to_ask' } });
  const mayGoOn = role === 'executor' && !NEEDS_THE_USER.includes(reason.kind);
  if (mayGoOn && run.routine)
    return step(inDue(waiting, PLANNER_FINISHES), notify({ kind: 'routine_returned', reason }));
  const model = mayGoOn && run.config.fast ? nextFallback(run) : undefined;
  const next = model ? inDue(waiting, { ...NEW_ATTEMPT, executor: { model, effort: run.executor.effort } }) : waiting;
  const hint = reason.kind === 'question' ? [] : tellToSwitchBack(run);
  return step(next, notify({ kind: 'incomplete', role, reason, goesOn: model !== undefined }), ...hint);
}

function markHalted(run: Run | null): Run | null {
  if (run?.phase === 'due') return { ...run, halted: true };
  return run?.phase === 'waiting' ? { ...run, talk: { kind: 'halted' } } : run;
}

/**
 * Adds to a step what stops the turn of the model whose attempt it has ended. A subagent only has its call denied here,
 * since `transition` stops it.
 */
export function cutTurnShort(run: ActiveRun, { run: next, effects }: Step): Step {
  const standDown = deny({ kind: 'stand_down' });
  if (agentOf(run.attempt) !== null) return step(next, ...effects, standDown);
  return step(markHalted(next), ...effects, standDown, { type: 'halt' });
}

export const haltAttempt = (run: ActiveRun, reason: Reason, at: number): Step =>
  cutTurnShort(run, endAttempt(run, reason, at));

/** The parts of a run's result that need no judgement of its checks or its review. */
export function summaryOf(run: Run, outcome: RunOutcome, files: LineCount[]): Summary {
  const items = itemsOf(run);
  return {
    outcome,
    evidence: null,
    warnings: [],
    model: lastExecutorAttempt(run)?.model_seen ?? null,
    byHand: items
      .filter(({ manual, state }) => manual && state !== 'skipped')
      .map(({ number, text, check }) => ({ number, text, check })),
    skipped: items.filter(({ state }) => state === 'skipped').map(({ number }) => number),
    files,
    others: othersChanges(run.files),
    rescued: rescuedItems(run),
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

/** Ends routine work that changed no file, such as a search. It needs no review, and the planner gets its report. */
export const finishWithReport = (run: Run): Step =>
  step(null, { type: 'archive', ending: { run, summary: summaryOf(run, 'complete', []) } });

/** Ends a run whose task was only a question, which the planner has answered. */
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

/**
 * Handles `pw-reconcile`, which ends an attempt on the user's word that its model has stopped. If the host's records
 * had shown that, the attempt would have ended already.
 */
export function onReconcile(run: ActiveRun, { confirmation, at }: EventOf<'reconcile'>): Step {
  if (!confirmation) return step(run, answer({ kind: 'no_proof' }));
  const reason: Reason = { kind: 'confirmed', text: confirmation };
  return step(
    waitAfterAttempt(run, reason, at),
    ...tellToSwitchBack(run),
    answer({ kind: 'incomplete', role: run.attempt.role, reason, goesOn: false }),
  );
}
