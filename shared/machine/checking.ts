// What follows when a model says that it is done, or that it cannot go on.

import { MAX_REMINDERS, RESCUE_REQUESTS } from '../limits.ts';
import type { Step } from './effects.ts';
import { step } from './effects.ts';
import { afterShift, endShift, finishWithReport } from './ending.ts';
import { askForChecks, examine, haveHostRun, wasAskedFor } from './gate.ts';
import { allTouched, itemsLeft, itemsOf, withStates } from './items.ts';
import { remind } from './observing.ts';
import type { Failure, Reason } from './reasons.ts';
import { handBack, isMended, isRescuable, othersAreLeft, rescue, rescueOrEnd } from './rescue.ts';
import type { Check } from './results.ts';
import { allChecks, checksOfItem, planChecks, verdictOn } from './results.ts';
import { reworkOfTheseFiles } from './review.ts';
import type { ActiveRun, RunCommon, WorkingRun } from './run.ts';
import { inDue, inWorking, withSetback, withWork } from './run.ts';
import { isExecutor, NEW_ATTEMPT } from './shift.ts';
import { handoffPoint } from './view.ts';

/**
 * The checks that this model's work has to pass. A rescue answers for its item alone. A job that never left the planner
 * is checked only if the user has given checks of their own.
 */
export function checksFor(run: ActiveRun): Check[] {
  const { shift } = run;
  const isPlannersAlone = shift.role === 'finisher' && !shift.on_trial && run.handed_off_at === null;
  if (isPlannersAlone && run.config.checks.length === 0) return [];
  if (shift.role !== 'rescuer' || !othersAreLeft(run, shift.item)) return allChecks(run);
  return planChecks(run).filter(({ item }) => item === shift.item);
}

/** Without git, or past the limit of files, a command's changes can go unseen. */
export const seesAllFiles = (files: RunCommon['files']): boolean =>
  files.fault === null && !files.git_missing && files.exact;

/** Whether it is certain that no file has changed since the handoff. */
export const lacksChange = ({ files, handed_off_at }: RunCommon): boolean =>
  handed_off_at !== null && !files.changed_since_handoff && seesAllFiles(files);

/** Whether the executor says that it is done, and yet has changed nothing where there was work to do. */
function owesChange(run: ActiveRun): boolean {
  if (!isExecutor(run.shift) || !lacksChange(run)) return false;
  const inPlay = itemsOf(run).filter(({ state }) => state !== 'skipped');
  // A first edit can be a batch that does the whole job, and leaves the executor only the checks.
  const plannerMayHaveDoneAll = handoffPoint(run) === 'first-edit' && run.plan !== null && allTouched(run, inPlay);
  const wasAllSkipped = inPlay.length < itemsOf(run).length && inPlay.every(({ ticked }) => ticked);
  return !plannerMayHaveDoneAll && !wasAllSkipped;
}

/** A failed check goes back to the model twice, and then to a rescue. */
function onChecksFailed(before: WorkingRun, failures: Failure[], at: number): Step {
  const { shift, work } = before;
  const reason: Reason = { kind: 'checks_failed', failures };
  if (shift.role === 'finisher' && shift.on_trial)
    return step(inDue(afterShift(before, reason, at), { ...NEW_ATTEMPT, words: shift.words }));
  const run = isExecutor(shift) ? withSetback(before, at) : before;
  const reminder = remind(run, 'failures', MAX_REMINDERS, { kind: 'checks_failed', failures });
  // Only the planner may correct a check, so one that cannot start goes to it at once.
  const unstarted: Reason = { kind: 'checks_failed', failures: failures.filter(({ cannot_start }) => cannot_start) };
  if (shift.role !== 'rescuer') return rescue(run, unstarted, at) ?? reminder ?? rescueOrEnd(run, reason, at);
  if (isMended(run, shift.item)) return handBack(run, shift.item, at);
  return (
    (work.requests < RESCUE_REQUESTS && reminder) ||
    endShift(run, { kind: 'rescue_failed', item: shift.item, text: null }, at)
  );
}

/** A check that was asked for and never ran has most likely been refused, by a host that does not say so. */
function seemsRefused(run: WorkingRun): boolean {
  const checks = planChecks(run);
  const neverRan = checks.some((check) => wasAskedFor(run, check) && verdictOn(run, check) === 'missing');
  return neverRan && !checks.some((check) => verdictOn(run, check) === 'failed');
}

/** Where the host can, it first runs the first open item's check, so that a rescue starts at the right item. */
export function judgeGivingUp(before: WorkingRun, text: string, at: number): Step {
  const run = withWork(withStates(before), { has_claimed: false });
  if (run.shift.role === 'rescuer') return endShift(run, { kind: 'rescue_failed', item: run.shift.item, text }, at);
  const refused = allChecks(run).find((check) => verdictOn(run, check) === 'refused');
  if (refused) return endShift(run, { kind: 'check_refused', command: refused.command }, at);
  if (seemsRefused(run)) return endShift(run, { kind: 'gave_up', text }, at);
  const [first] = itemsLeft(run).filter(({ state }) => state !== 'by_hand');
  const firstChecks = first && isRescuable(run) ? checksOfItem(run, first) : [];
  return haveHostRun(run, firstChecks) ?? rescueOrEnd(run, { kind: 'gave_up', text }, at);
}

/** The model says that it is done. Once every check has passed on these files, the changed files are read. */
export function judge(before: ActiveRun, at: number): Step {
  const run = withWork(inWorking(withStates(before)), { has_claimed: true });
  const { shift } = run;
  if (run.routine && isExecutor(shift) && lacksChange(run)) return finishWithReport(run);
  if (owesChange(run))
    return remind(run, 'reminders', MAX_REMINDERS, { kind: 'no_change' }) ?? endShift(run, { kind: 'no_change' }, at);
  const hasIgnoredRework = isExecutor(shift) && reworkOfTheseFiles(run) !== null;
  const reminder = hasIgnoredRework && remind(run, 'reminders', 1, { kind: 'not_reworked' });
  if (reminder) return reminder;

  const checks = checksFor(run);
  const running = haveHostRun(run, checks);
  if (running) return running;
  const finding = examine(run, checks);
  if (finding.kind === 'barred') return endShift(run, finding.reason, at);
  if (finding.kind === 'faults') {
    const { failures, missing } = finding;
    if (failures.length > 0) return onChecksFailed(run, failures, at);
    const commands = missing.map(({ command }) => command);
    const checks_asked_at = run.checks_asked_at ?? (isExecutor(shift) ? at : null);
    return (
      askForChecks({ ...run, checks_asked_at }, missing) ?? endShift(run, { kind: 'checks_not_run', commands }, at)
    );
  }
  if (shift.role === 'rescuer' && othersAreLeft(run, shift.item)) return handBack(run, shift.item, at);
  return step({ ...run, phase: 'checking', provisional: false }, { type: 'inspect' });
}
