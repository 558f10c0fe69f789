// Each model request: sends it to the right model, or answers it in the model's place.

import { withAliasResolved } from '../../../shared/models.ts';
import type { Chunk, Engine, Next, StepInput, StepResult } from './api.ts';
import { flush, queue, show, usersModel } from './bridge.ts';
import { loadingPlanTool } from './plan-tool.ts';
import { state } from './state.ts';
import { requestOf } from './usage.ts';

type Stream = AsyncGenerator<Chunk, StepResult>;

async function* saying({ turnId, index }: StepInput, text: string): Stream {
  yield { kind: 'text', index: 0, text };
  yield { kind: 'stop', stopReason: 'end_turn', usage: null };
  return { turnId, index, answer: text, toolUses: [], stopReason: 'end_turn', usage: null };
}

/** A tool may start while the answer still streams, so text is queued as soon as a call follows it. */
async function* noting($: Engine, stream: Stream, agent: string | null): Stream {
  const cwd = await $.session.cwd();
  let text = '';
  let isStreamed = false;
  try {
    for (let item = await stream.next(); ; item = await stream.next()) {
      // An answer that was not streamed has no text chunks.
      if (item.done && !isStreamed) text = item.value.answer;
      const saidBeforeCall = item.done ? item.value.toolUses.length > 0 : item.value.kind === 'tool';
      if (saidBeforeCall && text) queue({ type: 'said', agent, text, cwd });
      if (saidBeforeCall) text = '';
      if (item.done) return item.value;
      if (item.value.kind === 'text') [text, isStreamed] = [text + item.value.text, true];
      yield item.value;
    }
  } finally {
    await stream.return(undefined as never);
  }
}

function routed(e: StepInput, sessionModel: string): StepInput {
  const pin = state.note?.pin?.agent === (e.agentId ?? null) ? state.note.pin : null;
  const choice = state.agents.get(e.agentId ?? '') ?? pin;
  if (choice) {
    // The planner's subagent was started by its alias, which older hosts do not look up here.
    const model = choice === pin && e.agentId ? withAliasResolved(choice.model, e.model) : choice.model;
    return { ...e, model, ...(choice.effort && { effort: choice.effort }) };
  }
  if (e.agentId) return e;
  // In plan mode a session that was resumed on Haiku asks for Sonnet.
  const lent = [sessionModel, e.model].find((model) => usersModel(model) !== model);
  return lent ? { ...e, model: usersModel(lent) } : e;
}

/** What to say in the model's place, if anything. */
async function interludeFor(e: StepInput): Promise<string | undefined> {
  if (e.agentId) {
    await state.pending.spawn;
    const own = state.agents.get(e.agentId);
    if (own) own.requests++;
    // Its shift is over, and a job that it left running has woken it.
    return own && (!own.ended || state.note?.pin?.agent !== e.agentId) ? 'Stopped.' : undefined;
  }
  const said = state.turn.coming;
  state.effort = e.effort?.toString();
  // A "No" at a permission prompt ends the turn as if it had been answered, but with no Stop.
  Object.assign(state.turn, { isRunning: true, coming: null, said, unheardEnd: 'aborted' });
  return said?.text;
}

export async function* onStep($: Engine, e: StepInput, next: Next<StepInput, Stream>): Stream {
  const agent = e.agentId ?? null;
  if (agent === null && state.turn.lacksPlanTool) {
    state.turn.lacksPlanTool = false;
    return yield* loadingPlanTool(e);
  }
  const interlude = await interludeFor(e);
  if (interlude !== undefined) return yield* saying(e, interlude);
  // The note of an older version is brought up to date by any event.
  if (state.note && state.note.loan === undefined) await flush($, agent);
  const { note } = state;
  if (!note) return yield* next(e);

  const request = routed(e, await $.session.model());
  const askedAt = Date.now();
  const result = yield* note.hears === 'prompts' ? next(request) : noting($, next(request), agent);
  if (!result.usage) return result;
  if (note.hears !== 'prompts')
    queue({ type: 'request', agent, request: { ...requestOf(result.usage, askedAt), id: `${e.turnId}:${e.index}` } });
  if (note.loan && agent === null && request === e) queue({ type: 'model_settled' });
  if (note.pin?.agent === agent && note.pin.confirmed !== result.usage.model) {
    const { halts } = show($, await flush($, agent));
    if (halts) await $.turn.abort({ turnId: e.turnId });
  }
  return result;
}
