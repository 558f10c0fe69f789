// The ends of turns, and the turn that prewalk starts when one has failed.

import { TURN_OPENING } from '../../../shared/messages/plumbing.ts';
import { closingText, hasWorkForHost } from '../../../shared/runtime/reply.ts';
import { agentAtWork, stopAwaiting } from './agents.ts';
import type { ClassicInput, Engine, ModuleReply, TurnEnd } from './api.ts';
import { forward, log, queue, show } from './bridge.ts';
import { releaseNode } from './node.ts';
import { readNote } from './note.ts';
import { freshTurn, state } from './state.ts';
import { takeRecord } from './telling.ts';

const FAILURE_WAITS = 60;
const FAILURE_WAIT_MS = 50;

export function onFailure({ agent_id, error = 'API error', last_assistant_message: text }: ClassicInput): void {
  state.failures.set(agent_id ?? null, `${error}: ${text ?? 'the request failed'}`);
}

/** Only StopFailure knows an error's cause, and it runs beside the turn's end. */
export async function failureOf($: Engine, agent: string | null): Promise<string | undefined> {
  for (let waits = 0; waits < FAILURE_WAITS && !state.failures.has(agent); waits++)
    await $.clock.sleep(FAILURE_WAIT_MS);
  const failure = state.failures.get(agent);
  state.failures.delete(agent);
  return failure;
}

/** What a reply that came outside a Stop hook gives the root's next request. The module's own work has to wait for that hook. */
export function forNextRequest($: Engine, reply: ModuleReply): string[] {
  const { instructions } = show($, reply);
  if (!hasWorkForHost(reply)) return [...takeRecord(), ...instructions];
  state.turn.coming = {
    text: reply.agent ? 'Handing over.' : 'Going on.',
    next: 'carry_out',
    reply: { ...reply, text: '' },
  };
  return instructions;
}

/** Esc ends only the wait, and while the turn lasts the host refuses every further call of the module's. */
async function stopLeftovers($: Engine): Promise<void> {
  const agent = agentAtWork();
  if (agent) stopAwaiting(agent, { reason: 'aborted' });
  for (const task_id of [...state.turn.leftRunning, ...(agent ? [agent] : [])])
    await $.agent.call({ tool: 'TaskStop', input: { task_id } }).catch(() => {});
}

async function reportEnd($: Engine, reason: string, agent: string | null): Promise<ModuleReply | null> {
  const note = await readNote($);
  if (reason === 'answer' || !note || (note.hears !== 'run' && !note.receipt)) return null;
  const text = note.hears === 'run' && reason === 'error' ? await failureOf($, agent) : undefined;
  if (text) queue({ type: 'broke_off', agent, reason: { kind: 'error', text } });
  return forward($, {
    hook_event_name: 'ModuleTurnEnd',
    agent_id: agent ?? undefined,
    reason: text ? 'answer' : reason,
  });
}

async function rootEnded($: Engine, { reason }: TurnEnd): Promise<void> {
  const { unheardEnd } = state.turn;
  await stopLeftovers($);
  state.turn = freshTurn();
  const reply = await reportEnd($, (reason === 'answer' && unheardEnd) || reason, null);
  state.pending.call = state.pending.call.then(() => releaseNode($));
  if (!reply) return;
  if (reply.lastWords) log($, closingText(reply.lastWords, ''));
  if (!hasWorkForHost(reply) && reply.instructions.length === 0) return void show($, reply);
  state.withNextPrompt = forNextRequest($, reply);
  void $.prompt.submit({ text: TURN_OPENING });
}

export async function onTurnEnd($: Engine, e: TurnEnd): Promise<void> {
  const { agentId } = e;
  if (agentId && state.agents.has(agentId)) return stopAwaiting(agentId, e);
  if (agentId) return reportEnd($, e.reason, agentId).then((reply) => void (reply && show($, reply)));
  const report = rootEnded($, e);
  // After Esc the host starts on the queued words at once, and the machine has to hear of the interrupt first.
  state.pending.turnEnd = report.catch(() => {});
  return report;
}
