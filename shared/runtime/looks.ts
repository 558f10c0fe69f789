// Turns a snapshot of the project into what the machine needs to know of it.

import { basename, dirname, join, relative, resolve } from 'node:path';
import { messageOf } from '../errors.ts';
import type { Input } from '../machine/events.ts';
import { isOfAJob, type Look } from '../machine/files.ts';
import type { Files } from '../machine/run.ts';
import type { Session } from '../machine/session.ts';
import { filesToCompare, mayStartRun } from '../machine/snapshots.ts';
import type { Span } from '../model-request.ts';
import { checkoutOf, isLinkedWorktree, realPath } from '../workspace/checkouts.ts';
import { type Change, uncommittedIn } from '../workspace/compare.ts';
import { type Difference, differences } from '../workspace/differences.ts';
import { openManifest } from '../workspace/manifest.ts';
import { isWithin, pathFrom } from '../workspace/names.ts';
import { changedSince } from '../workspace/peek.ts';
import { LostSnapshot, takeSnapshot } from '../workspace/snapshot.ts';
import { hasChangedSince, timeOfChange } from '../workspace/times.ts';
import type { HostRecords } from './host.ts';
import { projectOf } from './project.ts';

/** The project's folder, or its counterpart in the linked worktree that the session has moved to. */
function rootFor(project: string, cwd: string): string {
  const [own, current] = [checkoutOf(project), checkoutOf(cwd)];
  if (!own || !current || current === own || !isLinkedWorktree(current)) return project;
  const counterpart = join(current, relative(own, project));
  return isWithin(counterpart, cwd) ? counterpart : current;
}

/** What a look follows. */
export interface Occasion {
  /** Where a tool call has worked, and the files that it named. */
  call?: { places: string[]; wrote: string[] };
  /** In a first look, only what has changed since this time can be the job's. */
  jobBegan?: number;
  unreported?(): Span[];
}

/** A file that is written through a link changes where the link leads. */
const pathsOf = (project: string, file: string): string[] =>
  [join(realPath(dirname(file)), basename(file)), realPath(file)].map((each) => pathFrom(project, each));

const basesOf = (home: string, snapshot: string | null): string | null =>
  snapshot && String(openManifest(home, snapshot, false).areas.map(({ base }) => base));

export function takeLook(home: string, project: string, files: Files, cwd: string, occasion: Occasion = {}): Look {
  const { call, jobBegan = 0 } = occasion;
  try {
    const taken = takeSnapshot(home, project, [cwd, ...(call?.places ?? []), ...files.checkouts], files.last);
    // Verifying loads node:crypto. A call that changed nothing leaves it to the stop, where the verdict is made.
    const verify = !call || taken.id !== files.last;
    const known = new Map<string, Difference[]>();
    const differencesSince = (from: string | null): Difference[] => {
      if (!from || files.base === null || from === taken.id) return [];
      if (!known.has(from)) known.set(from, differences(home, from, taken.id, { verify }));
      return known.get(from) ?? [];
    };
    const since = (from: string | null): Change[] => differencesSince(from).map(({ change }) => change);
    const root = rootFor(project, realPath(cwd));
    const written = [...new Set(call?.wrote.flatMap((file) => pathsOf(project, file)))];
    const mayMatter = taken.id !== files.last || files.unclaimed.length > 0;
    const unreported = (mayMatter && occasion.unreported?.()) || [];
    const facts = { ...taken, snapshot: taken.id, root, written, unreported, uncommitted: [], lost: false };
    try {
      const uncommitted = files.earlier === null ? uncommittedIn(home, taken.id) : [];
      const bounds = { from: files.last_at, to: Date.now() };
      return {
        ...facts,
        uncommitted: uncommitted.filter((path) => hasChangedSince(join(project, path), project, jobBegan)),
        sinceLast: differencesSince(files.last).map((each) => ({ ...each.change, ...timeOfChange(each, bounds) })),
        rebased: differencesSince(files.last).length > 0 && basesOf(home, files.last) !== basesOf(home, taken.id),
        sinceStart: since(files.base),
        sinceHandoff: since(files.handoff),
      };
    } catch (error) {
      if (!(error instanceof LostSnapshot)) throw error;
      return { ...facts, lost: true, sinceLast: [], sinceStart: [], sinceHandoff: [] };
    }
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

function occasionOf(cwd: string, { run, turn }: Session, input: Input): Occasion {
  if (input.type === 'arm') return {};
  const jobBegan = run ? 0 : turn?.started_at;
  if (input.type !== 'tool_finished') return { jobBegan };
  const wrote = input.wrote.map((file) => resolve(cwd, file));
  return { jobBegan, call: { wrote, places: [...wrote, ...(input.shell ? [resolve(cwd, input.shell.folder)] : [])] } };
}

/** Null when the session is not in the run's project, whose files then say nothing of the run. */
export function lookFor(
  where: { host: HostRecords; project: string; cwd: string; late: boolean },
  session: Session,
  input: Input,
): Look | null {
  const { host, cwd } = where;
  const run = mayStartRun(input) ? null : session.run;
  const project = run ? projectOf(run, where.project) : realPath(where.project);
  if (project === null) return null;
  const look = takeLook(host.home, project, filesToCompare(session, input), cwd, occasionOf(cwd, session, input));
  return where.late && 'exact' in look ? { ...look, exact: false } : look;
}

/** Where the files cannot be listed, no reminder is worth an error. */
export function countChanges(project: string, cwd: string, since: number): number {
  try {
    return changedSince(rootFor(realPath(project), realPath(cwd)), since).filter(isOfAJob).length;
  } catch {
    return 0;
  }
}
