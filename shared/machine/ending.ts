// How a shift ends, and how a run does.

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
import { isLaunched } from './starting.ts';
import { evidenceOf, lastExecutorShift, nextFallback, pendingCheck, rescuedItems } from './view.ts';

/** Another executor would meet the same end, or the user has to speak first. */
const NO_USE_FOR_A_FALLBACK: Reason['kind'][] = ['interrupt', 'gone', 'question', 'check_refused', 'files_unreadable'];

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
  const isResumed = kind === 'question' || shift.role === 'reviewer' || shift.role === 'finisher';
  return isResumed && !needsExecutor ? continuation(shift) : NEW_ATTEMPT;
}

const waitingAfter = (run: ActiveRun, reason: Reason, at: number): WaitingRun =>
  inWaiting(afterShift(run, reason, at), reason, orderAfter(run, reason));

/** Ends a shift short of its goal. A run that needs no command goes on to its next fallback. */
export function endShift(run: ActiveRun, cause: Reason, at: number): Step {
  const check = pendingCheck(run)?.command;
  const reason = cause.kind === 'interrupt' && check ? { ...cause, check } : cause;
  const { role } = run.shift;
  const mayFallBack = run.config.fast && role === 'executor' && !NO_USE_FOR_A_FALLBACK.includes(reason.kind);
  const model = mayFallBack ? nextFallback(run) : undefined;
  const waiting = waitingAfter(run, reason, at);
  const next = model ? inDue(waiting, { ...NEW_ATTEMPT, executor: { model, effort: run.executor.effort } }) : waiting;
  const hint = reason.kind === 'question' ? [] : switchBack(run);
  return step(next, notify({ kind: 'incomplete', role, reason, goesOn: model !== undefined }), ...hint);
}

/** Ends a shift whose turn is still going, and stops that turn. */
export function haltShift(run: ActiveRun, reason: Reason, at: number): Step {
  let { run: next, effects } = endShift(run, reason, at);
  if (agentOf(run.shift) === null && next?.phase === 'due') next = { ...next, halted: true };
  if (agentOf(run.shift) === null && next?.phase === 'waiting') next = { ...next, talk: { kind: 'halted' } };
  return step(next, ...effects, deny({ kind: 'stand_down' }), { type: 'halt' });
}

export function summaryOf(run: Run, outcome: Outcome, files: LineCount[]): Summary {
  const items = itemsOf(run);
  return {
    outcome,
    evidence: null,
    doubts: [],
    model: lastExecutorShift(run)?.model_seen ?? null,
    passed: [],
    byHand: items
      .filter(({ state }) => state === 'by_hand')
      .map(({ number, text, check }) => ({ number, text, check })),
    skipped: items.filter(({ state }) => state === 'skipped').map(({ number }) => number),
    files,
    others: othersChanges(run.files),
    rescued: rescuedItems(run),
    flaky: [],
    review: null,
    reworks: run.review.reworks.map(({ text }) => text),
  };
}

export const finish = (run: Run, summary: Summary): Step =>
  step(null, { type: 'archive', ending: { run, summary } }, notify({ kind: 'finished', summary }), ...switchBack(run));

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
