// Gets a text to a model whole and unchanged. Codex escapes a Stop hook's reason as XML and cuts a long one short,
// which would spoil a diff or `a && b`. The machine holds such a text instead: the model is asked to run a harmless
// command, and the text arrives with that command's result.
import { likelyVendorOf } from '../../../shared/models.ts';
import { type SplitText, textForModel } from '../../../shared/runtime/reply.ts';
import { FETCH_HELD_TEXT, FETCH_REST } from '../prompts.ts';
import { type CodexReply, type Payload, resultTextOf } from './payload.ts';

/** Of a longer reason, Codex gives the model only the first and the last 5,000 bytes. */
const LONGEST_REASON_BYTES = 9500;
/** This much at the end of a reason survives that cut, however long the reason is. */
const UNCUT_TAIL_BYTES = 4800;

/**
 * Whether the model's server accepts a hook's added context, which Codex puts between a call and its output. Only
 * OpenAI's is known to. DeepSeek's answers 400 to that request and to every later one.
 */
export const takesAddedContext = ({ model }: Payload): boolean => !model || likelyVendorOf(model) === 'openai';

const survivesAsReason = (text: string): boolean =>
  !/[&<>]/.test(text) && Buffer.byteLength(text) <= LONGEST_REASON_BYTES;

/** Splits off as much of the text as fits after a call's output. */
function splitAfterOutput(payload: Payload, text: string): SplitText {
  const room = Math.max(LONGEST_REASON_BYTES - Buffer.byteLength(resultTextOf(payload)), UNCUT_TAIL_BYTES);
  const { read: fittingLength } = new TextEncoder().encodeInto(text, new Uint8Array(room - FETCH_REST.length));
  if (fittingLength === text.length) return { now: text };
  // The part ends with a whole line where it can.
  const end = text.lastIndexOf('\n', fittingLength) + 1 || fittingLength;
  return { now: `${text.slice(0, end)}${FETCH_REST}`, later: text.slice(end) };
}

/** Splits a reply's text for the model into what this hook can safely say, and what has to wait for a later one. */
export function splitTextForModel(payload: Payload, reply: CodexReply): SplitText {
  const event = payload.hook_event_name;
  const text = [textForModel(reply), reply.instruction].filter(Boolean).join('\n\n');
  if (!text) return {};
  if (event === 'PostToolUse' && !takesAddedContext(payload)) return splitAfterOutput(payload, text);
  if (event.endsWith('Stop') && !survivesAsReason(text)) return { now: FETCH_HELD_TEXT, later: text };
  // The call is about to run, so its own result will bring the text.
  return event === 'PreToolUse' && !reply.denial && !takesAddedContext(payload) ? { later: text } : { now: text };
}
