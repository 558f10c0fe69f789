import type { Changes } from '../evidence/verdicts.ts';
import { changesSince } from '../evidence/workspace.ts';
import type { Happening } from '../machine/events.ts';
import { nextFallback } from '../machine/next.ts';
import { isWaiting } from '../machine/run.ts';
import { isAtWork } from '../machine/steering.ts';
import { TAG } from '../prompts/tag.ts';
import { newToken } from '../text/token.ts';
import { projectOf } from './project.ts';
import { proofOfEnd } from './proof.ts';
import { settleReceipt } from './receipts.ts';
import type { Session } from './session.ts';

const NO_CHANGES: Changes = { files: [], lastAt: null };

/** Ends an attempt that the host's records show to be over, and repairs whatever else is due. */
export async function catchUp(session: Session): Promise<void> {
  await session.dispatch(proofOfEnd(session.host, session.peek()) ?? { type: 'tick' });
}

/** `earlier` is what the same payload revealed before the stop, such as the model that answered. */
export async function stopped(
  session: Session,
  agent: string | null,
  message: string,
  earlier: Happening[],
): Promise<void> {
  const run = session.peek();
  const changes =
    run && isAtWork(run, agent)
      ? changesSince(projectOf(run, session.cwd) ?? session.cwd, run.git_head, run.created_at, session.host.home)
      : NO_CHANGES;
  await session.dispatch(...earlier, { type: 'stopped', agent, message, changes });
}

/** Starts the handoff or the fallback that needs no command, if one is due. */
export async function advance(session: Session): Promise<void> {
  const { run } = session.slot;
  if (!isWaiting(run) || !run.advances) return;
  const { executor } = run.settings;
  const model = run.phase === 'incomplete' ? (nextFallback(run) ?? executor.model) : executor.model;
  const offer = await session.host.offer({ model, effort: executor.effort }, run.settings);
  await session.dispatch({ type: 'advance', offer, token: newToken(), project: projectOf(run, session.cwd) });
}

/** Passes on what was kept while nobody could hear it. */
export function releaseHeld(session: Session): void {
  const { held, review } = session.slot.note;
  if (held.length === 0 && review === null) return;
  session.amendNote(() => ({ held: [], review: null }));
  session.reply.notices.unshift(...held);
  session.instruct(review);
}

/** The root has nothing more to say: give it its next job, or else close the books. */
export async function rootIdle(session: Session): Promise<void> {
  releaseHeld(session);
  await advance(session);
  if (session.reply.continues || !session.slot.note.open_receipt) return;
  await session.host.logWritten();
  settleReceipt(session, false);
}

/** A prompt that is not a command. Prewalk's own prompts are not the user's, and change nothing. */
export async function prompted(session: Session, text: string): Promise<void> {
  if (text.startsWith(TAG)) return;
  await catchUp(session);
  settleReceipt(session);
  releaseHeld(session);
  await session.dispatch({ type: 'user_prompt', text });
}
