import type { Report } from '../../../shared/machine/events.ts';
import { isActive } from '../../../shared/machine/run.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { waitUntil } from '../../../shared/wait.ts';
import { holdsCall, textsOfTurn, transcriptOf } from '../logs/transcript.ts';
import { lastAnswer } from '../logs/usage.ts';
import type { Payload } from './payload.ts';

const TRANSCRIPT_DELAY_MS = 1500;

/** What the module saw since it last reported. */
export function queuedReports({ host }: Dispatcher, { module, transcript_path: log }: Payload): Report[] {
  const queued = (module?.queued ?? []).flatMap((item) =>
    item.type === 'request' ? requestReports(item.request, item.agent, host.home) : item,
  );
  return log ? [{ type: 'log_opened', log }, ...queued] : queued;
}

/** What a command hook can tell of the model at work, from the transcript. */
export function sightings(dispatcher: Dispatcher, payload: Payload): Report[] {
  const { module, transcript_path: log, agent_id: agent = null, model } = payload;
  if (module || !log) return [];
  const { run, watch } = dispatcher.peek();
  const since = isActive(run) ? run.shift.requested_at : (run?.created_at ?? watch?.started_at ?? Infinity);
  const logged = lastAnswer(transcriptOf(log, agent));
  if (logged && logged.at > since) return requestReports(logged, agent);
  return model ? [{ type: 'model_seen', agent, model, answered: true }] : [];
}

/** What the model has written in this turn, which a command hook needs to know only where it may hold a plan. */
export async function sayings(dispatcher: Dispatcher, payload: Payload): Promise<Report[]> {
  const { module, transcript_path: log, agent_id: agent = null, tool_use_id: call, cwd } = payload;
  const { run, watch } = dispatcher.peek();
  const isHeard = isActive(run)
    ? !run.plan || run.shift.role === 'rescuer' || run.shift.words !== null
    : (run ?? watch) !== null;
  if (module || !log || !isHeard) return [];
  const file = transcriptOf(log, agent);
  if (call) await waitUntil(() => holdsCall(file, call), TRANSCRIPT_DELAY_MS);
  return textsOfTurn(file).map((text) => ({ type: 'said', agent, text, cwd: run?.plan?.folder ?? cwd }));
}
