import { readCommand } from '../../shared/commands/options.ts';
import { isActive } from '../../shared/machine/run.ts';
import { ALREADY_ANSWERED } from '../../shared/prompts/plumbing.ts';
import { TAG } from '../../shared/prompts/tag.ts';
import { runCommand } from '../../shared/session/commands.ts';
import type { Session } from '../../shared/session/session.ts';
import { catchUp, prompted } from '../../shared/session/turns.ts';
import { readTokenLine } from '../../shared/text/token.ts';
import { startWatcher } from './daemon/watch.ts';
import { PREFIX } from './features.ts';
import type { Payload } from './hooks/payload.ts';
import { isMidTurn } from './logs/rollout.ts';

async function onQueuedTurn(session: Session, payload: Payload, token: string): Promise<void> {
  const { model = '', turn_id: turn = null, transcript_path: log = null } = payload;
  await session.dispatch({ type: 'executor_started', token, agent: null, turn, log });
  if (session.reply.answer !== null) return;
  await session.dispatch({ type: 'model_seen', agent: null, model, answered: false });
  if (isActive(session.slot.run)) startWatcher(payload, token);
  else session.reply.answer = '';
}

/** After a restart the thread is still on the executor, and this turn's model is already fixed. */
async function requeuedOnOwnModel(session: Session, { prompt = '', model }: Payload): Promise<boolean> {
  session.peek();
  const { swapped } = session.slot.note;
  if (!swapped || swapped.from !== model) return false;
  await catchUp(session);
  if (session.slot.note.swapped) return false;
  await session.host.promptAfterSwap(prompt);
  session.reply.answer = `The session is back on ${swapped.own.model}, and your message follows.`;
  return true;
}

export async function onPrompt(session: Session, payload: Payload): Promise<void> {
  const { prompt = '' } = payload;
  const token = prompt.startsWith(TAG) ? readTokenLine(prompt) : null;
  if (token) return onQueuedTurn(session, payload, token);
  const command = readCommand(prompt, PREFIX);
  const needsOwnModel = !command || command.name === 'pw-revise';
  if (needsOwnModel && (await requeuedOnOwnModel(session, payload))) return;
  if (!command) return prompted(session, prompt);

  await runCommand(session, command);
  // A swap has queued a turn of its own, so this prompt has nothing left to do.
  if (session.reply.instruction === null) session.reply.answer ??= '';
  // Stopping a prompt that was typed into a running turn would end that turn.
  if (session.reply.answer && command.name !== 'pw-off' && isMidTurn(payload.transcript_path)) {
    const { notices, answer } = session.reply;
    session.reply = { ...session.reply, notices: [...notices, answer], answer: null, instruction: ALREADY_ANSWERED };
  }
}
