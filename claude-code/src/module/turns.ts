// The ends of turns, and the turns that prewalk starts.
import { TURN_OPENING } from '../../../shared/messages/plumbing.ts';
import type { ClassicInput, ClassicResult, Engine, ModuleReply } from './api.ts';
import { forward, readNote, show } from './bridge.ts';
import { FRESH_TURN, turn } from './steps.ts';

/** Past this, the host gives a model only a preview of a hook's text. */
const LONGEST_CONTEXT = 9000;
const FAILURE_WAITS = 60;
const FAILURE_WAIT_MS = 50;

/** `context` goes with the prompt that prewalk submits, or with the command that the user typed. */
export const coming: { context: string[]; startsTurn: boolean; withNextCall: string[] } = {
  context: [],
  startsTurn: false,
  withNextCall: [],
};

const failures = new Set<string | null>();

function inPieces(texts: string[]): string[] {
  const piece = new RegExp(`[^]{1,${LONGEST_CONTEXT}}(?:\\n|$)|[^]{1,${LONGEST_CONTEXT}}`, 'g');
  return texts.flatMap((text) => text.match(piece) ?? []);
}

export const withContext = (result: ClassicResult, texts: string[]): ClassicResult =>
  texts.length === 0
    ? result
    : { ...result, additionalContext: [...(result.additionalContext ?? []), ...inPieces(texts)] };

function startTurn($: Engine, reply: ModuleReply | null): void {
  if (reply?.instructions.length) Object.assign(coming, { context: reply.instructions, startsTurn: true });
  if (!coming.startsTurn) return;
  coming.startsTurn = false;
  void $.prompt.submit({ text: TURN_OPENING });
}

export function wakeAt($: Engine, time: number): void {
  $.clock.after(Math.max(0, time - Date.now()) + 1, async () => {
    if ((await readNote($))?.check_job) startTurn($, show($, await forward($, { hook_event_name: 'ModuleWake' })));
  });
}

export async function onFailure($: Engine, e: ClassicInput): Promise<void> {
  if ((await readNote($))?.hears !== 'run') return;
  await forward($, e);
  failures.add(e.agent_id ?? null);
}

/** Only StopFailure knows an error's cause, and it runs beside the turn's end. It must land before a fallback. */
async function failureLanded($: Engine, agent: string | null): Promise<boolean> {
  for (let waits = 0; waits < FAILURE_WAITS && !failures.has(agent); waits++) await $.clock.sleep(FAILURE_WAIT_MS);
  return failures.delete(agent);
}

let ending: Promise<unknown> = Promise.resolve();

/** After Esc the host starts on the queued words at once, and the machine has to hear of the interrupt first. */
export function lastTurnReported(): Promise<unknown> {
  return ending;
}

export function onTurnEnd($: Engine, e: { reason: string; agentId?: string }): Promise<void> {
  const report = reportEnd($, e);
  if (!e.agentId) ending = report.catch(() => {});
  return report;
}

async function reportEnd($: Engine, e: { reason: string; agentId?: string }): Promise<void> {
  const { agentId } = e;
  const agent = agentId ?? null;
  const reason = (e.reason === 'answer' && agent === null && turn.unheardEnd) || e.reason;
  if (agent === null) Object.assign(turn, FRESH_TURN);
  if (agent === null) coming.withNextCall = [];
  const current = await readNote($);
  const note = reason === 'answer' ? null : current;
  const wasHeard = note?.hears === 'run' && reason === 'error' && (await failureLanded($, agent));
  const event = { hook_event_name: 'ModuleTurnEnd', agent_id: agentId, reason: wasHeard ? 'answer' : reason };
  const reply = note && (note.hears === 'run' || note.receipt) ? show($, await forward($, event)) : null;
  if (agent === null) startTurn($, reply);
}
