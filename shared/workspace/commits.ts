// The commit that holds a run's work, which undo does not take back.
import { fields, GitFailure, git } from './git.ts';
import { openBase, openManifest } from './manifest.ts';
import { pathFrom } from './names.ts';
import type { Trail } from './work.ts';

const MOST_COMMITS = 200;

export interface Commit {
  id: string;
  subject: string;
}

/** Newest first, each with the files that it changes and their new blobs. */
function commitsSince(root: string, began: number, head: string | null): (Commit & { blobs: Map<string, string> })[] {
  const since = `--since=@${Math.floor(began / 1000) - 1}`;
  const args = [
    'log',
    since,
    `-${MOST_COMMITS}`,
    '--no-show-signature',
    '--no-renames',
    '--raw',
    '--no-abbrev',
    '-z',
    '--format=%H %s',
  ];
  const output = fields(git(root, args));
  const commits: ReturnType<typeof commitsSince> = [];
  for (let at = 0; at < output.length; at++) {
    const [first = '', ...rest] = (output[at] as string).trimStart().split(' ');
    if (first === head) break;
    if (first.startsWith(':')) commits.at(-1)?.blobs.set(output[++at] ?? '', rest[2] ?? '');
    else commits.push({ id: first.slice(0, 7), subject: rest.join(' '), blobs: new Map() });
  }
  return commits;
}

/** The oldest since the snapshot `first` that has a file as the run left it, or else that changes one of its files. */
export function commitHolding(home: string, first: string, trails: Trail[], began: number): Commit | null {
  const found = openManifest(home, first).areas.flatMap(({ root, base, inGit }) => {
    try {
      const commits = inGit ? commitsSince(root, began, openBase(home, base).head).reverse() : [];
      return commits.map(({ blobs, ...commit }) => {
        const changed = trails.map(({ file, steps }) => ({ blob: blobs.get(pathFrom(root, file)), steps }));
        return {
          commit,
          holds: changed.some(
            ({ blob, steps }) => blob && steps.some(({ after }) => blob === (after?.blob ?? after?.id)),
          ),
          touches: changed.some(({ blob }) => blob),
        };
      });
    } catch (error) {
      if (error instanceof GitFailure) return [];
      throw error;
    }
  });
  return (found.find(({ holds }) => holds) ?? found.find(({ touches }) => touches))?.commit ?? null;
}
