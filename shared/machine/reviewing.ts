// What follows when the reviewer ends its turn: the checks, a rework, or one more request for a verdict.

import { MAX_REWORKS } from '../limits.ts';
import { readVerdict } from '../plan/markers.ts';
import { judge } from './checking.ts';
import { notify, type Step, step } from './effects.ts';
import { afterShift, endShift, executorGoesOn } from './ending.ts';
import { remind } from './observing.ts';
import { isAccepted, withReview } from './review.ts';
import { type ActiveRun, inDue, type WorkingRun, withSetback } from './run.ts';

const reviewerOf = ({ shift, planner }: ActiveRun): string | null =>
  ('model_seen' in shift && shift.model_seen) || planner.model;

/** The executor goes on with the reviewer's words. Once the work has been sent back too often, the run waits. */
function sendBack(before: WorkingRun, text: string, at: number): Step {
  const reworks = [...before.review.reworks, { text, tree: before.files.tree }];
  const run = withReview(withSetback(before, at), { verdict: { kind: 'rework', text }, reworks });
  const reason = { kind: 'sent_back', text } as const;
  if (reworks.length > MAX_REWORKS) return endShift(run, reason, at);
  return step(inDue(afterShift(run, reason, at), executorGoesOn(run)), notify(reason));
}

/** After an acceptance, the checks run again if the reviewer has changed a file. It need not then repeat its verdict. */
export function reviewerStopped(run: WorkingRun, message: string, at: number): Step {
  const verdict = readVerdict(message);
  if (verdict?.kind === 'rework') return sendBack(run, verdict.text, at);
  const accepted = { kind: 'accepted', change_count: run.files.change_count, by: reviewerOf(run) } as const;
  const judged = verdict ? withReview(run, { verdict: accepted }) : run;
  if (isAccepted(judged)) return judge(judged, at);

  const silent = withReview(run, { verdict: { kind: 'missing' } });
  return remind(silent, 'reminders', 1, { kind: 'no_verdict' }) ?? judge(silent, at);
}
