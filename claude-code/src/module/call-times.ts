// When a call began to run, which is after its permission prompt.
import { type FinishedCall, toolCallOf } from '../tool-calls.ts';
import { state } from './state.ts';

/** The host names the module's own calls itself. They run one at a time. */
export const OWN_CALL = 'toolu_plugin_';

export function noteStart(id: string): void {
  if (state.note && state.note.hears !== 'prompts')
    state.callStarts.set(id.startsWith(OWN_CALL) ? OWN_CALL : id, Date.now());
}

/** An older host does not tell, so there a call that was not refused counts from `calledAt`. */
export function takeStart(id: string, call: FinishedCall, calledAt: number): number | null {
  const noted = state.callStarts.get(id);
  state.callStarts.delete(id);
  return noted ?? (toolCallOf(call).shell?.status === 'refused' ? null : calledAt);
}
