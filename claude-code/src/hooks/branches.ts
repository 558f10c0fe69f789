import { followBranch } from '../../../shared/runtime/carry-over.ts';
import { Dispatcher } from '../../../shared/runtime/dispatcher.ts';

/** `since` is when the branch's last turn ended. A run that the parent began later is no part of the branch. */
export async function onBranched(dispatcher: Dispatcher, parent: string, since: number): Promise<void> {
  const { run } = new Dispatcher({ host: dispatcher.host, id: parent, project: dispatcher.project }).peek();
  if (!run || run.created_at <= since) await followBranch(dispatcher, parent);
}
