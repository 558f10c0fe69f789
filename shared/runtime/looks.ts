// Turns a snapshot of the project into what the machine needs to know of it.

import { join, relative, resolve } from 'node:path';
import { messageOf } from '../errors.ts';
import type { Input, Look } from '../machine/events.ts';
import { filesToCompare } from '../machine/observing.ts';
import type { Files } from '../machine/run.ts';
import type { Session } from '../machine/session.ts';
import { checkoutOf, isLinkedWorktree, realPath } from '../workspace/checkouts.ts';
import { type Change, changesBetween, uncommittedIn } from '../workspace/compare.ts';
import { isWithin } from '../workspace/names.ts';
import { LostSnapshot, takeSnapshot } from '../workspace/snapshot.ts';
import { projectOf } from './project.ts';

/** The project's folder, or its counterpart in the linked worktree that the session has moved to. */
function rootFor(project: string, cwd: string): string {
  const [own, current] = [checkoutOf(project), checkoutOf(cwd)];
  if (!own || !current || current === own || !isLinkedWorktree(current)) return project;
  const counterpart = join(current, relative(own, project));
  return isWithin(counterpart, cwd) ? counterpart : current;
}

/** `call` is where a tool call has worked, if the look follows one. */
export function takeLook(home: string, project: string, files: Files, cwd: string, call: string[] | null): Look {
  try {
    const taken = takeSnapshot(home, project, [cwd, ...(call ?? []), ...files.checkouts], files.last);
    // Verifying loads node:crypto. A call that changed nothing leaves it to the stop, where the verdict is made.
    const verify = call === null || taken.id !== files.last;
    const known = new Map<string, Change[]>();
    const since = (from: string | null): Change[] => {
      if (!from || files.base === null || from === taken.id) return [];
      if (!known.has(from)) known.set(from, changesBetween(home, from, taken.id, verify));
      return known.get(from) ?? [];
    };
    const facts = { ...taken, snapshot: taken.id, root: rootFor(project, realPath(cwd)), uncommitted: [], lost: false };
    try {
      const uncommitted = files.earlier === null ? uncommittedIn(home, taken.id) : [];
      return {
        ...facts,
        uncommitted,
        sinceLast: since(files.last),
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

/** Null when the session is not in the run's project, whose files then say nothing of the run. */
export function lookFor(
  where: { home: string; project: string; cwd: string; late: boolean },
  session: Session,
  input: Input,
): Look | null {
  const { home, cwd } = where;
  const run = input.type === 'arm' ? null : session.run;
  const project = run ? projectOf(run, where.project) : realPath(where.project);
  if (project === null) return null;
  const places = input.type === 'tool_finished' ? [...input.wrote, ...(input.shell ? [input.shell.folder] : [])] : null;
  const look = takeLook(
    home,
    project,
    filesToCompare(session, input),
    cwd,
    places?.map((place) => resolve(cwd, place)) ?? null,
  );
  return where.late && 'exact' in look ? { ...look, exact: false } : look;
}
