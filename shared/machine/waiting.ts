// The `waiting` phase, and what the user's words do to a run. A run is here at the checkpoint, and after an attempt
// that ended short of its goal. It also comes here when the user types something while a subagent is working.
//
// The user talks to their own model meanwhile, which may answer, change the plan, or do the work itself. From here a
// run goes to:
//   due        on an approval such as "ok", or when that model passes the work on with PREWALK_GO
//   starting   on `pw-go`
//   working    on `pw-resume`, or when the next work is the planner's
//   planning   on `pw-revise`

import { MAX_REMINDERS, MAX_TASK_CHARS } from '../limits.ts';
import { type Markers, readMarkers, withoutMarkers } from '../plan/markers.ts';
import { filesNamedIn, isNamedIn } from '../plan/named-files.ts';
import type { Proposal } from '../plan/read.ts';
import { isApproval } from '../plan/words.ts';
import { judgeDoneClaim } from './checking.ts';
import { answer, instruct, notify, type Obstacle, type Step, step } from './effects.ts';
import { waitAfterAttempt } from './ending.ts';
import type { Command, EventOf, Moment } from './events.ts';
import { planNames } from './facts/files.ts';
import { itemsLeft, itemsOf, withItems, withSkipped, withStates, withWaived } from './facts/items.ts';
import { withShell } from './facts/observing.ts';
import { checkDefects, FEWEST_ITEMS_WORTH_A_HANDOFF, lengthDefects, proposalIn, withPlan } from './facts/plans.ts';
import { withReview } from './facts/review.ts';
import { awaitsManualSwitch, hasPlanner, isAtWork, isHalted, rescuedItems, whyStopped } from './facts/view.ts';
import { handoffObstacle, putPlannerToWork, refuseHandoff, startDueWork, startExecutor } from './handoff.ts';
import { resetReachedLimits } from './limits.ts';
import { reopenPlanning } from './planning.ts';
import { type Assignment, NEW_ATTEMPT } from './state/attempt.ts';
import type { Item } from './state/job.ts';
import type { ActiveRun, DueRun, PlanningRun, Run, WaitingRun } from './state/run.ts';
import { asWaiting, inDue, isActive } from './state/run.ts';
import { recordUsersWords } from './working.ts';

/** Whether the planner has changed the files of every open item that names any. */
function plannerMayBeDone(run: WaitingRun): boolean {
  const named = itemsLeft(run).filter(({ text }) => filesNamedIn(text).length > 0);
  return named.length > 0 && named.every(({ text }) => run.edited.some((path) => isNamedIn(text, path)));
}

/** The work that comes next. If the planner seems to have done the rest meanwhile, its work is checked first. */
function nextAssignment(run: WaitingRun, words: string | null): Assignment {
  return plannerMayBeDone(run) ? { role: 'finisher', words, on_trial: true } : { ...run.next, words };
}

const continueRun = (run: WaitingRun, assignment: Assignment, moment: Moment): Step =>
  startDueWork(inDue(resetReachedLimits(run), assignment), moment);

const answeringTurn = (words: string, since: number): WaitingRun['talk'] => ({
  kind: 'answering',
  words,
  since,
  replanned: false,
  edited: false,
  reminders: 0,
});

/** Goes on with the run if the user approves it, and otherwise lets their own model answer them. */
export function onPromptWhileWaiting(run: WaitingRun, event: EventOf<'user_prompt'>, isAutomatic: boolean): Step {
  const { text, at } = event;
  const { talk, why, next } = run;
  const isForWorker = why.kind === 'question' || why.kind === 'paused';
  // The words go straight to the model that stopped if it is the planner, or if the run has no planner to pass them on.
  if (isForWorker && (next.role !== 'executor' || !hasPlanner(run)))
    return continueRun(run, { ...next, words: text }, event);
  if (talk.kind === 'announced' && isApproval(text))
    return continueRun(run, nextAssignment(run, why.kind === 'question' ? text : null), event);
  const nextTalk =
    talk.kind === 'answering' ? { ...talk, words: `${talk.words}\n${text}`.trim() } : answeringTurn(text, at);
  return step({ ...run, talk: nextTalk }, instruct({ kind: 'waiting', another: isAutomatic }));
}

/** Handles words that the user types during an attempt. An executor in a subagent cannot read them, so it is paused. */
export function onPromptDuringAttempt(run: ActiveRun, event: EventOf<'user_prompt'>, isAutomatic: boolean): Step {
  if (awaitsManualSwitch(run))
    return isApproval(event.text)
      ? step(run, answer({ kind: 'standing' }))
      : step(run, notify({ kind: 'standing' }), instruct({ kind: 'hold' }));
  if (isAtWork(run, null)) return recordUsersWords(run, event.text);
  return onPromptWhileWaiting(waitAfterAttempt(run, { kind: 'paused' }, event.at), event, isAutomatic);
}

/** Puts the executor's question to the planner, which answers it or asks the user. */
export function askPlanner(run: WaitingRun, at: number): Step {
  if (run.talk.kind !== 'to_ask' || run.why.kind !== 'question') return step(run);
  return step({ ...run, talk: answeringTurn('', at) }, instruct({ kind: 'executor_asks', text: run.why.text }));
}

export function recordEditsWhileWaiting(run: WaitingRun, edits: string[]): WaitingRun {
  const ofPlan = edits.filter((path) => planNames(run.plan, path));
  if (run.talk.kind !== 'answering' || ofPlan.length === 0) return run;
  return { ...run, talk: { ...run.talk, edited: true }, edited: [...new Set([...run.edited, ...ofPlan])] };
}

/**
 * Adds the passed items that a new plan neither lists nor touches again, so that their checks still have to pass. They
 * go at the end, which keeps the numbers that the user has seen.
 */
function keepOmittedItems(run: WaitingRun, done: Item[]): WaitingRun {
  const items = itemsOf(run);
  const isTakenUp = (old: Item): boolean =>
    items.some(({ text }) => text === old.text || filesNamedIn(old.text).some((path) => isNamedIn(text, path)));
  const last = items.at(-1)?.number ?? 0;
  const omitted = done
    .filter((old) => old.state === 'passed' && !isTakenUp(old))
    .map((old, at) => ({ ...old, number: last + at + 1 }));
  return run.plan ? { ...run, plan: { ...run.plan, items: [...items, ...omitted] } } : run;
}

/**
 * Applies a new plan, or markers that skip or waive items, if the model is answering the user. An item that was done
 * stays done in the new plan, even if it is not ticked there.
 */
export function applyNewPlan(run: WaitingRun, proposal: Proposal | null, markers?: Markers): WaitingRun {
  const { talk } = run;
  const { skipped = [], waived = [] } = markers ?? {};
  const isNew = Boolean(proposal?.written.items.length);
  if (talk.kind !== 'answering' || !talk.words || (!isNew && skipped.length + waived.length === 0)) return run;
  const changed = { ...run, talk: { ...talk, replanned: true } };
  if (!isNew) return withWaived(withSkipped(changed, skipped), waived);
  const done = itemsOf(run).filter((item) => item.ticked || item.state === 'passed');
  const next = withItems(withPlan({ ...changed, next: NEW_ATTEMPT }, proposal), (item) =>
    done.some((old) => old.text === item.text) ? { ...item, ticked: true } : item,
  );
  return withWaived(withSkipped(withStates(keepOmittedItems(next, done)), skipped), waived);
}

/** Whether a plan is large enough to hand off, and has no item in common with the run's. */
export function isAnotherJob(run: WaitingRun, { written }: Proposal): boolean {
  const gist = ({ text, commands }: Pick<Item, 'text' | 'commands'>): string =>
    filesNamedIn(text).length > 0 ? JSON.stringify([filesNamedIn(text).sort(), commands]) : text;
  const known = new Set(itemsOf(run).flatMap((item) => [item.text, gist(item)]));
  return (
    written.items.length >= FEWEST_ITEMS_WORTH_A_HANDOFF &&
    !written.items.some((item) => known.has(item.text) || known.has(gist(item)))
  );
}

/** Notes that the model's turn is over. One that did nothing for the run is left out of the run's cost. */
export function endAnsweringTurn(run: WaitingRun, at: number): WaitingRun {
  const { talk } = run;
  if (talk.kind !== 'answering') return talk.kind === 'halted' ? { ...run, talk: { kind: 'announced' } } : run;
  const otherTurn = talk.replanned || talk.edited || !talk.words ? [] : [{ from: talk.since, to: at }];
  return { ...run, talk: { kind: 'answered' }, other_turns: [...run.other_turns, ...otherTurn] };
}

/** Handles the end of a turn of the user's own model. Its last message says whether the executor is to go on. */
export function onPlannersAnswer(before: WaitingRun, event: EventOf<'stopped'>): Step {
  const { message, cwd, isLast, at } = event;
  const markers = readMarkers(message);
  const proposal = proposalIn(message, cwd);
  const badChecks = proposal ? checkDefects(proposal.written) : [];
  const run = applyNewPlan(withShell(before, event), badChecks.length > 0 ? null : proposal, markers);
  const { talk } = run;
  if (talk.kind !== 'answering') return step(endAnsweringTurn(before, at));
  const defects = [...badChecks, ...(talk.replanned ? lengthDefects(run) : [])];
  if (defects.length > 0 && talk.reminders < MAX_REMINDERS && !isLast)
    return step({ ...run, talk: { ...talk, reminders: talk.reminders + 1 } }, instruct({ kind: 'rejected', defects }));
  const words = talk.words || null;
  if (markers.end?.kind === 'complete' && talk.edited)
    return judgeDoneClaim(
      putPlannerToWork(resetReachedLimits(run), { role: 'finisher', words, on_trial: true }, event),
      at,
    );
  const hasWork = itemsLeft(run).length > 0 || run.handed_off_at !== null;
  if (markers.go && defects.length === 0 && hasWork) {
    const planner_reply = withoutMarkers(message).trim().slice(0, MAX_TASK_CHARS);
    // Only the user can lift a limit, so the planner's answer to an executor's question does not.
    return step(inDue({ ...(words ? resetReachedLimits(run) : run), planner_reply }, nextAssignment(run, words)));
  }
  if (!talk.replanned) return step(endAnsweringTurn(run, at), notify({ kind: 'standing' }));
  return step({ ...run, why: { kind: 'checkpoint' }, talk: { kind: 'announced' } }, { type: 'announce_checkpoint' });
}

/** Whether `pw-go` means "go on planning". It does after a limit, and when `prewalk run --resume` takes the run up. */
const resumesPlanning = (run: PlanningRun): boolean =>
  isHalted(run) || (run.invocation !== null && run.handed_off_at === null);

/**
 * Whether `pw-go` applies now. With no plan yet, it needs `--now` or a planner that has stalled on more than a
 * question.
 */
export function mayGo(run: Run | null, now: boolean): run is PlanningRun | WaitingRun | DueRun {
  if (run === null || isActive(run)) return false;
  const reason = whyStopped(run);
  const hasStalled = reason !== null && reason.kind !== 'question';
  return run.phase !== 'planning' || now || resumesPlanning(run) || run.plan !== null || hasStalled;
}

export function whyNoHandoff(run: Run, command: Command & { type: 'go' }): Obstacle | null {
  const { skip } = command;
  const numbers = itemsOf(run).map(({ number }) => number);
  const unknown = skip.find((number) => !numbers.includes(number));
  if (unknown !== undefined) return { kind: 'no_such_item', item: unknown, numbers };
  const leavesNothing =
    skip.length > 0 && itemsLeft(withSkipped(run, skip)).length === 0 && !run.files.changed_since_handoff;
  if (leavesNothing) return { kind: 'nothing_left' };
  const obstacle = handoffObstacle(withSkipped(run, skip), command);
  // Where the user's rules forbid the executor, the planner finishes the job instead.
  return obstacle?.kind === 'forbidden' && hasPlanner(run) && !command.now ? null : obstacle;
}

/**
 * Handles `pw-go`. It goes on with the work that is next, unless the user asks for another executor or for the packet.
 */
export function onGo(before: PlanningRun | WaitingRun | DueRun, event: EventOf<'go'>): Step {
  const { skip, packet, support } = event;
  if (before.phase === 'planning' && !event.now && resumesPlanning(before))
    return step(reopenPlanning(before), instruct({ kind: 'plan_again' }));
  const obstacle = whyNoHandoff(before, event);
  if (obstacle) return refuseHandoff(before, obstacle);
  const run = withSkipped(resetReachedLimits(before), skip);
  const words = event.words.trim() || null;
  const isPlain = !packet && support.executor.model === run.executor.model;
  const assignment = run.phase !== 'planning' && isPlain ? nextAssignment(asWaiting(run), words) : null;
  if (assignment && assignment.role !== 'executor') return startDueWork(inDue(run, assignment), event);
  // The event says what the host can do for the user's executor, so for a fallback the host has to be asked again.
  if (assignment?.executor && assignment.executor.model !== support.executor.model)
    return startDueWork(inDue(run, assignment), event);
  const origin = run.phase === 'planning' && (event.now || !run.plan) ? 'now' : run.origin;
  return startExecutor(
    { ...run, origin, executor: support.executor },
    assignment ?? { ...NEW_ATTEMPT, packet, words },
    event,
  );
}

/** What was taken back is open again, and there is nothing left to review. */
export function reopenUndoneItems(run: Run, all: boolean): Run {
  const takesAll = all || run.handed_off_at === null;
  const reopened = withItems(run, (item) => {
    const ticked = item.ticked && !takesAll && !rescuedItems(run).includes(item.number);
    const isSeen = item.state === 'passed' || item.state === 'failed';
    return { ...item, ticked, state: isSeen && !ticked ? 'open' : item.state };
  });
  if (reopened.phase !== 'waiting' && reopened.phase !== 'due') return reopened;
  const waiting = withReview({ ...asWaiting(reopened), edited: [] }, { verdict: null });
  return waiting.next.role === 'reviewer' ? { ...waiting, next: NEW_ATTEMPT } : waiting;
}
