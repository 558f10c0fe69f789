// Codex starts a session just before its first prompt, and again after a rewind or a fork.
import { carryAutoOver, followBranch } from '../../../shared/runtime/carry-over.ts';
import { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { reportSessionStart } from '../../../shared/runtime/turns.ts';
import { codexHome } from '../features.ts';
import { type Lineage, newLineage } from '../logs/lineage.ts';
import { isUnderExec } from '../logs/rollout.ts';
import type { Hook, HostNeeds } from './payload.ts';
import { removeOldThreadStates } from './thread-state.ts';

/** Takes the run along into a fork, unless the fork lacks its files or the turns that made it. */
async function followFork(dispatcher: Dispatcher, fork: NonNullable<Lineage['fork']>): Promise<string | undefined> {
  const parent = new Dispatcher({ host: dispatcher.host, id: fork.from, project: dispatcher.project });
  const { run } = parent.peek();
  const isKnownHere = run !== null && run.created_at <= fork.at;
  await (isKnownHere && fork.isInSameFolder ? followBranch : carryAutoOver)(dispatcher, fork.from);
  if (!isKnownHere || !parent.peek().run) return undefined;
  return `The run stays in the session that this one was forked from: codex resume ${fork.from}`;
}

export async function onSessionStart({ dispatcher, home, thread, log }: Hook): Promise<HostNeeds> {
  removeOldThreadStates(home);
  await reportSessionStart(dispatcher, { unattended: isUnderExec(log) });
  const { fork, rewoundTo } = newLineage(codexHome(), thread, log);
  const notice = fork ? await followFork(dispatcher, fork) : undefined;
  if (rewoundTo !== null) await dispatcher.dispatch({ type: 'rewound', since: rewoundTo });
  return { notice };
}
