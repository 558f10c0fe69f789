// A run's last message, and the lists of files in it.
import type { Summary } from '../machine/effects.ts';
import type { LineCount } from '../machine/events.ts';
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

export function describeSummary(summary: Summary): string {
  const { passed, byHand, skipped, rescued, files } = summary;
  return lines(
    headline(summary),
    passed.length > 0 && `Passed: ${someOf(passed.map(quoted))}`,
    ...byHand.map(
      ({ number, text, check }) =>
        `Left to you: item ${number}, ${clip(text, 80)}${check ? ` (${clip(check, 120)})` : ''}`,
    ),
    skipped.length > 0 && `Skipped: ${skipped.map((number) => `item ${number}`).join(', ')}`,
    rescued.length > 0 && `Rescued by the planner: ${rescued.map((number) => `item ${number}`).join(', ')}`,
    changedLine(files),
  );
}
