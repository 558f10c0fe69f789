// Deals with the files after the user has rewound the conversation. A host restores at most the planner's own edits,
// and never a subagent's.

import { isSame } from '../git/blobs.ts';
import { type FileHistory, readHistory as readFileHistory, simplify, type Work } from '../git/history.ts';
import { readCurrent } from '../git/restore.ts';
import { openSnapshot } from '../git/snapshot.ts';
import { undo } from '../git/undo.ts';
import type { Run } from '../machine/state/run.ts';
import { describeRemaining, describeUndone } from '../messages/changes.ts';
import { noteUndo, readHistory, standingUndos } from '../store/history.ts';
import { UserError } from '../system/errors.ts';
import { lines } from '../text/display.ts';
import type { Recorded } from './changes.ts';
import { spansOf } from './changes.ts';
import type { HostRecords } from './host.ts';

interface Subject {
  id: string;
  project: string | null;
  began: number;
  files: Recorded;
}

/** The session's runs that were still going at `since` or began later, oldest first. */
function runsSince(home: string, session: string, run: Run | null, since: number): Subject[] {
  const finished = readHistory(home).flatMap(({ id, session_id, project, started_at, ended_at, work }) =>
    session_id === session && work && Date.parse(ended_at) > since
      ? { id, project, began: Date.parse(started_at), files: work }
      : [],
  );
  return run ? [...finished, { id: run.id, project: run.project, began: run.created_at, files: run.files }] : finished;
}

function settleFiles({ home, prefix }: HostRecords, runs: Subject[], since: number): string {
  const last = runs.at(-1);
  if (!last?.project) return '';
  const { id: run, project } = last;
  // All these runs are taken back in one undo, which goes by the latest run's name.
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
    if (changes.length > 0 && !standingUndos(home).has(run)) noteUndo(home, ids);
    return '';
  }
  const planned = new Set(changesIn(workOf(false)).map(({ path }) => path));
  const isPlannersLeft = remaining.some((path) => planned.has(path));
  // That the planner's edits are gone is the only sign that the user asked for the code to go back too.
  const isRestored = !isPlannersLeft && changes.some(({ path }) => planned.has(path));
  if (!isRestored) return describeRemaining(remaining, `${prefix}pw-undo${isPlannersLeft ? ' --all' : ''}`);
  const undone = undo(home, work);
  if (undone.restored.length > 0) noteUndo(home, ids);
  return lines(
    "The rewind put back the planner's edits, so prewalk has undone the executor's.",
    describeUndone(undone, { asThey: 'as they were before those turns', redo: `${prefix}pw-undo --redo` }),
  );
}

/** What the user is told of the files that models changed after `since`. */
export function followRewind(host: HostRecords, session: string, run: Run | null, since: number): string {
  try {
    return settleFiles(host, runsSince(host.home, session, run, since), since);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return `The executor's edits may still be in the files. ${error.message}`;
  }
}
