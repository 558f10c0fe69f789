// Reads the files that a run has changed.

import { join } from 'node:path';
import { type FileChange, mayWeaken, weakenings } from '../checks/weakening.ts';
import type { Answer, Change, LineCount } from '../machine/events.ts';
import { counter } from '../machine/files.ts';
import type { Run } from '../machine/run.ts';
import { diffSoFar } from '../messages/briefs.ts';
import { changesBetween, lineCounts, textAt } from '../workspace/compare.ts';
import { diffOf } from '../workspace/diff.ts';
import { pathFrom } from '../workspace/names.ts';

/** Unchanged, these still tell what a script or a target runs. */
const RUNNER_FILES = ['package.json', 'Makefile'];
const MOST_COUNTED = 200;

export function changedFiles(home: string, { files }: Run): LineCount[] {
  const { base, last, changed, earlier } = files;
  const counts = base && last ? lineCounts(home, base, last, changed.slice(0, MOST_COUNTED)) : {};
  return [...new Set([...changed, ...(earlier ?? [])])].map((path) => ({ path, lines: counts[path] ?? null }));
}

function weakenedSinceHandoff(
  home: string,
  { files, project }: Run,
  commands: string[],
): (Answer & { type: 'inspected' })['weakened'] {
  const { handoff, last, root } = files;
  if (!handoff || !last || !project) return [];
  // Commands name files from the checkout that they run in, and snapshots from the project.
  const inCheckout = (path: string): string => pathFrom(root ?? project, join(project, path));
  const inProject = (path: string): string => pathFrom(project, join(root ?? project, path));
  const changes = changesBetween(home, handoff, last)
    .filter(counter(files))
    .filter(({ path }) => mayWeaken(inCheckout(path), commands));
  if (changes.length === 0) return [];
  const read = ({ path, content }: Pick<Change, 'path' | 'content'>): FileChange => ({
    path: inCheckout(path),
    before: textAt(home, handoff, path),
    after: content === null ? null : textAt(home, last, path),
  });
  const runners = RUNNER_FILES.map((name) => inProject(name)).filter(
    (path) => !changes.some((change) => change.path === path),
  );
  const all = [...changes, ...runners.map((path) => ({ path, content: '' }))]
    .map(read)
    .filter(({ before, after }) => before !== null || after !== null);
  return weakenings(all, commands).map(({ path, how }) => ({ path: inProject(path), how }));
}

export const inspect = (home: string, run: Run, commands: string[]): Answer => ({
  type: 'inspected',
  weakened: weakenedSinceHandoff(home, run, commands),
  files: changedFiles(home, run),
});

/** For a subagent that has not seen what earlier ones did. Without their snapshots it still has the list of files. */
export function workSoFar(home: string, { id, project, files }: Run): string | false {
  if (project === null || !files.changed_since_handoff) return false;
  const spans = files.spans.filter(({ after_handoff }) => after_handoff);
  try {
    return diffSoFar(diffOf(home, { run: id, project, spans, counts: counter(files) }).patch);
  } catch {
    return false;
  }
}
