// How a shift ends, and how a run does.

import { MAX_QUESTIONS_TO_PLANNER } from '../limits.ts';
import type { Effect, Ending, Outcome, Step, Summary } from './effects.ts';
import { adding, answer, deny, notify, step } from './effects.ts';
import type { EventOf, LineCount } from './events.ts';
import { itemsOf } from './items.ts';
import { othersChanges } from './ownership.ts';
import type { Doubt, Reason } from './reasons.ts';
import type { ActiveRun, Run, RunCommon, WaitingRun } from './run.ts';
import { commonOf, inDue, inWaiting, isActive } from './run.ts';
import type { Order } from './shift.ts';
import { agentOf, continuation, launchOf, NEW_ATTEMPT } from './shift.ts';
import {
  evidenceOf,
  hasPlanner,
  isLaunched,
  isOnOtherServer,
  lastExecutorShift,
  nextFallback,
  rescuedItems,
} from './view.ts';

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
function switchBack(run: Run): Effect[] {
  const switched = isActive(run) && run.phase !== 'starting' && launchOf(run.shift)?.kind === 'manual-model';
  return switched ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
}

export function afterShift(run: ActiveRun, reason: Reason, at: number): RunCommon {
  return { ...commonOf(run), shifts: [...run.shifts, { ...run.shift, ended_at: at, reason }], last_event_at: at };
}

/** The last executor carries on with its attempt. */
export function executorGoesOn(run: Run): Order {
  const last = lastExecutorShift(run);
  return last ? continuation(last) : NEW_ATTEMPT;
}

/** The model that asked gets the answer, and a review or a finish that was cut short is taken up again. */
function orderAfter(run: ActiveRun, { kind }: Reason): Order {
  const { shift } = run;
  if (kind === 'sent_back') return executorGoesOn(run);
  const needsExecutor = shift.role === 'reviewer' && (kind === 'checks_failed' || kind === 'checks_not_run');
  const isResumed =
    ['question', 'paused', 'limit'].includes(kind) || shift.role === 'reviewer' || shift.role === 'finisher';
  return isResumed && !needsExecutor ? continuation(shift) : NEW_ATTEMPT;
}

export const waitingAfter = (run: ActiveRun, reason: Reason, at: number): WaitingRun =>
  inWaiting(afterShift(run, reason, at), reason, orderAfter(run, reason));

/** An executor's question goes to the planner, unless the two have only been passing questions back and forth. */
function asksPlanner(run: ActiveRun): boolean {
  const inARow = run.shifts.length - 1 - run.shifts.findLastIndex(({ reason }) => reason.kind !== 'question');
  return run.shift.role === 'executor' && hasPlanner(run) && !isOnOtherServer(run) && inARow < MAX_QUESTIONS_TO_PLANNER;
}

/**
 * Ends a model's work short of its goal. The run then waits for the user, unless routine work can go back to the planner
 * or a run with no pause has a fallback executor.
 */
export function endShift(run: ActiveRun, reason: Reason, at: number): Step {
  const { role } = run.shift;
  const waiting = waitingAfter(run, reason, at);
  if (reason.kind === 'question' && asksPlanner(run)) return step({ ...waiting, talk: { kind: 'to_ask' } });
  const mayGoOn = role === 'executor' && !NEEDS_THE_USER.includes(reason.kind);
  if (mayGoOn && run.routine)
    return step(
      inDue(waiting, { role: 'finisher', words: null, on_trial: false }),
      notify({ kind: 'routine_returned', reason }),
    );
  const model = mayGoOn && run.config.fast ? nextFallback(run) : undefined;
  const next = model ? inDue(waiting, { ...NEW_ATTEMPT, executor: { model, effort: run.executor.effort } }) : waiting;
  const hint = reason.kind === 'question' ? [] : switchBack(run);
  return step(next, notify({ kind: 'incomplete', role, reason, goesOn: model !== undefined }), ...hint);
}

/** Stops the turn of a model whose work has just been ended. A subagent is stopped by `stop_agent` instead. */
export function cutTurnShort(run: ActiveRun, { run: next, effects }: Step): Step {
  const standDown = deny({ kind: 'stand_down' });
  if (agentOf(run.shift) !== null) return step(next, ...effects, standDown);
  const halted =
    next?.phase === 'due'
      ? { ...next, halted: true }
      : next?.phase === 'waiting'
        ? { ...next, talk: { kind: 'halted' as const } }
        : next;
  return step(halted, ...effects, standDown, { type: 'halt' });
}

export const haltShift = (run: ActiveRun, reason: Reason, at: number): Step =>
  cutTurnShort(run, endShift(run, reason, at));

export function summaryOf(run: Run, outcome: Outcome, files: LineCount[]): Summary {
  const items = itemsOf(run);
  return {
    outcome,
    evidence: null,
    doubts: [],
    model: lastExecutorShift(run)?.model_seen ?? null,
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

export const finish = (run: Run, summary: Summary): Step =>
  step(null, { type: 'archive', ending: { run, summary } }, notify({ kind: 'finished', summary }), ...switchBack(run));

/** Routine work that changed no file, such as a search, needs no verdict. The planner gets the report instead. */
export const finishWithReport = (run: Run): Step =>
  step(null, { type: 'archive', ending: { run, summary: summaryOf(run, 'complete', []) } });

/** A task that was only a question has been answered, and leaves no run behind. */
export const finishWithAnswer = (run: Run): Step =>
  step(null, { type: 'archive', ending: { run, summary: summaryOf(run, 'finished_by_planner', []) } });

export function abandonment(run: Run): Ending {
  const { evidence, doubt } = evidenceOf(run);
  const doubts: Doubt[] = doubt ? [doubt] : [];
  return { run, summary: { ...summaryOf(run, 'abandoned', []), evidence, doubts } };
}

export const abandon = (run: Run, ...effects: Effect[]): Step =>
  step(null, { type: 'archive', ending: abandonment(run) }, ...effects);

export function turnOff(run: Run): Step {
  return abandon(run, ...switchBack(run), answer({ kind: 'off', subagentMayRun: isLaunched(run) }));
}

/** Reached only when the host's records gave no proof, since proof ends the shift by itself. */
export function reconcile(run: ActiveRun, { confirmation, at }: EventOf<'reconcile'>): Step {
  if (!confirmation) return step(run, answer({ kind: 'no_proof' }));
  const reason: Reason = { kind: 'confirmed', text: confirmation };
  return adding(
    step(waitingAfter(run, reason, at), ...switchBack(run)),
    answer({ kind: 'incomplete', role: run.shift.role, reason, goesOn: false }),
  );
}
