// The turn that prewalk queued for a shift, when its prompt reaches the hook.

import { isActive, type Run } from '../../../shared/machine/run.ts';
import type { Shift } from '../../../shared/machine/shift.ts';
import { launchOf } from '../../../shared/machine/shift.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { turnEnded } from '../../../shared/runtime/turns.ts';
import { startWatcher } from '../daemon/watch.ts';
import type { Payload } from './payload.ts';

export function shiftInQueue(run: Run | null): Shift | null {
  return run?.phase === 'starting' && (launchOf(run.shift)?.kind ?? 'swap') === 'swap' ? run.shift : null;
}

/** `words` are the user's, when they got in ahead of the queued turn. */
export async function openShift(
  dispatcher: Dispatcher,
  payload: Payload,
  shiftToken: string | null,
  words: string | null,
): Promise<void> {
  const { model = '', turn_id: turn = null, transcript_path: log = null } = payload;
  const { reply } = dispatcher;
  await dispatcher.dispatch({ type: 'shift_started', shiftToken, agent: null, turn, log });
  if (reply.answer !== null) return;
  await dispatcher.dispatch(
    { type: 'model_seen', agent: null, model, answered: false },
    { type: 'tick', beforePrompt: true },
  );
  if (isActive(dispatcher.run)) {
    if (words !== null) await dispatcher.dispatch({ type: 'user_prompt', text: words });
    return startWatcher(payload);
  }
  Object.assign(reply, { instructions: [], answer: '' });
  await dispatcher.dispatch({ type: 'broke_off', agent: null, reason: { kind: 'gone', text: 'the turn was stopped' } });
  await turnEnded(dispatcher);
}
