// The executor in a subagent of the module's own: a fork of the conversation, or a fresh one with the packet.
import type { AgentOrder } from '../../../shared/runtime/reply.ts';
import type { Engine, ModuleReply, TurnEnd } from './api.ts';
import { flush, forward, queue } from './bridge.ts';
import { state } from './state.ts';

/** A subagent at work, and the end of its turn. */
export interface Stint {
  agent: string;
  end: Promise<TurnEnd>;
}

/** Its requests go to the model from now on, until its turn ends. */
export function awaited(agent: string, choice?: Pick<AgentOrder, 'model' | 'effort'>): Stint {
  const { model = '', effort = null } = choice ?? state.agents.get(agent) ?? {};
  return {
    agent,
    end: new Promise((ended) => state.agents.set(agent, { model, effort, ended, jobs: [], requests: 0 })),
  };
}

/** The agent that the root is waiting for. */
export const agentAtWork = (): string | undefined => [...state.agents].find(([, { ended }]) => ended)?.[0];

export function stopAwaiting(agent: string, end: TurnEnd): void {
  const own = state.agents.get(agent);
  own?.ended?.(end);
  if (own) own.ended = null;
}

/** Null where the host no longer has it. In a later turn the host would change its history, which draws a 400. */
export async function resumed($: Engine, agent: string, text: string): Promise<Stint | null> {
  const stint = awaited(agent);
  const sent = await $.session.send({ to: { agentId: agent }, text }).catch(() => null);
  if (sent?.isDelivered) return stint;
  stopAwaiting(agent, { reason: 'gone' });
  return null;
}

/** A string is the host's reason for refusing. */
async function spawned($: Engine, order: AgentOrder): Promise<Stint | string> {
  const subagentType = order.inherits ? 'fork' : 'prewalk:executor';
  const input = { subagent_type: subagentType, prompt: order.brief, description: 'Finish the plan' };
  // The host would start a module's subagent in spite of the user's rule.
  const { decision } = await $.tool.check({ tool: 'Agent', input }).catch(() => ({ decision: 'deny' }));
  if (decision === 'deny') return 'a permission rule denies the subagent';
  const { agentId, deny = 'the host started no subagent' } = await $.agent
    .spawn({ subagentType, prompt: order.brief, description: `${order.model} finishes the plan` })
    .catch((error: unknown) => ({ agentId: undefined, deny: String(error) }));
  return agentId ? awaited(agentId, order) : deny;
}

async function started($: Engine, order: AgentOrder): Promise<Stint | ModuleReply> {
  const { token } = order;
  const stint = await spawned($, order);
  if (typeof stint === 'string')
    return forward($, { hook_event_name: 'ModuleAgentRefused', source: token, error: stint });
  queue({ type: 'shift_started', shiftToken: token, agent: stint.agent, turn: null, log: null });
  await flush($, stint.agent);
  return stint;
}

/** Where the host refuses, gives the machine's answer to that. The subagent's first request waits until this is over. */
export function startAgent($: Engine, order: AgentOrder): Promise<Stint | ModuleReply> {
  const start = started($, order);
  state.pending.spawn = start.catch(() => {});
  return start;
}

/** The host would have the planner write the summary, from a cold cache, and keep thinking that no longer fits. */
export async function freshContext($: Engine, agent: string): Promise<object> {
  const { instructions } = await forward($, { hook_event_name: 'ModuleAgentFull', agent_id: agent });
  return { messages: [{ role: 'user', text: instructions.join('\n\n'), toolUses: [] }] };
}
