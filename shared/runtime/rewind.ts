// The files after a rewind. A host restores at most the planner's own edits, never a subagent's.
import { UserError } from '../errors.ts';
import { counter } from '../machine/files.ts';
import type { Files, Run } from '../machine/run.ts';
import { describeRemaining, describeUndone } from '../messages/changes.ts';
import { readHistory } from '../store/history.ts';
import { lines } from '../text/display.ts';
import { isAtStart } from '../workspace/on-disk.ts';
import { LostSnapshot } from '../workspace/store.ts';
import { timeOf, undo } from '../workspace/undo.ts';
import { joinTrails, netSteps, type Trail, trailsIn, type Work } from '../workspace/work.ts';
import type { HostRecords } from './host.ts';

interface Subject {
  id: string;
  project: string | null;
  began: number;
  files: Pick<Files, 'spans' | 'authored' | 'by_products'>;
}

/** Oldest first. */
function runsSince(home: string, session: string, run: Run | null, since: number): Subject[] {
  const finished = readHistory(home).flatMap(({ id, session_id, project, started_at, ended_at, work }) =>
    session_id === session && work && Date.parse(ended_at) > since
      ? { id, project, began: Date.parse(started_at), files: work }
      : [],
  );
  return run ? [...finished, { id: run.id, project: run.project, began: run.created_at, files: run.files }] : finished;
}

const changesIn = (home: string, work: Work, spans: Work['spans']): Trail[] =>
  joinTrails(spans.flatMap((span) => trailsIn(home, work, span))).filter(({ steps }) => netSteps(steps).length > 0);

function settleFiles({ home, prefix }: HostRecords, runs: Subject[], since: number): string {
  const last = runs.at(-1);
  if (!last?.project) return '';
  const spans = runs.flatMap(({ began, files }) =>
    files.spans.filter(({ to }) => began > since || timeOf(home, to) > since),
  );
  const counters = runs.map(({ files }) => counter(files));
  // One undo under the latest run's name, which is the one that `pw-undo --redo` takes back.
  const work: Work = {
    run: last.id,
    project: last.project,
    spans,
    counts: (change) =>
      counters.every((counts) => counts(change)) || runs.some(({ files }) => files.authored.includes(change.path)),
  };
  const changes = changesIn(home, work, spans);
  const remaining = changes.filter((trail) => !isAtStart(trail)).map(({ path }) => path);
  if (remaining.length === 0) return '';
  const beforeHandoff = spans.filter(({ after_handoff }) => !after_handoff);
  const planned = new Set(changesIn(home, work, beforeHandoff).map(({ path }) => path));
  const isPlannersLeft = remaining.some((path) => planned.has(path));
  // The only sign that the user asked for the code to go back.
  const isRestored = !isPlannersLeft && changes.some(({ path }) => planned.has(path));
  if (!isRestored) return describeRemaining(remaining, `${prefix}pw-undo${isPlannersLeft ? ' --all' : ''}`);
  return lines(
    "The rewind put back the planner's edits, so prewalk has undone the executor's.",
    describeUndone(undo(home, work), 'as they were before those turns', `${prefix}pw-undo --redo`),
  );
}

/** What the user is told of the files that models changed after `since`. */
export function followRewind(host: HostRecords, session: string, run: Run | null, since: number): string {
  try {
    return settleFiles(host, runsSince(host.home, session, run, since), since);
  } catch (error) {
    if (!(error instanceof LostSnapshot || error instanceof UserError)) throw error;
    return `The executor's edits may still be in the files. ${error.message}`;
  }
}
