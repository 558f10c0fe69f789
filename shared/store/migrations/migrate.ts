// Brings a stored run or note up to the current schema, one step at a time. The steps work on loose records, and
// the caller validates only the result. A new schema adds one step, and never changes an older one.
import { noteFrom5, runFrom5 } from './from-5.ts';
import { noteFrom6, runFrom6 } from './from-6.ts';
import { noteFrom7, runFrom7 } from './from-7.ts';
import { runFromPython } from './from-python.ts';
import type { Loose } from './loose.ts';

export const OLDEST_SCHEMA = 4;

/** Each step is listed under the schema that it reads. Its result says which schema it is in. */
type Steps = Record<number, (old: Loose, session: string) => Loose>;

const RUN_STEPS: Steps = { 4: runFromPython, 5: runFrom5, 6: runFrom6, 7: runFrom7 };
const NOTE_STEPS: Steps = { 5: noteFrom5, 6: noteFrom6, 7: noteFrom7 };

/** Returns undefined for a record so damaged that a step cannot read it. */
function applySteps(steps: Steps, record: Loose, session: string): Loose | undefined {
  const step = steps[record.schema_version];
  if (!step) return record;
  try {
    return applySteps(steps, step(record, session), session);
  } catch {
    return undefined;
  }
}

export const migrateRun = (record: Loose, session: string): unknown => applySteps(RUN_STEPS, record, session);

/** The notes of 0.5.0 name no schema. */
export const migrateNote = (note: Loose): unknown => applySteps(NOTE_STEPS, { schema_version: 5, ...note }, '');
