// Takes a snapshot for an event, and turns it into what the machine needs to know.

import { join, relative, resolve } from 'node:path';
import { whyUnsaved } from '../git/blobs.ts';
import { compareWithEach, type FileChange, findPulled, listUncommitted } from '../git/compare.ts';
import { checkoutOf, isLinkedWorktree, isWithin, pathFrom, realPath, stampOf, statOf } from '../git/paths.ts';
import { listChangedSince } from '../git/review-facts.ts';
import { filesBehind, isPartial, openSnapshot, type SnapshotRequest, takeSnapshot } from '../git/snapshot.ts';
import { unlessLost } from '../git/store.ts';
import type { Snapshot } from '../git/tree.ts';
import type { Input } from '../machine/events.ts';
import {
  type Change,
  countsTowardsJob,
  type Files,
  type SnapshotReport,
  type TakenSnapshot,
} from '../machine/facts/files.ts';
import { filesToCompare, mayStartRun } from '../machine/facts/snapshots.ts';
import type { Session } from '../machine/state/session.ts';
import { messageOf } from '../system/errors.ts';
import type { Host } from './host.ts';
import { projectOf } from './project.ts';

/** Returns the project's folder, or its counterpart in the linked worktree that the session has moved to. */
function rootFor(project: string, cwd: string): string {
  const [own, current] = [checkoutOf(project), checkoutOf(cwd)];
  if (!own || !current || current === own || !isLinkedWorktree(current)) return project;
  const counterpart = join(current, relative(own, project));
  return isWithin(counterpart, cwd) ? counterpart : current;
}

function describeChange({ path, before, after, outside }: FileChange): Change {
  const content = after && `${after.id.slice(0, 16)}-${after.mode.toString(8)}`;
  return {
    path,
    content,
    added: !before,
    outside,
    unsaved: !!(whyUnsaved(before) === 'not_saved' || whyUnsaved(after)),
  };
}

const changeTimeOf = (file: string): number | undefined => Number(statOf(file)?.ctimeMs) || undefined;

const stagedIn = ({ roots }: Snapshot): string =>
  JSON.stringify(roots.flatMap(({ repository }) => repository?.staged ?? []));

type Comparison = Pick<TakenSnapshot, 'sinceLast' | 'sinceStart' | 'sinceHandoff' | 'staged' | 'lost'>;

const NO_CHANGES: Comparison = { sinceLast: [], sinceStart: [], sinceHandoff: [], staged: false, lost: false };

/** Compares the new snapshot with the previous one, with the run's first, and with the one at the handoff. */
function compareWithEarlier(home: string, files: Files, now: Snapshot): Comparison {
  const open = (id: string | null): Snapshot => (id ? openSnapshot(home, id) : now);
  const last = open(files.last);
  const earlier = [last, open(files.base), open(files.handoff)];
  const [latest = [], sinceStart = [], sinceHandoff = []] = compareWithEach(home, earlier, now);
  const pulled = findPulled(last, now, latest);
  return {
    sinceLast: latest.map((change) => ({
      ...describeChange(change),
      changedAt: changeTimeOf(change.file),
      pulled: pulled.get(change.file),
    })),
    sinceStart: sinceStart.map(describeChange),
    sinceHandoff: sinceHandoff.map(describeChange),
    staged: stagedIn(last) !== stagedIn(now),
    lost: false,
  };
}

/** Lists the files that editing tools wrote. Where git fails, nothing more is known, but the run can go on. */
function compareWithoutGit(files: Files, project: string, written: string[]): Comparison {
  const describe = (path: string): Change => ({
    path,
    content: stampOf(statOf(join(project, path))),
    added: false,
    outside: false,
  });
  const sinceLast = written.map(describe);
  const sinceStart = [...new Set([...files.changed, ...written])].sort().map(describe);
  if (files.handoff === null) return { ...NO_CHANGES, sinceLast, sinceStart };
  const sinceHandoff = files.changed_since_handoff ? sinceStart : sinceLast;
  return { ...NO_CHANGES, sinceLast, sinceStart, sinceHandoff };
}

/** `jobBegan` is for a run's first snapshot: an uncommitted change belongs to the job only if it is newer than that. */
type SnapshotOptions = Omit<SnapshotRequest, 'project' | 'previous'> & { jobBegan?: number };

/** Takes a snapshot and compares it with the run's earlier ones. A failure is returned as `fault`, and never thrown. */
export function reportSnapshot(
  home: string,
  project: string,
  files: Files,
  cwd: string,
  options: SnapshotOptions = {},
): SnapshotReport {
  const { jobBegan = 0, places = [], toBeWritten = [], written = [] } = options;
  try {
    const now = takeSnapshot(home, { ...options, project, previous: files.last, places: [cwd, ...places] });
    const pathsOf = (named: string[]): string[] =>
      named.flatMap(filesBehind).map((file) => pathFrom(now.project, file));
    const uncommitted = files.earlier === null ? listUncommitted(home, now) : [];
    const compare = (): Comparison =>
      now.gitFault ? compareWithoutGit(files, now.project, pathsOf(written)) : compareWithEarlier(home, files, now);
    return {
      ...(files.base === null ? NO_CHANGES : unlessLost({ ...NO_CHANGES, lost: true }, compare)),
      id: now.id,
      named: pathsOf([...toBeWritten, ...written]),
      uncommitted: uncommitted.flatMap(({ path, file }) => ((changeTimeOf(file) ?? jobBegan) >= jobBegan ? path : [])),
      root: rootFor(project, realPath(cwd)),
      exact: !isPartial(now),
      gitFault: now.gitFault,
    };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

function optionsFor(cwd: string, { run, turn }: Session, input: Input): SnapshotOptions {
  const inCwd = (path: string): string => resolve(cwd, path);
  if (input.type === 'tool_requested') return { toBeWritten: input.wrote.map(inCwd) };
  if (input.type === 'tool_finished')
    return { written: input.wrote.map(inCwd), places: input.shell ? [inCwd(input.shell.folder)] : [] };
  return run || input.type === 'arm' ? {} : { jobBegan: turn?.started_at };
}

/** Takes the snapshot for an input. Returns null for a run of the Python plugin whose project was not found. */
export function snapshotFor(
  where: { host: Host; project: string; cwd: string },
  session: Session,
  input: Input,
): SnapshotReport | null {
  const { host, cwd } = where;
  const run = mayStartRun(input) ? null : session.run;
  const project = run ? projectOf(run, where.project) : realPath(where.project);
  if (project === null) return null;
  const options = { ...optionsFor(cwd, session, input), added: host.addedFolders() };
  return reportSnapshot(host.home, project, filesToCompare(session, input), cwd, options);
}

/**
 * Counts the files that changed in a turn with no run, and stores nothing. The count only decides on a reminder, so a
 * failure counts as 0.
 */
export function countChanges(project: string, cwd: string, since: number): number {
  try {
    return listChangedSince(rootFor(realPath(project), realPath(cwd)), since).filter(countsTowardsJob).length;
  } catch {
    return 0;
  }
}
