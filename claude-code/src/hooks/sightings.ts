import type { Report } from '../../../shared/machine/events.ts';
import { isActive } from '../../../shared/machine/run.ts';
import type { Dispatcher } from '../../../shared/runtime/dispatcher.ts';
import { requestReports } from '../../../shared/runtime/requests.ts';
import { waitUntil } from '../../../shared/wait.ts';
import { holdsCall, TRANSCRIPT_DELAY_MS, textsOfTurn, transcriptOf } from '../logs/transcript.ts';
import { lastAnswer } from '../logs/usage.ts';
import type { Payload } from './payload.ts';

/** What the module saw since it last reported. */
export async function queuedReports(
  { host }: Dispatcher,
  { module, transcript_path: log }: Payload,
): Promise<Report[]> {
  const reports: Report[] = log ? [{ type: 'log_opened', log }] : [];
  for (const item of module?.queued ?? []) {
    if (item.type !== 'request') reports.push(item);
    else {
      const { spendOn } = await import('../../../shared/cost/spend.ts');
      reports.push(...requestReports(item.request, item.agent, spendOn(host.home, item.request)));
    }
  }
  return reports;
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

/** What the model has written in this turn, where it may hold a plan. It goes by the session that `sightings` read. */
export async function sayings(dispatcher: Dispatcher, payload: Payload): Promise<Report[]> {
  const { module, transcript_path: log, agent_id: agent = null, tool_use_id: call, cwd } = payload;
  if (module || !log) return [];
  const { run, watch } = dispatcher.session;
  const isHeard = isActive(run)
    ? !run.plan || run.shift.role === 'rescuer' || run.shift.words !== null
    : (run ?? watch) !== null;
  if (!isHeard) return [];
  const file = transcriptOf(log, agent);
  if (call) await waitUntil(() => holdsCall(file, call), TRANSCRIPT_DELAY_MS);
  return textsOfTurn(file).map((text) => ({ type: 'said', agent, text, cwd: run?.plan?.folder ?? cwd }));
}
