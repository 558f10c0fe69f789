// The short result that prewalk adds under the planner's closing summary.

import type { Summary } from '../machine/effects.ts';
import type { LineCount } from '../machine/events.ts';
import { allChecks, latestResultOf } from '../machine/facts/results.ts';
import type { CheckOutcome, NamedFile } from '../machine/state/job.ts';
import type { Reason } from '../machine/state/reasons.ts';
import type { Run } from '../machine/state/run.ts';
import { withoutMarkers } from '../plan/markers.ts';
import { clip, lines } from '../text/display.ts';
import { describeWarning, quoteCommand, someOf } from './causes.ts';

const OUTCOMES: Record<CheckOutcome['outcome'], string> = {
  passed: 'Passed',
  flaky: 'Passed, but flaky (it also failed on the same files)',
  waived: 'Waived by you',
  failed: 'Failed',
  unproven: 'Not proven',
};

const UNREVIEWED: Record<string, string> = {
  off: 'the review is turned off',
  no_planner: 'it was handed off with no planner',
  by_hand: 'the models were switched by hand. Switch back, and ask yours to read it',
  no_verdict: 'the planner gave no verdict',
  planner_finished: 'the planner finished it itself',
};

export const ONLY_NAMED: Record<NamedFile['why'], string> = {
  lock: 'a lock file',
  generated: 'marked as generated',
  ignored: 'ignored by git',
  outside: 'outside the project',
  denied: 'denied to the models',
  binary: 'binary',
  by_product: 'a log, or output of a check',
};

const itemNumbers = (numbers: number[]): string => `item${numbers.length > 1 ? 's' : ''} ${numbers.join(', ')}`;
const isReviewed = ({ review }: Summary): boolean => review !== null && 'by' in review;

export const fileWithLines = ({ path, lines: counts }: LineCount): string =>
  `${clip(path, 120)}${counts ? ` +${counts.added} -${counts.removed}` : ''}`;

export const changedLine = (files: LineCount[]): string | false =>
  files.length > 0 && `Changed: ${someOf(files.map(fileWithLines))}`;

/** What qualifies the result, in one line for the history. */
export function warningOf({ warnings, byHand, outcome, evidence }: Summary): string | null {
  if (warnings.length > 0) return warnings.map(describeWarning).join('; ');
  return outcome === 'complete' && evidence && byHand.length > 0
    ? `check task ${byHand.map(({ number }) => number).join(', ')} yourself`
    : null;
}

/** For a run that has stopped short: names the failing checks that failed before the work began, unless its reason does. */
export function failedBeforeLine(run: Run, reason: Reason): string | false {
  const failing = allChecks(run).filter((check) => {
    const result = latestResultOf(run, check);
    return result?.status === 'failed' && result.failed_before;
  });
  const commands = [...new Set(failing.map(({ command }) => quoteCommand(command)))];
  const isToBeSaid = commands.length > 0 && reason.kind !== 'checks_failed';
  return isToBeSaid && `Failed before the work began, and has not passed since: ${someOf(commands)}`;
}

function headline({ outcome, model, evidence, warnings, wasHandedOff }: Summary): string {
  const why = warnings.length > 0 ? `: ${warnings.map(describeWarning).join('; ')}` : '';
  const result = evidence ? `, ${evidence}${why}` : '';
  if (outcome === 'complete') return `Complete${model ? ` on ${model}` : ''}${result}.`;
  return wasHandedOff
    ? `Complete${result}. The planner finished the job itself.`
    : `No handoff: the planner finished the job itself${result}.`;
}

function checkLine({ command, outcome, failedBefore }: CheckOutcome): string {
  return `${OUTCOMES[outcome]}: ${quoteCommand(command)}${failedBefore ? ' (it failed before the work began)' : ''}`;
}

function reviewLine({ review }: Summary): string | null {
  if (!review) return null;
  if ('by' in review) return `The change was reviewed by ${review.by ?? 'the planner'}, which accepted it.`;
  // A run that an older version stored may record a review that had failed.
  return `The change was not reviewed: ${UNREVIEWED[review.lacking.kind] ?? 'the planner could not be reached'}.`;
}

export function describeSummary(summary: Summary): string {
  const { checks = [], untested = [], named = [], reworks, others, byHand, skipped, rescued, files } = summary;
  return lines(
    summary.report && `${withoutMarkers(summary.report).trim()}\n`,
    headline(summary),
    ...checks.map(checkLine),
    untested.length > 0 && `${isReviewed(summary) ? 'Reviewed, not tested' : 'Not tested'}: ${itemNumbers(untested)}`,
    reviewLine(summary),
    ...(summary.hostWarnings ?? []).map((text) => `Auto permission mode warned: ${clip(text, 300)}`),
    ...reworks.map((text) => `Sent back: ${clip(withoutMarkers(text), 300)}`),
    skipped.length > 0 && `Skipped: ${itemNumbers(skipped)}`,
    rescued.length > 0 && `Rescued by the planner: ${itemNumbers(rescued)}`,
    changedLine(files),
    named.length > 0 &&
      `Only named in the review: ${someOf(named.map(({ path, why }) => `${clip(path, 120)} (${ONLY_NAMED[why]})`))}`,
    others.length > 0 && `Changed meanwhile, and not by this run: ${someOf(others.map((path) => clip(path, 120)))}`,
    ...byHand.map(
      ({ number, text, check }) => `Left to you: item ${number}, ${clip(text)}${check ? ` (${clip(check)})` : ''}`,
    ),
  );
}
