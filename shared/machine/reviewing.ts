// The planner's shift as reviewer: what its answer leads to, and what happens when it gives none.
import { MAX_REWORKS } from '../limits.ts';
import { readVerdict } from '../plan/markers.ts';
import { judge } from './checking.ts';
import { notify, type Step, step } from './effects.ts';
import { afterShift, endShift, executorGoesOn } from './ending.ts';
import type { EventOf } from './events.ts';
import type { Break } from './reasons.ts';
import { isAccepted, withReview } from './review.ts';
import { type ActiveRun, inDue, inWorking, type Run, type WorkingRun, withSetback, withWork } from './run.ts';
import { worksAlone } from './shift.ts';
import { lastExecutorShift } from './view.ts';

const reviewerOf = ({ shift, planner }: ActiveRun): string | null =>
  ('model_seen' in shift && shift.model_seen) || planner.model;

function sentBack(before: WorkingRun, text: string, at: number): Step {
  const reworks = [...before.review.reworks, { text, tree: before.files.tree }];
  const run = withReview(withSetback(before, at), { verdict: { kind: 'rework', text }, reworks });
  const reason = { kind: 'sent_back', text } as const;
  if (reworks.length > MAX_REWORKS) return endShift(run, reason, at);
  return step(inDue(afterShift(run, reason, at), executorGoesOn(run)), notify(reason));
}

/** The run ends by its checks. */
function unreviewed(run: ActiveRun, failure: string, at: number): Step {
  return judge(withWork(withReview(run, { failure }), { state: 'gone' }), null, [], at);
}

/** A model's turn has ended with no message. */
export const shiftBrokeOff = (run: ActiveRun, reason: Break, at: number): Step =>
  run.shift.role === 'reviewer' && reason.kind === 'error'
    ? unreviewed(run, reason.text, at)
    : endShift(run, reason, at);

/** After an acceptance the checks run again if it has mended anything, and it need not say so twice. */
export function reviewerStopped(run: WorkingRun, message: string, at: number): Step {
  const by = reviewerOf(run);
  if (by !== run.planner.model && by === lastExecutorShift(run)?.model_seen)
    return unreviewed(run, `the session is on the executor's model, ${by}`, at);
  const verdict = readVerdict(message);
  if (verdict?.kind === 'rework') return sentBack(run, verdict.text, at);
  const { change_count } = run.files;
  const heard = verdict ? withReview(run, { verdict: { kind: 'accepted', change_count, by } }) : run;
  if (isAccepted(heard)) return judge(heard, null, [], at);

  const silent = withReview(run, { verdict: { kind: 'missing' } });
  const isAlone = worksAlone(run.shift);
  if (run.work.reminders > 0 || (run.work.state === 'gone' && !isAlone)) return judge(silent, null, [], at);
  return step(
    withWork(silent, { reminders: 1 }),
    isAlone ? { type: 'ask_alone', earlier: message } : { type: 'instruct', prompt: { kind: 'no_verdict' } },
  );
}

export function answeredAlone(
  before: Run,
  { shiftToken, message, requests, usd, at }: EventOf<'answered_alone'>,
): Step {
  const run = { ...before, unlogged: [...before.unlogged, ...requests], spent_usd: before.spent_usd + usd };
  if (run.phase !== 'working' || run.shift.role !== 'reviewer' || run.shift.token !== shiftToken) return step(run);
  const shift = { ...run.shift, model_seen: requests.at(-1)?.model ?? null };
  // It is in no conversation, so the gate can ask nothing of it.
  return reviewerStopped(withWork(inWorking({ ...run, shift }), { state: 'gone' }), message, at);
}

/** Where the planner cannot be asked alone, the review is due again, and begins at the root's next stop. */
export function requestTooLong(run: Run, { cache }: EventOf<'request_too_long'>): Step {
  if (run.phase !== 'working' || run.shift.role !== 'reviewer') return step(run);
  return cache
    ? step({ ...run, shift: { ...run.shift, alone: true } }, { type: 'ask_alone', earlier: null })
    : step(inDue(run, { role: 'reviewer', words: run.shift.words }));
}
