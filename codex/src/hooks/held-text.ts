// Gets text to a model whole and as written. Codex escapes a Stop hook's reason as XML and cuts a long one short, so
// such text is held back. The model is asked to make a call, and the text comes with that call's result.
import { likelyVendorOf } from '../../../shared/models.ts';
import { textForModel } from '../../../shared/runtime/reply.ts';
import { FETCH_HELD_TEXT, FETCH_REST } from '../prompts.ts';
import { type Hook, type Payload, resultTextOf } from './payload.ts';
import { readThreadState, updateThreadState } from './thread-state.ts';

/** Of a longer reason, Codex gives the model only the first and the last 5,000 bytes. */
const LONGEST_REASON_BYTES = 9500;
const MOST_TIMES_ASKED = 3;

/**
 * Whether the model's server takes a hook's context, which Codex puts between a call and its output. Only OpenAI's is
 * known to. DeepSeek's answers 400, to every later request too.
 */
export const takesAddedContext = ({ model }: Payload): boolean => !model || likelyVendorOf(model) === 'openai';

const survivesAsReason = (text: string): boolean =>
  !/[&<>]/.test(text) && Buffer.byteLength(text) <= LONGEST_REASON_BYTES;

function holdText({ home, thread, payload }: Hook, text: string): void {
  const turn = payload.turn_id ?? '';
  updateThreadState(home, thread, ({ held }) => ({
    held: { turn, text: held?.turn === turn ? `${held.text}\n\n${text}` : text, asked: 1 },
  }));
}

/** Removes and returns the text that is held for this turn. One from an earlier turn is out of date. */
function takeHeldText({ home, thread, payload }: Hook): string | null {
  if (!readThreadState(home, thread).held) return null;
  const { held } = updateThreadState(home, thread, () => ({ held: undefined }));
  return held && held.turn === (payload.turn_id ?? '') ? held.text : null;
}

/** Tells what to do about a model that has stopped: it may not have fetched its text, however often it was asked to. */
export function checkTextWasFetched(hook: Hook): 'fetched' | 'ask again' | 'ignored' {
  const { home, thread, payload } = hook;
  const { held } = readThreadState(home, thread);
  if (!held) return 'fetched';
  if (held.turn !== (payload.turn_id ?? '') || held.asked >= MOST_TIMES_ASKED)
    return takeHeldText(hook) === null ? 'fetched' : 'ignored';
  updateThreadState(home, thread, () => ({ held: { ...held, asked: held.asked + 1 } }));
  return 'ask again';
}

/** Returns as much of the text as fits at the end of a call's output, and holds the rest. */
function firstPartOf(hook: Hook, text: string): string {
  const untouchedByCut = Math.max(LONGEST_REASON_BYTES - Buffer.byteLength(resultTextOf(hook.payload)), 4800);
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(untouchedByCut - FETCH_REST.length));
  if (read === text.length) return text;
  const end = text.lastIndexOf('\n', read) + 1 || read;
  holdText(hook, text.slice(end));
  return `${text.slice(0, end)}${FETCH_REST}`;
}

/** Returns what this hook can safely tell the model, and holds the rest for a later one. */
export function routeTextForModel(hook: Hook, hostInstruction: string | undefined): string | null {
  const { payload, dispatcher } = hook;
  const event = payload.hook_event_name;
  const earlier = event === 'PostToolUse' ? takeHeldText(hook) : null;
  const text = [earlier, textForModel(dispatcher.reply), hostInstruction].filter(Boolean).join('\n\n');
  if (!text) return null;
  if (event === 'PostToolUse' && !takesAddedContext(payload)) return firstPartOf(hook, text);
  const isStop = event.endsWith('Stop');
  const isBeforeCall = event === 'PreToolUse' && !dispatcher.reply.denial;
  if (isStop ? survivesAsReason(text) : !isBeforeCall || takesAddedContext(payload)) return text;
  holdText(hook, text);
  return isStop ? FETCH_HELD_TEXT : null;
}
