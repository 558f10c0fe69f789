// The planner at work, up to the moment when it stops.
import { MAX_PACKET_CHARS, PLANNER_EDITS_AFTER_CHECK, PLANNER_TURN_BUDGET } from '../limits.ts';
import { readPlan, readPlanModePlan, type WrittenPlan } from '../plan/read.ts';
import type { Defect } from './causes.ts';
import { answer, instruct, notify, type Step, step } from './effects.ts';
import type { EventOf } from './events.ts';
import { inPlanning } from './fresh.ts';
import { folderFor, itemsOf, planFrom, withStates } from './items.ts';
import type { BlockedRun, Plan, PlanningRun, ReadyRun, RunCommon } from './run.ts';
import { handoffPoint } from './view.ts';

export const FEWEST_ITEMS_WORTH_A_HANDOFF = 2;

export function planIn(text: string, accepted = false): WrittenPlan | null {
  return (accepted ? readPlanModePlan : readPlan)(text.slice(0, MAX_PACKET_CHARS));
}

export function withPlan<R extends RunCommon>(run: R, written: WrittenPlan | null, text: string, cwd: string): R {
  if (!written?.items.length) return run;
  return withStates({
    ...run,
    plan: planFrom(written, text.slice(0, MAX_PACKET_CHARS), folderFor(written, cwd, run.files.root), run.plan),
  });
}

export const isWorthAHandoff = (plan: Plan | null): boolean =>
  itemsOf({ plan }).filter(({ ticked, state }) => !ticked && state !== 'skipped').length >=
  FEWEST_ITEMS_WORTH_A_HANDOFF;

export function lengthDefects(run: RunCommon): Defect[] {
  const [items, cap] = [itemsOf(run).length, run.config.max_todos];
  return items > cap ? [{ kind: 'too_many_items', items, cap }] : [];
}

export function revise(run: PlanningRun | ReadyRun | BlockedRun, { changes, at }: EventOf<'revise'>): Step {
  if (!changes.trim()) return step(run, answer({ kind: 'needs_changes' }));
  const revising = { ...inPlanning(run), revising: run.plan !== null, last_event_at: at };
  const hint =
    run.shifts.at(-1)?.route === 'manual-model' ? [notify({ kind: 'switch_back', model: run.planner.model })] : [];
  return step(revising, notify({ kind: 'back_to_planner' }), ...hint, instruct({ kind: 'revise', changes }));
}

export function plannerSaid(run: PlanningRun, { text, cwd, accepted }: EventOf<'said'>): PlanningRun {
  const next = withPlan(run, planIn(text, accepted), text, cwd);
  return next.plan === run.plan ? run : { ...next, revising: false };
}

function atEdit(run: PlanningRun): Step | null {
  const { plan } = run;
  if (!plan) return run.edits === 1 ? step(run, instruct({ kind: 'plan_first' })) : null;
  if (run.revising) return null;
  // A plan that is too long is sent back when the planner stops.
  if (handoffPoint(run) !== 'first-edit' || !isWorthAHandoff(plan) || lengthDefects(run).length > 0) return null;
  return step({ ...run, stop_requested: true }, { type: 'stop_planner' });
}

/** A plan that comes after the first edit, if only by a moment, finds that edit made. */
export function plannerCalled(before: PlanningRun, written: WrittenPlan, cwd: string): Step {
  const run = { ...withPlan(before, written, '', cwd), revising: false };
  return (run.edits > 0 && !before.revising && !run.stop_requested && atEdit(run)) || step(run);
}

/** `edited` is whether the call changed a project file. */
export function plannerUsedTool(before: PlanningRun, { shell }: EventOf<'tool_finished'>, edited: boolean): Step {
  if (before.stop_requested) return step(before);
  const edits = before.edits + Number(edited);
  const edits_at_first_check =
    before.edits_at_first_check ?? (edits > 0 && !edited && shell?.status === 'passed' ? edits : null);
  const run = { ...before, edits, edits_at_first_check };
  const reaction = edited ? atEdit(run) : null;
  if (reaction) return reaction;
  const overworks =
    run.requests > PLANNER_TURN_BUDGET || edits - (edits_at_first_check ?? edits) >= PLANNER_EDITS_AFTER_CHECK;
  return overworks && !run.nudged ? step({ ...run, nudged: true }, instruct({ kind: 'wrap_up' })) : step(run);
}
