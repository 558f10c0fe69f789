// Words typed over a running turn wait in the host's queue. The machine hears them when a model is about to.
import { TAG } from '../../../shared/messages/tag.ts';
import type { Engine } from './api.ts';
import { forward, log, show } from './bridge.ts';
import { turn } from './steps.ts';
import { coming, lastTurnReported } from './turns.ts';

const TICKET = /\[prewalk\] \(Typed ahead: (\d+)\.\)/;

const waiting = new Map<string, string>();
let tickets = 0;

/** Context for the prompt, which the host asks about as it delivers the words. */
export function ticketFor(words: string): string {
  waiting.set(String(++tickets), words);
  return `${TAG} (Typed ahead: ${tickets}.)`;
}

/** Puts what the model has to be told in the ticket's place. */
export async function redeemed($: Engine, attachment: string): Promise<string> {
  const [ticket = '', number = ''] = TICKET.exec(attachment) ?? [];
  const prompt = waiting.get(number);
  if (prompt === undefined) return attachment;
  waiting.delete(number);
  await lastTurnReported();
  // The next step has to be a model's, or nobody would read the words.
  if (turn.next && 'say' in turn.next && turn.next.judged) log($, turn.next.say);
  const reply = await forward($, { hook_event_name: 'ModulePrompt', prompt });
  turn.next = reply.answer === null ? null : { say: reply.text, judged: true };
  if (reply.answer === null) show($, reply);
  const told = [...coming.context.splice(0), ...reply.instructions].join('\n\n');
  return attachment.replace(ticket, () => told || `${TAG} The user typed this while you were at work.`);
}
