// The planner's shift as reviewer: what its answer leads to, and what happens when it gives none.
import { MAX_REWORKS } from '../limits.ts';
import { readVerdict } from '../plan/markers.ts';
import { judge } from './checking.ts';
import { notify, type Step, step } from './effects.ts';
import { afterShift, endShift, executorGoesOn } from './ending.ts';
import { remind } from './observing.ts';
import { isAccepted, withReview } from './review.ts';
import { type ActiveRun, inDue, type WorkingRun, withSetback } from './run.ts';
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

/** After an acceptance the checks run again if it has mended anything, and it need not say so twice. */
export function reviewerStopped(run: WorkingRun, message: string, at: number): Step {
  const by = reviewerOf(run);
  if (by !== run.planner.model && by === lastExecutorShift(run)?.model_seen)
    return endShift(run, { kind: 'error', text: `the session is on the executor's model, ${by}` }, at);
  const verdict = readVerdict(message);
  if (verdict?.kind === 'rework') return sentBack(run, verdict.text, at);
  const { change_count } = run.files;
  const heard = verdict ? withReview(run, { verdict: { kind: 'accepted', change_count, by } }) : run;
  if (isAccepted(heard)) return judge(heard, at);

  const silent = withReview(run, { verdict: { kind: 'missing' } });
  return remind(silent, 'reminders', 1, { kind: 'no_verdict' }) ?? judge(silent, at);
}
