// Handles SessionStart, which Codex fires just before a session's first prompt, and again after a rewind or a fork.
import { carryAutoOver, followBranch } from '../../../shared/runtime/carry-over.ts';
import { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { reportSessionStart } from '../../../shared/runtime/turns.ts';
import { codexHome } from '../features.ts';
import { findNewLineage, type Lineage } from '../logs/lineage.ts';
import { isUnderExec } from '../logs/rollout.ts';
import type { CodexExtras, Hook } from './payload.ts';
import { removeOldThreadStates } from './thread-state.ts';

/**
 * Moves the run into the user's fork, unless the fork is in another folder. Returns a
 * notice if the fork remembers a run that has stayed behind.
 */
async function followFork(dispatcher: Dispatcher, fork: NonNullable<Lineage['fork']>): Promise<string | undefined> {
  const parent = new Dispatcher({ host: dispatcher.host, id: fork.from, project: dispatcher.project });
  const { run } = parent.peek();
  const forkRemembersRun = run !== null && run.created_at <= fork.at;
  if (fork.isInSameFolder) await followBranch(dispatcher, fork.from, fork.at);
  else await carryAutoOver(dispatcher, fork.from);
  if (!forkRemembersRun || !parent.peek().run) return undefined;
  return `The run stays in the session that this one was forked from: codex resume ${fork.from}`;
}

export async function onSessionStart({ dispatcher, home, thread, log }: Hook): Promise<CodexExtras> {
  removeOldThreadStates(home);
  await reportSessionStart(dispatcher, { unattended: isUnderExec(log) });
  const { fork, rewoundTo } = findNewLineage(codexHome(), thread, log);
  const notice = fork ? await followFork(dispatcher, fork) : undefined;
  if (rewoundTo !== null) await dispatcher.dispatch({ type: 'rewound', since: rewoundTo });
  return { notice };
}
