// A run's last message, and the lists of files in it.
import type { Summary } from '../machine/effects.ts';
import type { LineCount } from '../machine/events.ts';
import { withoutMarkers } from '../plan/markers.ts';
import { clip, lines } from '../text/display.ts';
import { describeDoubt, quoted, someOf } from './causes.ts';

export const fileWithLines = ({ path, lines: counts }: LineCount): string =>
  `${clip(path, 120)}${counts ? ` +${counts.added} -${counts.removed}` : ''}`;

export const changedLine = (files: LineCount[]): string | false =>
  files.length > 0 && `Changed: ${someOf(files.map(fileWithLines))}`;

/** What qualifies the result, in one line. */
export function warningOf({ doubts, byHand, outcome, evidence }: Summary): string | null {
  if (doubts.length > 0) return doubts.map(describeDoubt).join('; ');
  return outcome === 'complete' && evidence && byHand.length > 0
    ? `check task ${byHand.map(({ number }) => number).join(', ')} yourself`
    : null;
}

function headline({ outcome, model, evidence, doubts }: Summary): string {
  const result = evidence ? `, ${evidence}${doubts.length > 0 ? `: ${doubts.map(describeDoubt).join('; ')}` : ''}` : '';
  if (outcome === 'complete') return `Complete${model ? ` on ${model}` : ''}${result}.`;
  return `No handoff: too little was left to be worth one, so the planner finished the job itself${result}.`;
}

const UNREVIEWED = {
  off: 'the review is turned off',
  no_planner: 'it was handed off with no planner',
  by_hand: 'the models were switched by hand. Switch back, and ask yours to read it',
  no_verdict: 'the planner gave no verdict',
  planner_finished: 'the planner finished it itself',
};

function reviewLine({ review }: Summary): string | null {
  if (!review) return null;
  if ('by' in review) return `The change was reviewed by ${review.by ?? 'the planner'}, which accepted it.`;
  const { lacking } = review;
  const why =
    lacking.kind === 'failed' ? `the planner could not be reached (${clip(lacking.text)})` : UNREVIEWED[lacking.kind];
  return `The change was not reviewed: ${why}.`;
}

export function describeSummary(summary: Summary): string {
  // A notice that 0.6.0 left waiting lacks the lists that have a default.
  const { passed, flaky = [], reworks = [], others = [], byHand, skipped, rescued, files } = summary;
  return lines(
    summary.report && `${withoutMarkers(summary.report).trim()}\n`,
    headline(summary),
    passed.length > 0 && `Passed: ${someOf(passed.map(quoted))}`,
    flaky.length > 0 && `Both failed and passed on the same files, and so is flaky: ${someOf(flaky.map(quoted))}`,
    reviewLine(summary),
    ...reworks.map((text) => `Sent back: ${clip(text, 300)}`),
    ...byHand.map(
      ({ number, text, check }) => `Left to you: item ${number}, ${clip(text)}${check ? ` (${clip(check)})` : ''}`,
    ),
    skipped.length > 0 && `Skipped: ${skipped.map((number) => `item ${number}`).join(', ')}`,
    rescued.length > 0 && `Rescued by the planner: ${rescued.map((number) => `item ${number}`).join(', ')}`,
    changedLine(files),
    others.length > 0 && `Changed meanwhile, and not by this run: ${someOf(others.map((path) => clip(path, 120)))}`,
  );
}
