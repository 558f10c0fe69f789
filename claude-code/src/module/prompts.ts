// What is typed: commands, a person's words, and the host's own notifications.
import { NO_NODE, TURN_OPENING } from '../../../shared/messages/plumbing.ts';
import { TAG } from '../../../shared/messages/tag.ts';
import { tagIn } from '../tool-calls.ts';
import { agentAtWork } from './agents.ts';
import type { Engine, Next, PromptInput } from './api.ts';
import { forward, log, show } from './bridge.ts';
import { MID_TURN_STATUS, readNote } from './note.ts';
import { state } from './state.ts';
import { forNextRequest } from './turns.ts';

const PEOPLE = ['composer', 'bridge', 'sdk'];
const TICKET = /\[prewalk\] \(Typed ahead: (\d+)\.\)/;

type Command = { command: string; args: string; origin: { kind: string } };

export async function onCommand($: Engine, e: Command, next: Next<Command, Promise<object>>): Promise<object> {
  const command = e.command === MID_TURN_STATUS ? 'prewalk:pw-status' : e.command;
  if (!command.startsWith('prewalk:')) return next(e);
  await state.pending.turnEnd;
  const hadPlanTool = state.set.planTool !== null;
  const fields = { hook_event_name: 'ModuleCommand', command_name: command, command_args: e.args };
  const reply = await forward($, fields).catch(() => null);
  if (!reply) return { text: NO_NODE, isTextDisplayOnly: true };
  // In mid-turn the host holds a command's own output back until the turn ends.
  if (e.command === MID_TURN_STATUS) {
    show($, reply);
    return {};
  }
  if (reply.answer === null) {
    state.turn.lacksPlanTool = !hadPlanTool && state.set.planTool !== null;
    state.withNextPrompt = forNextRequest($, reply);
    return next(e);
  }
  // The terminal draws an answer as Markdown; a fence keeps its columns and its punctuation.
  const [headline, ...rest] = reply.text.split('\n');
  const fenced = e.origin.kind === 'composer' && rest.length > 0;
  return {
    text: fenced ? [headline, '~~~~~~text', ...rest, '~~~~~~'].join('\n') : reply.text,
    isTextDisplayOnly: true,
  };
}

/** The words are the executor's alone, so they stay out of the root's queue. The host puts them back in the input box. */
async function passedToAgent($: Engine, prompt: string): Promise<object> {
  const { text } = await forward($, { hook_event_name: 'ModulePrompt', prompt });
  state.record.push(`(The user told it: ${prompt})`);
  log($, `You: ${prompt}`);
  $.clock.after(50, () => void $.prompt.fill({ text: '' }).catch(() => {}));
  return { drop: `prewalk: ${text}` };
}

export async function onPrompt($: Engine, e: PromptInput, next: Next<PromptInput, Promise<object>>): Promise<object> {
  const adding = (texts: string[]): Promise<object> =>
    next(texts.length > 0 ? { ...e, context: [...(e.context ?? []), ...texts] } : e);
  const opensShift = e.origin.kind === 'plugin' && e.text.includes(TURN_OPENING);
  if (opensShift && state.withNextPrompt.length === 0 && !state.turn.coming)
    return { drop: 'prewalk: Your message has started the work instead.' };
  if (opensShift || e.command?.name.startsWith('prewalk:')) return adding(state.withNextPrompt.splice(0));
  const note = await readNote($);
  if (e.origin.kind === 'task-notification') {
    // The gate has had the result, and a turn about it would cost a request.
    if (state.checkJobs.delete(tagIn(e.text, 'task-id'))) return { drop: 'prewalk: That job was a check.' };
    if (note)
      return adding(forNextRequest($, await forward($, { hook_event_name: 'ModuleNotification', prompt: e.text })));
  }
  if (!note || !PEOPLE.includes(e.origin.kind)) return next(e);
  if (agentAtWork()) return passedToAgent($, e.text);
  // Words typed over a running turn wait in the host's queue. The machine hears them when a model is about to.
  if (e.turnId !== undefined) return adding([`${TAG} (Typed ahead: ${state.typedAhead.push(e.text)}.)`]);
  await state.pending.turnEnd;
  const reply = await forward($, { hook_event_name: 'ModulePrompt', prompt: e.text });
  if (reply.answer !== null) return { drop: `prewalk: ${reply.text}` };
  // Words that waited for the turn to end come before the prompt that prewalk submits, and so take the brief along.
  return adding([...state.withNextPrompt.splice(0), ...forNextRequest($, reply)]);
}

/** As the host delivers words that were typed ahead, puts what the model has to be told in their ticket's place. */
export async function redeemed($: Engine, attachment: string): Promise<string> {
  const [ticket = '', number = ''] = TICKET.exec(attachment) ?? [];
  const prompt = state.typedAhead[Number(number) - 1];
  if (!prompt) return attachment;
  state.typedAhead[Number(number) - 1] = null;
  await state.pending.turnEnd;
  const { turn } = state;
  // The next step has to be a model's, or nobody would read the words.
  if (turn.coming?.next === 'turn_ends') log($, turn.coming.text);
  if (turn.coming?.next !== 'carry_out') turn.coming = null;
  const reply = await forward($, { hook_event_name: 'ModulePrompt', prompt });
  if (reply.answer !== null) turn.coming = { text: reply.text, next: 'turn_ends' };
  const told = [...state.withNextPrompt.splice(0), ...(reply.answer === null ? forNextRequest($, reply) : [])];
  return attachment.replace(ticket, () => told.join('\n\n') || `${TAG} The user typed this while you were at work.`);
}

/** "Clear context and implement" starts a turn that no prompt hook sees, so what the model must hear waits for a call. */
export async function onTurnStart($: Engine, { text = '' }: { text?: string }): Promise<void> {
  if (state.cleared === undefined) return;
  if (text.startsWith('Implement the following plan')) {
    const reply = await forward($, { hook_event_name: 'ModulePlanAccepted', prompt: text });
    state.turn.withNextCall = show($, reply).instructions;
  }
  state.cleared = undefined;
}
