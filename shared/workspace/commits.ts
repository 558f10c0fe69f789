// The commit that holds a run's work, which undo does not take back.
import { fields, GitFailure, git, movedBetween } from './git.ts';
import { openBase, openManifest } from './manifest.ts';
import { pathFrom } from './names.ts';
import type { Version } from './views.ts';
import type { Trail } from './work.ts';

const MOST_COMMITS = 200;
const LOG = ['log', '--no-show-signature', '--no-renames', '--raw', '--no-abbrev', '-z', '--format=%H %s'];

export interface Commit {
  id: string;
  subject: string;
}

/** With the files that it changes and their new blobs, empty for one that it deletes. */
type Logged = Commit & { blobs: Map<string, string> };

/** Newest first. */
function logOf(root: string, limits: string[]): Logged[] {
  const output = fields(git(root, [...LOG, ...limits]));
  const commits: Logged[] = [];
  for (let at = 0; at < output.length; at++) {
    const [first = '', ...rest] = (output[at] as string).trimStart().split(' ');
    if (first.startsWith(':')) commits.at(-1)?.blobs.set(output[++at] ?? '', (rest[2] ?? '').replace(/^0+$/, ''));
    else commits.push({ id: first, subject: rest.join(' '), blobs: new Map() });
  }
  return commits;
}

/** Oldest first. Where HEAD has only moved to an older commit, that one stands for all that differs. */
function commitsSince(root: string, began: number, head: string | null): Logged[] {
  const recent = logOf(root, [`--since=@${Math.floor(began / 1000) - 1}`, `-${MOST_COMMITS}`]);
  const known = recent.findIndex(({ id }) => id === head);
  if (recent.length > 0 || !head) return (known < 0 ? recent : recent.slice(0, known)).reverse();
  return logOf(root, ['-1', '--no-patch']).map((tip) => ({
    ...tip,
    blobs: new Map(movedBetween(root, head, tip.id).map(([path, , after]) => [path, after?.[1] ?? ''])),
  }));
}

const blobOf = (version: Version | null | undefined): string => version?.blob ?? version?.id ?? '';

/** Those that change a file after the last one that has it as the run found it. The earlier ones are someone else's. */
function changing(commits: Logged[], path: string, { steps }: Trail): { commit: Logged; isExact: boolean }[] {
  const found = commits.findLastIndex(({ blobs }) => blobs.get(path) === blobOf(steps[0]?.before));
  return commits
    .slice(found + 1)
    .filter(({ blobs }) => blobs.has(path))
    .map((commit) => ({ commit, isExact: steps.some(({ after }) => commit.blobs.get(path) === blobOf(after)) }));
}

/** The oldest since the snapshot `first` that has a file as the run left it, or else that changes one of its files. */
export function commitHolding(home: string, first: string, trails: Trail[], began: number): Commit | null {
  for (const { root, base } of openManifest(home, first).areas.filter(({ inGit }) => inGit)) {
    try {
      const commits = commitsSince(root, began, openBase(home, base).head);
      const found = trails.flatMap((trail) => changing(commits, pathFrom(root, trail.file), trail));
      const exact = found.filter(({ isExact }) => isExact);
      const holding = new Set((exact.length > 0 ? exact : found).map(({ commit }) => commit));
      const oldest = commits.find((commit) => holding.has(commit));
      if (oldest) return { id: oldest.id.slice(0, 7), subject: oldest.subject };
    } catch (error) {
      if (!(error instanceof GitFailure)) throw error;
    }
  }
  return null;
}
