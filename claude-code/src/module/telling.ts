// What joins the root conversation from a Stop hook. Whatever goes in there stays, so it is kept short.

import { TAG } from '../../../shared/messages/tag.ts';
import { closingText } from '../../../shared/runtime/reply.ts';
import type { ClassicResult, Engine } from './api.ts';
import { log } from './bridge.ts';
import { hasAgentCalls } from './shell.ts';
import { state } from './state.ts';

/** Past this, the host gives a model only a preview of a hook's text. */
const LONGEST_CONTEXT = 9000;
const LONGEST_RECORD = 2000;
const LONGEST_CLOSING = 5000;

export function withContext(result: ClassicResult, texts: string[]): ClassicResult {
  const piece = new RegExp(`[^]{1,${LONGEST_CONTEXT}}(?:\\n|$)|[^]{1,${LONGEST_CONTEXT}}`, 'g');
  const pieces = texts.flatMap((text) => text.match(piece) ?? []);
  return pieces.length === 0
    ? result
    : { ...result, additionalContext: [...(result.additionalContext ?? []), ...pieces] };
}

/** The model reads it with its next request, and the user never sees it. */
async function append($: Engine, text: string): Promise<void> {
  await $.session.append({ message: { type: 'user', content: [{ type: 'text', text }] } });
}

/** Continues the turn. The host prints a Stop hook's context, so the words themselves go in a row beside it. */
export async function toldToRoot($: Engine, result: ClassicResult, instructions: string[]): Promise<ClassicResult> {
  if (!(await hasAgentCalls($))) return withContext(result, instructions);
  await append($, [...takeRecord(), ...instructions].join('\n\n'));
  return withContext(result, [`${TAG} Go on as prewalk's note says.`]);
}

/**
 * What the executor has done out of the planner's sight. It is kept until the planner is next to read, since each block
 * that joins its thread uses up one of the 20 that its cache can look back over.
 */
export function takeRecord(): string[] {
  const calls = state.record.splice(0).join('\n');
  const latest = calls.length > LONGEST_RECORD ? `…${calls.slice(-LONGEST_RECORD)}` : calls;
  const opening = `${TAG} The executor worked in a subagent, so files may have changed since you read them. Its calls:`;
  return calls ? [`${opening}\n${latest}`] : [];
}

/** Once the run is over, so that the record outlives this process. */
export async function leaveRecord($: Engine): Promise<void> {
  for (const record of state.note?.hears === 'run' ? [] : takeRecord()) await append($, record);
}

/**
 * Ends the turn with the executor's last words and prewalk's own. They are then its result in `claude -p`, and a
 * session is resumed on the model that spoke last, which these words count as the user's own.
 */
export function closingWords($: Engine, notice: string): ClassicResult {
  const { turn } = state;
  const text = closingText(turn.lastWords, notice) || 'The executor has stopped.';
  const fits = text.length <= LONGEST_CLOSING;
  if (!fits) log($, text);
  turn.lastWords = null;
  turn.coming = { text: fits ? text : `…${text.slice(-LONGEST_CLOSING)}`, next: 'turn_ends' };
  return { additionalContext: [`${TAG} The executor has stopped.`] };
}
