import { filesNamedIn } from '../plan/named-files.ts';
import type { Doubt } from './causes.ts';
import { checksFor, judge, lacksChange } from './completion.ts';
import { adding, instruct, notify, type Step, type Summary, step } from './effects.ts';
import { afterShift, finish, summaryOf } from './ending.ts';
import type { EventOf, LineCount } from './events.ts';
import { planNames } from './files.ts';
import { dueFor } from './fresh.ts';
import { examine, withGate } from './gate.ts';
import { isUntouched, itemsOf, withItems } from './items.ts';
import { type Check, checksOfItem, verdictOn } from './results.ts';
import type { ActiveRun, Item } from './run.ts';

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
    no_change: lacksChange(run),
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

export function inspected(run: ActiveRun, event: EventOf<'inspected'>): Step {
  const { role, route } = run.shift;
  const checks = checksFor(run);
  const finding = examine(withGate(run, { runner: null }), checks, event.at);
  // Another hook may have changed the record while the files were being read.
  if (run.gate.claim !== 'complete' || finding.kind !== 'passed') return judge(run, event.at);
  const clearable = doubtsOfWork(run, event);
  if (clearable.length > 0 && role === 'executor' && !run.warned && !run.gate.deaf) {
    return step({ ...run, warned: true }, instruct({ kind: 'doubts', doubts: clearable }));
  }
  const wantsReview = run.config.review && role !== 'finisher' && role !== 'reviewer';
  if (wantsReview && route !== 'manual-model') {
    return step(afterShift(run, { kind: 'done' }, dueFor('reviewer'), event.at), notify({ kind: 'reviewing' }));
  }
  const proven = withProvenItems(run, checks);
  const summary = lastWord(proven, checks, [...clearable, ...finding.doubts], event.files);
  return adding(finish(proven, summary), ...(wantsReview ? [notify({ kind: 'review_by_hand' })] : []));
}
