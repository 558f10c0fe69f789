import { existsSync } from 'node:fs';
import type { Run } from '../machine/run.ts';
import { appendLine } from './json-lines.ts';
import { acquireLock } from './lock.ts';
import { EMPTY_NOTE, type Note, readNote, writeNote } from './note.ts';
import { noteFile, setAsideFile, stateFile } from './paths.ts';
import { openOwnRecord } from './record.ts';
import { storedRecord } from './stored-record.ts';
import { cannotWrite } from './write.ts';

/** Everything stored about one session. */
export interface Slot {
  run: Run | null;
  note: Note;
}

export interface Decision extends Slot {
  /** Runs under the lock before the state is written, so that a run is in the history before it leaves the state. */
  beforeWrite?: () => void;
}

const differs = (a: unknown, b: unknown): boolean => a !== b && JSON.stringify(a) !== JSON.stringify(b);

/** A look without the lock. Writes replace files whole, so it never sees half of one. */
export function readSlot(home: string, session: string): Slot {
  const { run } = openOwnRecord(storedRecord(home, session).record, session);
  return { run, note: readNote(home, session) };
}

/**
 * One locked read-decide-write; returns the decision with a notice for each repair. Where the lock cannot be made, as
 * on a read-only disk, a decision that changes nothing still succeeds.
 */
export function updateSlot<D extends Decision>(
  home: string,
  session: string,
  decide: (slot: Slot) => D,
): D & { repairs: string[] } {
  let release: (() => void) | undefined;
  let lockError: unknown;
  try {
    release = acquireLock(home);
  } catch (error) {
    lockError = error;
  }
  try {
    const stored = storedRecord(home, session);
    const { run, unusable } = openOwnRecord(stored.record, session);
    const before: Slot = { run, note: readNote(home, session) };
    const decision = decide(before);
    const stateChanges = stored.needsRepair || unusable !== null || differs(before.run, decision.run);
    const noteChanges =
      differs(before.note, decision.note) || (before.note === EMPTY_NOTE && existsSync(noteFile(home, session)));
    if (!release && (stateChanges || noteChanges)) throw cannotWrite(stateFile(home), lockError);

    const repairs: string[] = [];
    if (unusable) {
      appendLine(setAsideFile(home), { session_id: session, record: stored.record });
      repairs.push(`This session's stored run ${unusable}. It was set aside in ${setAsideFile(home)}.`);
    }
    decision.beforeWrite?.();
    if (stateChanges) repairs.push(...stored.replace(decision.run));
    if (noteChanges) writeNote(home, session, decision.note);
    return { ...decision, repairs };
  } finally {
    release?.();
  }
}
