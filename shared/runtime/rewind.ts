// Deals with the files after the user has rewound the conversation. A host restores at most the planner's own edits,
// and never a subagent's, so prewalk undoes the executor's or says that they remain.

import { isSame } from '../git/blobs.ts';
import { type FileHistory, readHistory as readFileHistory, simplify, type Work } from '../git/history.ts';
import { readCurrent } from '../git/restore.ts';
import { openSnapshot } from '../git/snapshot.ts';
import { undo } from '../git/undo.ts';
import type { Run } from '../machine/state/run.ts';
import { describeRemaining, describeUndone } from '../messages/changes.ts';
import { readHistory, recordUndo, undoneRuns } from '../store/history.ts';
import { UserError } from '../system/errors.ts';
import { lines } from '../text/display.ts';
import { type Recorded, spansOf } from './changes.ts';
import type { HostRecords } from './host.ts';

interface RewoundRun {
  id: string;
  project: string | null;
  began: number;
  files: Recorded;
}

/** Returns the session's runs that were still going at `since` or began later, oldest first. */
function listRewoundRuns(home: string, session: string, run: Run | null, since: number): RewoundRun[] {
  const finished = readHistory(home).flatMap(({ id, session_id, project, started_at, ended_at, work }) =>
    session_id === session && work && Date.parse(ended_at) > since
      ? { id, project, began: Date.parse(started_at), files: work }
      : [],
  );
  return run ? [...finished, { id: run.id, project: run.project, began: run.created_at, files: run.files }] : finished;
}

/** Undoes the executor's changes if the host has put back the planner's. Otherwise it lists what is still changed. */
function undoOrListChanges({ home, prefix }: HostRecords, runs: RewoundRun[], since: number): string {
  const last = runs.at(-1);
  if (!last?.project) return '';
  const { id: run, project } = last;
  // All these runs are taken back in one undo, which is recorded under the latest run's id.
  const workOf = (withExecutors: boolean): Work => ({
    run,
    project,
    spans: runs.flatMap(({ began, files }) =>
      spansOf(
        files,
        ({ to, after_handoff }) =>
          (withExecutors || !after_handoff) && (began > since || openSnapshot(home, to).takenAt > since),
      ),
    ),
  });
  const changesIn = (work: Work): FileHistory[] => simplify(readFileHistory(home, work.spans).all);
  const work = workOf(true);
  const changes = changesIn(work);
  const currentOf = readCurrent();
  const remaining = changes
    .filter((each) => !isSame(currentOf(each).version, each.steps[0]?.before ?? null))
    .map(({ path }) => path);
  const ids = runs.map(({ id }) => id);
  if (remaining.length === 0) {
    if (changes.length > 0 && !undoneRuns(home).has(run)) recordUndo(home, ids);
    return '';
  }
  const planned = new Set(changesIn(workOf(false)).map(({ path }) => path));
  const plannersEditsRemain = remaining.some((path) => planned.has(path));
  // The host does not say whether the user asked for the code to go back too. The only sign is that the planner's edits
  // are gone.
  const hostRestoredFiles = !plannersEditsRemain && changes.some(({ path }) => planned.has(path));
  if (!hostRestoredFiles) return describeRemaining(remaining, `${prefix}pw-undo${plannersEditsRemain ? ' --all' : ''}`);
  const undone = undo(home, work);
  if (undone.restored.length > 0) recordUndo(home, ids);
  return lines(
    "The rewind put back the planner's edits, so prewalk has undone the executor's.",
    describeUndone(undone, { asThey: 'as they were before those turns', redo: `${prefix}pw-undo --redo` }),
  );
}

/** Deals with the files that models changed after `since`, and returns the notice for the user. */
export function followRewind(host: HostRecords, session: string, run: Run | null, since: number): string {
  try {
    return undoOrListChanges(host, listRewoundRuns(host.home, session, run, since), since);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `The executor's edits may still be in the files. ${error.message}`;
  }
}
