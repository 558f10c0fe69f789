// The checks have passed, and the changed files have been read: what the run may claim.

import { filesNamedIn } from '../plan/named-files.ts';
import { checksFor, judge, lacksChange } from './checking.ts';
import type { Step, Summary } from './effects.ts';
import { adding, instruct, notify, step } from './effects.ts';
import { afterShift, finish, summaryOf } from './ending.ts';
import type { EventOf, LineCount } from './events.ts';
import { planNames } from './files.ts';
import { examine } from './gate.ts';
import { isUntouched, itemsOf, withItems } from './items.ts';
import type { Item } from './ledger.ts';
import type { Doubt } from './reasons.ts';
import type { Check } from './results.ts';
import { checksOfItem, verdictOn } from './results.ts';
import type { ActiveRun, CheckingRun } from './run.ts';
import { inDue, inWorking } from './run.ts';
import { lastExecutorShift } from './view.ts';

/** The doubts that the executor could still clear. */
function doubtsOfWork(run: ActiveRun, { weakened }: EventOf<'inspected'>): Doubt[] {
  if (run.handed_off_at === null) return [];
  const files = weakened.filter(({ path }) => !planNames(run.plan, path));
  const items = itemsOf(run)
    .filter((item) => isUntouched(run, item))
    .map(({ number, text }) => ({ number, files: filesNamedIn(text) }));
  return [
    ...(files.length > 0 ? [{ kind: 'weakened', files } as const] : []),
    ...(items.length > 0 ? [{ kind: 'untouched', items } as const] : []),
  ];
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
  return [...standing, ...Object.entries(facts).flatMap(([kind, holds]) => (holds ? [{ kind } as Doubt] : []))];
}

/** The gate has passed, so an item is done whether or not its files were seen to change. */
function withProvenItems(run: ActiveRun, checks: Check[]): ActiveRun {
  if (checks.length === 0) return run;
  const hasPassed = (item: Item): boolean =>
    checksOfItem(run, item).every((check) => verdictOn(run, check) === 'passed');
  return withItems(run, (item) => (item.state === 'open' && hasPassed(item) ? { ...item, state: 'passed' } : item));
}

/** A planner that finishes a job with no check to gate it claims no evidence. */
function lastWord(run: ActiveRun, checks: Check[], found: Doubt[], files: LineCount[]): Summary {
  const isPlanners = run.shift.role === 'finisher';
  const summary = summaryOf(run, isPlanners ? 'finished_by_planner' : 'complete', files);
  if (isPlanners && checks.length === 0) return summary;
  const doubts = [...found, ...doubtsOfRun(run, checks)];
  const passed = checks.filter((check) => verdictOn(run, check) === 'passed').map(({ command }) => command);
  return { ...summary, evidence: doubts.length > 0 ? 'unverified' : 'verified', doubts, passed: [...new Set(passed)] };
}

export function inspected(before: CheckingRun, event: EventOf<'inspected'>): Step {
  const { at } = event;
  const run = inWorking(before);
  const { role } = run.shift;
  const checks = checksFor(run);
  const finding = examine(run, checks, null, at);
  // Another hook may have changed the record while the files were being read.
  if (finding.kind !== 'passed') return judge(run, null, before.round.ran, at);
  const clearable = doubtsOfWork(run, event);
  if (clearable.length > 0 && role === 'executor' && !run.warned && run.work.state !== 'gone')
    return step({ ...run, warned: true }, instruct({ kind: 'doubts', doubts: clearable }));
  const wantsReview = run.config.review && role !== 'finisher' && role !== 'reviewer';
  if (wantsReview && lastExecutorShift(run)?.launch.kind !== 'manual-model')
    return step(
      inDue(afterShift(run, { kind: 'done' }, at), { role: 'reviewer', words: null }),
      notify({ kind: 'reviewing' }),
    );
  const proven = withProvenItems(run, checks);
  const summary = lastWord(proven, checks, [...clearable, ...finding.doubts], event.files);
  return adding(finish(proven, summary), ...(wantsReview ? [notify({ kind: 'review_by_hand' })] : []));
}
