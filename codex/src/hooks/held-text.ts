// Gets a text to a model whole and unchanged. Codex escapes a Stop hook's reason as XML and cuts a long one short,
// which would spoil a diff or `a && b`. Such a text is held back instead: the model is asked to run a harmless command,
// and the text arrives with that command's result.
import { likelyVendorOf } from '../../../shared/models.ts';
import { textForModel } from '../../../shared/runtime/reply.ts';
import { FETCH_HELD_TEXT, FETCH_REST } from '../prompts.ts';
import { type Hook, type Payload, resultTextOf } from './payload.ts';
import { readThreadState, updateThreadState } from './thread-state.ts';

/** Of a longer reason, Codex gives the model only the first and the last 5,000 bytes. */
const LONGEST_REASON_BYTES = 9500;
/** This much at the end of a reason survives that cut, however long the reason is. */
const UNCUT_TAIL_BYTES = 4800;
/** How often a model is asked to fetch a held text before prewalk gives up. */
const MOST_TIMES_ASKED = 3;

/**
 * Whether the model's server accepts a hook's added context, which Codex puts between a call and its output. Only
 * OpenAI's is known to. DeepSeek's answers 400 to that request and to every later one.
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

/** Removes the held text, and returns it if it is from this turn. A text from an earlier turn is out of date. */
function takeHeldText({ home, thread, payload }: Hook): string | null {
  if (!readThreadState(home, thread).held) return null;
  const { held } = updateThreadState(home, thread, () => ({ held: undefined }));
  return held && held.turn === (payload.turn_id ?? '') ? held.text : null;
}

/** Checks whether a model that has stopped left a held text unfetched, and counts each further request to fetch it. */
export function checkTextWasFetched(hook: Hook): 'fetched' | 'ask again' | 'ignored' {
  const { home, thread, payload } = hook;
  const { held } = readThreadState(home, thread);
  if (!held) return 'fetched';
  if (held.turn !== (payload.turn_id ?? '') || held.asked >= MOST_TIMES_ASKED)
    return takeHeldText(hook) === null ? 'fetched' : 'ignored';
  updateThreadState(home, thread, () => ({ held: { ...held, asked: held.asked + 1 } }));
  return 'ask again';
}

/** Returns as much of the text as fits after a call's output, and holds the rest for the next call. */
function takeFirstPart(hook: Hook, text: string): string {
  const room = Math.max(LONGEST_REASON_BYTES - Buffer.byteLength(resultTextOf(hook.payload)), UNCUT_TAIL_BYTES);
  const { read: fittingLength } = new TextEncoder().encodeInto(text, new Uint8Array(room - FETCH_REST.length));
  if (fittingLength === text.length) return text;
  // The part ends with a whole line where it can.
  const end = text.lastIndexOf('\n', fittingLength) + 1 || fittingLength;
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
  if (event === 'PostToolUse' && !takesAddedContext(payload)) return takeFirstPart(hook, text);
  if (event.endsWith('Stop') && !survivesAsReason(text)) {
    holdText(hook, text);
    return FETCH_HELD_TEXT;
  }
  // The call is about to run, so its own result will bring the text.
  if (event === 'PreToolUse' && !dispatcher.reply.denial && !takesAddedContext(payload)) {
    holdText(hook, text);
    return null;
  }
  return text;
}
