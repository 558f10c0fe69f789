// The way from `working` to `checking`: what follows when a model says that it is done, or that it cannot go on.
//
// The run stays in `working` while its checks run, and each new stop of the model is judged again. It goes to:
//   checking   once every check has passed on the files as they are (reviewing.ts goes on from there)
//   due        for a rescue when checks keep failing or the executor gives up, and for the executor after a rescue
//   waiting    if a check is refused or never run, or if no rescue is possible

import { MAX_REMINDERS, RESCUE_REQUESTS } from '../limits.ts';
import { type Step, step } from './effects.ts';
import { endAttempt, finishWithReport, recordEndedAttempt } from './ending.ts';
import { askForChecks, askHostToRun, examineChecks, wasAskedFor } from './facts/gate.ts';
import { allTouched, itemsLeft, itemsOf, withStates } from './facts/items.ts';
import { remindModel } from './facts/observing.ts';
import { allChecks, type Check, checksOfItem, planChecks, verdictOn } from './facts/results.ts';
import { reworkOfTheseFiles } from './facts/review.ts';
import { handoffPoint } from './facts/view.ts';
import { handBack, hasItemPassed, isRescuable, othersAreLeft, rescueOrEnd, startRescue } from './rescue.ts';
import { isExecutor, NEW_ATTEMPT } from './state/attempt.ts';
import type { Failure, Reason } from './state/reasons.ts';
import type { ActiveRun, RunCommon, WorkingRun } from './state/run.ts';
import { inDue, inWorking, withSetback, withWork } from './state/run.ts';

/**
 * The checks that this model's work has to pass. While other items are left, a rescuer needs only its own item's. A job
 * that never left the planner is checked only if the user has given checks of their own.
 */
export function checksFor(run: ActiveRun): Check[] {
  const { attempt } = run;
  const isPlannersAlone = attempt.role === 'finisher' && !attempt.on_trial && run.handed_off_at === null;
  if (isPlannersAlone && run.config.checks.length === 0) return [];
  if (attempt.role !== 'rescuer' || !othersAreLeft(run, attempt.item)) return allChecks(run);
  return planChecks(run).filter(({ item }) => item === attempt.item);
}

/** Whether the snapshots show every change. They may not without git, or past the limit of files. */
export const seesAllFiles = (files: RunCommon['files']): boolean =>
  files.fault === null && !files.git_missing && files.exact;

/** Whether it is certain that no file has changed since the handoff. */
export const lacksChange = ({ files, handed_off_at }: RunCommon): boolean =>
  handed_off_at !== null && !files.changed_since_handoff && seesAllFiles(files);

/** Whether the executor has changed nothing, although there was work for it to do. */
function owesChange(run: ActiveRun): boolean {
  if (!isExecutor(run.attempt) || !lacksChange(run)) return false;
  const inPlay = itemsOf(run).filter(({ state }) => state !== 'skipped');
  // A first edit can be a batch that does the whole job, and leaves the executor only the checks.
  const plannerMayHaveDoneAll = handoffPoint(run) === 'first-edit' && run.plan !== null && allTouched(run, inPlay);
  const wasAllSkipped = inPlay.length < itemsOf(run).length && inPlay.every(({ ticked }) => ticked);
  return !plannerMayHaveDoneAll && !wasAllSkipped;
}

/** Sends failed checks back to the model twice. After that an executor is rescued, and any other attempt ends. */
function onChecksFailed(before: WorkingRun, failures: Failure[], at: number): Step {
  const { attempt, work } = before;
  const reason: Reason = { kind: 'checks_failed', failures };
  if (attempt.role === 'finisher' && attempt.on_trial)
    return step(inDue(recordEndedAttempt(before, reason, at), { ...NEW_ATTEMPT, words: attempt.words }));
  const run = isExecutor(attempt) ? withSetback(before, at) : before;
  const reminder = remindModel(run, 'failures', MAX_REMINDERS, { kind: 'checks_failed', failures });
  // Only the planner may correct a check, so one that cannot start goes to it at once.
  const unstarted: Reason = { kind: 'checks_failed', failures: failures.filter(({ cannot_start }) => cannot_start) };
  if (attempt.role !== 'rescuer') return startRescue(run, unstarted, at) ?? reminder ?? rescueOrEnd(run, reason, at);
  if (hasItemPassed(run, attempt.item)) return handBack(run, attempt.item, at);
  if (reminder && work.requests < RESCUE_REQUESTS) return reminder;
  return endAttempt(run, { kind: 'rescue_failed', item: attempt.item, text: null }, at);
}

/** Whether a check was asked for and never ran. Most likely the host refused it, and did not say so. */
function seemsRefused(run: WorkingRun): boolean {
  const checks = planChecks(run);
  const neverRan = checks.some((check) => wasAskedFor(run, check) && verdictOn(run, check) === 'missing');
  return neverRan && !checks.some((check) => verdictOn(run, check) === 'failed');
}

/**
 * Handles a model that says that it cannot go on. Where the host runs checks, it first runs those of the first open
 * item, so that a rescue starts at the right item.
 */
export function judgeGivingUp(before: WorkingRun, text: string, at: number): Step {
  const run = withWork(withStates(before), { has_claimed: false });
  if (run.attempt.role === 'rescuer')
    return endAttempt(run, { kind: 'rescue_failed', item: run.attempt.item, text }, at);
  const refused = allChecks(run).find((check) => verdictOn(run, check) === 'refused');
  if (refused) return endAttempt(run, { kind: 'check_refused', command: refused.command }, at);
  if (seemsRefused(run)) return endAttempt(run, { kind: 'gave_up', text }, at);
  const [first] = itemsLeft(run).filter(({ state }) => state !== 'by_hand');
  const firstChecks = first && isRescuable(run) ? checksOfItem(run, first) : [];
  return askHostToRun(run, firstChecks) ?? rescueOrEnd(run, { kind: 'gave_up', text }, at);
}

/**
 * Handles a model that says that it is done. It asks for the checks that are missing, sends back those that have
 * failed, and enters `checking` once all have passed on the files as they are.
 */
export function judgeDoneClaim(before: ActiveRun, at: number): Step {
  const run = withWork(inWorking(withStates(before)), { has_claimed: true });
  const { attempt } = run;
  if (run.routine && isExecutor(attempt) && lacksChange(run)) return finishWithReport(run);
  if (owesChange(run))
    return (
      remindModel(run, 'reminders', MAX_REMINDERS, { kind: 'no_change' }) ?? endAttempt(run, { kind: 'no_change' }, at)
    );
  const hasIgnoredRework = isExecutor(attempt) && reworkOfTheseFiles(run) !== null;
  const reminder = hasIgnoredRework && remindModel(run, 'reminders', 1, { kind: 'not_reworked' });
  if (reminder) return reminder;

  const checks = checksFor(run);
  const running = askHostToRun(run, checks);
  if (running) return running;
  const finding = examineChecks(run, checks);
  if (finding.kind === 'barred') return endAttempt(run, finding.reason, at);
  if (finding.kind === 'faults') {
    const { failures, missing } = finding;
    if (failures.length > 0) return onChecksFailed(run, failures, at);
    const commands = missing.map(({ command }) => command);
    const checks_asked_at = run.checks_asked_at ?? (isExecutor(attempt) ? at : null);
    return (
      askForChecks({ ...run, checks_asked_at }, missing) ?? endAttempt(run, { kind: 'checks_not_run', commands }, at)
    );
  }
  if (attempt.role === 'rescuer' && othersAreLeft(run, attempt.item)) return handBack(run, attempt.item, at);
  return step({ ...run, phase: 'checking', provisional: false }, { type: 'inspect' });
}
