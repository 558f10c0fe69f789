// The sequences of events that every adapter needs.

import { existsSync } from 'node:fs';
import { storeFolder } from '../git/store.ts';
import type { Report } from '../machine/events.ts';
import type { AutoMode } from '../machine/state/settings.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import { messageOf } from '../system/errors.ts';
import type { Dispatcher } from './dispatcher.ts';
import { proofOfEnd } from './proof.ts';
import { hasWork } from './reply.ts';

/** Ends a shift that the host's records show to be over, and does whatever else is due before the user is heard. */
export async function catchUpWithHost(dispatcher: Dispatcher): Promise<void> {
  const proof = proofOfEnd(dispatcher.host, dispatcher.peek().run);
  if (proof) await dispatcher.dispatch(proof.type === 'worker_gone' ? { ...proof, beforePrompt: true } : proof);
  await dispatcher.dispatch({ type: 'tick', beforePrompt: true });
}

/** Words that a person typed, and that are no command. */
export async function reportUserPrompt(dispatcher: Dispatcher, text: string, readOnly = false): Promise<void> {
  await catchUpWithHost(dispatcher);
  await dispatcher.dispatch({ type: 'user_prompt', text, readOnly });
}

/**
 * The root has stopped, or is about to make a request. It gets whatever is due, unless the reply has given it work
 * already. With `canEndTurn` the adapter can end the turn in place of that request.
 */
export async function reportRootFree(dispatcher: Dispatcher, canEndTurn = false): Promise<void> {
  if (!hasWork(dispatcher.reply)) await dispatcher.dispatch({ type: 'root_free', canEndTurn });
}

/** In an `unattended` session, such as `codex exec`, an automatic mode that the presets ask for stays off. */
export async function reportSessionStart(dispatcher: Dispatcher, { unattended = false } = {}): Promise<void> {
  const { host, reply } = dispatcher;
  const auto = await (await import('../config/presets.ts')).autoSetting(host).catch((error: unknown): AutoMode => {
    reply.notices.push(`Automatic mode is off. ${messageOf(error)}`);
    return 'off';
  });
  if (existsSync(storeFolder(host.home))) reply.notices.push(...(await import('./arming.ts')).pruneOldRuns(host.home));
  const proof = proofOfEnd(host, dispatcher.peek().run);
  const started: Report = { type: 'session_started', auto: unattended ? 'off' : auto };
  await dispatcher.dispatch(...(proof ? [proof] : []), started, { type: 'tick' });
}

/** What a finished request tells the machine. `usd` is only for the running total on show. */
export function requestReports(request: ModelRequest & { id?: string }, agent: string | null, usd = 0): Report[] {
  const { model, id, at, output } = request;
  return [
    { type: 'model_seen', agent, model, answered: true },
    { type: 'request_finished', agent, request: id ?? String(at), contextTokens: promptSize(request) + output, usd },
  ];
}
