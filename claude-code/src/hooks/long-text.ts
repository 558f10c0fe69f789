// Delivers a long instruction, such as a review, to the model whole. The host cuts what the hooks of a prompt or of a
// session's start give it. So the text is saved in a file, the model is asked to end its turn, and the Stop hook hands
// it over.
import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { TAG } from '../../../shared/prompts/plumbing.ts';
import { type Reply, textForModel } from '../../../shared/runtime/reply.ts';
import { noteFile } from '../../../shared/store/paths.ts';
import { replaceFile } from '../../../shared/store/write.ts';
import { readText } from '../../../shared/system/files.ts';
import { LONGEST_CONTEXT } from './output.ts';
import type { Payload } from './payload.ts';

const TEXT_FOLLOWS = `${TAG} Your instructions are too long for this message, and follow in the next. Call no tool: end your turn now, with one short sentence.`;

const fileFor = (home: string, session: string): string =>
  join(home, 'prewalk-postponed', basename(noteFile(home, session)));

const givesOnlyPreview = ({ hook_event_name: event, agent_id }: Payload): boolean =>
  !agent_id && (event.startsWith('UserPrompt') || event === 'SessionStart');

/**
 * Saves an instruction that is too long for this hook, and returns a reply that announces it. Other replies pass
 * unchanged.
 */
export function postponeLongText(home: string, session: string, payload: Payload, reply: Reply): Reply {
  const text = textForModel(reply) ?? '';
  if (!givesOnlyPreview(payload) || text.length <= LONGEST_CONTEXT) return reply;
  const file = fileFor(home, session);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, text);
  return { ...reply, instructions: [TEXT_FOLLOWS] };
}

/**
 * Returns the saved text at the root's stop. If the user types a command first, as after Esc, the text is discarded.
 */
export function takePostponedText(home: string, session: string, { hook_event_name: event }: Payload): string | null {
  if (event !== 'Stop' && event !== 'UserPromptExpansion') return null;
  const text = readText(fileFor(home, session));
  if (text !== null) rmSync(fileFor(home, session));
  return event === 'Stop' ? text : null;
}
