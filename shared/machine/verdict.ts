// Once the checks have passed and the changed files have been read, this asks for a review or decides the run's result.

import { filesNamedIn } from '../plan/named-files.ts';
import { checksFor, judge, lacksChange, seesAllFiles } from './checking.ts';
import type { Step, Summary } from './effects.ts';
import { instruct, notify, step } from './effects.ts';
import { afterShift, finish, summaryOf } from './ending.ts';
import type { EventOf, LineCount } from './events.ts';
import { examine } from './gate.ts';
import { isUntouched, itemsOf, withItems } from './items.ts';
import { keptPathsChanged } from './kept-paths.ts';
import type { CheckOutcome, Item } from './ledger.ts';
import { ownChanges } from './ownership.ts';
import type { Doubt } from './reasons.ts';
import type { Check } from './results.ts';
import { checksOfItem, flawOf, isFlaky, resultsOf, verdictOn } from './results.ts';
import { hasExecutorsWork, isAccepted, warningsOfReview, whyNoReview, withReview } from './review.ts';
import type { ActiveRun, CheckingRun } from './run.ts';
import { inDue, inWorking } from './run.ts';
import { launchOf } from './shift.ts';
import { allShifts } from './view.ts';

const commandsOf = (checks: Check[]): string[] => [...new Set(checks.map(({ command }) => command))];
const itemsKept = (run: ActiveRun): Item[] => itemsOf(run).filter(({ state }) => state !== 'skipped');

/** What looks wrong with the changes. Patterns find these, and so they flag honest work too. */
function warningsOfChanges(run: ActiveRun, { weakened: files, sinceHandoff }: EventOf<'inspected'>): Doubt[] {
  if (run.handed_off_at === null) return [];
  const items = itemsOf(run)
    .filter((item) => seesAllFiles(run.files) && !item.manual && isUntouched(run, item))
    .map(({ number, text }) => ({ number, files: filesNamedIn(text) }));
  const paths = keptPathsChanged(run, sinceHandoff);
  return [
    ...(paths.length > 0 ? [{ kind: 'kept_paths', paths } as const] : []),
    ...(files.length > 0 ? [{ kind: 'weakened', files } as const] : []),
    ...(items.length > 0 ? [{ kind: 'untouched', items } as const] : []),
  ];
}

/** A flaky check proves nothing, so its item needs another sign of having been done: a tick, or a changed file. */
function warningsOfFlakyChecks(run: ActiveRun): Doubt[] {
  const seemsDone = (item: Item): boolean =>
    item.ticked || (filesNamedIn(item.text).length > 0 && !isUntouched(run, item));
  const flaky = itemsKept(run).flatMap((item) =>
    checksOfItem(run, item).filter((check) => isFlaky(run, check) && !seemsDone(item)),
  );
  return commandsOf(flaky).map((command) => ({ kind: 'flaky', command }));
}

function warningsOfRun(run: ActiveRun, checks: Check[]): Doubt[] {
  const { files, config } = run;
  const facts = {
    no_check: checks.length === 0,
    no_change: lacksChange(run) && run.shift.role !== 'finisher',
    no_git: files.git_missing,
    inexact: !files.exact && !files.git_missing,
    snapshot_lost: files.lost,
  };
  return [
    ...run.doubts.filter(({ kind }) => kind !== 'check_corrected' || config.checks.length === 0),
    ...warningsOfFlakyChecks(run),
    ...Object.entries(facts).flatMap(([kind, holds]) => (holds ? [{ kind } as Doubt] : [])),
    ...(files.unsaved.length > 0 ? [{ kind: 'unsaved', paths: files.unsaved } as const] : []),
  ];
}

/** Whether a warning only asks a question that the reviewer, who was shown it, has answered by accepting the work. */
function isClearedByAcceptance(run: ActiveRun, { kind }: Doubt): boolean {
  if (kind === 'no_change') return ownChanges(run.files).length > 0;
  return ['kept_paths', 'weakened', 'untouched', 'skip_unasked', 'flaky'].includes(kind);
}

/** Marks each item whose checks have passed as done, whether or not its files were seen to change. */
function withProvenItems(run: ActiveRun, checks: Check[]): ActiveRun {
  if (checks.length === 0) return run;
  const hasPassed = (item: Item): boolean =>
    !item.waived && checksOfItem(run, item).every((check) => verdictOn(run, check) === 'passed');
  return withItems(run, (item) => (item.state === 'open' && hasPassed(item) ? { ...item, state: 'passed' } : item));
}

function outcomesOf(run: ActiveRun, checks: Check[]): CheckOutcome[] {
  const waived = itemsKept(run).flatMap((item) => (item.waived ? checksOfItem(run, { ...item, waived: false }) : []));
  const outcomeOf = (check: Check): CheckOutcome['outcome'] => {
    if (waived.includes(check)) return 'waived';
    const verdict = verdictOn(run, check);
    if (verdict === 'passed' && !flawOf(run, check)) return isFlaky(run, check) ? 'flaky' : 'passed';
    return verdict === 'failed' ? 'failed' : 'unproven';
  };
  return [...checks, ...waived]
    .filter((check, at, all) => all.findIndex(({ command }) => command === check.command) === at)
    .map((check) => ({
      command: check.command,
      outcome: outcomeOf(check),
      failedBefore: resultsOf(run, check).some(({ failed_before }) => failed_before),
    }));
}

function reviewOf(run: ActiveRun): Summary['review'] {
  const { verdict } = run.review;
  if (verdict?.kind === 'accepted' && isAccepted(run)) return { by: verdict.by };
  const lacking = whyNoReview(run);
  return lacking && lacking.kind !== 'planner_finished' ? { lacking } : null;
}

function summarise(run: ActiveRun, checks: Check[], warnings: Doubt[], files: LineCount[]): Summary {
  const isPlanners = allShifts(run).findLast(({ role }) => role !== 'reviewer')?.role === 'finisher';
  const wasHandedOff = !isPlanners || hasExecutorsWork(run);
  const summary: Summary = {
    ...summaryOf(run, isPlanners ? 'finished_by_planner' : 'complete', files),
    wasHandedOff,
  };
  // A job that the planner did alone, with no check to pass, is called neither verified nor unverified.
  if (!wasHandedOff && checks.length === 0) return summary;
  const outcomes = outcomesOf(run, checks);
  const having = (...wanted: string[]): string[] =>
    outcomes.flatMap(({ command, outcome }) => (wanted.includes(outcome) ? command : []));
  const review = reviewOf(run);
  return {
    ...summary,
    evidence: warnings.length > 0 ? 'unverified' : 'verified',
    doubts: warnings,
    passed: having('passed', 'flaky'),
    flaky: having('flaky'),
    checks: outcomes,
    untested: itemsKept(run).flatMap(({ number, commands, manual }) => (commands.length > 0 || manual ? [] : number)),
    named: review && 'by' in review ? (run.review.left_out?.named ?? []) : [],
    review,
  };
}

export function inspected(before: CheckingRun, event: EventOf<'inspected'>): Step {
  const { at } = event;
  const run = inWorking(before);
  const checks = checksFor(run);
  const finding = examine(run, checks);
  // Another hook may have changed the record while the files were being read.
  if (finding.kind !== 'passed') return before.provisional ? step(run) : judge(run, at);

  // The executor is told once of each warning that it could still put right.
  const ofChanges = warningsOfChanges(run, event);
  const flaws = finding.doubts.filter(({ kind }) => kind === 'no_test' || kind === 'hidden_status');
  const untold = [...ofChanges, ...flaws].filter(({ kind }) => !run.warned.includes(kind));
  if (untold.length > 0 && run.shift.role === 'executor' && run.work.state !== 'gone')
    return step(
      { ...run, warned: [...run.warned, ...untold.map(({ kind }) => kind)] },
      instruct({ kind: 'doubts', doubts: untold }),
    );
  if (before.provisional) return step(run);

  const found = [...ofChanges, ...finding.doubts, ...warningsOfRun(run, checks)];
  if (!isAccepted(run) && whyNoReview(run) === null) {
    const done = afterShift(withReview(run, { doubts: found }), { kind: 'done' }, at);
    return step(inDue(done, { role: 'reviewer', words: null }), notify({ kind: 'reviewing' }));
  }
  const standing = found.filter((warning) => !isAccepted(run) || !isClearedByAcceptance(run, warning));
  const warnings = [...warningsOfReview(run, event.reviewerCostsMore), ...standing];
  const proven = withProvenItems(run, checks);
  const summary = summarise(proven, checks, warnings, event.files);
  // No planner speaks after a subagent that the adapter started, so the result passes its report on.
  return finish(proven, launchOf(run.shift)?.kind === 'direct' ? { ...summary, report: run.last_words } : summary);
}
