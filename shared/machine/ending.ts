// How a shift ends, and how a run does.
import type { Doubt, Reason } from './causes.ts';
import {
  adding,
  answer,
  deny,
  type Effect,
  type Ending,
  notify,
  type Outcome,
  type Step,
  type Summary,
  step,
} from './effects.ts';
import type { EventOf, LineCount } from './events.ts';
import { dueFor, FRESH_WORK } from './fresh.ts';
import { itemsOf } from './items.ts';
import { type ActiveRun, type BlockedRun, commonOf, type Due, isActive, type Run } from './run.ts';
import { allShifts, awaitsManualSwitch, evidenceOf, isDirect, lastExecutorShift, nextFallback } from './view.ts';

/** Another executor would meet the same end, or the user has to speak first. */
const NO_USE_FOR_A_FALLBACK: Reason['kind'][] = ['interrupt', 'gone', 'question', 'check_refused', 'files_unreadable'];

/** Only the user can undo a switch that they made by hand. */
function switchBack(run: Run): Effect[] {
  const switched =
    isActive(run) && run.shift.route === 'manual-model' && run.shift.role === 'executor' && !awaitsManualSwitch(run);
  return switched ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
}

export function afterShift(run: ActiveRun, reason: Reason, due: Due | null, at: number): BlockedRun {
  const shifts = [...run.shifts, { ...run.shift, ended_at: at, reason }];
  return { ...commonOf(run), ...FRESH_WORK, phase: 'blocked', shifts, reason, due, halted: false, last_event_at: at };
}

/** Ends a shift short of its goal. A run that needs no command goes on to its next fallback. */
export function endShift(run: ActiveRun, cause: Reason, at: number): Step {
  const check = run.gate.pending?.command;
  const reason = cause.kind === 'interrupt' && check ? { ...cause, check } : cause;
  const { role } = run.shift;
  const mayFallBack = run.config.fast && role === 'executor' && !NO_USE_FOR_A_FALLBACK.includes(reason.kind);
  const model = mayFallBack ? nextFallback(run) : undefined;
  const due = model ? dueFor('executor', { executor: { model, effort: run.executor.effort } }) : null;
  const hint = reason.kind === 'question' ? [] : switchBack(run);
  return step(
    afterShift(run, reason, due, at),
    notify({ kind: 'incomplete', role, reason, goesOn: due !== null }),
    ...hint,
  );
}

/** Ends a shift whose turn is still going, and stops that turn. */
export function haltShift(run: ActiveRun, reason: Reason, at: number): Step {
  const { run: ended, effects } = endShift(run, reason, at);
  const halted = ended?.phase === 'blocked' ? { ...ended, halted: run.shift.agent_id === null } : ended;
  return step(halted, ...effects, deny({ kind: 'stand_down' }), { type: 'halt' });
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
    rescued: [...new Set(allShifts(run).flatMap(({ item }) => item ?? []))],
  };
}

export const finish = (run: Run, summary: Summary): Step =>
  step(null, { type: 'archive', ending: { run, summary } }, notify({ kind: 'finished', summary }), ...switchBack(run));

export function abandonment(run: Run): Ending {
  const { evidence, doubt } = evidenceOf(run);
  const doubts: Doubt[] = doubt ? [doubt] : [];
  return { run, summary: { ...summaryOf(run, 'abandoned', []), evidence, doubts } };
}

export function turnOff(run: Run): Step {
  const subagentMayRun =
    isActive(run) &&
    run.shift.route === 'spawn' &&
    run.shift.role === 'executor' &&
    run.shift.launched &&
    !isDirect(run.shift);
  return step(
    null,
    { type: 'archive', ending: abandonment(run) },
    ...switchBack(run),
    answer({ kind: 'off', subagentMayRun }),
  );
}

/** Reached only when the host's records gave no proof, since proof ends the shift by itself. */
export function reconcile(run: ActiveRun, { confirmation, at }: EventOf<'reconcile'>): Step {
  if (!confirmation) return step(run, answer({ kind: 'no_proof' }));
  const reason: Reason = { kind: 'confirmed', text: confirmation };
  return adding(
    step(afterShift(run, reason, null, at), ...switchBack(run)),
    answer({ kind: 'incomplete', role: run.shift.role, reason, goesOn: false }),
  );
}
