// What the user's words do to a run. An approval or `pw-go` has a waiting run go on. Anything else goes to the user's
// own model, which may pass the words on, change the plan, or do the work itself. A working executor pauses for that.

import { MAX_REMINDERS, MAX_TASK_CHARS } from '../limits.ts';
import type { Markers } from '../plan/markers.ts';
import { readMarkers, withoutMarkers } from '../plan/markers.ts';
import { filesNamedIn, isNamedIn } from '../plan/named-files.ts';
import type { Proposal } from '../plan/read.ts';
import { isApproval } from '../plan/words.ts';
import { judgeDoneClaim } from './checking.ts';
import type { Obstacle, Step } from './effects.ts';
import { answer, instruct, notify, step } from './effects.ts';
import { waitAfterAttempt } from './ending.ts';
import type { Command, EventOf, Moment } from './events.ts';
import { planNames } from './facts/files.ts';
import { itemsLeft, itemsOf, withItems, withSkipped, withStates, withWaived } from './facts/items.ts';
import { withShell } from './facts/observing.ts';
import { checkDefects, FEWEST_ITEMS_WORTH_A_HANDOFF, lengthDefects, proposalIn, withPlan } from './facts/plans.ts';
import { withReview } from './facts/review.ts';
import { awaitsManualSwitch, hasPlanner, isAtWork, isHalted, obstacleOf, rescuedItems } from './facts/view.ts';
import { handoffObstacle, putPlannerToWork, refuseHandoff, startDue, startExecutor } from './handoff.ts';
import { allowAsMuchAgain } from './limits.ts';
import { reopenPlanning } from './planning.ts';
import type { Assignment } from './state/attempt.ts';
import { NEW_ATTEMPT } from './state/attempt.ts';
import type { Item } from './state/job.ts';
import type { ActiveRun, DueRun, PlanningRun, Run, WaitingRun } from './state/run.ts';
import { asWaiting, inDue, isActive } from './state/run.ts';
import { recordUsersWords } from './working.ts';

/** Whether the planner has changed the files of every open item that names any. */
function plannerMayBeDone(run: WaitingRun): boolean {
  const named = itemsLeft(run).filter(({ text }) => filesNamedIn(text).length > 0);
  return named.length > 0 && named.every(({ text }) => run.edited.some((path) => isNamedIn(text, path)));
}

function nextAssignment(run: WaitingRun, words: string | null): Assignment {
  return plannerMayBeDone(run) ? { role: 'finisher', words, on_trial: true } : { ...run.next, words };
}

const goOn = (run: WaitingRun, assignment: Assignment, moment: Moment): Step =>
  startDue(inDue(allowAsMuchAgain(run), assignment), moment);

const answering = (words: string, since: number): WaitingRun['talk'] => ({
  kind: 'answering',
  words,
  since,
  replanned: false,
  edited: false,
  reminders: 0,
});

export function onPromptWhileWaiting(run: WaitingRun, event: EventOf<'user_prompt'>, isAutomatic: boolean): Step {
  const { text, at } = event;
  const { talk, why, next } = run;
  const isForWorker = why.kind === 'question' || why.kind === 'paused';
  // The words need no go-between where the planner itself asked, or where the run does without a planner.
  if (isForWorker && (next.role !== 'executor' || !hasPlanner(run))) return goOn(run, { ...next, words: text }, event);
  if (talk.kind === 'announced' && isApproval(text))
    return goOn(run, nextAssignment(run, why.kind === 'question' ? text : null), event);
  const heard = talk.kind === 'answering' ? { ...talk, words: `${talk.words}\n${text}`.trim() } : answering(text, at);
  return step({ ...run, talk: heard }, instruct({ kind: 'waiting', another: isAutomatic }));
}

/** The user has typed something while a model is at work. An executor in a subagent cannot read that, so it pauses. */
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
  return step({ ...run, talk: answering('', at) }, instruct({ kind: 'executor_asks', text: run.why.text }));
}

export function recordEditsWhileWaiting(run: WaitingRun, edits: string[]): WaitingRun {
  const ofPlan = edits.filter((path) => planNames(run.plan, path));
  if (run.talk.kind !== 'answering' || ofPlan.length === 0) return run;
  return { ...run, talk: { ...run.talk, edited: true }, edited: [...new Set([...run.edited, ...ofPlan])] };
}

/** Done work that a new plan neither lists nor touches again keeps its check, after the numbers that the user has seen. */
function withOmitted(run: WaitingRun, done: Item[]): WaitingRun {
  const items = itemsOf(run);
  const isTakenUp = (old: Item): boolean =>
    items.some(({ text }) => text === old.text || filesNamedIn(old.text).some((path) => isNamedIn(text, path)));
  const last = items.at(-1)?.number ?? 0;
  const omitted = done
    .filter((old) => old.state === 'passed' && !isTakenUp(old))
    .map((old, at) => ({ ...old, number: last + at + 1 }));
  return run.plan ? { ...run, plan: { ...run.plan, items: [...items, ...omitted] } } : run;
}

/** The plan changes only in answer to the user. What was done stays done in a new one, ticked or not. */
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
  return withWaived(withSkipped(withStates(withOmitted(next, done)), skipped), waived);
}

/** Whether a plan has no item in common with the run's. */
export function isAnotherJob(run: WaitingRun, { written }: Proposal): boolean {
  const gist = ({ text, commands }: Pick<Item, 'text' | 'commands'>): string =>
    filesNamedIn(text).length > 0 ? JSON.stringify([filesNamedIn(text).sort(), commands]) : text;
  const known = new Set(itemsOf(run).flatMap((item) => [item.text, gist(item)]));
  return (
    written.items.length >= FEWEST_ITEMS_WORTH_A_HANDOFF &&
    !written.items.some((item) => known.has(item.text) || known.has(gist(item)))
  );
}

/** The turn is over. If it did nothing for the run, it was about something else. */
export function endAnsweringTurn(run: WaitingRun, at: number): WaitingRun {
  const { talk } = run;
  if (talk.kind !== 'answering') return talk.kind === 'halted' ? { ...run, talk: { kind: 'announced' } } : run;
  const aside = talk.replanned || talk.edited || !talk.words ? [] : [{ from: talk.since, to: at }];
  return { ...run, talk: { kind: 'answered' }, other_turns: [...run.other_turns, ...aside] };
}

/** The user's own model has ended its turn. Its last message says whether the executor is to go on. */
export function onAnswerWhileWaiting(before: WaitingRun, event: EventOf<'stopped'>): Step {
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
      putPlannerToWork(allowAsMuchAgain(run), { role: 'finisher', words, on_trial: true }, event),
      at,
    );
  const hasWork = itemsLeft(run).length > 0 || run.handed_off_at !== null;
  if (markers.go && defects.length === 0 && hasWork) {
    const planner_reply = withoutMarkers(message).trim().slice(0, MAX_TASK_CHARS);
    // Only the user can let a run go past a limit, and they have no part in the answer to an executor's question.
    return step(inDue({ ...(words ? allowAsMuchAgain(run) : run), planner_reply }, nextAssignment(run, words)));
  }
  if (!talk.replanned) return step(endAnsweringTurn(run, at), notify({ kind: 'standing' }));
  return step({ ...run, why: { kind: 'checkpoint' }, talk: { kind: 'announced' } }, { type: 'announce_checkpoint' });
}

/** A planner that a limit has stopped goes on planning, and so does one that `prewalk run --resume` takes up. */
const resumesPlanning = (run: PlanningRun): boolean =>
  isHalted(run) || (run.invocation !== null && run.handed_off_at === null);

/** A planner that has no plan yet is cut short only where it has stalled, or with `--now`. */
export function mayGo(run: Run | null, now: boolean): run is PlanningRun | WaitingRun | DueRun {
  if (run === null || isActive(run)) return false;
  return (
    run.phase !== 'planning' ||
    now ||
    resumesPlanning(run) ||
    run.plan !== null ||
    (obstacleOf(run)?.kind ?? 'question') !== 'question'
  );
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

/** `pw-go`, in any state in which no model is on a shift. Naming an executor or a route asks for a new attempt. */
export function onGo(before: PlanningRun | WaitingRun | DueRun, event: EventOf<'go'>): Step {
  const { skip, packet, support } = event;
  if (before.phase === 'planning' && !event.now && resumesPlanning(before))
    return step(reopenPlanning(before), instruct({ kind: 'plan_again' }));
  const obstacle = whyNoHandoff(before, event);
  if (obstacle) return refuseHandoff(before, obstacle);
  const run = withSkipped(allowAsMuchAgain(before), skip);
  const words = event.words.trim() || null;
  const isPlain = !packet && support.executor.model === run.executor.model;
  const assignment = run.phase !== 'planning' && isPlain ? nextAssignment(asWaiting(run), words) : null;
  if (
    assignment &&
    (assignment.role !== 'executor' || (assignment.executor && assignment.executor.model !== support.executor.model))
  )
    return startDue(inDue(run, assignment), event);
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
