import { nextCommand } from '../machine/next.ts';
import type { PlanningRun, Run, WaitingRun } from '../machine/run.ts';
import type { Settings } from '../machine/settings.ts';
import { bullets, lines } from '../text/display.ts';
import { COMPLETE_MARKER } from '../text/marker.ts';
import { TAG } from './tag.ts';

export function plannerPrompt({ max_todos, allow_web_search }: Settings): string {
  return `${TAG} You are the planner for the user's task. A cheaper model will finish it, from what you have read and by imitating what you did. These instructions expire at the handoff: once a later ${TAG} message names you the executor, follow that one alone.

If the whole task is one or two small edits, skip the plan: make them, check them, and end with ${COMPLETE_MARKER} on its own line.

Otherwise, in about 7 to 10 turns:
1. Read the entry points, the configuration, the tests, and two or three existing examples of what you are about to add.${allow_web_search ? '' : ' Do not search the web.'} Reproduce a visual defect before you plan its fix.
2. Plan at most ${max_todos} items, real work only. Each names its files and its check.
3. Do task 1 and nothing more. Make it small, real and foundational, in this repository's own conventions: it will be imitated.
4. After your last edit, run task 1's check exactly as the list gives it, in the foreground, with no pipe and nothing after it. If it cannot run here, start a line under Verification Already Run with "UNVERIFIED:" and say why.
5. Stop, with this packet as your final message and no section empty:

## Goal
## Files Read
## Constraints And Existing Patterns
## Full Todo List
1. [x] <task 1, with its files> - verify: \`<command>\`
2. [ ] <task 2, with its files> - verify: \`<command>\`
## Task 1 Changes
## Verification Already Run
## Remaining Work
## Risks / Do Not Repeat

A check that no command can make is written in words, without backticks. If you need the user's decision, ask and stop without a packet.`;
}

export function plannerRefresher(run: Run): string {
  return `${plannerPrompt(run.settings)}\n\nThe task:\n${run.task}`;
}

export function revisionPrompt(run: PlanningRun | WaitingRun, changes: string): string {
  const lostPacket = run.phase !== 'planning' && !run.checkpoint.in_context && run.checkpoint.packet;
  return lines(
    `${TAG} You are the planner again, until the next handoff. Revise the plan as the user asks below, and leave the open items to the executor. If any file has changed since task 1's check last ran, run it again. Then stop with the whole packet.`,
    lostPacket && `\n${plannerPrompt(run.settings)}\n\nThe last packet:\n${lostPacket}`,
    `\nThe user asks:\n${changes}`,
  );
}

export function rejectionPrompt(defects: string[]): string {
  return lines(
    `${TAG} The packet was not accepted:`,
    bullets(defects),
    'Fix all of these, then send the whole packet again. Run a check exactly as listed, unpiped, after your last edit.',
  );
}

export function finishYourselfPrompt(): string {
  return `${TAG} One item is not worth a handoff, so planning is over. Finish it yourself, check it, and tell the user that you did.`;
}

export function wrapUpPrompt(): string {
  return `${TAG} Wrap up: finish and check task 1, leave the rest to the executor, and send the packet.`;
}

export function holdPrompt(prefix: string, run: Run): string {
  return `${TAG} The plan's open items are reserved for the executor. Answer the user, but do not start on them: if asked to go on, point to ${prefix}${nextCommand(run)}, and for a change of plan to ${prefix}pw-revise.`;
}

export function reviewPrompt(): string {
  return `${TAG} The executor has finished, and you have one turn as reviewer. Read the diff and compare it with the packet's Goal: look for missed work, weakened tests and broken conventions. Fix and check small faults, and report the rest briefly.`;
}

export const NO_WEB_SEARCH = `${TAG} No web search while planning: the executor would pay to read every result again. Plan from the repository. The user can allow it with allow_web_search in the preset.`;
