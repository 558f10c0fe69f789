import { isActive, isExecutor } from '../../shared/machine/run.ts';
import { answeredEvents } from '../../shared/session/request-events.ts';
import type { Session } from '../../shared/session/session.ts';
import { waitUntil } from '../../shared/wait.ts';
import { forgetComeback, trackComeback } from './comeback.ts';
import { answerCommand, turns } from './hook-events.ts';
import type { Payload } from './hooks/payload.ts';

const STOP_FAILURE_DELAY_MS = 3000;

/** Only the StopFailure hook knows an error's cause, and it runs beside this one. It must land before a fallback. */
function stopFailureLanded(session: Session, agent: string | null): Promise<boolean> {
  return waitUntil(() => {
    const run = session.peek();
    return !(isActive(run) && isExecutor(run, agent));
  }, STOP_FAILURE_DELAY_MS);
}

async function onTurnEnd(session: Session, { reason, agent_id }: Payload): Promise<void> {
  const agent = agent_id ?? null;
  const wasHeard = reason === 'answer' || (reason === 'error' && (await stopFailureLanded(session, agent)));
  const byUser = reason === 'aborted';
  const why = byUser ? 'you interrupted the turn' : `the turn ended in ${reason}`;
  await session.dispatch(wasHeard ? { type: 'tick' } : { type: 'broke_off', agent, reason: why, byUser });
  if (agent === null) await (await turns()).rootIdle(session);
}

/** The events that the hooks module forwards. */
export async function onModule(session: Session, payload: Payload): Promise<void> {
  const { agent_id: agent = null, model = '', request = '', context_tokens: contextTokens = 0, token = null } = payload;
  session.unheard = agent !== null;
  switch (payload.hook_event_name) {
    case 'ModuleCommand':
      return answerCommand(session, payload);
    case 'ModuleSwapBegins':
      return session.dispatch({ type: 'executor_started', token, agent: null, turn: null, log: null });
    case 'ModuleRequest':
      await session.dispatch(...answeredEvents(agent, model, request, contextTokens));
      return agent === null ? trackComeback(session, payload) : undefined;
    case 'ModuleModelChosen':
      return forgetComeback(session);
    case 'ModuleTurnEnd':
      return onTurnEnd(session, payload);
  }
}
