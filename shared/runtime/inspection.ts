// Reads the files that a run has changed.

import { join, posix } from 'node:path';
import { isManifest, toolsSetBy } from '../checks/reach.ts';
import { isExpectedData } from '../checks/test-files.ts';
import { mayWeaken, weakenings } from '../checks/weakening.ts';
import type { Answer, LineCount } from '../machine/events.ts';
import { counter, planNames } from '../machine/files.ts';
import { othersChanges, ownChanges } from '../machine/ownership.ts';
import type { Run } from '../machine/run.ts';
import { diffSoFar } from '../messages/briefs.ts';
import type { Changes } from '../messages/review-request.ts';
import { count } from '../text/display.ts';
import { changesBetween, lineCounts, textAt, textsBetween } from '../workspace/compare.ts';
import { pathFrom } from '../workspace/names.ts';
import { shortPatch } from '../workspace/short-patch.ts';
import { historyOf, netOf } from '../workspace/work.ts';
import { selectionOf } from './review-files.ts';
import { spansOf } from './work.ts';

/** Unchanged, these still tell what a script or a target runs. */
const RUNNER_FILES = ['package.json', 'Makefile'];
const MOST_COUNTED = 200;
const MOST_NAMED = 200;
const MOST_RUNNER_FOLDERS = 10;
const REVIEW_CHARS = 60_000;
const BRIEF_CHARS = 39_000;

export function changedFiles(home: string, { files }: Run): LineCount[] {
  const { base, last } = files;
  const own = ownChanges({ ...files, earlier: null });
  const counts = base && last ? lineCounts(home, base, last, own.slice(0, MOST_COUNTED)) : {};
  return [...new Set([...own, ...(files.earlier ?? [])])].map((path) => ({ path, lines: counts[path] ?? null }));
}

/** What counts and may be the run's. */
function pathsSinceHandoff(home: string, { files }: Run): string[] {
  const { handoff, last } = files;
  if (!handoff || !last) return [];
  const others = new Set(files.had_job ? [] : othersChanges(files));
  return changesBetween(home, handoff, last)
    .filter(counter(files))
    .map(({ path }) => path)
    .filter((path) => !others.has(path));
}

function weakenedSinceHandoff(
  home: string,
  { files, project }: Run,
  changed: string[],
  commands: string[],
): (Answer & { type: 'inspected' })['weakened'] {
  const { handoff, last, root } = files;
  if (!handoff || !last || !project) return [];
  // Commands name files from the checkout that they run in, and snapshots from the project.
  const inCheckout = (path: string): string => pathFrom(root ?? project, join(project, path));
  const inProject = (path: string): string => pathFrom(project, join(root ?? project, path));
  const paths = changed.filter((path) => mayWeaken(inCheckout(path), commands));
  if (paths.length === 0) return [];
  const isSetting = (path: string): boolean => isManifest(path) || toolsSetBy(path).length > 0;
  // Should the room run out, data loses least by going unread: nearly any change to it is a doubt.
  const rank = (path: string): number => (isExpectedData(path) ? 2 : isSetting(path) ? 0 : 1);
  const changes = textsBetween(
    home,
    handoff,
    last,
    paths.toSorted((a, b) => rank(a) - rank(b)),
  );
  const folders = new Set(['.', ...paths.filter(isSetting).map((path) => posix.dirname(inCheckout(path)))]);
  const runners = [...folders]
    .slice(0, MOST_RUNNER_FOLDERS)
    .flatMap((folder) => RUNNER_FILES.map((name) => inProject(join(folder, name))))
    .flatMap((path) => {
      const text = paths.includes(path) ? null : textAt(home, handoff, path);
      return text === null ? [] : { path, before: text, after: text };
    });
  const all = [...changes, ...runners].map((file) => ({ ...file, path: inCheckout(file.path) }));
  return weakenings(all, commands).map(({ path, how }) => ({ path: inProject(path), how }));
}

export function inspect(home: string, run: Run, commands: string[]): Answer {
  const sinceHandoff = pathsSinceHandoff(home, run);
  const weakened = weakenedSinceHandoff(home, run, sinceHandoff, commands);
  return { type: 'inspected', weakened, files: changedFiles(home, run), sinceHandoff };
}

function changesSinceHandoff(home: string, { id, project, files, plan }: Run, limit: number): Changes {
  if (project === null || !files.changed_since_handoff) return { patch: '', cut: [], named: [], more: 0 };
  const spans = spansOf(files, ({ after_handoff }) => after_handoff);
  const { standing, others } = historyOf(home, { run: id, project, spans });
  const counts = counter(files);
  const selection = selectionOf(netOf(standing), (path) => !counts({ path, tracked: false, outside: false }));
  const { patch, cut, skipped, left } = shortPatch(home, selection, limit);
  const mayBeTheJob = others.filter((path) => files.had_job || planNames(plan, path));
  const named = [
    ...mayBeTheJob.map((path) => ({ path, why: 'not_own' as const })),
    ...left.map((path) => ({ path, why: 'no_room' as const })),
    ...[...selection.generated, ...skipped].sort().map((path) => ({ path, why: 'generated' as const })),
  ];
  return { patch, cut, named: named.slice(0, MOST_NAMED), more: Math.max(named.length - MOST_NAMED, 0) };
}

/** The executor's work since the handoff. Throws `LostSnapshot` if a snapshot that it needs is gone. */
export const changesForReview = (home: string, run: Run): Changes => changesSinceHandoff(home, run, REVIEW_CHARS);

/** For a subagent that has not seen what earlier ones did. Without their snapshots it still has the list of files. */
export function workSoFar(home: string, run: Run): string | false {
  try {
    const { patch, named, more } = changesSinceHandoff(home, run, BRIEF_CHARS);
    return diffSoFar(named.length > 0 ? `${patch}(${count(named.length + more, 'changed file')} not shown)` : patch);
  } catch {
    return false;
  }
}
