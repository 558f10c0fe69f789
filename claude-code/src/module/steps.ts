// Each model request: sends it to the right model, or answers it in the model's place.
import type { ModelRequest } from '../../../shared/cost/request.ts';
import { withAliasResolved } from '../../../shared/models.ts';
import type { Note } from '../../../shared/store/note.ts';
import type { Chunk, Engine, ModuleReply, Next, StepInput, StepResult } from './api.ts';
import { flush, ownModel, queue, readNote, seen, show } from './bridge.ts';
import { type Check, callFor } from './checks.ts';

/** What the root's next step does instead of asking a model. `judged` ends a turn whose stop the gate has heard. */
type Scripted = { check: Check } | { say: string; judged: boolean };

interface Turn {
  next: Scripted | null;
  checkCall: string | null;
  /** Whose stop comes next: a model's, or one that prewalk makes at a first edit or after the gate. */
  stop: 'model' | 'first_edit' | 'judged';
  /** What it means if the turn ends with no stop that the machine has heard of. */
  unheardEnd: string | null;
}

export const FRESH_TURN: Turn = { next: null, checkCall: null, stop: 'model', unheardEnd: null };
export const turn: Turn = { ...FRESH_TURN };

/** After a check has returned: the next one, the end of the turn, or else what the model has to hear. */
export function afterCheck($: Engine, reply: ModuleReply): string[] {
  if (reply.check) turn.next = { check: reply.check };
  else if (reply.instructions.length === 0) turn.next = { say: reply.text || 'The checks have run.', judged: true };
  if (reply.wakeAt !== null) turn.next = { say: 'A check is still running, in the background.', judged: true };
  if (!turn.next || 'check' in turn.next) show($, reply);
  return reply.instructions;
}

async function* scripted($: Engine, { turnId, index }: StepInput, move: Scripted): AsyncGenerator<Chunk, StepResult> {
  if ('say' in move) {
    turn.stop = move.judged ? 'judged' : 'first_edit';
    yield { kind: 'text', index: 0, text: move.say };
    yield { kind: 'stop', stopReason: 'end_turn', usage: null };
    return { turnId, index, answer: move.say, toolUses: [], stopReason: 'end_turn', usage: null };
  }
  // As a model's own call it meets the user's permission rules, which `$.tool.call` would skip.
  const { tool: name, input } = await callFor($, move.check);
  const id = `toolu_prewalk${turnId.replace(/[^A-Za-z0-9]/g, '').slice(-16)}${index}`;
  turn.checkCall = id;
  yield { kind: 'tool', index: 0, id, name };
  yield { kind: 'input', index: 0, json: JSON.stringify(input) };
  yield { kind: 'stop', stopReason: 'tool_use', usage: null };
  return { turnId, index, answer: '', toolUses: [{ id, name, input }], stopReason: 'tool_use', usage: null };
}

function requestOf(
  { turnId, index }: StepInput,
  usage: NonNullable<StepResult['usage']>,
): ModelRequest & { id: string } {
  return {
    id: `${turnId}:${index}`,
    model: usage.model,
    at: 0,
    ms: 0,
    input: usage.input_tokens,
    cache_write: usage.cache_creation_input_tokens,
    cache_write_1h: usage.cache_creation?.ephemeral_1h_input_tokens ?? 0,
    cache_read: usage.cache_read_input_tokens,
    output: usage.output_tokens,
    ...(usage.speed === 'fast' && { tier: 'fast' }),
  };
}

/** A tool may start while the answer still streams, so text is queued as soon as a call follows it. */
async function* noting(
  $: Engine,
  stream: AsyncGenerator<Chunk, StepResult>,
  agent: string | null,
): AsyncGenerator<Chunk, StepResult> {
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

function routed(e: StepInput, note: Note, sessionModel: string): StepInput {
  const { pin } = note;
  if (pin?.agent === (e.agentId ?? null)) {
    // A subagent was started by its alias, which older hosts do not look up here.
    const model = pin.agent === null ? pin.model : withAliasResolved(pin.model, e.model);
    return { ...e, model, ...(pin.effort && { effort: pin.effort }) };
  }
  if (e.agentId) return e;
  // In plan mode a session that was resumed on Haiku asks for Sonnet.
  const lent = [sessionModel, e.model].find((model) => ownModel(note, model) !== model);
  return lent ? { ...e, model: ownModel(note, lent) } : e;
}

export async function* onStep(
  $: Engine,
  e: StepInput,
  next: Next<StepInput, AsyncGenerator<Chunk, StepResult>>,
): AsyncGenerator<Chunk, StepResult> {
  const agent = e.agentId ?? null;
  if (agent === null) {
    seen.effort = e.effort?.toString();
    const move = turn.next;
    // A "No" at a permission prompt ends the turn as if it had been answered, but with no Stop.
    Object.assign(turn, { next: null, stop: 'model', unheardEnd: 'aborted' });
    if (move) return yield* scripted($, e, move);
  }
  let { note } = seen;
  // The note of an older version is brought up to date by any event.
  if (note && note.schema_version === undefined) note = await flush($, agent).then(() => readNote($));
  if (!note) return yield* next(e);
  const request = routed(e, note, await $.session.model());
  const result = yield* note.hears === 'prompts' ? next(request) : noting($, next(request), agent);
  if (!result.usage) return result;
  if (note.hears !== 'prompts') queue({ type: 'request', agent, request: requestOf(e, result.usage) });
  if (note.home && agent === null && request === e) queue({ type: 'model_settled' });
  if (note.pin?.agent === agent && note.pin.confirmed !== result.usage.model) {
    const { halts } = show($, await flush($, agent));
    if (halts) await $.turn.abort({ turnId: e.turnId });
  }
  return result;
}
