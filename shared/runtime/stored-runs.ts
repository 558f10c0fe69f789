// Lists the runs of all sessions, and removes what abandoned ones have left.

import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, realPath } from '../git/paths.ts';
import { expireSnapshots } from '../git/store.ts';
import { ABANDONED_AFTER_DAYS } from '../limits.ts';
import { endingOfAbandoned } from '../machine/ending.ts';
import { awaitsManualSwitch } from '../machine/facts/view.ts';
import { isActive, type Run } from '../machine/state/run.ts';
import { appendEntry, readHistory } from '../store/history.ts';
import { appendLine } from '../store/json-lines.ts';
import { withLock } from '../store/lock.ts';
import { NOTES_FOLDER, setAsideFile } from '../store/paths.ts';
import { openRecord } from '../store/record.ts';
import { readState, writeState } from '../store/state-file.ts';
import { historyEntryOf } from './archive.ts';
import { isRunOf } from './project.ts';

/** Returns the unfinished runs, the most recently active first. */
export function storedRuns(home: string): { session: string; run: Run }[] {
  const runs = [...readState(home).records].flatMap(([session, record]) => {
    const opened = openRecord(record, session);
    return 'run' in opened && opened.run ? { session, run: opened.run } : [];
  });
  return runs.sort((a, b) => b.run.last_event_at - a.run.last_event_at);
}

/**
 * Moves runs that nobody has touched for a long time to the history, unless their executor may be alive, and sets
 * aside records that cannot be opened. Returns how many were set aside.
 */
export function pruneState(home: string, now: number): number {
  const cutoff = now - ABANDONED_AFTER_DAYS * 24 * 3600_000;
  const notes = join(home, NOTES_FOLDER);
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
        appendEntry(home, historyEntryOf(session, endingOfAbandoned(run), run.last_event_at));
        rmSync(join(notes, session.replace(/[^\w-]/g, '_') || '_'), { force: true });
      }
      records.delete(session);
    }
    if (records.size < stored) writeState(home, records);
    for (const name of existsSync(notes) ? readdirSync(notes) : []) {
      if (!records.has(name) && statSync(join(notes, name)).mtimeMs < cutoff) rmSync(join(notes, name));
    }
    return setAside;
  });
}

/** Removes expired snapshots. Those of unfinished runs stay, however old they are. */
export function pruneSnapshots(home: string, now: number): void {
  const inUse = storedRuns(home).flatMap(({ run: { files } }) => [
    files.base,
    files.handoff,
    files.last,
    ...files.spans.flatMap(({ from, to }) => [from, to]),
  ]);
  expireSnapshots(
    home,
    now,
    inUse.filter((id): id is string => Boolean(id)),
  );
}

/** Returns every session's finished and unfinished runs, the latest first. `isHere` marks the project of `cwd`. */
export function allRuns(home: string, cwd: string): { id: string; session: string; at: number; isHere: boolean }[] {
  const unfinished = storedRuns(home).map(({ session, run }) => ({
    id: run.id,
    session,
    at: run.last_event_at,
    isHere: isRunOf(run, cwd),
  }));
  const ended = readHistory(home).map(({ id, session_id: session, ended_at, project }) => ({
    id,
    session,
    at: Date.parse(ended_at),
    isHere: project !== null && isWithin(project, realPath(cwd)),
  }));
  return [...unfinished, ...ended].sort((a, b) => b.at - a.at);
}
