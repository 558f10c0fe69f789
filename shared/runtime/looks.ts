// Takes a snapshot for an event, and turns it into what the machine needs to know.

import { join, relative, resolve } from 'node:path';
import { messageOf } from '../errors.ts';
import { compareSnapshots, type FileChange, openSnapshot } from '../git/compare.ts';
import { checkoutOf, isLinkedWorktree, isWithin, pathFrom, realPath, statOf } from '../git/paths.ts';
import { type Snapshot, SnapshotRecords } from '../git/records.ts';
import { listChangedSince } from '../git/review-facts.ts';
import { filesBehind, isPartial, type SnapshotRequest, takeSnapshot } from '../git/snapshot.ts';
import { LostSnapshot } from '../git/store.ts';
import type { Input } from '../machine/events.ts';
import { type Change, type Files, isOfAJob, type Look } from '../machine/files.ts';
import type { Session } from '../machine/session.ts';
import { filesToCompare, mayStartRun } from '../machine/snapshots.ts';
import type { Host } from './host.ts';
import { projectOf } from './project.ts';

/** The project's folder, or its counterpart in the linked worktree that the session has moved to. */
function rootFor(project: string, cwd: string): string {
  const [own, current] = [checkoutOf(project), checkoutOf(cwd)];
  if (!own || !current || current === own || !isLinkedWorktree(current)) return project;
  const counterpart = join(current, relative(own, project));
  return isWithin(counterpart, cwd) ? counterpart : current;
}

function describeChange({ path, before, after, outside, changedAt, pulled }: FileChange): Change {
  const content =
    after && `${after.id.startsWith('stat-') ? after.id : after.id.slice(0, 16)}-${after.mode.toString(8)}`;
  return { path, content, added: !before, outside, unsaved: !!(before?.unsaved || after?.unsaved), changedAt, pulled };
}

const stagedIn = ({ roots }: Snapshot): string =>
  JSON.stringify(roots.flatMap(({ repository }) => repository?.staged ?? []));

/** `jobBegan` is for a run's first snapshot: an uncommitted change belongs to the job only if it is newer than that. */
type Occasion = Omit<SnapshotRequest, 'project' | 'previous'> & { jobBegan?: number };

export function takeLook(home: string, project: string, files: Files, cwd: string, occasion: Occasion = {}): Look {
  const { jobBegan = 0, places = [], toBeWritten = [], written = [] } = occasion;
  try {
    const records = new SnapshotRecords(home);
    const now = takeSnapshot(records, { ...occasion, project, previous: files.last, places: [cwd, ...places] });
    const uncommitted =
      files.earlier === null
        ? [...now.files].filter(
            ([file, each]) => each.uncommitted && Number(statOf(file)?.ctimeMs ?? Infinity) >= jobBegan,
          )
        : [];
    const look = {
      snapshot: now.id,
      named: [...toBeWritten, ...written].flatMap(filesBehind).map((file) => pathFrom(now.project, file)),
      uncommitted: uncommitted.map(([file]) => pathFrom(now.project, file)).sort(),
      root: rootFor(project, realPath(cwd)),
      exact: !isPartial(now),
      gitFault: now.gitFault,
    };
    try {
      const [last, base, handoff] = [files.last, files.base, files.handoff].map((id) =>
        id && files.base !== null ? openSnapshot(records, id) : now,
      ) as [Snapshot, Snapshot, Snapshot];
      const since = (from: Snapshot): Change[] => compareSnapshots(home, from, now).map(describeChange);
      const changes = { sinceLast: since(last), sinceStart: since(base), sinceHandoff: since(handoff) };
      return { ...look, ...changes, staged: stagedIn(last) !== stagedIn(now), lost: false };
    } catch (error) {
      if (!(error instanceof LostSnapshot)) throw error;
      return { ...look, sinceLast: [], sinceStart: [], sinceHandoff: [], staged: false, lost: true };
    }
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

function occasionOf(cwd: string, { run, turn }: Session, input: Input): Occasion {
  const inCwd = (path: string): string => resolve(cwd, path);
  if (input.type === 'tool_requested') return { toBeWritten: input.wrote.map(inCwd) };
  if (input.type === 'tool_finished')
    return { written: input.wrote.map(inCwd), places: input.shell ? [inCwd(input.shell.folder)] : [] };
  return run || input.type === 'arm' ? {} : { jobBegan: turn?.started_at };
}

/** Returns null when the session is not in the run's project, whose files then say nothing of the run. */
export function lookFor(
  where: { host: Host; project: string; cwd: string },
  session: Session,
  input: Input,
): Look | null {
  const { host, cwd } = where;
  const run = mayStartRun(input) ? null : session.run;
  const project = run ? projectOf(run, where.project) : realPath(where.project);
  if (project === null) return null;
  const occasion = { ...occasionOf(cwd, session, input), added: host.addedFolders() };
  return takeLook(host.home, project, filesToCompare(session, input), cwd, occasion);
}

/** Counts the files that changed in a turn with no run, and stores nothing. It only feeds a reminder, so a failure counts as none. */
export function countChanges(project: string, cwd: string, since: number): number {
  try {
    return listChangedSince(rootFor(realPath(project), realPath(cwd)), since).filter(isOfAJob).length;
  } catch {
    return 0;
  }
}
