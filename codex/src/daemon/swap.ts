import type { ModelChoice } from '../../../shared/models.ts';
import { catalogEntry } from '../catalog.ts';
import { withThread } from './daemon.ts';

/** A change of model starts with the next turn, so one is queued. */
export function queueTurn(threadId: string, text: string, model: ModelChoice | null = null): Promise<void> {
  return withThread(threadId, async (thread) => {
    if (model) await thread.setModel(model);
    await thread.queueTurn(text);
  });
}

/** Leaves a model that the user has chosen since. */
export function swapBack(threadId: string, program: string, own: ModelChoice, lent: string[]): Promise<void> {
  return withThread(threadId, async (thread) => {
    const current = await thread.model();
    if (!lent.includes(current.model)) return;
    // Spelling the default out leaves the thread in the mode that it is in.
    const effort = own.effort ?? (current.effort && catalogEntry(program, own.model)?.default_reasoning_level);
    await thread.setModel({ model: own.model, effort: effort ?? null });
  });
}
