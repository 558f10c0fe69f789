import type { ModelChoice } from '../../../shared/models.ts';
import { TAG } from '../../../shared/prompts/tag.ts';
import { tokenLine } from '../../../shared/text/token.ts';
import { catalogEntry, effortsOf } from '../catalog.ts';
import { withThread } from './daemon.ts';

export async function swapIn(threadId: string, program: string, executor: ModelChoice, token: string): Promise<void> {
  await withThread(threadId, async (thread) => {
    const { effort: current } = await thread.model();
    const entry = catalogEntry(program, executor.model);
    const carriesOver = current === null || !entry || effortsOf(entry).includes(current);
    await thread.setModel({
      model: executor.model,
      effort: executor.effort ?? (carriesOver ? null : (entry.default_reasoning_level ?? null)),
    });
    await thread.queueTurn(`${TAG} Go on with the plan.\n${tokenLine(token)}`);
  });
}

/** Leaves a model that the user has chosen since. */
export function swapBack(threadId: string, program: string, own: ModelChoice, from: string): Promise<void> {
  return withThread(threadId, async (thread) => {
    const current = await thread.model();
    if (current.model !== from) return;
    // The daemon reads a null effort as "unchanged", so "the model's default" has to be spelled out.
    const ownDefault = current.effort === null ? null : catalogEntry(program, own.model)?.default_reasoning_level;
    await thread.setModel({ model: own.model, effort: own.effort ?? ownDefault ?? null });
  });
}

export function queueTurn(threadId: string, text: string): Promise<void> {
  return withThread(threadId, (thread) => thread.queueTurn(text));
}
