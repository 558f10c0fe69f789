// One rule for a run that waits, whatever for: an approval or `pw-go` has it go on, and anything else goes to the
// user's own model, which may pass the words on, change the plan, or do the work itself.

import { MAX_REMINDERS } from '../limits.ts';
import { readMarkers } from '../plan/markers.ts';
import { filesNamedIn, isNamedIn } from '../plan/named-files.ts';
import { isApproval } from '../plan/words.ts';
import type { Obstacle, Step } from './effects.ts';
import { instruct, notify, step } from './effects.ts';
import type { Command, EventOf } from './events.ts';
import { planNames } from './files.ts';
import { itemsLeft, itemsOf, withItems, withSkipped, withStates } from './items.ts';
import type { Item } from './ledger.ts';
import type { Proposal } from './plans.ts';
import { FEWEST_ITEMS_WORTH_A_HANDOFF, lengthDefects, proposalIn, withPlan } from './plans.ts';
import { withReview } from './review.ts';
import type { DueRun, PlanningRun, Run, WaitingRun } from './run.ts';
import { inDue, inWaiting, isActive } from './run.ts';
import type { Order } from './shift.ts';
import { NEW_ATTEMPT } from './shift.ts';
import { handoffObstacle, refuseHandoff, startDue, startExecutor } from './starting.ts';
import { obstacleOf, rescuedItems } from './view.ts';

/** A shift that was due and never began is still what comes next. */
export const asWaiting = (run: WaitingRun | DueRun): WaitingRun =>
  run.phase === 'waiting' ? run : inWaiting(run, run.shifts.at(-1)?.reason ?? { kind: 'checkpoint' }, run.next);

/** Whether the planner has changed the files of every open item that names any. */
function plannerMayBeDone(run: WaitingRun): boolean {
  const named = itemsLeft(run).filter(({ text }) => filesNamedIn(text).length > 0);
  return named.length > 0 && named.every(({ text }) => run.edited.some((path) => isNamedIn(text, path)));
}

function nextOrder(run: WaitingRun, words: string | null): Order {
  return plannerMayBeDone(run) ? { role: 'finisher', words, on_trial: true } : { ...run.next, words };
}

export function promptedWhileWaiting(run: WaitingRun, event: EventOf<'user_prompt'>, isAutomatic: boolean): Step {
  const { text, at } = event;
  const { talk } = run;
  if (run.why.kind === 'question') return startDue(inDue(run, { ...run.next, words: text }), event);
  if (talk.kind === 'announced' && isApproval(text)) return startDue(inDue(run, nextOrder(run, null)), event);
  const fresh = {
    words: text,
    since: at,
    snapshot: run.files.last,
    replanned: false,
    edited: false,
    others: [],
    reminders: 0,
  };
  const answering =
    talk.kind === 'answering' ? { ...talk, words: `${talk.words}\n${text}` } : { kind: 'answering' as const, ...fresh };
  return step({ ...run, talk: answering }, instruct({ kind: 'waiting', another: isAutomatic }));
}

export function editedWhileWaiting(run: WaitingRun, edits: string[]): WaitingRun {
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
export function replanned(run: WaitingRun, proposal: Proposal | null, skipped: number[] = []): WaitingRun {
  const { talk } = run;
  const isNew = Boolean(proposal?.written.items.length);
  if (talk.kind !== 'answering' || (!isNew && skipped.length === 0)) return run;
  const changed = { ...run, talk: { ...talk, replanned: true } };
  if (!isNew) return withSkipped(changed, skipped);
  const done = itemsOf(run).filter((item) => item.ticked || item.state === 'passed');
  const next = withItems(withPlan({ ...changed, next: NEW_ATTEMPT }, proposal), (item) =>
    done.some((old) => old.text === item.text) ? { ...item, ticked: true } : item,
  );
  return withSkipped(withStates(withOmitted(next, done)), skipped);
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
export function turnOver(run: WaitingRun, at: number): WaitingRun {
  const { talk } = run;
  if (talk.kind !== 'answering') return talk.kind === 'halted' ? { ...run, talk: { kind: 'announced' } } : run;
  const aside = talk.replanned || talk.edited ? [] : [{ from: talk.since, to: at }];
  return { ...run, talk: { kind: 'answered' }, asides: [...run.asides, ...aside] };
}

export function answeredWhileWaiting(
  before: WaitingRun,
  { message, cwd, runner, shell, isLast, at }: EventOf<'stopped'>,
): Step {
  const markers = readMarkers(message);
  const run = replanned({ ...before, shell: { runner, kind: shell, cwd } }, proposalIn(message, cwd), markers.skipped);
  const { talk } = run;
  if (talk.kind !== 'answering') return step(turnOver(before, at));
  const defects = talk.replanned ? lengthDefects(run) : [];
  if (defects.length > 0 && talk.reminders < MAX_REMINDERS && !isLast)
    return step({ ...run, talk: { ...talk, reminders: talk.reminders + 1 } }, instruct({ kind: 'rejected', defects }));
  const hasWork = itemsLeft(run).length > 0 || run.handed_off_at !== null;
  if (markers.go && defects.length === 0 && hasWork) return step(inDue(run, nextOrder(run, talk.words)));
  if (!talk.replanned) return step(turnOver(run, at), notify({ kind: 'standing' }));
  return step({ ...run, why: { kind: 'checkpoint' }, talk: { kind: 'announced' } }, { type: 'announce_checkpoint' });
}

/** A planner that has no plan yet is cut short only where it has stalled, or with `--now`. */
export function mayGo(run: Run | null, now: boolean): run is PlanningRun | WaitingRun | DueRun {
  if (run === null || isActive(run)) return false;
  return run.phase !== 'planning' || now || run.plan !== null || (obstacleOf(run)?.kind ?? 'question') !== 'question';
}

export function whyNoHandoff(run: Run, command: Command & { type: 'go' }): Obstacle | null {
  const { skip } = command;
  const numbers = itemsOf(run).map(({ number }) => number);
  const unknown = skip.find((number) => !numbers.includes(number));
  if (unknown !== undefined) return { kind: 'no_such_item', item: unknown, numbers };
  const leavesNothing =
    skip.length > 0 && itemsLeft(withSkipped(run, skip)).length === 0 && !run.files.changed_since_handoff;
  return leavesNothing ? { kind: 'nothing_left' } : handoffObstacle(withSkipped(run, skip), command);
}

/** `pw-go`, in any state in which no model is on a shift. Naming an executor or a route asks for a new attempt. */
export function go(before: PlanningRun | WaitingRun | DueRun, event: EventOf<'go'>): Step {
  const { skip, packet, offer } = event;
  const obstacle = whyNoHandoff(before, event);
  if (obstacle) return refuseHandoff(before, obstacle);
  const run = withSkipped(before, skip);
  const words = event.words.trim() || null;
  const isPlain = !packet && offer.executor.model === run.executor.model;
  const order = run.phase !== 'planning' && isPlain ? nextOrder(asWaiting(run), words) : null;
  if (order && (order.role !== 'executor' || (order.executor && order.executor.model !== offer.executor.model)))
    return startDue(inDue(run, order), event);
  const origin = run.phase === 'planning' && (event.now || !run.plan) ? 'now' : run.origin;
  return startExecutor({ ...run, origin, executor: offer.executor }, order ?? { ...NEW_ATTEMPT, packet, words }, event);
}

/** What was taken back is open again, and there is nothing left to review. */
export function undone(run: Run, all: boolean): Run {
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
