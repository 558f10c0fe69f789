// The `checking` phase and the review. A run is in `checking` once its checks have passed, while the runtime reads the
// changed files. From there `reviewOrFinish` takes it to:
//   working    if the executor has yet to hear of a warning that it could put right
//   due        for the review, if the planner has yet to accept these files
//   its end    otherwise, as verified if no warning stands
//
// The review is an attempt of the planner's in `working`. An acceptance leads through the checks to `checking` again. A
// request for rework makes the executor `due`, or has the run wait if there have been too many.

import { MAX_REWORKS } from '../limits.ts';
import { readVerdict } from '../plan/markers.ts';
import { filesNamedIn } from '../plan/named-files.ts';
import { checksFor, judgeDoneClaim, lacksChange, seesAllFiles } from './checking.ts';
import { instruct, notify, type Step, type Summary, step } from './effects.ts';
import { continueExecutor, endAttempt, finishRun, recordEndedAttempt, summaryOf } from './ending.ts';
import type { EventOf, LineCount } from './events.ts';
import { examineChecks } from './facts/gate.ts';
import { isUntouched, itemsOf, withItems } from './facts/items.ts';
import { keptPathsChanged } from './facts/kept-paths.ts';
import { remindModel } from './facts/observing.ts';
import { ownChanges } from './facts/ownership.ts';
import { type Check, checksOfItem, flawOf, isFlaky, latestResultOf, verdictOn } from './facts/results.ts';
import { hasExecutorsWork, isAccepted, warningsOfReview, whyNoReview, withReview } from './facts/review.ts';
import { allAttempts } from './facts/view.ts';
import { launchOf } from './state/attempt.ts';
import type { CheckOutcome, Item } from './state/job.ts';
import type { Warning } from './state/reasons.ts';
import { type ActiveRun, type CheckingRun, inDue, inWorking, type WorkingRun, withSetback } from './state/run.ts';

const commandsOf = (checks: Check[]): string[] => [...new Set(checks.map(({ command }) => command))];
const unskippedItems = (run: ActiveRun): Item[] => itemsOf(run).filter(({ state }) => state !== 'skipped');

/** Lists what seems wrong with the changes. These are found by patterns, so honest work can raise them too. */
function warningsOfChanges(run: ActiveRun, { weakened: files, sinceHandoff }: EventOf<'inspected'>): Warning[] {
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

/** Warns of each flaky check whose item shows no other sign of being done, such as a tick or a changed file. */
function warningsOfFlakyChecks(run: ActiveRun): Warning[] {
  const seemsDone = (item: Item): boolean =>
    item.ticked || (filesNamedIn(item.text).length > 0 && !isUntouched(run, item));
  const flaky = unskippedItems(run).flatMap((item) =>
    checksOfItem(run, item).filter((check) => isFlaky(run, check) && !seemsDone(item)),
  );
  return commandsOf(flaky).map((command) => ({ kind: 'flaky', command }));
}

function warningsOfRun(run: ActiveRun, checks: Check[]): Warning[] {
  const { files, config } = run;
  const facts = {
    no_check: checks.length === 0,
    no_change: lacksChange(run) && run.attempt.role !== 'finisher',
    no_git: files.git_missing,
    inexact: !files.exact && !files.git_missing,
    snapshot_lost: files.lost,
  };
  return [
    ...run.warnings.filter(({ kind }) => kind !== 'check_corrected' || config.checks.length === 0),
    ...warningsOfFlakyChecks(run),
    ...Object.entries(facts).flatMap(([kind, holds]) => (holds ? [{ kind } as Warning] : [])),
    ...(files.unsaved.length > 0 ? [{ kind: 'unsaved', paths: files.unsaved } as const] : []),
  ];
}

/** Whether the reviewer, who was shown this warning, settles it by accepting the work. */
function isClearedByAcceptance(run: ActiveRun, { kind }: Warning): boolean {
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
  const waived = unskippedItems(run).flatMap((item) =>
    item.waived ? checksOfItem(run, { ...item, waived: false }) : [],
  );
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
      failedBefore: !!latestResultOf(run, check)?.failed_before,
    }));
}

function reviewOf(run: ActiveRun): Summary['review'] {
  const { verdict } = run.review;
  if (verdict?.kind === 'accepted' && isAccepted(run)) return { by: verdict.by };
  const lacking = whyNoReview(run);
  return lacking && lacking.kind !== 'planner_finished' ? { lacking } : null;
}

function summarise(run: ActiveRun, checks: Check[], warnings: Warning[], files: LineCount[]): Summary {
  const isPlanners = allAttempts(run).findLast(({ role }) => role !== 'reviewer')?.role === 'finisher';
  const wasHandedOff = !isPlanners || hasExecutorsWork(run);
  const summary: Summary = {
    ...summaryOf(run, isPlanners ? 'finished_by_planner' : 'complete', files),
    wasHandedOff,
  };
  // A job that the planner did alone, with no check to pass, is called neither verified nor unverified.
  if (!wasHandedOff && checks.length === 0) return summary;
  const review = reviewOf(run);
  return {
    ...summary,
    evidence: warnings.length > 0 ? 'unverified' : 'verified',
    warnings,
    checks: outcomesOf(run, checks),
    untested: unskippedItems(run).flatMap(({ number, commands, manual }) =>
      commands.length > 0 || manual ? [] : number,
    ),
    named: review && 'by' in review ? (run.review.left_out?.named ?? []) : [],
    review,
  };
}

/** Decides what follows once the changed files have been read: more work for the executor, a review, or the end. */
export function reviewOrFinish(before: CheckingRun, event: EventOf<'inspected'>): Step {
  const { at } = event;
  const run = inWorking(before);
  const checks = checksFor(run);
  const finding = examineChecks(run, checks);
  // Another hook may have changed the record while the files were being read.
  if (finding.kind !== 'passed') return before.provisional ? step(run) : judgeDoneClaim(run, at);

  // The executor is told once of each warning that it could still put right.
  const ofChanges = warningsOfChanges(run, event);
  const flaws = finding.warnings.filter(({ kind }) => kind === 'no_test' || kind === 'hidden_status');
  const untold = [...ofChanges, ...flaws].filter(({ kind }) => !run.warned.includes(kind));
  if (untold.length > 0 && run.attempt.role === 'executor' && run.work.state !== 'gone')
    return step(
      { ...run, warned: [...run.warned, ...untold.map(({ kind }) => kind)] },
      instruct({ kind: 'warnings', warnings: untold }),
    );
  if (before.provisional) return step(run);

  const found = [...ofChanges, ...finding.warnings, ...warningsOfRun(run, checks)];
  if (!isAccepted(run) && whyNoReview(run) === null) {
    const done = recordEndedAttempt(withReview(run, { warnings: found }), { kind: 'done' }, at);
    return step(inDue(done, { role: 'reviewer', words: null }), notify({ kind: 'reviewing' }));
  }
  const standing = found.filter((warning) => !isAccepted(run) || !isClearedByAcceptance(run, warning));
  const warnings = [...warningsOfReview(run, event.reviewerCostsMore), ...standing];
  const proven = withProvenItems(run, checks);
  const summary = summarise(proven, checks, warnings, event.files);
  // No planner speaks after a subagent that the adapter started, so the result passes its report on.
  return finishRun(proven, launchOf(run.attempt)?.kind === 'direct' ? { ...summary, report: run.last_words } : summary);
}

const reviewerOf = ({ attempt, planner }: ActiveRun): string | null =>
  ('model_seen' in attempt && attempt.model_seen) || planner.model;

/** Has the executor rework what the reviewer objects to. Once that has happened too often, the run waits instead. */
function sendBack(before: WorkingRun, text: string, at: number): Step {
  const reworks = [...before.review.reworks, { text, tree: before.files.tree }];
  const run = withReview(withSetback(before, at), { verdict: { kind: 'rework', text }, reworks });
  const reason = { kind: 'sent_back', text } as const;
  if (reworks.length > MAX_REWORKS) return endAttempt(run, reason, at);
  return step(inDue(recordEndedAttempt(run, reason, at), continueExecutor(run)), notify(reason));
}

/**
 * Reads the reviewer's verdict, and asks once more if there is none. If a reviewer accepts after changing a file, the
 * checks run again, and it need not repeat its verdict.
 */
export function onReviewerStop(run: WorkingRun, message: string, at: number): Step {
  const verdict = readVerdict(message);
  if (verdict?.kind === 'rework') return sendBack(run, verdict.text, at);
  const accepted = { kind: 'accepted', change_count: run.files.change_count, by: reviewerOf(run) } as const;
  const judged = verdict ? withReview(run, { verdict: accepted }) : run;
  if (isAccepted(judged)) return judgeDoneClaim(judged, at);

  const silent = withReview(run, { verdict: { kind: 'missing' } });
  return remindModel(silent, 'reminders', 1, { kind: 'no_verdict' }) ?? judgeDoneClaim(silent, at);
}
