// The `planning` phase. A run is here from when it is armed, or sent back by `pw-revise`, until the planner has written
// a plan and begun the work. That means its first edit or the whole of item 1, as `handoffPoint` says.
//
// From here a run goes to:
//   waiting    at the checkpoint, or when a check is refused or never ends
//   due        in place of the checkpoint, in a run with no pause (`fast`)
//   starting   when the user hands off early with `pw-go`
//   working    with the planner as finisher, if too little is left or the plan names a path that is kept for it
//
// The run ends here if the task was only a question. A planner that cannot go on is `stalled`, and stays in this phase.

import { MAX_PACKET_CHARS, MAX_PACKET_REJECTIONS, PLANNER_EDITS_AFTER_CHECK, PLANNER_TURN_BUDGET } from '../limits.ts';
import { readMarkers } from '../plan/markers.ts';
import { isDocument } from '../plan/named-files.ts';
import { isNearMiss, type Proposal, readExcuse, type WrittenPlan } from '../plan/read.ts';
import { judgeDoneClaim } from './checking.ts';
import { addEffects, answer, deny, instruct, type Notice, notify, type Step, step } from './effects.ts';
import { finishWithAnswer } from './ending.ts';
import type { EventOf, Moment } from './events.ts';
import { changedPaths } from './facts/files.ts';
import { askHostToRun, examineChecks, linesFor } from './facts/gate.ts';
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
import { awaitsJob, recordStop, remindModel, repeatLostBrief } from './facts/observing.ts';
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
import { putPlannerToWork, startDueWork, startPlanner } from './handoff.ts';
import { resetReachedLimits } from './limits.ts';
import { NEW_ATTEMPT, PLANNER_FINISHES } from './state/attempt.ts';
import type { Break, Defect, Reason } from './state/reasons.ts';
import { inDue, inPlanning, inWaiting, type PlanningRun, type Run, withWork } from './state/run.ts';

const inStage = (run: PlanningRun, stage: PlanningRun['stage']): PlanningRun => ({ ...run, stage });

const stallPlanning = (run: PlanningRun, reason: Reason): Step =>
  step(inStage(run, { kind: 'stalled', reason }), notify({ kind: 'stalled', reason }));

/** Cuts the planner's turn short, because it has reached a limit. */
export const haltPlanner = (run: PlanningRun, reason: Reason): Step =>
  addEffects(stallPlanning(run, reason), deny({ kind: 'stand_down' }), { type: 'halt' });

/** Sends a run back to planning for `pw-revise`. */
export function onRevise(run: Run, { changes, at }: EventOf<'revise'>): Step {
  if (!changes.trim()) return step(run, answer({ kind: 'needs_changes' }));
  const revising = { ...inPlanning(resetReachedLimits(run)), revising: run.plan !== null, last_event_at: at };
  const isOnExecutor = lastExecutorAttempt(run)?.launch.kind === 'manual-model';
  const hint = isOnExecutor ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
  return step(revising, notify({ kind: 'back_to_planner' }), ...hint, instruct({ kind: 'revise', changes }));
}

/** Lets the planner go on after the user has spoken, with a fresh count of failures and of any limit it reached. */
export const reopenPlanning = (run: PlanningRun): PlanningRun =>
  withWork(inStage(resetReachedLimits(run), { kind: 'open' }), { failures: 0, asked: [] });

export const onPromptInPlanning = (run: PlanningRun): Step => repeatLostBrief(step(reopenPlanning(run)), null);

/**
 * Stalls the planning after a turn that broke off. Only an error is announced, since the user knows of their own Esc.
 */
export function onPlannerBreak(run: PlanningRun, reason: Break): Step {
  if (isHalted(run)) return step(run);
  return reason.kind === 'error' ? stallPlanning(run, reason) : step(inStage(run, { kind: 'stalled', reason }));
}

/** Moves to the `stopping` stage if the planner has made its first edit, and the run hands off at that point. */
export function stopAtFirstEdit(run: PlanningRun): PlanningRun {
  const handsOff =
    !run.revising && handoffPoint(run) === 'first-edit' && isWorthAHandoff(run.plan) && keptPathOf(run) === null;
  // A plan that is too long is sent back when the planner stops.
  return handsOff && hasFirstEdit(run) && lengthDefects(run).length === 0 ? inStage(run, { kind: 'stopping' }) : run;
}

/** Takes the planner's plan. It may arrive just after the first edit, so this checks for that edit too. */
export function takePlannersPlan(before: PlanningRun, proposal: Proposal): PlanningRun {
  const run = { ...withPlan(before, proposal), revising: false };
  return before.revising || run.edits === 0 ? run : stopAtFirstEdit(run);
}

/** Counts the planner's edits, and reminds it if it edits with no plan or works on for too long. */
export function onPlannerCall(before: PlanningRun, { shell }: EventOf<'tool_finished'>, edited: string[]): Step {
  const edits = before.edits + edited.length;
  const passedAfterEdit = edits > 0 && edited.length === 0 && shell?.status === 'passed';
  const edits_at_first_check = before.edits_at_first_check ?? (passedAfterEdit ? edits : null);
  const counted = { ...before, edits, edits_at_first_check };
  const run = edited.length > 0 ? stopAtFirstEdit(counted) : counted;
  if (run.stage.kind === 'stopping') return step(run);
  if (!run.plan && before.edits === 0 && edits > 0) return step(run, instruct({ kind: 'plan_first' }));
  // In automatic mode the planner has not yet been told to stop after item 1, so it is told at its first edit.
  const hasBegunItem1 = run.origin === 'auto' && handoffPoint(run) === 'task-1' && hasFirstEdit(run);
  const overruns =
    run.work.requests > PLANNER_TURN_BUDGET || edits - (edits_at_first_check ?? edits) >= PLANNER_EDITS_AFTER_CHECK;
  const shouldWrapUp = run.origin === 'auto' ? hasBegunItem1 : overruns;
  return shouldWrapUp && !run.work.told_to_end && keptPathOf(run) === null
    ? step(withWork(run, { told_to_end: true }), instruct({ kind: 'wrap_up' }))
    : step(run);
}

/** Lets the planner finish the job with no handoff. If it is done already, its work goes straight to the checks. */
function leaveJobToPlanner(run: PlanningRun, moment: Moment, isDone: boolean): Step {
  const path = keptPathOf(run);
  const notice: Notice = path === null ? { kind: 'planner_finishes' } : { kind: 'kept_by_rule', path };
  if (!isDone) return addEffects(startPlanner(run, PLANNER_FINISHES, moment), notify(notice));
  return judgeDoneClaim(
    withWork(putPlannerToWork(run, PLANNER_FINISHES, moment), { state: run.work.state }),
    moment.at,
  );
}

const reachCheckpoint = (run: PlanningRun): Run =>
  run.config.fast ? inDue(run, NEW_ATTEMPT) : inWaiting(run, { kind: 'checkpoint' });

/**
 * Takes over from a planner that has made its first edit, and is about to make another request. Where the run is to
 * pause and the adapter cannot end the turn, the planner is asked to stop.
 */
export function handOffAtFirstEdit(run: PlanningRun, event: EventOf<'root_free'>): Step {
  if (plannerHasDoneAll(run)) return leaveJobToPlanner(run, event, false);
  if (run.config.fast) return startDueWork(inDue(run, NEW_ATTEMPT), event);
  if (event.canEndTurn) return step(reachCheckpoint(run), { type: 'announce_checkpoint' }, { type: 'halt' });
  return run.work.told_to_end ? step(run) : step(withWork(run, { told_to_end: true }), instruct({ kind: 'stop_now' }));
}

/** Sends the plan back with its defects, and stalls once that has happened too often. */
function rejectPlan(run: PlanningRun, defects: Defect[]): Step {
  return (
    remindModel(run, 'failures', MAX_PACKET_REJECTIONS, { kind: 'rejected', defects }) ??
    stallPlanning(run, { kind: 'plan_rejected', defects })
  );
}

/** Lists what is wrong with a plan in a message. A whole packet also has to keep to its format. */
function defectsOf(written: WrittenPlan, message: string): Defect[] {
  const { packet, items } = written;
  if (!packet) return checkDefects(written);
  if (message.length > MAX_PACKET_CHARS) return [{ kind: 'too_long', characters: message.length }];
  if (items.length === 0) return [...packet.defects, { kind: 'no_items' }];
  const unchecked = items.flatMap(({ number: item, check }): Defect[] => (check ? [] : [{ kind: 'no_check', item }]));
  return [...packet.defects, ...unchecked, ...checkDefects(written)];
}

/** Has the run wait for the user, for a reason that no model can remove, such as a refused check. */
export const waitForUser = (run: PlanningRun, reason: Reason): Step =>
  step(inWaiting(run, reason), notify({ kind: 'incomplete', role: 'executor', reason, goesOn: false }));

/**
 * Reaches the checkpoint if the check of item 1 has passed on the files as they are, and otherwise sends the plan back.
 * `defects` are those found already, so that the planner hears of them all at once.
 */
function judgeFirstItem(run: PlanningRun, defects: Defect[]): Step {
  const [first] = itemsOf(run);
  const checks = first && !run.plan?.excuse ? checksOfItem(run, first) : [];
  const running = defects.length === 0 && askHostToRun(run, checks);
  if (running) return running;
  const finding = examineChecks(run, checks);
  if (finding.kind === 'barred') return waitForUser(run, finding.reason);
  const isMeantToFail =
    finding.kind === 'faults' &&
    finding.missing.length === 0 &&
    !finding.failures.some(({ cannot_start }) => cannot_start) &&
    startsWithRedTest(run);
  if (finding.kind === 'faults' && !isMeantToFail) {
    // Where the host runs the checks, it will do so once the defects are mended, and the planner need not be asked.
    const missing = run.shell.runner && defects.length > 0 ? [] : linesFor(run, finding.missing);
    return rejectPlan(run, [
      ...defects,
      ...finding.failures.map((failure): Defect => ({ kind: 'check_failed', failure })),
      ...missing.map((line): Defect => ({ kind: 'check_not_run', line })),
    ]);
  }
  if (defects.length > 0) return rejectPlan(run, defects);
  const done = withStates(withItems(run, (item, index) => (index === 0 ? { ...item, ticked: true } : item)));
  return step(reachCheckpoint(done), { type: 'announce_checkpoint' });
}

/** Whether the work has begun. In a conversation, item 1 may have been done and committed before the run was armed. */
function hasBegun(run: PlanningRun): boolean {
  if (hasFirstEdit(run) || changedPaths(run.files).some((path) => !isDocument(path))) return true;
  return run.origin === 'conversation' && itemsOf(run)[0]?.ticked === true;
}

function withExcuse(run: PlanningRun, message: string): PlanningRun {
  const excuse = readExcuse(message.slice(0, MAX_PACKET_CHARS));
  return run.plan && excuse ? { ...run, plan: { ...run.plan, excuse } } : run;
}

/**
 * Handles a planner that stops with no plan. If it changed nothing either, the task was a question and the run ends,
 * unless its last paragraph asks the user something.
 */
function onStopWithNoPlan(run: PlanningRun, message: string, defects: Defect[]): Step {
  if (defects.length > 0) return rejectPlan(run, defects);
  if (isNearMiss(message))
    return remindModel(run, 'failures', 1, { kind: 'plan_form' }) ?? stallPlanning(run, { kind: 'no_plan' });
  if (run.edits > 0) return stallPlanning(run, { kind: 'no_plan' });
  const lastParagraph = message.trim().split('\n\n').at(-1) ?? '';
  return /[?？]/.test(lastParagraph) ? step(run) : finishWithAnswer(run);
}

/** Decides what follows when the planner ends its turn. The first rule that applies wins. */
export function onPlannerStop(before: PlanningRun, event: EventOf<'stopped'>): Step {
  if (isHalted(before)) return step(before);
  const { message, cwd, jobs } = event;
  const proposal = proposalIn(message, cwd);
  const defects = proposal ? defectsOf(proposal.written, message) : [];
  const hidesFailure = defects.some(({ kind }) => kind === 'hidden_status');
  const { end } = readMarkers(message);
  const stopped = recordStop(inStage(before, { kind: 'open' }), event);
  const run = withExcuse(withPlan(stopped, hidesFailure ? null : proposal), message);
  if (end?.kind === 'question') return stallPlanning(run, { kind: 'question', text: end.text });
  if (event.planMode) return step(run);
  if (hidesFailure) return rejectPlan(run, defects);

  const isPacket = Boolean(proposal?.written.packet);
  const rest = itemsLeft(run).filter((item) => item !== itemsOf(run)[0]);
  // The planner may have done the whole job already.
  if (end?.kind === 'complete' && !run.plan && ownChanges(run.files).length === 0) return finishWithAnswer(run);
  if (end?.kind === 'complete' && !isPacket && allTouched(run, rest)) return leaveJobToPlanner(run, event, true);
  // It has stopped after its first edit, so item 1 need not pass yet.
  if (before.stage.kind === 'stopping') {
    if (plannerHasDoneAll(run)) return leaveJobToPlanner(run, event, true);
    return run.config.fast ? step(reachCheckpoint(run)) : step(reachCheckpoint(run), { type: 'announce_checkpoint' });
  }
  const awaits =
    run.plan && hasBegun(run) ? awaitsJob(run.work, jobs, 'check') : awaitsJob(run.work, jobs, 'check', 'other');
  if (!end && awaits) return step(withWork(run, { state: 'awaits_job' }));
  if (end?.kind === 'incomplete') return stallPlanning(run, { kind: 'gave_up', text: end.reason });

  // A handoff needs a plan, a start on the work, and enough work left for the executor.
  if (!run.plan) return onStopWithNoPlan(run, message, defects);
  if (!hasBegun(run) && !run.plan.excuse) {
    if (isPacket) return rejectPlan(run, [...defects, { kind: 'nothing_changed' }]);
    return remindModel(run, 'reminders', 1, { kind: 'start_now' }) ?? stallPlanning(run, { kind: 'no_edit' });
  }
  const isTooSmall = rest.length < FEWEST_ITEMS_WORTH_A_HANDOFF && run.handed_off_at === null;
  if (isTooSmall || keptPathOf(run) !== null) return leaveJobToPlanner(run, event, rest.length === 0);
  return judgeFirstItem(run, [...defects, ...lengthDefects(run)]);
}
