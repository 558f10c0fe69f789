// What a planner's stop leads to: a checkpoint, a handoff, more work for it, or a word to the user.
import { bareCheck } from '../checks/calls.ts';
import { MAX_PACKET_CHARS, MAX_PACKET_REJECTIONS } from '../limits.ts';
import { readMarkers } from '../plan/markers.ts';
import { readExcuse, type WrittenPlan } from '../plan/read.ts';
import type { Defect, Reason } from './causes.ts';
import { judge } from './completion.ts';
import { adding, instruct, notify, type Step, step } from './effects.ts';
import type { EventOf, Moment } from './events.ts';
import { changedPaths } from './files.ts';
import { dueFor, FRESH_WORK } from './fresh.ts';
import { atStop, awaitsOwnJob, awaitsOwnResult, examine, linesFor, withGate } from './gate.ts';
import { allTouched, itemsLeft, itemsOf, withItems, withStates } from './items.ts';
import { FEWEST_ITEMS_WORTH_A_HANDOFF, lengthDefects, planIn, withPlan } from './planning.ts';
import { checksOfItem } from './results.ts';
import { commonOf, isActive, type PlanningRun, type ReadyRun, type RunCommon } from './run.ts';
import { begun, startPlanner } from './starting.ts';

const stall = (run: PlanningRun, reason: Reason): Step =>
  step({ ...run, stalled: reason }, notify({ kind: 'stalled', reason }));

export function inReady(run: RunCommon, goesOn: boolean): ReadyRun {
  const { model, effort } = run.executor;
  const due = goesOn ? dueFor('executor', { executor: { model, effort } }) : null;
  return { ...commonOf(run), ...FRESH_WORK, phase: 'ready', due, announced: !goesOn, heard: null, replanned: false };
}

function reject(run: PlanningRun, defects: Defect[]): Step {
  if (run.rejections >= MAX_PACKET_REJECTIONS || run.gate.deaf) return stall(run, { kind: 'plan_rejected', defects });
  return step({ ...run, rejections: run.rejections + 1 }, instruct({ kind: 'rejected', defects }));
}

/** A whole packet is held to its format. */
function packetDefects({ packet, items }: WrittenPlan, message: string): Defect[] {
  if (!packet) return [];
  if (message.length > MAX_PACKET_CHARS) return [{ kind: 'too_long', characters: message.length }];
  const ofItems = items.flatMap(({ number: item, check, commands }): Defect[] => {
    if (!check) return [{ kind: 'no_check', item }];
    return commands.some((command) => bareCheck(command) !== command) ? [{ kind: 'hidden_status', item }] : [];
  });
  return [...packet.defects, ...(items.length === 0 ? [{ kind: 'no_items' } as const] : ofItems)];
}

function plannerFinishes(run: PlanningRun, moment: Moment, isDone: boolean): Step {
  const started = startPlanner(run, dueFor('finisher'), moment);
  if (!isDone || !isActive(started.run)) return adding(started, notify({ kind: 'planner_finishes' }));
  const { runner, shell, cwd, deaf } = run.gate;
  return judge(withGate(begun(started.run, moment.at), { runner, shell, cwd, deaf, claim: 'complete' }), moment.at);
}

/** Task 1 has to pass on the files as they are. `defects` are those found already, to be sent back in one go. */
export function judgeTaskOne(run: PlanningRun, at: number, defects: Defect[] = []): Step {
  const [first] = itemsOf(run);
  const checks = first && !run.plan?.excuse ? checksOfItem(run, first) : [];
  const finding = examine(defects.length > 0 ? withGate(run, { runner: null }) : run, checks, at);
  if (finding.kind === 'running') return finding.step;
  if (finding.kind === 'barred') return barred(run, finding.reason);
  if (finding.kind === 'faults') {
    const missing = run.gate.runner && defects.length > 0 ? [] : linesFor(run, finding.missing);
    return reject(run, [
      ...defects,
      ...finding.failures.map((failure): Defect => ({ kind: 'check_failed', failure })),
      ...missing.map((line): Defect => ({ kind: 'check_not_run', line })),
    ]);
  }
  if (defects.length > 0) return reject(run, defects);
  const done = withStates(withItems(run, (item, index) => (index === 0 ? { ...item, ticked: true } : item)));
  return step(inReady(done, run.config.fast), { type: 'announce_checkpoint' });
}

/** No model can get past it, so the user has to. */
export function barred(run: PlanningRun, reason: Reason): Step {
  const blocked = { ...commonOf(run), ...FRESH_WORK, phase: 'blocked', reason, due: null, halted: false } as const;
  return step(blocked, notify({ kind: 'incomplete', role: 'executor', reason, goesOn: false }));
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
  const { message, cwd, at } = event;
  const written = planIn(message);
  const { end } = readMarkers(message);
  const run = withExcuse(withPlan(atStop({ ...before, stalled: null }, event), written, message, cwd), message);
  if (end?.kind === 'question') return stall(run, { kind: 'question', text: end.text });
  if (event.planMode) return step(run);

  const rest = itemsLeft(run).filter((item) => item !== itemsOf(run)[0]);
  const saysDone = end?.kind === 'complete' && !written?.packet && allTouched(run, rest);
  if (saysDone) return plannerFinishes(run, event, true);
  if (run.stop_requested) {
    const ready = inReady(run, run.config.fast);
    return ready.due ? step(ready) : step(ready, { type: 'announce_checkpoint' });
  }
  const awaits = run.plan && hasBegun(run) ? awaitsOwnResult : awaitsOwnJob;
  if (!end && awaits(run, event)) return step(withGate(run, { waiting: true }));
  if (end?.kind === 'incomplete') return stall(run, { kind: 'gave_up', text: end.reason });

  const defects = written ? packetDefects(written, message) : [];
  if (!run.plan) {
    if (defects.length > 0) return reject(run, defects);
    return run.edits > 0 ? stall(run, { kind: 'no_plan' }) : step(run);
  }
  if (!hasBegun(run) && !run.plan.excuse) {
    if (written?.packet) return reject(run, [...defects, { kind: 'nothing_changed' }]);
    return run.prodded
      ? stall(run, { kind: 'no_edit' })
      : step({ ...run, prodded: true }, instruct({ kind: 'start_now' }));
  }
  if (rest.length < FEWEST_ITEMS_WORTH_A_HANDOFF && run.handed_off_at === null)
    return plannerFinishes(run, event, rest.length === 0);
  return judgeTaskOne(run, at, [...defects, ...lengthDefects(run)]);
}
