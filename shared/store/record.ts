// Validates a stored run or note, after converting it from whatever schema it has. Nothing is written here.

import { type Run, runSchema, SCHEMA_VERSION } from '../machine/state/run.ts';
import { IDLE_SESSION, type SessionNotes, sessionNotesSchema } from '../machine/state/session.ts';
import { UserError } from '../system/errors.ts';
import { isObject } from '../system/files.ts';
import { migrateNote, migrateRun, OLDEST_SCHEMA } from './migrations/migrate.ts';

/** `newer` is the schema of a record that a later prewalk wrote. `unusable` says why a record holds no run. */
type Opened = { run: Run | null } | { newer: number } | { unusable: string };

export function openRecord(record: unknown, session: string): Opened {
  if (record === undefined) return { run: null };
  if (!isObject(record)) return { unusable: 'is damaged' };
  const version = typeof record.schema_version === 'number' ? record.schema_version : 0;
  if (version > SCHEMA_VERSION) return { newer: version };
  if (version < OLDEST_SCHEMA) return { unusable: 'is older than the Python plugin 0.4.0' };
  const run = runSchema.safeParse(migrateRun(record, session)).data;
  return run ? { run } : { unusable: 'is damaged' };
}

const savedByNewer = (version: number): UserError =>
  new UserError(
    `This session's run was saved by a newer prewalk (schema ${version}) and is left untouched. Upgrade the plugin.`,
  );

/** Opens the record of the session that is asking. It throws if a newer prewalk wrote it, so that it is never overwritten. */
export function openOwnRecord(record: unknown, session: string): { run: Run | null; unusable: string | null } {
  const opened = openRecord(record, session);
  if ('newer' in opened) throw savedByNewer(opened.newer);
  return { run: null, unusable: null, ...opened };
}

/** Opens a session's note. It throws if a newer prewalk wrote it. */
export function openNote(note: unknown): SessionNotes {
  if (!isObject(note)) return IDLE_SESSION;
  if (Number(note.schema_version) > SCHEMA_VERSION) throw savedByNewer(Number(note.schema_version));
  return sessionNotesSchema.safeParse(migrateNote(note)).data ?? IDLE_SESSION;
}
