import { readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ABANDONED_AFTER_DAYS } from '../limits.ts';
import { abandonment } from '../machine/ending.ts';
import { awaitsManualSwitch, isActive } from '../machine/run.ts';
import { recordEnding } from './history.ts';
import { appendLine } from './json-lines.ts';
import { withLock } from './lock.ts';
import { NOTES_FOLDER, setAsideFile } from './paths.ts';
import { openRecord } from './record.ts';
import { readState, writeState } from './state-file.ts';

/**
 * Moves runs that nobody has touched for a long time to the history, unless their executor may be alive, and sets
 * aside records that cannot be opened. Returns how many were set aside.
 */
export function pruneState(home: string, now: number): number {
  const cutoff = now - ABANDONED_AFTER_DAYS * 24 * 3600_000;
  return withLock(home, () => {
    const { records, damaged } = readState(home);
    if (damaged) return 0;
    const stored = records.size;
    let setAside = 0;
    for (const [session, record] of records) {
      const opened = openRecord(record, session);
      if ('unusable' in opened) {
        appendLine(setAsideFile(home), { session_id: session, record });
        setAside++;
      } else {
        const run = 'run' in opened ? opened.run : null;
        if (!run || run.last_event_at > cutoff || (isActive(run) && !awaitsManualSwitch(run))) continue;
        recordEnding(home, session, abandonment(run), run.last_event_at);
        rmSync(join(home, NOTES_FOLDER, session.replace(/[^\w-]/g, '_') || '_'), { force: true });
      }
      records.delete(session);
    }
    if (records.size < stored) writeState(home, records);
    for (const name of readdirSync(join(home, NOTES_FOLDER))) {
      const note = join(home, NOTES_FOLDER, name);
      if (!records.has(name) && statSync(note).mtimeMs < cutoff) rmSync(note);
    }
    return setAside;
  });
}
