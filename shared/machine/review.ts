// Whether the planner reviews a run, how it is asked, and what its word so far comes to.
import type { Unreviewed } from './effects.ts';
import type { Doubt } from './reasons.ts';
import type { ActiveRun, Review, RunCommon } from './run.ts';
import { lastExecutorShift } from './view.ts';

export const withReview = <R extends RunCommon>(run: R, change: Partial<Review>): R => ({
  ...run,
  review: { ...run.review, ...change },
});

export const isAccepted = ({ review: { verdict }, files }: RunCommon): boolean =>
  verdict?.kind === 'accepted' && verdict.change_count === files.change_count;

/** What the planner has sent back, until it has seen the work again. */
export const standingRework = ({ review: { verdict } }: RunCommon): string | null =>
  verdict?.kind === 'rework' ? verdict.text : null;

/** The planner's words on these very files, if it has sent them back. */
export const reworkOfTheseFiles = ({ review, files }: RunCommon): string | null =>
  review.reworks.findLast(({ tree }) => tree === files.tree)?.text ?? null;

/** Null where the work is to be reviewed. */
export function whyNoReview(run: ActiveRun): Unreviewed | null {
  const { role } = run.shift;
  const { failure } = run.review;
  if (role === 'finisher') return { kind: 'planner_finished' };
  if (role === 'reviewer') return failure === null ? { kind: 'no_verdict' } : { kind: 'failed', text: failure };
  if (!run.config.review) return { kind: 'off' };
  if (run.origin === 'now') return { kind: 'no_planner' };
  return lastExecutorShift(run)?.launch.kind === 'manual-model' ? { kind: 'by_hand' } : null;
}

/** A planner that has had its say is not overruled by failing to answer again, or by changing its mind on the same files. */
export function doubtsOfReview(run: ActiveRun): Doubt[] {
  const isPlanners = run.shift.role === 'finisher';
  const text = reworkOfTheseFiles(run) ?? (isPlanners ? null : standingRework(run));
  if (text !== null) return [{ kind: 'sent_back', text }];
  return run.review.verdict?.kind === 'missing' && !isPlanners ? [{ kind: 'no_verdict' }] : [];
}
