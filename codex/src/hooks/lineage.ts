import { carryAutoOver, followBranch } from '../../../shared/runtime/carry-over.ts';
import { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { type Lineage, newLineage } from '../logs/lineage.ts';
import type { Log } from '../logs/rollout.ts';

/** A run stays where it is if the fork lacks its files, or the turns that made it. */
async function followFork(dispatcher: Dispatcher, fork: NonNullable<Lineage['fork']>): Promise<void> {
  const parent = new Dispatcher({ host: dispatcher.host, id: fork.from, project: dispatcher.project });
  const { run } = parent.peek();
  const isKnownHere = run !== null && run.created_at <= fork.at;
  await (isKnownHere && fork.isInSameFolder ? followBranch : carryAutoOver)(dispatcher, fork.from);
  if (isKnownHere && parent.peek().run)
    dispatcher.reply.notices.push(
      `The run stays in the session that this one was forked from: codex resume ${fork.from}`,
    );
}

/** Codex starts a session again after a rewind or a fork, just before the next prompt's own hook. */
export async function followLineage(dispatcher: Dispatcher, log: Log): Promise<void> {
  const { fork, rewoundTo } = newLineage(dispatcher.host.home, dispatcher.id, log);
  if (fork) await followFork(dispatcher, fork);
  if (rewoundTo !== null) await dispatcher.dispatch({ type: 'rewound', since: rewoundTo });
}
