// Reads and updates one session: its run in the state file, and its note.
import { SCHEMA_VERSION } from '../machine/state/run.ts';
import type { Session } from '../machine/state/session.ts';
import { appendLine } from './json-lines.ts';
import { acquireLock } from './lock.ts';
import { type Note, type NoteFacts, readNote, writeNote } from './note.ts';
import { setAsideFile, stateFile } from './paths.ts';
import { openOwnRecord } from './record.ts';
import { keepDamagedCopy, readState, writeState } from './state-file.ts';
import { cannotWrite } from './write.ts';

/** What the caller of `updateSession` wants stored. */
interface Decision {
  session: Session;
  noteFacts: NoteFacts;
  /** Runs under the lock before the state is written, so that a run is in the history before it leaves the state. */
  beforeWrite?: () => void;
}

const differs = (a: unknown, b: unknown): boolean => a !== b && JSON.stringify(a) !== JSON.stringify(b);

/** Returns the note's text, or null for an idle session. That has no note, so its hooks do not start Node. */
function noteText({ session, noteFacts }: Decision): string | null {
  const { run, ...sessionNotes } = session;
  const isIdle =
    !run && Object.values(sessionNotes).every((part) => part === null || (Array.isArray(part) && part.length === 0));
  if (isIdle) return null;
  const note: Note = { ...noteFacts, schema_version: SCHEMA_VERSION, ...sessionNotes };
  // filter.sh reads only the first line, a byte at a time, so that line is kept short.
  return JSON.stringify(note).replace(',"status":', ',\n"status":');
}

/** Reads a session without the lock. That is safe because every write replaces a whole file at once. */
export function readSession(home: string, id: string): Session {
  const { run } = openOwnRecord(readState(home).records.get(id), id);
  return { ...readNote(home, id).sessionNotes, run };
}

/**
 * Reads the session, calls `decide` and stores the result, all under the lock. Returns the decision, with a notice for
 * each repair. A record of an older schema is rewritten only if its run changes. Where the lock cannot be taken, as on a
 * read-only disk, a decision that changes nothing still succeeds.
 */
export function updateSession<D extends Decision>(
  home: string,
  id: string,
  decide: (session: Session) => D,
): D & { repairs: string[] } {
  let release: (() => void) | undefined;
  let lockError: unknown;
  try {
    release = acquireLock(home);
  } catch (error) {
    lockError = error;
  }
  try {
    const { records, damaged } = readState(home);
    const { run, unusable } = openOwnRecord(records.get(id), id);
    const note = readNote(home, id);
    const decision = decide({ ...note.sessionNotes, run });
    const stateChanges = damaged || unusable !== null || differs(run, decision.session.run);
    const text = noteText(decision);
    if (!release && (stateChanges || text !== note.text)) throw cannotWrite(stateFile(home), lockError);

    const repairs: string[] = [];
    if (unusable) {
      appendLine(setAsideFile(home), { session_id: id, record: records.get(id) });
      repairs.push(`This session's stored run ${unusable}. It was set aside in ${setAsideFile(home)}.`);
    }
    decision.beforeWrite?.();
    if (damaged) repairs.push(keepDamagedCopy(home, records.size));
    if (decision.session.run) records.set(id, decision.session.run);
    else records.delete(id);
    if (stateChanges) writeState(home, records);
    if (text !== note.text) writeNote(home, id, text);
    return { ...decision, repairs };
  } finally {
    release?.();
  }
}
