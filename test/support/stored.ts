import { noteFactsOf } from '../../shared/runtime/note.ts';
import { updateSession } from '../../shared/store/store.ts';

/** Stores what `change` makes of the session's run. */
export const updateRun = (home, id, change) =>
  updateSession(home, id, (stored) => {
    const session = { ...stored, run: change(stored.run) };
    return { session, noteFacts: noteFactsOf(session, '/') };
  });
