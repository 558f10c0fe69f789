// When a call began to run, which is after its permission prompt. Only the hook that follows it is told.
import { type FinishedCall, startOf, toolCallOf } from '../tool-calls.ts';
import type { ClassicInput } from './api.ts';
import { state } from './state.ts';

/** The host names the module's own calls itself. They run one at a time. */
export const OWN_CALL = 'toolu_plugin_';

export function noteStart({ tool_use_id: id = '', duration_ms }: ClassicInput): void {
  const startedAt = startOf(duration_ms, Date.now());
  if (startedAt !== undefined && state.note && state.note.hears !== 'prompts')
    state.callStarts.set(id.startsWith(OWN_CALL) ? OWN_CALL : id, startedAt);
}

/** Null for a command that never ran. */
export function takeStart(id: string, call: FinishedCall, calledAt: number): number | null {
  const noted = state.callStarts.get(id);
  state.callStarts.delete(id);
  return noted === undefined && toolCallOf(call).shell?.status === 'refused' ? null : Math.max(noted ?? 0, calledAt);
}
