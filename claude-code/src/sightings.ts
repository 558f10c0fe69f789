import type { Happening } from '../../shared/machine/events.ts';
import { isActive } from '../../shared/machine/run.ts';
import { requestEvents } from '../../shared/session/request-events.ts';
import type { Session } from '../../shared/session/session.ts';
import { hasModule } from './features.ts';
import type { Payload } from './hooks/payload.ts';
import { transcriptOf } from './logs/transcript.ts';
import { lastAnswer } from './logs/usage.ts';

/**
 * What a command hook can tell of the model at work. With the hooks module loaded, payloads keep naming the session's
 * model, and the module reports each request itself.
 */
export function sightings(session: Session, payload: Payload): Happening[] {
  const { transcript_path: log, agent_id: agent = null } = payload;
  if (!log) return [];
  const opened: Happening = { type: 'log_opened', log };
  if (hasModule(session.id)) return [opened];

  const run = session.peek();
  const logged = lastAnswer(transcriptOf(log, agent));
  const answer =
    run && logged && logged.at > (isActive(run) ? run.attempt.requested_at : run.created_at) ? logged : null;
  const { model } = payload;
  const named: Happening[] = model ? [{ type: 'model_seen', agent, model, answered: true }] : [];
  return [opened, ...requestEvents(answer, agent), ...(answer ? [] : named)];
}
