// What differs while the executor has the root conversation, other than the model itself.
import type { Note } from '../../../shared/store/note.ts';
import type { Engine } from './api.ts';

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
