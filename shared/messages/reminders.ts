// What a model is told when the gate sends it back.
import type { Doubt, Failure } from '../machine/reasons.ts';
import type { Run } from '../machine/run.ts';
import { COMPLETE_MARKER, INCOMPLETE_MARKER, QUESTION_MARKER } from '../plan/markers.ts';
import { bullets, lines } from '../text/display.ts';
import { describeDoubt } from './causes.ts';
import { failureReport, fenced, remainingList } from './lists.ts';
import { TAG } from './tag.ts';

export const HOW_TO_END = `End with ${COMPLETE_MARKER} on its own line once every item is done, with "${INCOMPLETE_MARKER}:" and the reason if you cannot finish, or with "${QUESTION_MARKER}:" and the question if only the user can decide.`;

export const noMarkerPrompt = (run: Run): string =>
  lines(`${TAG} You stopped without a marker. Go on with the list.`, run.plan && remainingList(run), HOW_TO_END);

export const noChangePrompt = (run: Run): string =>
  lines(
    `${TAG} Not complete: no file has changed since the handoff. Do the work.`,
    run.plan && remainingList(run),
    HOW_TO_END,
  );

export const runChecksPrompt = (commands: string[]): string =>
  lines(
    `${TAG} These checks have not been seen to pass on the files as they are now. Run each as a shell command of its own, exactly as written, with no pipe or wrapper, and wait for it to exit, however long it takes.`,
    ...commands.map(fenced),
    `Mend what fails. ${HOW_TO_END}`,
  );

export const checksFailedPrompt = (failures: Failure[]): string =>
  lines(
    `${TAG} Not complete yet.`,
    failureReport(failures),
    `Mend the cause, not the check, and run it again. ${HOW_TO_END}`,
  );

export const doubtsPrompt = (doubts: Doubt[]): string =>
  lines(
    `${TAG} The checks pass, but prove less than they seem to:`,
    bullets(doubts.map(describeDoubt)),
    `Put that right. If it is as it should be, say why; the run then ends unverified. ${HOW_TO_END}`,
  );

export const RESCUE_ENDS = `${TAG} Your requests for this item are nearly spent. Run its check and end your turn, or end with "${INCOMPLETE_MARKER}:" and the reason.`;
export const STAND_DOWN = `${TAG} This attempt has ended. Make no more tool calls, and stop now.`;
