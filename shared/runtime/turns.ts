// The sequences of events that every adapter needs.

import { existsSync } from 'node:fs';
import { storeFolder } from '../git/store.ts';
import type { Report } from '../machine/events.ts';
import type { AutoMode } from '../machine/state/settings.ts';
import { describeStanding, nextLine } from '../messages/next.ts';
import { type ModelRequest, promptSize } from '../model-request.ts';
import { messageOf } from '../system/errors.ts';
import { lines } from '../text/display.ts';
import type { Dispatcher } from './dispatcher.ts';
import { proofOfEnd } from './proof.ts';
import { hasWork } from './reply.ts';

/** Brings the run up to date before a prompt. An attempt that the host's logs show to be over is ended. */
export async function catchUpWithHost(dispatcher: Dispatcher): Promise<void> {
  const proof = proofOfEnd(dispatcher.host, dispatcher.peek().run);
  if (proof) await dispatcher.dispatch(proof.type === 'worker_gone' ? { ...proof, beforePrompt: true } : proof);
  await dispatcher.dispatch({ type: 'tick', beforePrompt: true });
}

/** Reports a prompt that a person typed, and that is not a command. */
export async function reportUserPrompt(dispatcher: Dispatcher, text: string, readOnly = false): Promise<void> {
  await catchUpWithHost(dispatcher);
  await dispatcher.dispatch({ type: 'user_prompt', text, readOnly });
}

/**
 * Reports that the root has stopped or is about to make a request, so that it gets whatever is due. This is skipped if
 * the reply already gives it work. `canEndTurn` says that the adapter can end the turn in place of that request.
 */
export async function reportRootFree(dispatcher: Dispatcher, canEndTurn = false): Promise<void> {
  if (!hasWork(dispatcher.reply)) await dispatcher.dispatch({ type: 'root_free', canEndTurn });
}

/** Reports a session's start with the saved automatic mode, which is off if `unattended`, as in `codex exec`. */
export async function reportSessionStart(
  dispatcher: Dispatcher,
  { unattended = false, comesBeforeTyping = false } = {},
): Promise<void> {
  const { host, reply } = dispatcher;
  const auto = await (await import('../config/presets.ts')).autoSetting(host).catch((error: unknown): AutoMode => {
    reply.notices.push(`Automatic mode is off. ${messageOf(error)}`);
    return 'off';
  });
  if (existsSync(storeFolder(host.home))) reply.notices.push(...(await import('./arming.ts')).pruneOldRuns(host.home));
  const proof = proofOfEnd(host, dispatcher.peek().run);
  const started: Report = { type: 'session_started', auto: unattended ? 'off' : auto };
  await dispatcher.dispatch(...(proof ? [proof] : []), started, { type: 'tick' });
  // Where a session opens before the user has typed anything, they are reminded of a run that is unfinished.
  const { run, voice } = dispatcher;
  if (comesBeforeTyping && run && reply.notices.length === 0)
    reply.notices.push(lines(describeStanding(run), nextLine(run, voice)));
}

/** Returns the event for a finished model request. Its cost, `usd`, counts towards the run's total and limit. */
export function requestReport(request: ModelRequest, id: string, agent: string | null, usd: number): Report {
  const { model, output } = request;
  return { type: 'request_finished', agent, request: id, model, contextTokens: promptSize(request) + output, usd };
}
