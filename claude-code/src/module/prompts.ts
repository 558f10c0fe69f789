// What is typed: commands, a person's words, and the host's own notifications.
import { NO_NODE, TURN_OPENING } from '../../../shared/messages/plumbing.ts';
import type { Engine, Next, PromptInput } from './api.ts';
import { forward, readNote, seen, show } from './bridge.ts';
import { forwardToGate } from './checks.ts';
import { MID_TURN_STATUS } from './pin.ts';
import { afterCheck } from './steps.ts';
import { coming, lastTurnReported } from './turns.ts';
import { ticketFor } from './typed-ahead.ts';

const PEOPLE = ['composer', 'bridge', 'sdk'];

type Command = { command: string; args: string; origin: { kind: string } };

export async function onCommand($: Engine, e: Command, next: Next<Command, Promise<object>>): Promise<object> {
  const command = e.command === MID_TURN_STATUS ? 'prewalk:pw-status' : e.command;
  if (!command.startsWith('prewalk:')) return next(e);
  await readNote($);
  const reply = await forward($, {
    hook_event_name: 'ModuleCommand',
    command_name: command,
    command_args: e.args,
  }).catch(() => null);
  if (!reply) return { text: NO_NODE, isTextDisplayOnly: true };
  // In mid-turn the host holds a command's own output back until the turn ends.
  if (e.command === MID_TURN_STATUS) {
    show($, reply);
    return {};
  }
  if (reply.answer === null) {
    coming.context = show($, reply).instructions;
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

export async function onPrompt($: Engine, e: PromptInput, next: Next<PromptInput, Promise<object>>): Promise<object> {
  const adding = (texts: string[]): Promise<object> =>
    next(texts.length > 0 ? { ...e, context: [...(e.context ?? []), ...texts] } : e);
  const opensShift = e.origin.kind === 'plugin' && e.text.includes(TURN_OPENING);
  if (opensShift && coming.context.length === 0) return { drop: 'prewalk: Your message has started the work instead.' };
  if (opensShift || e.command?.name.startsWith('prewalk:')) return adding(coming.context.splice(0));
  const note = await readNote($);
  if (e.origin.kind === 'task-notification' && note) {
    const endsCheck = note.check_job !== null && e.text.includes(`<task-id>${note.check_job}<`);
    const reply = await forwardToGate($, { hook_event_name: 'ModuleNotification', prompt: e.text });
    return adding(endsCheck ? afterCheck($, reply) : show($, reply).instructions);
  }
  if (!note || !PEOPLE.includes(e.origin.kind)) return next(e);
  if (e.turnId !== undefined) return adding([ticketFor(e.text)]);
  await lastTurnReported();
  const reply = await forward($, { hook_event_name: 'ModulePrompt', prompt: e.text });
  if (reply.answer !== null) return { drop: `prewalk: ${reply.text}` };
  // Words that waited for the turn to end come before the prompt that prewalk submits, and so take the brief along.
  return adding([...coming.context.splice(0), ...show($, reply).instructions]);
}

/** "Clear context and implement" starts a turn that no prompt hook sees, so what the model must hear waits for a call. */
export async function onTurnStart($: Engine, { text = '' }: { text?: string }): Promise<void> {
  if (seen.cleared === undefined) return;
  if (text.startsWith('Implement the following plan')) {
    coming.withNextCall = show(
      $,
      await forward($, { hook_event_name: 'ModulePlanAccepted', prompt: text }),
    ).instructions;
  }
  seen.cleared = undefined;
}
