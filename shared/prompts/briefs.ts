// What a model is told when it starts work after the handoff: as the executor, or to rescue, review or finish.

import { RESCUE_REQUESTS } from '../limits.ts';
import { failuresOfItem } from '../machine/facts/gate.ts';
import { isLeft, itemsOf } from '../machine/facts/items.ts';
import { ownChanges } from '../machine/facts/ownership.ts';
import { allChecks, latestResultOf } from '../machine/facts/results.ts';
import { standingRework } from '../machine/facts/review.ts';
import { checkpointWarning, hasPlanner } from '../machine/facts/view.ts';
import { itemsThatCannotStart } from '../machine/rescue.ts';
import { type ExecutorAttempt, isExecutor } from '../machine/state/attempt.ts';
import type { Reason } from '../machine/state/reasons.ts';
import type { ActiveRun, Item, Run } from '../machine/state/run.ts';
import { describeReason } from '../messages/causes.ts';
import { asSpan } from '../plan/markdown.ts';
import { INCOMPLETE_MARKER, SKIPPED_MARKER, WAIVED_MARKER } from '../plan/markers.ts';
import { buildPacket } from '../plan/packet.ts';
import { lines } from '../text/display.ts';
import { failureReport, fenced, itemLine, itemsInPlay, remainingList, section, userCommands } from './lists.ts';
import { howToPlan, type PlanChannel } from './planner.ts';
import { TAG } from './plumbing.ts';
import { HOW_TO_END } from './reminders.ts';
import { type Changes, reviewRequest } from './review.ts';

/** What the runtime reads for a brief, beside the run's own record. */
export interface BriefMaterial {
  /** For a reviewer. Null where the snapshots are lost. */
  changes?: Changes | null;
  /** The diff so far, put into words, for a model that has not seen it. */
  workSoFar?: string | false;
  /** What the user has typed in the conversation, for an executor that does not have it. */
  userPrompts?: string[];
}

const executorRules = (
  isReviewed: boolean,
): string => `${TAG} You are the executor for this job. Planning is over, and the instructions to plan or to hand off work do not apply to you.
- Follow the style of the changes made so far, and the user's and the project's rules. Do not reread a file that has not changed.
- Batch the items as you like. After your last edit, run every check in this message, exactly as written and with no pipe. Only a pass on the final files counts.
- Never weaken, skip or delete a test, or change what a check runs, to make it pass.
- ${isReviewed ? 'Do not commit or push: the work is reviewed first.' : 'Commit or push only if the user has asked for that.'}
- After three failed tries at an item, give it up, and do the items that do not need it.
- If the user's words below drop an item, write the line "${SKIPPED_MARKER}: N" with its number. If they only waive its check, write "${WAIVED_MARKER}: N".
${HOW_TO_END}`;

const ROUTINE_RULES = `${TAG} You are the cheaper model, and the routine work below has been handed to you. The instructions to plan or to hand off work do not apply to you.
- Do just this work, in the style of the project and under the user's rules. Never push, publish or release.
- If you change files, run every check in this message after your last edit, exactly as written and with no pipe. Never weaken a test to make it pass.
- Your last message is your report, and the only thing that the other model sees. For a search, give all that was asked for, with paths and line numbers.
${HOW_TO_END}`;

/** Claude Code itself tells a fork to restate its task, to ask nothing and to report once. This corrects two of those. */
const IN_A_FORK =
  'You are still a fork that reports once. That report is your last message: say what you did, and do not restate the task. A question that you cannot settle is a valid report, and will be answered.';

/** The latest of the user's prompts that fit in this many characters are passed on. */
const MOST_PROMPT_CHARS = 40_000;
const MOST_DIFF_CHARS = 40_000;

export function diffSoFar(patch: string): string | false {
  const shown = patch.length > MOST_DIFF_CHARS ? `${patch.slice(0, MOST_DIFF_CHARS)}\n(cut here)` : patch.trimEnd();
  return (
    patch !== '' && `\nThese changes are in the files already. Read a file before you edit it again:\n${fenced(shown)}`
  );
}

export function packetOf(run: Run): string {
  const items = itemsInPlay(run);
  return buildPacket({
    task: run.task,
    items: items.map((item) => ({ ...item, done: !isLeft(item) })),
    notes: run.plan?.notes ?? '',
    filesRead: run.files_read,
    filesChanged: ownChanges(run.files),
    checksPassed: items.filter(({ state }) => state === 'passed').flatMap(({ commands }) => commands),
  });
}

const plannersNotes = ({ plan }: Run): string | false => !!plan?.notes && `\nThe planner's notes:\n${plan.notes}`;

/** For an executor without the conversation. A packet that the planner wrote is used only while no item is skipped. */
function describePacket(run: Run): string {
  const written = itemsInPlay(run).length === itemsOf(run).length && run.plan?.packet;
  if (!written) return `\nThe packet:\n${packetOf(run)}`;
  return lines(
    section(run.attempts.length > 0 ? 'Files changed so far' : 'Files that task 1 changed', ownChanges(run.files)),
    section('Files that the planner read', run.files_read),
    run.task && `\nThe user's task:\n${run.task}`,
    `\nThe planner's packet:\n${written}`,
  );
}

const withOutput = (reason: Reason): string =>
  lines(describeReason(reason, 'executor', 'model'), reason.kind === 'checks_failed' && failureReport(reason.failures));

function describeLastBlocker({ attempt, attempts }: ActiveRun): string | false {
  const reason = attempts.at(-1)?.reason;
  if (!reason || (isExecutor(attempt) && attempt.continues) || reason.kind === 'done' || reason.kind === 'sent_back')
    return false;
  return `${TAG} Deal with this first. The last attempt ended because ${withOutput(reason)}\n`;
}

function describeProgress(run: ActiveRun, way: PlanChannel): string {
  if (!run.plan) return `\nThere is no plan yet. Before your first edit, ${howToPlan(way)}`;
  if (standingRework(run) !== null)
    return lines('\nThe plan, whose checks must still pass:', ...itemsInPlay(run).map((item) => itemLine(item)));
  const numbers = (wanted: (item: Item) => boolean): string =>
    itemsOf(run)
      .filter(wanted)
      .map(({ number }) => number)
      .join(', ');
  const done = numbers((item) => item.ticked && !isLeft(item) && item.state !== 'skipped');
  const doneChecks = itemsInPlay(run)
    .filter((item) => item.ticked && !isLeft(item) && !item.waived)
    .flatMap(({ commands }) => commands.map((command) => asSpan(command)));
  const skipped = numbers(({ state }) => state === 'skipped');
  const isBegun = !done && !run.routine && run.attempts.length === 0 && ownChanges(run.files).length > 0;
  return lines(
    `\n${remainingList(run)}`,
    isBegun && 'The planner has begun the first item, and may have finished it. Go on from where it stands.',
    done &&
      `Done, and not to be redone: item ${done}.${doneChecks.length > 0 ? ` Still to pass at the end: ${doneChecks.join(', ')}` : ''}`,
    skipped && `Dropped by the user, and recorded as such: item ${skipped}. Leave that out.`,
    run.attempts.length === 0 &&
      checkpointWarning(run)?.kind === 'task_1_red' &&
      "Item 1's test is written, and is meant to fail until the other items are done. Leave it as it is.",
    run.config.keep_on_planner.length > 0 &&
      `Change no path that matches: ${run.config.keep_on_planner.map((glob) => asSpan(glob)).join(', ')}. If an item needs that, give it up.`,
    run.plan.excuse && `The planner could not check item 1: ${run.plan.excuse}`,
  );
}

function userWords({ words, attempt }: ActiveRun): string {
  const earlier = attempt.words === null ? words : words.filter((said) => !attempt.words?.includes(said));
  return lines(
    section('Earlier, the user said', earlier),
    attempt.words !== null && `\nThe user says, and this beats the plan:\n${attempt.words}`,
  );
}

/** The packet has the plan, but not the rules that the user gave before it. */
function conversationSoFar(prompts: string[]): string | false {
  let room = MOST_PROMPT_CHARS;
  const share = Math.max(MOST_PROMPT_CHARS / prompts.length, 2000);
  const shown = prompts.map((prompt) => (prompt.length > share ? `${prompt.slice(0, share)} (cut here)` : prompt));
  const first = shown.findLastIndex((prompt) => {
    room -= prompt.length;
    return room < -share;
  });
  const kept = shown.slice(first + 1).map((prompt) => fenced(prompt));
  return (
    kept.length > 0 &&
    lines('\nWhat the user has said in this conversation, oldest first. Their rules still hold:', ...kept)
  );
}

/** Says why the executor starts again in the middle of its job. */
function describeRestart({ attempts, planner_reply }: ActiveRun): string {
  const last = attempts.at(-1);
  return lines(
    last?.reason.kind === 'question' && `\nThe executor before you asked: ${last.reason.text}`,
    last?.reason.kind === 'paused' && '\nThe work was paused for a message from the user. Go on from where it stands.',
    last?.role === 'rescuer' &&
      last.reason.kind === 'done' &&
      `\nThe planner has mended item ${last.item}. Go on with the rest.`,
    planner_reply && `The planner has replied:\n${planner_reply}`,
  );
}

function describeRework(run: ActiveRun): string | false {
  const text = standingRework(run);
  return (
    text !== null &&
    `\nThe planner has reviewed the work, and sends it back. Put this right, and keep the rest:\n${text}`
  );
}

const failedBefore = (run: ActiveRun): string[] => [
  ...new Set(
    allChecks(run)
      .filter((check) => latestResultOf(run, check)?.failed_before)
      .map(({ command }) => command),
  ),
];

function executorBrief(run: ActiveRun, attempt: ExecutorAttempt, way: PlanChannel, material: BriefMaterial): string {
  const { plan, config } = run;
  const earlier = attempt.continues
    ? []
    : run.attempts.filter(isExecutor).filter(({ reason }) => !['question', 'paused'].includes(reason.kind));
  return lines(
    describeLastBlocker(run),
    run.routine ? ROUTINE_RULES : executorRules(config.review && hasPlanner(run)),
    attempt.launch.kind === 'direct' && attempt.context === 'full' && IN_A_FORK,
    config.executor_provider && 'The planner had other tools than you. Call only your own.',
    describeRestart(run),
    describeRework(run),
    userWords(run),
    describeProgress(run, way),
    section("The user's own checks, which must pass too", userCommands(run)),
    section(
      'These checks failed before any file was changed, so a cause may be older than this job',
      failedBefore(run),
    ),
    section(
      run.files.changed_since_handoff
        ? 'Earlier attempts left their edits in place; keep what they finished'
        : 'No edit of these earlier attempts is in the files',
      earlier.map(
        ({ attempt_number, executor, reason }) =>
          `Attempt ${attempt_number} (${executor.model}) ended because ${describeReason(reason, 'executor', 'model')}`,
      ),
    ),
    attempt.context === 'packet' || plan?.in_context === false ? describePacket(run) : plannersNotes(run),
    conversationSoFar(material.userPrompts ?? []),
    material.workSoFar,
  );
}

function rescuerBrief(run: ActiveRun, rescued: number, { workSoFar }: BriefMaterial): string {
  const item = itemsOf(run).find(({ number }) => number === rescued);
  const stuck = run.attempts.findLast(({ role }) => role === 'executor')?.reason;
  return lines(
    `${TAG} You are the planner again, for one item that the executor could not do:`,
    item && itemLine(item),
    stuck?.kind === 'gave_up' && `The executor gave up: ${stuck.text}`,
    item && failureReport(failuresOfItem(run, item)),
    stuck?.kind === 'looping' && `It was stopped because ${describeReason(stuck)}.`,
    section('You have not seen its work. The files changed so far', ownChanges(run.files)),
    section(
      'The checks of these items cannot start either. Write them again too, with their numbers',
      itemsThatCannotStart(run, rescued).map((other) => itemLine(other)),
    ),
    `Mend this item alone, in about ${RESCUE_REQUESTS} requests; the executor does the rest. Weaken no test. If the check itself is wrong, write the item again in your last message, in the form above and with the right command. Run the check, unpiped, and end your turn; or end with "${INCOMPLETE_MARKER}:" and the reason.`,
    userWords(run),
    workSoFar,
  );
}

function finisherBrief(run: ActiveRun, { workSoFar }: BriefMaterial): string {
  const wasHandedOff = run.attempts.length > 0;
  return lines(
    describeLastBlocker(run),
    wasHandedOff
      ? `${TAG} The rest of this job is yours. Finish it yourself, run its checks, and tell the user what you did.`
      : `${TAG} There is no handoff for this job, so start no executor, whatever you were told before. Finish the job yourself, check it, and tell the user what you did.`,
    wasHandedOff && run.plan && remainingList(run),
    section("The user's own checks, which must pass at the end", userCommands(run)),
    userWords(run),
    workSoFar,
  );
}

export function briefFor(run: ActiveRun, way: PlanChannel, material: BriefMaterial): string {
  switch (run.attempt.role) {
    case 'executor':
      return executorBrief(run, run.attempt, way, material);
    case 'rescuer':
      return rescuerBrief(run, run.attempt.item, material);
    case 'reviewer':
      return reviewRequest(run, material.changes ?? null);
    case 'finisher':
      return finisherBrief(run, material);
  }
}
