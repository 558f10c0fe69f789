// What follows when a shift's model says that it is done, or that it cannot go on.
import { MAX_REMINDERS } from '../limits.ts';
import type { Failure } from './causes.ts';
import { instruct, type Prompt, type Step, step } from './effects.ts';
import { endShift } from './ending.ts';
import { asking, examine, type Finding, linesFor, withGate } from './gate.ts';
import { allTouched, itemsLeft, itemsOf, withStates } from './items.ts';
import { handBack, hasRescueBudget, isRescuable, othersAreLeft, rescueOrEnd } from './rescue.ts';
import { allChecks, type Check, checksOfItem, planChecks, verdictOn } from './results.ts';
import type { ActiveRun } from './run.ts';
import { handoffPoint } from './view.ts';

/** Tells the model, unless it has been told often enough or can no longer hear. */
export function remind(run: ActiveRun, count: 'reminders' | 'failures', cap: number, prompt: Prompt): Step | null {
  const { gate } = run;
  return gate.deaf || gate[count] >= cap ? null : step(withGate(run, { [count]: gate[count] + 1 }), instruct(prompt));
}

/** A rescuer answers for its item alone. The plan's checks gate a planner's own work only beside the user's. */
export function checksFor(run: ActiveRun): Check[] {
  const { role, item } = run.shift;
  if (role === 'finisher' && run.config.checks.length === 0) return [];
  if (role !== 'rescuer' || !othersAreLeft(run)) return allChecks(run);
  return itemsOf(run).flatMap((each) =>
    each.number === item && each.state !== 'skipped' ? checksOfItem(run, each) : [],
  );
}

/** A first edit can be a batch that does the whole job, and leaves the executor only the checks. */
const plannerMayHaveDoneAll = (run: ActiveRun): boolean =>
  handoffPoint(run) === 'first-edit' &&
  run.plan !== null &&
  allTouched(
    run,
    itemsOf(run).filter(({ state }) => state !== 'skipped'),
  );

export const lacksChange = ({ files, handed_off_at }: ActiveRun): boolean =>
  handed_off_at !== null && !files.changed_since_handoff;

const wasAllSkipped = (run: ActiveRun): boolean =>
  itemsOf(run).some(({ state }) => state === 'skipped') &&
  itemsOf(run).every(({ state, ticked }) => state === 'skipped' || ticked);

const owesChange = (run: ActiveRun): boolean =>
  run.shift.role === 'executor' &&
  run.files.fault === null &&
  lacksChange(run) &&
  !plannerMayHaveDoneAll(run) &&
  !wasAllSkipped(run);

function failed(run: ActiveRun, failures: Failure[], at: number): Step {
  const { role, item } = run.shift;
  const isRescuer = role === 'rescuer' && item !== null;
  if (isRescuer && itemsOf(run).some(({ number, state }) => number === item && state === 'passed'))
    return handBack(run, at);
  const reminder =
    !isRescuer || hasRescueBudget(run)
      ? remind(run, 'failures', MAX_REMINDERS, { kind: 'checks_failed', failures })
      : null;
  if (reminder) return reminder;
  if (isRescuer) return endShift(run, { kind: 'rescue_failed', item, text: null }, at);
  return rescueOrEnd(run, { kind: 'checks_failed', failures }, at);
}

function atFault(run: ActiveRun, { failures, missing }: Finding & { kind: 'faults' }, at: number): Step {
  if (failures.length > 0) return failed(run, failures, at);
  const asked = asking(run, missing);
  if (asked) return step(asked, instruct({ kind: 'run_checks', lines: linesFor(run, missing) }));
  return endShift(run, { kind: 'checks_not_run', commands: missing.map(({ command }) => command) }, at);
}

/** A check that a model was asked for and did not run has most likely been refused, where the host does not say so. */
function seemsBarred(run: ActiveRun): boolean {
  const verdicts = planChecks(run).map((check) => verdictOn(run, check));
  const wasAsked = run.gate.asked?.includes(run.files.tree) ?? false;
  return wasAsked && verdicts.includes('missing') && !verdicts.includes('failed');
}

/** Where the host can, it first finds out which item is the first that does not pass. */
function gaveUp(run: ActiveRun, text: string, at: number): Step {
  const { role, item } = run.shift;
  if (role === 'rescuer' && item !== null) return endShift(run, { kind: 'rescue_failed', item, text }, at);
  const refused = allChecks(run).find((check) => verdictOn(run, check) === 'refused');
  if (refused) return endShift(run, { kind: 'check_refused', command: refused.command }, at);
  if (seemsBarred(run)) return endShift(run, { kind: 'gave_up', text }, at);
  const [first] = itemsLeft(run).filter(({ state }) => state !== 'by_hand');
  const finding = first && run.gate.runner && isRescuable(run) ? examine(run, checksOfItem(run, first), at) : null;
  return finding?.kind === 'running' ? finding.step : rescueOrEnd(run, { kind: 'gave_up', text }, at);
}

/** The gate. It is entered at a stop, and again after each check that the host runs for it. */
export function judge(before: ActiveRun, at: number): Step {
  const run = withStates(before);
  const { claim } = run.gate;
  if (claim === null) return step(run);
  if (claim !== 'complete') return gaveUp(run, claim.gave_up, at);
  if (owesChange(run))
    return remind(run, 'reminders', MAX_REMINDERS, { kind: 'no_change' }) ?? endShift(run, { kind: 'no_change' }, at);

  const finding = examine(run, checksFor(run), at);
  if (finding.kind === 'running') return finding.step;
  if (finding.kind === 'barred') return endShift(run, finding.reason, at);
  if (finding.kind === 'faults') return atFault(run, finding, at);
  if (run.shift.role === 'rescuer' && othersAreLeft(run)) return handBack(run, at);
  return step(run, { type: 'inspect', commands: allChecks(run).map(({ command }) => command) });
}
