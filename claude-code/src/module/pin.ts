// What differs while the executor has the root conversation, other than the model itself.
import { digest } from '../../../shared/checks/digest.ts';
import { PLANNER_OPENING, STANDING_OPENING, TAG } from '../../../shared/messages/tag.ts';
import type { Note } from '../../../shared/store/note.ts';
import type { Engine } from './api.ts';

const PLACEHOLDER = /\[prewalk\] \(A note for another model stood here: (\w+)\.\)$/;

let status: string | null = null;
let isSwapped = false;
let usersWindow: string | undefined;
const hiddenTexts = new Map<string, string>();

export const rootPin = (note: Note | null): Note['pin'] => (note?.pin?.agent === null ? note.pin : null);

export async function followPin($: Engine, note: Note | null): Promise<void> {
  if ((note?.status ?? null) !== status) {
    status = note?.status ?? null;
    $.ui.status(status ?? undefined);
  }
  const pin = rootPin(note);
  if ((pin !== null) === isSwapped) return;
  isSwapped = pin !== null;
  $.ui.invalidate('prompt.attachment');
  // The host would compact by the planner's window, which may be past the end of the executor's.
  if (pin) usersWindow = await $.env.get('CLAUDE_CODE_AUTO_COMPACT_WINDOW');
  const window = pin?.window ? String(Math.min(pin.window, Number(usersWindow) || Infinity)) : usersWindow;
  await $.env.set('CLAUDE_CODE_AUTO_COMPACT_WINDOW', window);
}

/**
 * The planning instruction is kept from the executor, and given back to the planner byte for byte. The host forgets
 * an attachment that is answered with null, so a placeholder holds its place.
 */
export function attachmentFor(text: string): string {
  const original = text.replace(PLACEHOLDER, (placeholder, key: string) => hiddenTexts.get(key) ?? placeholder);
  const start = Math.max(original.indexOf(PLANNER_OPENING), original.indexOf(STANDING_OPENING));
  if (!isSwapped || start < 0) return original;
  const key = digest(original.slice(start)).slice(0, 7);
  hiddenTexts.set(key, original.slice(start));
  return `${original.slice(0, start)}${TAG} (A note for another model stood here: ${key}.)`;
}
