// What differs while the executor has the root conversation, other than the model itself.
import { digest } from '../../../shared/checks/digest.ts';
import { PLANNER_OPENING, STANDING_OPENING, TAG } from '../../../shared/messages/tag.ts';
import type { Note } from '../../../shared/store/note.ts';
import type { Engine } from './api.ts';

const PLACEHOLDER = /\[prewalk\] \(A note for another model stood here: (\w+)\.\)$/;

/** A skill waits for the turn to end. A command that the module registers need not, but it needs a name of its own. */
export const MID_TURN_STATUS = 'pw-progress';

let status: string | null = null;
let isSwapped = false;
let usersWindow: string | undefined;

export const rootPin = (note: Note | null): Note['pin'] => (note?.pin?.agent === null ? note.pin : null);

export async function followPin($: Engine, note: Note | null): Promise<void> {
  if ((note?.status ?? null) !== status) {
    status = note?.status ?? null;
    $.ui.status(status ?? undefined);
  }
  const pin = rootPin(note);
  if ((pin !== null) === isSwapped) return;
  isSwapped = pin !== null;
  const description = 'Show where the run stands, without waiting for the turn to end';
  if (pin) await $.command.register({ name: MID_TURN_STATUS, description, immediate: true }).catch(() => {});
  // The host would compact by the planner's window, which may be past the end of the executor's.
  if (pin) usersWindow = await $.env.get('CLAUDE_CODE_AUTO_COMPACT_WINDOW');
  const window = pin?.window ? String(Math.min(pin.window, Number(usersWindow) || Infinity)) : usersWindow;
  await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', window);
}

/** The host asks for the history's attachments again only in a turn that begins after this call. */
export function reviewAttachments($: Engine): void {
  $.ui.invalidate('prompt.attachment');
}

/**
 * The planning instruction is kept from the executor, and given back to the planner byte for byte. The host stores
 * the answer in place of the text, so a placeholder names the original, which has to outlive the process.
 */
export async function attachmentFor($: Engine, text: string): Promise<string> {
  const hidden = PLACEHOLDER.exec(text);
  if (hidden)
    return isSwapped ? text : text.slice(0, hidden.index) + ((await $.store.get(`hidden-${hidden[1]}`)) ?? hidden[0]);
  const start = Math.max(text.indexOf(PLANNER_OPENING), text.indexOf(STANDING_OPENING));
  if (!isSwapped || start < 0) return text;
  const key = digest(text.slice(start)).slice(0, 7);
  await $.store.set(`hidden-${key}`, text.slice(start));
  return `${text.slice(0, start)}${TAG} (A note for another model stood here: ${key}.)`;
}
