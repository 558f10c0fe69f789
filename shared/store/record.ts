import { UserError } from '../errors.ts';
import { isObject } from '../files.ts';
import { type Run, runSchema, SCHEMA_VERSION } from '../machine/run.ts';
import { fromPythonRecord, PYTHON_SCHEMA_VERSION } from './python-record.ts';
import { fromSchema5 } from './schema-5.ts';
import { fromSchema6 } from './schema-6.ts';

export type Opened = { run: Run | null } | { newer: number } | { unusable: string };

export function openRecord(record: unknown, session: string): Opened {
  if (record === undefined) return { run: null };
  const version = isObject(record) && typeof record.schema_version === 'number' ? record.schema_version : 0;
  if (version > SCHEMA_VERSION) return { newer: version };
  if (isObject(record) && version < PYTHON_SCHEMA_VERSION) return { unusable: 'is older than the Python plugin 0.4.0' };
  const run =
    version === SCHEMA_VERSION
      ? runSchema.safeParse(record).data
      : version === 6
        ? fromSchema6(record)
        : fromSchema5(version === 5 ? record : fromPythonRecord(record, session));
  return run ? { run } : { unusable: 'is damaged' };
}

export const savedByNewer = (version: number): UserError =>
  new UserError(
    `This session's run was saved by a newer prewalk (schema ${version}) and is left untouched. Upgrade the plugin.`,
  );

/** The record of the session that is asking. `unusable` says why one that is there holds no run. */
export function openOwnRecord(record: unknown, session: string): { run: Run | null; unusable: string | null } {
  const opened = openRecord(record, session);
  if ('newer' in opened) throw savedByNewer(opened.newer);
  return { run: null, unusable: null, ...opened };
}
