// What a model is told when it has stopped too soon, or has to stop.

import { REPEATS_TO_WARN } from '../limits.ts';
import { reworkOfTheseFiles } from '../machine/facts/review.ts';
import type { Failure, Warning } from '../machine/state/reasons.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { describeWarning } from '../messages/causes.ts';
import { COMPLETE_MARKER, INCOMPLETE_MARKER, QUESTION_MARKER } from '../plan/markers.ts';
import { bullets, lines } from '../text/display.ts';
import { failureReport, fenced, remainingList } from './lists.ts';
import { TAG } from './plumbing.ts';

export const HOW_TO_END = `Once every item is done, end with a short summary of the whole job and ${COMPLETE_MARKER} on its own line. Or end with "${INCOMPLETE_MARKER}:" and the reason if you cannot finish, or with "${QUESTION_MARKER}:" and the question if you need a decision.`;

/** A reviewer has given its verdict, which holds until it changes a file. */
const howToEnd = (run: Run | null): string =>
  isActive(run) && run.attempt.role === 'reviewer'
    ? 'Then end your turn. If you have changed a file, give your verdict again.'
    : HOW_TO_END;

export const notReworkedPrompt = (run: Run): string =>
  lines(
    `${TAG} Not complete: the files are just as the planner sent them back. It said:`,
    reworkOfTheseFiles(run),
    HOW_TO_END,
  );

export const noMarkerPrompt = (run: Run): string =>
  lines(`${TAG} You stopped without a marker. Go on with the list.`, run.plan && remainingList(run), HOW_TO_END);

export const noChangePrompt = (run: Run): string =>
  lines(
    `${TAG} Not complete: no file has changed since the handoff. Do the work.`,
    run.plan && remainingList(run),
    HOW_TO_END,
  );

export const runChecksPrompt = (commands: string[], run: Run | null): string =>
  lines(
    `${TAG} These checks have not been seen to pass on the files as they are now. Run each as a shell command of its own, exactly as written, with no pipe or wrapper, and wait for it to exit. If one is watching for changes, or prints nothing for five minutes, end it and give up with that reason.`,
    ...commands.map(fenced),
    `Mend what fails. ${howToEnd(run)}`,
  );

export const checksFailedPrompt = (failures: Failure[], run: Run | null): string =>
  lines(
    `${TAG} Not complete yet.`,
    failureReport(failures),
    `Mend the cause, not the check, and run it again. ${howToEnd(run)}`,
  );

export const warningsPrompt = (warnings: Warning[]): string =>
  lines(
    `${TAG} The checks pass, but prove less than they seem to:`,
    bullets(warnings.map((warning) => describeWarning(warning))),
    `Put that right, unless the task calls for it: then leave it, and say why. ${HOW_TO_END}`,
  );

export const RESCUE_ENDS = `${TAG} Your requests for this item are nearly spent. Run its check and end your turn, or end with "${INCOMPLETE_MARKER}:" and the reason.`;
export const REPEATING = `${TAG} You have made this call ${REPEATS_TO_WARN} times with the same result, and no file has changed. Making it again will not help. Change something, or end with "${INCOMPLETE_MARKER}:" and what stands in your way.`;
export const STAND_DOWN = `${TAG} Your work here has been stopped. Call no more tools, and reply with one short line.`;
