// Works out what an adapter has to know of a session without asking the machine. It is stored in the session's note.

import { autoMode } from '../machine/automatic.ts';
import { itemsOf } from '../machine/facts/items.ts';
import { isHalted, keepsCache, lastExecutorAttempt } from '../machine/facts/view.ts';
import { agentOf, isExecutor, launchOf } from '../machine/state/attempt.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import type { Session } from '../machine/state/session.ts';
import { statusLine } from '../messages/status.ts';
import type { NoteFacts } from '../store/note.ts';

function pinOf(run: Run | null): NoteFacts['pin'] {
  if (!isActive(run) || !isExecutor(run.attempt)) return null;
  const { token, effort, model_seen, window, executor } = run.attempt;
  const agent = agentOf(run.attempt);
  return agent === null ? null : { model: executor.model, effort, token, agent, confirmed: model_seen, window };
}

function guardOf({ run, stopping }: Session): NoteFacts['guard'] {
  if (stopping.length > 0) return 'all';
  if (!run) return null;
  // After the user switches models by hand, only the first answer shows which model they chose.
  const isModelUnknown =
    run.phase === 'working' && launchOf(run.attempt)?.kind === 'manual-model' && !lastExecutorAttempt(run)?.model_seen;
  if (isModelUnknown || isHalted(run)) return 'all';
  return run.phase === 'planning' && !run.config.allow_web_search ? 'web' : null;
}

function hearsOf({ run, turn, held }: Session): NoteFacts['hears'] {
  if (run || turn?.earlier_plan || held.length > 0) return 'run';
  return turn ? 'writes' : 'prompts';
}

export function noteFactsOf(session: Session, prefix: string): NoteFacts {
  const { run, turn } = session;
  return {
    guard: guardOf(session),
    hears: hearsOf(session),
    status: statusLine(session, prefix),
    pin: pinOf(run),
    takes_plan: run !== null || autoMode(session) !== 'off',
    keeps_cache: keepsCache(run),
    items: run ? itemsOf(run).map(({ number, text, check, state }) => ({ number, text, check, state })) : [],
    explore_model: turn?.delegates_to ?? null,
  };
}
