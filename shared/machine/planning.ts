// The planner at work, and what its stop leads to: a checkpoint, a handoff, more work for it, or a word to the user.

import { bareCheck } from '../checks/bare.ts';
import { MAX_PACKET_CHARS, MAX_PACKET_REJECTIONS, PLANNER_EDITS_AFTER_CHECK, PLANNER_TURN_BUDGET } from '../limits.ts';
import { readMarkers } from '../plan/markers.ts';
import type { WrittenPlan } from '../plan/read.ts';
import { readExcuse } from '../plan/read.ts';
import { judge } from './checking.ts';
import type { Notice, Prompt, Step } from './effects.ts';
import { adding, answer, instruct, notify, step } from './effects.ts';
import type { EventOf, Moment } from './events.ts';
import { changedPaths } from './files.ts';
import { examine, linesFor } from './gate.ts';
import { allTouched, itemsLeft, itemsOf, startsWithRedTest, withItems, withStates } from './items.ts';
import { keptPathOf } from './kept-paths.ts';
import { atStop, awaitsJob, rebriefed } from './observing.ts';
import type { Proposal } from './plans.ts';
import { FEWEST_ITEMS_WORTH_A_HANDOFF, isWorthAHandoff, lengthDefects, proposalIn, withPlan } from './plans.ts';
import type { Break, Defect, Reason } from './reasons.ts';
import { checksOfItem } from './results.ts';
import type { PlanningRun, Run } from './run.ts';
import { inDue, inPlanning, inWaiting, withWork } from './run.ts';
import { NEW_ATTEMPT } from './shift.ts';
import { plannerAtWork, startPlanner } from './starting.ts';
import { handoffPoint, lastExecutorShift } from './view.ts';
import { remind } from './working.ts';

const inStage = (run: PlanningRun, stage: PlanningRun['stage']): PlanningRun => ({ ...run, stage });

const stall = (run: PlanningRun, reason: Reason): Step =>
  step(inStage(run, { kind: 'stalled', reason }), notify({ kind: 'stalled', reason }));

export function revise(run: Run, { changes, at }: EventOf<'revise'>): Step {
  if (!changes.trim()) return step(run, answer({ kind: 'needs_changes' }));
  const revising = { ...inPlanning(run), revising: run.plan !== null, last_event_at: at };
  const isOnExecutor = lastExecutorShift(run)?.launch.kind === 'manual-model';
  const hint = isOnExecutor ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
  return step(revising, notify({ kind: 'back_to_planner' }), ...hint, instruct({ kind: 'revise', changes }));
}

export const promptedInPlanning = (run: PlanningRun): Step =>
  rebriefed(step(withWork(inStage(run, { kind: 'open' }), { failures: 0 })), null);

export function plannerBrokeOff(run: PlanningRun, reason: Break): Step {
  return reason.kind === 'error' ? stall(run, reason) : step(inStage(run, { kind: 'stalled', reason }));
}

function atEdit(run: PlanningRun): Step | null {
  const { plan } = run;
  if (!plan) return run.edits === 1 ? step(run, instruct({ kind: 'plan_first' })) : null;
  // A plan that is too long is sent back when the planner stops.
  const goesOn =
    run.revising || handoffPoint(run) !== 'first-edit' || !isWorthAHandoff(plan) || lengthDefects(run).length > 0;
  return goesOn || keptPathOf(run) !== null ? null : step(inStage(run, { kind: 'stopping' }), { type: 'stop_planner' });
}

/** A call of the plan tool that comes after the first edit, if only by a moment, finds that edit made. */
export function plannerProposed(before: PlanningRun, proposal: Proposal, isCall: boolean): Step {
  const run = { ...withPlan(before, proposal), revising: false };
  const isLate = isCall && run.edits > 0 && !before.revising && run.stage.kind !== 'stopping';
  return (isLate && atEdit(run)) || step(run);
}

/** `edited` is whether the call changed a project file. */
export function plannerUsedTool(before: PlanningRun, { shell }: EventOf<'tool_finished'>, edited: boolean): Step {
  if (before.stage.kind === 'stopping') return step(before);
  const edits = before.edits + Number(edited);
  const edits_at_first_check =
    before.edits_at_first_check ?? (edits > 0 && !edited && shell?.status === 'passed' ? edits : null);
  const run = { ...before, edits, edits_at_first_check };
  const reaction = edited ? atEdit(run) : null;
  if (reaction) return reaction;
  const overworks =
    run.work.requests > PLANNER_TURN_BUDGET || edits - (edits_at_first_check ?? edits) >= PLANNER_EDITS_AFTER_CHECK;
  return overworks && !run.work.told_to_end && keptPathOf(run) === null
    ? step(withWork(run, { told_to_end: true }), instruct({ kind: 'wrap_up' }))
    : step(run);
}

function reject(run: PlanningRun, defects: Defect[]): Step {
  const prompt: Prompt = { kind: 'rejected', defects };
  return remind(run, 'failures', MAX_PACKET_REJECTIONS, prompt) ?? stall(run, { kind: 'plan_rejected', defects });
}

/** A whole packet is held to its format. */
function packetDefects({ packet, items }: WrittenPlan, message: string): Defect[] {
  if (!packet) return [];
  if (message.length > MAX_PACKET_CHARS) return [{ kind: 'too_long', characters: message.length }];
  const ofItems = items.flatMap(({ number: item, check, commands }): Defect[] => {
    if (!check) return [{ kind: 'no_check', item }];
    const losesItsEnding = (command: string): boolean => (bareCheck(command) ?? '').length < command.length;
    return commands.some(losesItsEnding) ? [{ kind: 'hidden_status', item }] : [];
  });
  return [...packet.defects, ...(items.length === 0 ? [{ kind: 'no_items' } as const] : ofItems)];
}

function plannerFinishes(run: PlanningRun, moment: Moment, isDone: boolean): Step {
  const order = { role: 'finisher', words: null, on_trial: false } as const;
  const path = keptPathOf(run);
  const notice: Notice = path === null ? { kind: 'planner_finishes' } : { kind: 'kept_by_rule', path };
  if (!isDone) return adding(startPlanner(run, order, moment), notify(notice));
  return judge(withWork(plannerAtWork(run, order, moment), { state: run.work.state }), null, [], moment.at);
}

const atCheckpoint = (run: PlanningRun): Run =>
  run.config.fast ? inDue(run, NEW_ATTEMPT) : inWaiting(run, { kind: 'checkpoint' });

/** No model can get past it, so the user has to. */
export const barred = (run: PlanningRun, reason: Reason): Step =>
  step(inWaiting(run, reason), notify({ kind: 'incomplete', role: 'executor', reason, goesOn: false }));

/** Task 1 has to pass on the files as they are. `defects` are those found already, to be sent back in one go. */
export function judgeTaskOne(before: PlanningRun, ran: string[], at: number, defects: Defect[] = []): Step {
  const run = inStage(before, { kind: 'open' });
  const [first] = itemsOf(run);
  const checks = first && !run.plan?.excuse ? checksOfItem(run, first) : [];
  const finding = examine(run, checks, defects.length > 0 ? null : ran, at);
  if (finding.kind === 'running') return step(inStage(run, { kind: 'checking', round: finding.round }), finding.effect);
  if (finding.kind === 'barred') return barred(run, finding.reason);
  const isMeantToFail =
    finding.kind === 'faults' &&
    finding.missing.length === 0 &&
    !finding.failures.some(({ cannot_start }) => cannot_start) &&
    startsWithRedTest(run);
  if (finding.kind === 'faults' && !isMeantToFail) {
    const missing = run.shell.runner && defects.length > 0 ? [] : linesFor(run, finding.missing);
    return reject(run, [
      ...defects,
      ...finding.failures.map((failure): Defect => ({ kind: 'check_failed', failure })),
      ...missing.map((line): Defect => ({ kind: 'check_not_run', line })),
    ]);
  }
  if (defects.length > 0) return reject(run, defects);
  const done = withStates(withItems(run, (item, index) => (index === 0 ? { ...item, ticked: true } : item)));
  return step(atCheckpoint(done), { type: 'announce_checkpoint' });
}

/** In a conversation, the first item may have been done, and even committed, before the run began. */
function hasBegun(run: PlanningRun): boolean {
  return changedPaths(run.files).length > 0 || (run.origin === 'conversation' && itemsOf(run)[0]?.ticked === true);
}

function withExcuse(run: PlanningRun, message: string): PlanningRun {
  const excuse = readExcuse(message.slice(0, MAX_PACKET_CHARS));
  return run.plan && excuse ? { ...run, plan: { ...run.plan, excuse } } : run;
}

export function plannerStopped(before: PlanningRun, event: EventOf<'stopped'>): Step {
  const { message, cwd, jobs, at } = event;
  const proposal = proposalIn(message, cwd);
  const written = proposal?.written;
  const { end } = readMarkers(message);
  const isStopping = before.stage.kind === 'stopping';
  const run = withExcuse(
    withPlan(atStop(inStage(before, { kind: isStopping ? 'stopping' : 'open' }), event), proposal),
    message,
  );
  if (end?.kind === 'question') return stall(run, { kind: 'question', text: end.text });
  if (event.planMode) return step(run);
  const rest = itemsLeft(run).filter((item) => item !== itemsOf(run)[0]);
  if (end?.kind === 'complete' && !written?.packet && allTouched(run, rest)) return plannerFinishes(run, event, true);
  if (isStopping)
    return run.config.fast ? step(atCheckpoint(run)) : step(atCheckpoint(run), { type: 'announce_checkpoint' });
  const awaits =
    run.plan && hasBegun(run) ? awaitsJob(run.work, jobs, 'check') : awaitsJob(run.work, jobs, 'check', 'other');
  if (!end && awaits) return step(withWork(run, { state: 'awaits_job' }));
  if (end?.kind === 'incomplete') return stall(run, { kind: 'gave_up', text: end.reason });

  const defects = written ? packetDefects(written, message) : [];
  if (!run.plan) {
    if (defects.length > 0) return reject(run, defects);
    return run.edits > 0 ? stall(run, { kind: 'no_plan' }) : step(run);
  }
  if (!hasBegun(run) && !run.plan.excuse) {
    if (written?.packet) return reject(run, [...defects, { kind: 'nothing_changed' }]);
    return remind(run, 'reminders', 1, { kind: 'start_now' }) ?? stall(run, { kind: 'no_edit' });
  }
  if ((rest.length < FEWEST_ITEMS_WORTH_A_HANDOFF && run.handed_off_at === null) || keptPathOf(run) !== null)
    return plannerFinishes(run, event, rest.length === 0);
  return judgeTaskOne(run, [], at, [...defects, ...lengthDefects(run)]);
}
