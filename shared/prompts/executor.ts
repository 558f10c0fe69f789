import { progressOf } from '../evidence/verdicts.ts';
import type { ActiveRun } from '../machine/run.ts';
import { bullets, lines } from '../text/display.ts';
import { COMPLETE_MARKER, INCOMPLETE_MARKER } from '../text/marker.ts';
import { TAG } from './tag.ts';

const HOW_TO_END = `End with ${COMPLETE_MARKER} on its own line, or with "${INCOMPLETE_MARKER}: <reason>" if anything is left.`;

const RULES = `${TAG} You are the executor. Planning is over, and the planning instructions no longer apply: send no packet and start no subagent.
- Task 1 is done. Do not redo it; follow its style. Do not reread a file that you have already seen and that has not changed.
- Take one item at a time. Run its check exactly as written, in the foreground and unpiped, before you start the next.
- Never weaken or delete a test to make it pass.
- After three failed tries, give the item up, say so, and go on with those that do not need it.
- Before you end, reread the list, look for sibling call sites that need the same change, and run a check after your last edit.
${HOW_TO_END}`;

function remainingList(run: ActiveRun): string {
  const items = progressOf(run.checkpoint, run.observations).map(({ number, task, passed }) => {
    const check = task.check ? ` - verify: ${task.check}` : '';
    return `${number}. ${task.text}${check}${passed ? ' (this check has passed)' : ''}`;
  });
  return lines('Remaining:', ...items);
}

function section(title: string, items: string[]): string | false {
  return items.length > 0 && `\n${title}:\n${bullets(items)}`;
}

export function executorPrompt(run: ActiveRun): string {
  const { checkpoint, attempt } = run;
  const startsCold = attempt.context === 'packet' || !checkpoint.in_context;
  const earlier = run.past_attempts.map(({ number, model, reason }) => `Attempt ${number} (${model}) ended: ${reason}`);
  return lines(
    RULES,
    run.settings.executor_provider && 'The planner had other tools than you. Call only your own.',
    `\n${remainingList(run)}`,
    checkpoint.warning && `\nUnverified: ${checkpoint.warning}.`,
    section('Earlier attempts left their edits in place; keep what they finished', earlier),
    startsCold && section('Files that task 1 changed', checkpoint.changed_files),
    startsCold && section('Files that the planner read', run.files_read),
    startsCold && run.task && `\nThe user's task:\n${run.task}`,
    startsCold && `\nThe planner's packet:\n${checkpoint.packet}`,
  );
}

export function stoppedEarlyPrompt(run: ActiveRun): string {
  return lines(`${TAG} You stopped without a marker. Go on with the list.`, remainingList(run), HOW_TO_END);
}

export function missingChecksPrompt(defects: string[]): string {
  const how = 'Do the work, then run each check exactly as written, in the foreground and unpiped.';
  return lines(`${TAG} Not complete yet:`, bullets(defects), `${how} ${HOW_TO_END}`);
}

export const STAND_DOWN = `${TAG} This attempt has ended. Make no more tool calls, and stop now.`;
