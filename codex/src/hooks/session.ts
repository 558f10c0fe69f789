// Handles SessionStart, which Codex fires just before a session's first prompt, and again after a rewind or a fork.
import { followBranch } from '../../../shared/runtime/carry-over.ts';
import { reportSessionStart } from '../../../shared/runtime/turns.ts';
import { codexHome } from '../features.ts';
import { findNewLineage } from '../logs/lineage.ts';
import { isUnderExec } from '../logs/rollout.ts';
import type { Hook } from './payload.ts';

export async function onSessionStart({ dispatcher, thread, log }: Hook): Promise<void> {
  await reportSessionStart(dispatcher, { unattended: isUnderExec(log) });
  const { fork, rewoundTo } = findNewLineage(codexHome(), thread, log);
  if (fork) await followBranch(dispatcher, fork);
  if (rewoundTo !== null) await dispatcher.dispatch({ type: 'rewound', since: rewoundTo });
}
