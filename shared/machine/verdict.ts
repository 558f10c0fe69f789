// The checks have passed, and the changed files have been read: what the run may claim.

import { filesNamedIn } from '../plan/named-files.ts';
import { checksFor, judge, lacksChange } from './checking.ts';
import type { Step, Summary } from './effects.ts';
import { instruct, notify, step } from './effects.ts';
import { afterShift, finish, summaryOf } from './ending.ts';
import type { EventOf, LineCount } from './events.ts';
import { examine } from './gate.ts';
import { isUntouched, itemsOf, withItems } from './items.ts';
import { keptPathsChanged } from './kept-paths.ts';
import type { Item } from './ledger.ts';
import type { Doubt } from './reasons.ts';
import type { Check } from './results.ts';
import { checksOfItem, flawOf, isFlaky, verdictOn } from './results.ts';
import { doubtsOfReview, isAccepted, whyNoReview, withReview } from './review.ts';
import type { ActiveRun, CheckingRun } from './run.ts';
import { inDue, inWorking } from './run.ts';
import { launchOf } from './shift.ts';

const commandsOf = (checks: Check[]): string[] => [...new Set(checks.map(({ command }) => command))];

/** The doubts that are for the planner to judge. */
function doubtsOfWork(run: ActiveRun, { weakened: files, sinceHandoff }: EventOf<'inspected'>): Doubt[] {
  if (run.handed_off_at === null) return [];
  const items = itemsOf(run)
    .filter((item) => isUntouched(run, item))
    .map(({ number, text }) => ({ number, files: filesNamedIn(text) }));
  const paths = keptPathsChanged(run, sinceHandoff);
  return [
    ...(paths.length > 0 ? [{ kind: 'kept_paths', paths } as const] : []),
    ...(files.length > 0 ? [{ kind: 'weakened', files } as const] : []),
    ...(items.length > 0 ? [{ kind: 'untouched', items } as const] : []),
  ];
}

/** A flaky check proves nothing of its item. That leaves the item's files to go by, or else the planner's word. */
function doubtsOfFlakyChecks(run: ActiveRun): Doubt[] {
  const isShown = (item: Item): boolean =>
    item.ticked || (filesNamedIn(item.text).length > 0 ? !isUntouched(run, item) : isAccepted(run));
  const flaky = itemsOf(run)
    .filter((item) => item.state !== 'skipped')
    .flatMap((item) => checksOfItem(run, item).filter((check) => isFlaky(run, check) && !isShown(item)));
  return commandsOf(flaky).map((command) => ({ kind: 'flaky', command }));
}

function doubtsOfRun(run: ActiveRun, checks: Check[]): Doubt[] {
  const { files, config } = run;
  const facts = {
    no_check: checks.length === 0,
    no_change: lacksChange(run) && run.shift.role !== 'finisher',
    no_git: files.git_missing,
    snapshot_lost: files.lost,
  };
  const standing = run.doubts.filter(({ kind }) => kind !== 'check_corrected' || config.checks.length === 0);
  return [
    ...standing,
    ...doubtsOfFlakyChecks(run),
    ...Object.entries(facts).flatMap(([kind, holds]) => (holds ? [{ kind } as Doubt] : [])),
  ];
}

/** The gate has passed, so an item is done whether or not its files were seen to change. */
function withProvenItems(run: ActiveRun, checks: Check[]): ActiveRun {
  if (checks.length === 0) return run;
  const hasPassed = (item: Item): boolean =>
    checksOfItem(run, item).every((check) => verdictOn(run, check) === 'passed');
  return withItems(run, (item) => (item.state === 'open' && hasPassed(item) ? { ...item, state: 'passed' } : item));
}

function reviewOf(run: ActiveRun): Summary['review'] {
  const { verdict } = run.review;
  if (verdict?.kind === 'accepted' && isAccepted(run)) return { by: verdict.by };
  const lacking = run.files.changed_since_handoff || run.shift.role !== 'finisher' ? whyNoReview(run) : null;
  return lacking && { lacking };
}

/** A planner that finishes a job with no check to gate it claims no evidence. */
function lastWord(run: ActiveRun, checks: Check[], doubts: Doubt[], files: LineCount[]): Summary {
  const isPlanners = run.shift.role === 'finisher';
  const summary = summaryOf(run, isPlanners ? 'finished_by_planner' : 'complete', files);
  if (isPlanners && checks.length === 0) return summary;
  return {
    ...summary,
    evidence: doubts.length > 0 ? 'unverified' : 'verified',
    doubts,
    passed: commandsOf(checks.filter((check) => verdictOn(run, check) === 'passed' && !flawOf(run, check))),
    flaky: commandsOf(checks.filter((check) => isFlaky(run, check))),
    review: reviewOf(run),
  };
}

export function inspected(before: CheckingRun, event: EventOf<'inspected'>): Step {
  const { at } = event;
  const run = inWorking(before);
  const { role } = run.shift;
  const checks = checksFor(run);
  const finding = examine(run, checks);
  // Another hook may have changed the record while the files were being read.
  if (finding.kind !== 'passed') return before.provisional ? step(run) : judge(run, at);

  const ofWork = isAccepted(run) ? [] : doubtsOfWork(run, event);
  const flaws = finding.doubts.filter(({ kind }) => kind === 'no_test' || kind === 'hidden_status');
  const untold = [...ofWork, ...flaws].filter(({ kind }) => !run.warned.includes(kind));
  if (untold.length > 0 && role === 'executor' && run.work.state !== 'gone')
    return step(
      { ...run, warned: [...run.warned, ...untold.map(({ kind }) => kind)] },
      instruct({ kind: 'doubts', doubts: untold }),
    );
  if (before.provisional) return step(run);

  const doubts = [...ofWork, ...finding.doubts, ...doubtsOfRun(run, checks)];
  if (!isAccepted(run) && whyNoReview(run) === null) {
    const done = afterShift(withReview(run, { doubts, failure: null }), { kind: 'done' }, at);
    return step(inDue(done, { role: 'reviewer', words: null }), notify({ kind: 'reviewing' }));
  }
  const proven = withProvenItems(run, checks);
  const summary = lastWord(proven, checks, [...doubtsOfReview(run), ...doubts], event.files);
  // After a subagent of the adapter's own, no planner request follows that could pass its report on.
  return finish(proven, launchOf(run.shift)?.kind === 'direct' ? { ...summary, report: run.last_words } : summary);
}
