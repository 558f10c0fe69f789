// What follows when a shift's model says that it is done, or that it cannot go on.

import { digest } from '../checks/digest.ts';
import { MAX_ASKS, MAX_REMINDERS, RESCUE_REQUESTS } from '../limits.ts';
import type { Step } from './effects.ts';
import { instruct, step } from './effects.ts';
import { afterShift, endShift } from './ending.ts';
import type { EventOf } from './events.ts';
import { examine, linesFor, patienceUnder } from './gate.ts';
import { allTouched, itemsLeft, itemsOf, withStates } from './items.ts';
import { barred, judgeTaskOne } from './planning.ts';
import type { Failure, Reason } from './reasons.ts';
import { handBack, isMended, isRescuable, othersAreLeft, rescue, rescueOrEnd } from './rescue.ts';
import type { Check } from './results.ts';
import { allChecks, checksOfItem, keyOf, planChecks, verdictOn, withResults } from './results.ts';
import { reworkOfTheseFiles } from './review.ts';
import type { ActiveRun, CheckingRun, Round, Run, RunCommon, WorkingRun } from './run.ts';
import { inDue, inWorking, isActive, withSetback, withWork } from './run.ts';
import { isExecutor, NEW_ATTEMPT } from './shift.ts';
import { handoffPoint, pendingCheck } from './view.ts';
import { remind } from './working.ts';

/** A rescuer answers for its item alone. The plan's checks gate a planner's own work only beside the user's. */
export function checksFor(run: ActiveRun): Check[] {
  const { shift } = run;
  if (shift.role === 'finisher' && !shift.on_trial && run.config.checks.length === 0) return [];
  if (shift.role !== 'rescuer' || !othersAreLeft(run, shift.item)) return allChecks(run);
  return planChecks(run).filter(({ item }) => item === shift.item);
}

export const lacksChange = ({ files, handed_off_at }: RunCommon): boolean =>
  handed_off_at !== null && !files.changed_since_handoff;

function owesChange(run: ActiveRun): boolean {
  if (!isExecutor(run.shift) || run.files.fault !== null || !lacksChange(run)) return false;
  const inPlay = itemsOf(run).filter(({ state }) => state !== 'skipped');
  // A first edit can be a batch that does the whole job, and leaves the executor only the checks.
  const plannerMayHaveDoneAll = handoffPoint(run) === 'first-edit' && run.plan !== null && allTouched(run, inPlay);
  const wasAllSkipped = inPlay.length < itemsOf(run).length && inPlay.every(({ ticked }) => ticked);
  return !plannerMayHaveDoneAll && !wasAllSkipped;
}

function failed(before: WorkingRun, failures: Failure[], at: number): Step {
  const { shift, work } = before;
  const reason: Reason = { kind: 'checks_failed', failures };
  if (shift.role === 'finisher' && shift.on_trial)
    return step(inDue(afterShift(before, reason, at), { ...NEW_ATTEMPT, words: shift.words }), {
      type: 'prepare',
      executor: before.executor,
    });
  const run = isExecutor(shift) ? withSetback(before, at) : before;
  const reminder = remind(run, 'failures', MAX_REMINDERS, { kind: 'checks_failed', failures });
  // Only the planner may correct a check.
  const unstarted: Reason = { kind: 'checks_failed', failures: failures.filter(({ cannot_start }) => cannot_start) };
  if (shift.role !== 'rescuer') return rescue(run, unstarted, at) ?? reminder ?? rescueOrEnd(run, reason, at);
  if (isMended(run, shift.item)) return handBack(run, shift.item, at);
  return (
    (work.requests < RESCUE_REQUESTS && reminder) ||
    endShift(run, { kind: 'rescue_failed', item: shift.item, text: null }, at)
  );
}

/** Where the host cannot run them, the model is asked for the checks, but only once for the same files. */
function unproven(run: WorkingRun, missing: Check[], at: number): Step {
  const { asked, state } = run.work;
  const ask = `${run.files.tree} ${digest(JSON.stringify(missing.map(keyOf)))}`;
  if (state === 'gone' || run.shell.runner || asked.length >= MAX_ASKS || ask === asked.at(-1))
    return endShift(run, { kind: 'checks_not_run', commands: missing.map(({ command }) => command) }, at);
  return step(
    withWork(run, { asked: [...asked, ask] }),
    instruct({ kind: 'run_checks', lines: linesFor(run, missing) }),
  );
}

/** A check that a model was asked for and did not run has most likely been refused, where the host does not say so. */
function seemsBarred(run: ActiveRun): boolean {
  const verdicts = planChecks(run).map((check) => verdictOn(run, check));
  const wasAsked = run.work.asked.at(-1)?.startsWith(`${run.files.tree} `) ?? false;
  return wasAsked && verdicts.includes('missing') && !verdicts.includes('failed');
}

const checking = (run: WorkingRun, gave_up: string | null, round: Round): CheckingRun => ({
  ...run,
  phase: 'checking',
  gave_up,
  round,
});

/** Where the host can, it first finds out which item is the first that does not pass. */
function gaveUp(run: WorkingRun, text: string, ran: string[], at: number): Step {
  if (run.shift.role === 'rescuer') return endShift(run, { kind: 'rescue_failed', item: run.shift.item, text }, at);
  const refused = allChecks(run).find((check) => verdictOn(run, check) === 'refused');
  if (refused) return endShift(run, { kind: 'check_refused', command: refused.command }, at);
  if (seemsBarred(run)) return endShift(run, { kind: 'gave_up', text }, at);
  const [first] = itemsLeft(run).filter(({ state }) => state !== 'by_hand');
  const finding = first && isRescuable(run) ? examine(run, checksOfItem(run, first), ran, at) : null;
  if (finding?.kind === 'running') return step(checking(run, text, finding.round), finding.effect);
  return rescueOrEnd(run, { kind: 'gave_up', text }, at);
}

/** Entered at a stop, and again after each check that the host runs. With no reason for giving up, the model says that it is done. */
export function judge(before: ActiveRun, gave_up: string | null, ran: string[], at: number): Step {
  const run = withWork(inWorking(withStates(before)), { has_claimed: gave_up === null });
  const { shift } = run;
  if (gave_up !== null) return gaveUp(run, gave_up, ran, at);
  if (owesChange(run))
    return remind(run, 'reminders', MAX_REMINDERS, { kind: 'no_change' }) ?? endShift(run, { kind: 'no_change' }, at);
  const hasIgnoredRework = isExecutor(shift) && reworkOfTheseFiles(run) !== null;
  const reminder = hasIgnoredRework && remind(run, 'reminders', 1, { kind: 'not_reworked' });
  if (reminder) return reminder;

  const finding = examine(run, checksFor(run), ran, at);
  if (finding.kind === 'running') return step(checking(run, null, finding.round), finding.effect);
  if (finding.kind === 'barred') return endShift(run, finding.reason, at);
  if (finding.kind === 'faults')
    return finding.failures.length > 0 ? failed(run, finding.failures, at) : unproven(run, finding.missing, at);
  if (shift.role === 'rescuer' && othersAreLeft(run, shift.item)) return handBack(run, shift.item, at);
  return step(checking(run, null, { ran, pending: null }), {
    type: 'inspect',
    commands: allChecks(run).map(({ command }) => command),
  });
}

function judgeAgain(run: Run, at: number): Step {
  if (run.phase === 'planning' && run.stage.kind === 'checking') return judgeTaskOne(run, run.stage.round.ran, at);
  return run.phase === 'checking' ? judge(run, run.gave_up, run.round.ran, at) : step(run);
}

function withPending(run: Run, pending: Round['pending']): Run {
  if (run.phase === 'planning' && run.stage.kind === 'checking')
    return { ...run, stage: { ...run.stage, round: { ...run.stage.round, pending } } };
  return run.phase === 'checking' ? { ...run, round: { ...run.round, pending } } : run;
}

function timedOut(run: Run, command: string, at: number): Step {
  const reason = { kind: 'check_timeout', command } as const;
  if (run.phase === 'planning') return barred(run, reason);
  return isActive(run) ? endShift(run, reason, at) : step(run);
}

/** A check in the background is awaited for as long as it keeps printing, until its deadline. */
function stillRunning(run: Run, pending: NonNullable<Round['pending']>, quietMs: number, at: number): Step {
  const allowed = patienceUnder(run.shell.runner?.timeout_ms ?? 0).quietMs;
  const until = Math.min(pending.deadline, at + allowed - quietMs);
  return pending.job === null || until <= at
    ? timedOut(run, pending.command, at)
    : step(withPending(run, pending), { type: 'wake', at: until });
}

/** The result belongs to the pending check whatever the line has become, since another hook may have wrapped it. */
export function checkFinished(before: Run, event: EventOf<'check_finished'>): Step {
  const { status, job, cwd, quietMs = 0, at } = event;
  const pending = pendingCheck(before);
  if (!pending) return step(before);
  const run = { ...before, shell: { ...before.shell, cwd } };
  if (status !== 'running')
    return judgeAgain(
      withStates({ ...run, results: withResults(run, [keyOf(pending)], { ...event, ...pending, status }) }),
      at,
    );
  return stillRunning(run, { ...pending, job }, quietMs, at);
}

/** Until the next stop, the model is asked for the checks. */
export const checkWithheld = (run: Run, at: number): Step =>
  pendingCheck(run)?.job === null ? judgeAgain({ ...run, shell: { ...run.shell, runner: null } }, at) : step(run);

/** A check that the host moved to the background is awaited, but not for ever. */
export function overdue(run: Run, at: number): Step {
  const pending = pendingCheck(run);
  return pending?.job && at >= pending.deadline ? timedOut(run, pending.command, at) : step(run);
}
