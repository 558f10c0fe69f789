import { existsSync } from 'node:fs';
import { storeFolder } from '../workspace/store.ts';
// The sequences of inputs that every adapter needs.

import { messageOf } from '../errors.ts';
import type { Report } from '../machine/events.ts';
import type { AutoMode } from '../machine/settings.ts';
import type { Dispatcher } from './dispatcher.ts';
import { proofOfEnd } from './proof.ts';
import { hasWork } from './reply.ts';

/** Ends a shift that the host's records show to be over, and does whatever else is due before the user is heard. */
export async function catchUp(dispatcher: Dispatcher): Promise<void> {
  const proof = proofOfEnd(dispatcher.host, dispatcher.peek().run);
  await dispatcher.dispatch(...(proof ? [proof] : []), { type: 'tick', beforePrompt: true });
}

/** Words that a person typed, and that are no command. */
export async function prompted(dispatcher: Dispatcher, text: string): Promise<void> {
  await catchUp(dispatcher);
  await dispatcher.dispatch({ type: 'user_prompt', text });
}

/** After a stop or an error: the root gets its next job, unless the reply has given it one already. */
export async function turnEnded(dispatcher: Dispatcher): Promise<void> {
  if (!hasWork(dispatcher.reply)) await dispatcher.dispatch({ type: 'root_free' });
}

export const beginsReview = ({ reply, run }: Dispatcher): boolean =>
  reply.begins && run?.phase === 'working' && run.shift.role === 'reviewer';

/** Takes a review request that the host would cut short out of the reply. The model is told `instead`. */
export async function withdrawLongReview(dispatcher: Dispatcher, instead: string[]): Promise<void> {
  Object.assign(dispatcher.reply, { instructions: instead, begins: false });
  await dispatcher.dispatch({ type: 'request_too_long' });
}

export async function sessionStarted(dispatcher: Dispatcher): Promise<void> {
  const { host, reply } = dispatcher;
  const auto = await (await import('../config/presets.ts')).autoSetting(host).catch((error: unknown): AutoMode => {
    reply.notices.push(`Automatic mode is off. ${messageOf(error)}`);
    return 'off';
  });
  if (existsSync(storeFolder(host.home))) reply.notices.push(...(await import('./arming.ts')).tidyUp(host.home));
  const proof = proofOfEnd(host, dispatcher.peek().run);
  const started: Report = { type: 'session_started', auto };
  await dispatcher.dispatch(...(proof ? [proof] : []), started, { type: 'tick' });
}
