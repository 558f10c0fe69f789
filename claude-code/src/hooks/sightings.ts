import type { Meter } from '../../../shared/cost/spend.ts';
import type { Report } from '../../../shared/machine/events.ts';
import { isActive } from '../../../shared/machine/run.ts';
import type { Session } from '../../../shared/machine/session.ts';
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
  let spendOn: Meter | undefined;
  for (const item of module?.queued ?? []) {
    if (item.type !== 'request' && item.type !== 'answered_alone') reports.push(item);
    else {
      spendOn ??= (await import('../../../shared/cost/spend.ts')).meterFor(host.home);
      if (item.type === 'request') reports.push(...requestReports(item.request, item.agent, spendOn(item.request)));
      else reports.push({ ...item, usd: item.requests.map(spendOn).reduce((sum, usd) => sum + usd, 0) });
    }
  }
  return reports;
}

/** The agent's transcript, and the session that tells what to look for there. */
interface Transcript {
  file: string;
  session: Session;
}

/** Null where the module runs, since it has seen everything itself. */
export function transcriptFor(dispatcher: Dispatcher, payload: Payload): Transcript | null {
  const { module, transcript_path: log, agent_id: agent = null } = payload;
  return module || !log ? null : { file: transcriptOf(log, agent), session: dispatcher.peek() };
}

/** What a command hook can tell of the model at work, from the transcript. */
export function sightings(transcript: Transcript | null, payload: Payload): Report[] {
  if (!transcript) return [];
  const { agent_id: agent = null, model } = payload;
  const { run, watch } = transcript.session;
  const since = isActive(run) ? run.shift.requested_at : (run?.created_at ?? watch?.started_at ?? Infinity);
  const logged = lastAnswer(transcript.file);
  if (logged && logged.at > since) return requestReports(logged, agent);
  return model ? [{ type: 'model_seen', agent, model, answered: true }] : [];
}

/** What the model has written in this turn, where it may hold a plan. */
export async function sayings(transcript: Transcript | null, payload: Payload): Promise<Report[]> {
  if (!transcript) return [];
  const { agent_id: agent = null, tool_use_id: call, cwd } = payload;
  const { file, session } = transcript;
  const { run, watch } = session;
  const isHeard = isActive(run)
    ? !run.plan || run.shift.role === 'rescuer' || run.shift.words !== null
    : (run ?? watch) !== null;
  if (!isHeard) return [];
  if (call) await waitUntil(() => holdsCall(file, call), TRANSCRIPT_DELAY_MS);
  return textsOfTurn(file).map((text) => ({ type: 'said', agent, text, cwd: run?.plan?.folder ?? cwd }));
}
