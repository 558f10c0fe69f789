// Decides whose a change is. There is a snapshot before and after each call that may write, so a change is the run's
// if an editing tool named the file, or if it appeared while one of the run's commands was running.
// The diff, the review, the last message and undo all go by what is recorded here.

import { MAX_TRACKED_PATHS } from '../../limits.ts';
import { type Change, type Files, isWrittenByHost, type OpenCall, type TakenSnapshot } from './files.ts';

type Owner = 'run' | 'during_check' | 'unsure' | 'someone_else';

/** What the run was doing between two snapshots. */
export interface Activity {
  /** The calls that were running, with the one that has just ended. */
  calls: OpenCall[];
  /** Whether a job in the background may have been writing. */
  hasJob: boolean;
}

/** Drops repeated paths, and keeps only the latest if there are too many. */
export const limitPaths = (paths: Iterable<string>): string[] => [...new Set(paths)].slice(-MAX_TRACKED_PATHS);

function ownerOf(change: Change, { calls, hasJob }: Activity, own: Set<string>, authored: Set<string>): Owner {
  const { path, outside, pulled, changedAt = 0 } = change;
  if (calls.some(({ paths }) => paths.includes(path))) return 'run';
  if (pulled === 'all') return 'someone_else';
  const commands = calls.filter(({ kind }) => kind !== 'edit');
  const running = commands.filter(({ until }) => changedAt <= until);
  // Undo must not revert a pull or a permission rule, and a file outside the project may be another session's.
  const isShared = pulled === 'part' || isWrittenByHost(path) || (outside && !authored.has(path));
  if (running.some(({ kind }) => kind === 'command')) return isShared ? 'unsure' : 'run';
  if (running.length > 0) return own.has(path) && !isShared ? 'run' : 'during_check';
  return hasJob || commands.some(({ has_ended }) => !has_ended) ? 'unsure' : 'someone_else';
}

/** Records who made the changes since the last snapshot, and returns those of the run as `own`. */
export function recordOwners(
  files: Files,
  snapshot: TakenSnapshot,
  activity: Activity,
): { files: Files; own: Change[] } {
  const [known, authored] = [new Set(files.own ?? files.changed), new Set(files.authored)];
  const owners = snapshot.sinceLast.map((change) => ownerOf(change, activity, known, authored));
  const changesOf = (owner: Owner): Change[] => snapshot.sinceLast.filter((_, index) => owners[index] === owner);
  const pathsOf = (owner: Owner): string[] => changesOf(owner).map(({ path }) => path);
  const own = pathsOf('run');
  const during_check = pathsOf('during_check');
  const unsure = pathsOf('unsure');
  const hasCommand = activity.calls.some(({ kind }) => kind === 'command');
  const staged = snapshot.staged && hasCommand;
  // A command whose earlier snapshot is lost still gets a span, so that undo can say that some changes stay.
  if (files.last === null || (snapshot.sinceLast.length === 0 && !staged && !(snapshot.lost && hasCommand)))
    return { files, own: [] };
  const span = {
    from: files.last,
    to: snapshot.id,
    after_handoff: files.handoff !== null,
    own: own.length === snapshot.sinceLast.length ? null : own,
    ...(during_check.length > 0 && { during_check }),
    ...(unsure.length > 0 && { unsure }),
    ...(staged && { staged }),
  };
  const all = files.own && limitPaths([...files.own, ...own]);
  return { files: { ...files, spans: [...files.spans, span], own: all }, own: changesOf('run') };
}

/**
 * The changed files that count and that the run changed, including the job's changes from before its first snapshot.
 */
export function ownChanges({ earlier, changed, own }: Files): string[] {
  const made = own && new Set(own);
  return [...new Set([...(earlier ?? []), ...changed.filter((path) => made?.has(path) ?? true)])];
}

export function othersChanges(files: Files): string[] {
  const own = new Set(ownChanges(files));
  return files.changed.filter((path) => !own.has(path));
}
