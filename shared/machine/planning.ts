// The planner at work, and what its first edit or its stop leads to: a checkpoint, a handoff, or more work for it.

import { MAX_PACKET_CHARS, MAX_PACKET_REJECTIONS, PLANNER_EDITS_AFTER_CHECK, PLANNER_TURN_BUDGET } from '../limits.ts';
import { readMarkers } from '../plan/markers.ts';
import { isDocument } from '../plan/named-files.ts';
import type { Proposal, WrittenPlan } from '../plan/read.ts';
import { isNearMiss, readExcuse } from '../plan/read.ts';
import { judgeDoneClaim } from './checking.ts';
import type { Notice, Step } from './effects.ts';
import { addEffects, answer, deny, instruct, notify, step } from './effects.ts';
import { finishWithAnswer } from './ending.ts';
import type { EventOf, Moment } from './events.ts';
import { changedPaths } from './facts/files.ts';
import { examineChecks, haveHostRun, linesFor } from './facts/gate.ts';
import {
  allTouched,
  hasFirstEdit,
  itemsLeft,
  itemsOf,
  plannerHasDoneAll,
  startsWithRedTest,
  withItems,
  withStates,
} from './facts/items.ts';
import { keptPathOf } from './facts/kept-paths.ts';
import { atStop, awaitsJob, remindModel, repeatLostBrief } from './facts/observing.ts';
import { ownChanges } from './facts/ownership.ts';
import {
  checkDefects,
  FEWEST_ITEMS_WORTH_A_HANDOFF,
  isWorthAHandoff,
  lengthDefects,
  proposalIn,
  withPlan,
} from './facts/plans.ts';
import { checksOfItem } from './facts/results.ts';
import { handoffPoint, isHalted, lastExecutorAttempt } from './facts/view.ts';
import { PLANNER_FINISHES, putPlannerToWork, startDue, startPlanner } from './handoff.ts';
import { allowAsMuchAgain } from './limits.ts';
import { NEW_ATTEMPT } from './state/attempt.ts';
import type { Break, Defect, Reason } from './state/reasons.ts';
import type { PlanningRun, Run } from './state/run.ts';
import { inDue, inPlanning, inWaiting, withWork } from './state/run.ts';

const inStage = (run: PlanningRun, stage: PlanningRun['stage']): PlanningRun => ({ ...run, stage });

const stallPlanning = (run: PlanningRun, reason: Reason): Step =>
  step(inStage(run, { kind: 'stalled', reason }), notify({ kind: 'stalled', reason }));

export const haltPlanner = (run: PlanningRun, reason: Reason): Step =>
  addEffects(stallPlanning(run, reason), deny({ kind: 'stand_down' }), { type: 'halt' });

/** `pw-revise` sends a run back to planning. */
export function onRevise(run: Run, { changes, at }: EventOf<'revise'>): Step {
  if (!changes.trim()) return step(run, answer({ kind: 'needs_changes' }));
  const revising = { ...inPlanning(allowAsMuchAgain(run)), revising: run.plan !== null, last_event_at: at };
  const isOnExecutor = lastExecutorAttempt(run)?.launch.kind === 'manual-model';
  const hint = isOnExecutor ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
  return step(revising, notify({ kind: 'back_to_planner' }), ...hint, instruct({ kind: 'revise', changes }));
}

export const reopenPlanning = (run: PlanningRun): PlanningRun =>
  withWork(inStage(allowAsMuchAgain(run), { kind: 'open' }), { failures: 0, asked: [] });

export const onPromptInPlanning = (run: PlanningRun): Step => repeatLostBrief(step(reopenPlanning(run)), null);

export function onPlannerBreak(run: PlanningRun, reason: Break): Step {
  if (isHalted(run)) return step(run);
  return reason.kind === 'error' ? stallPlanning(run, reason) : step(inStage(run, { kind: 'stalled', reason }));
}

/** Marks the planner to be stopped, if it has made its first edit and the run hands off there. */
export function stopAtFirstEdit(run: PlanningRun): PlanningRun {
  const handsOff =
    !run.revising && handoffPoint(run) === 'first-edit' && isWorthAHandoff(run.plan) && keptPathOf(run) === null;
  // A plan that is too long is sent back when the planner stops.
  return handsOff && hasFirstEdit(run) && lengthDefects(run).length === 0 ? inStage(run, { kind: 'stopping' }) : run;
}

/** A call of the plan tool that comes after the first edit, if only by a moment, finds that edit made. */
export function takePlannersPlan(before: PlanningRun, proposal: Proposal): PlanningRun {
  const run = { ...withPlan(before, proposal), revising: false };
  return before.revising || run.edits === 0 ? run : stopAtFirstEdit(run);
}

export function onPlannerCall(before: PlanningRun, { shell }: EventOf<'tool_finished'>, edited: string[]): Step {
  const edits = before.edits + edited.length;
  const passedAfterEdit = edits > 0 && edited.length === 0 && shell?.status === 'passed';
  const edits_at_first_check = before.edits_at_first_check ?? (passedAfterEdit ? edits : null);
  const counted = { ...before, edits, edits_at_first_check };
  const run = edited.length > 0 ? stopAtFirstEdit(counted) : counted;
  if (run.stage.kind === 'stopping') return step(run);
  if (!run.plan && before.edits === 0 && edits > 0) return step(run, instruct({ kind: 'plan_first' }));
  // In automatic mode the planner has not been told that it is to stop after item 1.
  const isNews = run.origin === 'auto' && handoffPoint(run) === 'task-1' && hasFirstEdit(run);
  const overworks =
    run.work.requests > PLANNER_TURN_BUDGET || edits - (edits_at_first_check ?? edits) >= PLANNER_EDITS_AFTER_CHECK;
  const isDue = run.origin === 'auto' ? isNews : overworks;
  return isDue && !run.work.told_to_end && keptPathOf(run) === null
    ? step(withWork(run, { told_to_end: true }), instruct({ kind: 'wrap_up' }))
    : step(run);
}

/** There is no handoff. A planner that is done goes straight to the checks, and any other is told to finish. */
function leaveJobToPlanner(run: PlanningRun, moment: Moment, isDone: boolean): Step {
  const path = keptPathOf(run);
  const notice: Notice = path === null ? { kind: 'planner_finishes' } : { kind: 'kept_by_rule', path };
  if (!isDone) return addEffects(startPlanner(run, PLANNER_FINISHES, moment), notify(notice));
  return judgeDoneClaim(
    withWork(putPlannerToWork(run, PLANNER_FINISHES, moment), { state: run.work.state }),
    moment.at,
  );
}

const atCheckpoint = (run: PlanningRun): Run =>
  run.config.fast ? inDue(run, NEW_ATTEMPT) : inWaiting(run, { kind: 'checkpoint' });

/** The planner has made its first edit, and is about to make another request. */
export function handOffAtFirstEdit(run: PlanningRun, event: EventOf<'root_free'>): Step {
  if (plannerHasDoneAll(run)) return leaveJobToPlanner(run, event, false);
  if (run.config.fast) return startDue(inDue(run, NEW_ATTEMPT), event);
  if (event.canEndTurn) return step(atCheckpoint(run), { type: 'announce_checkpoint' }, { type: 'halt' });
  return run.work.told_to_end ? step(run) : step(withWork(run, { told_to_end: true }), instruct({ kind: 'stop_now' }));
}

function rejectPlan(run: PlanningRun, defects: Defect[]): Step {
  return (
    remindModel(run, 'failures', MAX_PACKET_REJECTIONS, { kind: 'rejected', defects }) ??
    stallPlanning(run, { kind: 'plan_rejected', defects })
  );
}

/** What is wrong with a plan in a message. A whole packet is held to its format. */
function defectsOf(written: WrittenPlan, message: string): Defect[] {
  const { packet, items } = written;
  if (!packet) return checkDefects(written);
  if (message.length > MAX_PACKET_CHARS) return [{ kind: 'too_long', characters: message.length }];
  if (items.length === 0) return [...packet.defects, { kind: 'no_items' }];
  const unchecked = items.flatMap(({ number: item, check }): Defect[] => (check ? [] : [{ kind: 'no_check', item }]));
  return [...packet.defects, ...unchecked, ...checkDefects(written)];
}

/** No model can get past this, so the run waits for the user. */
export const waitForUser = (run: PlanningRun, reason: Reason): Step =>
  step(inWaiting(run, reason), notify({ kind: 'incomplete', role: 'executor', reason, goesOn: false }));

/** Item 1 has to pass on the files as they are. `defects` are those found already, so that all go back together. */
function judgeFirstItem(run: PlanningRun, defects: Defect[]): Step {
  const [first] = itemsOf(run);
  const checks = first && !run.plan?.excuse ? checksOfItem(run, first) : [];
  const running = defects.length === 0 && haveHostRun(run, checks);
  if (running) return running;
  const finding = examineChecks(run, checks);
  if (finding.kind === 'barred') return waitForUser(run, finding.reason);
  const isMeantToFail =
    finding.kind === 'faults' &&
    finding.missing.length === 0 &&
    !finding.failures.some(({ cannot_start }) => cannot_start) &&
    startsWithRedTest(run);
  if (finding.kind === 'faults' && !isMeantToFail) {
    const missing = run.shell.runner && defects.length > 0 ? [] : linesFor(run, finding.missing);
    return rejectPlan(run, [
      ...defects,
      ...finding.failures.map((failure): Defect => ({ kind: 'check_failed', failure })),
      ...missing.map((line): Defect => ({ kind: 'check_not_run', line })),
    ]);
  }
  if (defects.length > 0) return rejectPlan(run, defects);
  const done = withStates(withItems(run, (item, index) => (index === 0 ? { ...item, ticked: true } : item)));
  return step(atCheckpoint(done), { type: 'announce_checkpoint' });
}

/** In a conversation, the first item may have been done, and even committed, before the run began. */
function hasBegun(run: PlanningRun): boolean {
  if (hasFirstEdit(run) || changedPaths(run.files).some((path) => !isDocument(path))) return true;
  return run.origin === 'conversation' && itemsOf(run)[0]?.ticked === true;
}

function withExcuse(run: PlanningRun, message: string): PlanningRun {
  const excuse = readExcuse(message.slice(0, MAX_PACKET_CHARS));
  return run.plan && excuse ? { ...run, plan: { ...run.plan, excuse } } : run;
}

/** With no plan and no edit the task was a question, unless the planner has ended by asking the user something. */
function onStopWithNoPlan(run: PlanningRun, message: string, defects: Defect[]): Step {
  if (defects.length > 0) return rejectPlan(run, defects);
  if (isNearMiss(message))
    return remindModel(run, 'failures', 1, { kind: 'plan_form' }) ?? stallPlanning(run, { kind: 'no_plan' });
  if (run.edits > 0) return stallPlanning(run, { kind: 'no_plan' });
  return /[?？]/.test(message.trim().split('\n\n').at(-1) ?? '') ? step(run) : finishWithAnswer(run);
}

export function onPlannerStop(before: PlanningRun, event: EventOf<'stopped'>): Step {
  if (isHalted(before)) return step(before);
  const { message, cwd, jobs } = event;
  const proposal = proposalIn(message, cwd);
  const defects = proposal ? defectsOf(proposal.written, message) : [];
  const hidesFailure = defects.some(({ kind }) => kind === 'hidden_status');
  const { end } = readMarkers(message);
  const stopped = atStop(inStage(before, { kind: 'open' }), event);
  const run = withExcuse(withPlan(stopped, hidesFailure ? null : proposal), message);
  if (end?.kind === 'question') return stallPlanning(run, { kind: 'question', text: end.text });
  if (event.planMode) return step(run);
  if (hidesFailure) return rejectPlan(run, defects);

  const isPacket = Boolean(proposal?.written.packet);
  const rest = itemsLeft(run).filter((item) => item !== itemsOf(run)[0]);
  if (end?.kind === 'complete' && !run.plan && ownChanges(run.files).length === 0) return finishWithAnswer(run);
  if (end?.kind === 'complete' && !isPacket && allTouched(run, rest)) return leaveJobToPlanner(run, event, true);
  if (before.stage.kind === 'stopping') {
    if (plannerHasDoneAll(run)) return leaveJobToPlanner(run, event, true);
    return run.config.fast ? step(atCheckpoint(run)) : step(atCheckpoint(run), { type: 'announce_checkpoint' });
  }
  const awaits =
    run.plan && hasBegun(run) ? awaitsJob(run.work, jobs, 'check') : awaitsJob(run.work, jobs, 'check', 'other');
  if (!end && awaits) return step(withWork(run, { state: 'awaits_job' }));
  if (end?.kind === 'incomplete') return stallPlanning(run, { kind: 'gave_up', text: end.reason });

  if (!run.plan) return onStopWithNoPlan(run, message, defects);
  if (!hasBegun(run) && !run.plan.excuse) {
    if (isPacket) return rejectPlan(run, [...defects, { kind: 'nothing_changed' }]);
    return remindModel(run, 'reminders', 1, { kind: 'start_now' }) ?? stallPlanning(run, { kind: 'no_edit' });
  }
  const isTooSmall = rest.length < FEWEST_ITEMS_WORTH_A_HANDOFF && run.handed_off_at === null;
  if (isTooSmall || keptPathOf(run) !== null) return leaveJobToPlanner(run, event, rest.length === 0);
  return judgeFirstItem(run, [...defects, ...lengthDefects(run)]);
}
