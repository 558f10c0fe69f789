// What has become of the project since a run's last snapshot, as far as undo has to know.
import { isCheckout } from './checkouts.ts';
import { blindSpots, differences } from './differences.ts';
import { statOf } from './disk.ts';
import { openIgnored, openManifest } from './manifest.ts';
import { pathFrom } from './names.ts';
import { takeSnapshot } from './snapshot.ts';
import { LostSnapshot } from './store.ts';
import type { Trail, Work } from './work.ts';

export interface Afterwards {
  added: string[];
  isNewlyIgnored(trail: Trail): boolean;
}

const UNKNOWN: Afterwards = { added: [], isNewlyIgnored: () => false };

function unlessLost<T>(otherwise: T, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof LostSnapshot) return otherwise;
    throw error;
  }
}

/** The files that have been made since, and those that git has been told to ignore. */
export function afterwards(home: string, project: string, first: string, last: string): Afterwards {
  return unlessLost(UNKNOWN, () => {
    // With its `.git` gone a snapshot would copy every file, the ignored ones too.
    const [own] = openManifest(home, last).areas;
    if (own?.inGit && !isCheckout(own.root)) return UNKNOWN;
    const now = takeSnapshot(home, project, [], last).id;
    const [before, after, hidden] = [first, last, now].map((id) =>
      blindSpots(openManifest(home, id).areas, openIgnored(home, id)),
    );
    const roots = new Set(openManifest(home, now).areas.map(({ root }) => root));
    const changes = differences(home, last, now, { onLostCommit: () => {} });
    return {
      added: changes.flatMap(({ change }) => (change.added && !change.outside ? change.path : [])),
      isNewlyIgnored: ({ top, file }) =>
        roots.has(top) && hidden?.(file) === 'ignored' && !before?.(file) && !after?.(file),
    };
  });
}

/** The ignored files and folders that the run found, and that are no longer there. */
export function goneIgnored(home: string, { spans, project }: Work): string[] {
  const lists = spans.flatMap(({ from }) => unlessLost([], () => [...openIgnored(home, from)]));
  const files = new Set(lists.flatMap(([root, paths]) => [...paths].map((path) => `${root}/${path}`)));
  return [...files].flatMap((file) => (statOf(file, '') ? [] : pathFrom(project, file))).sort();
}
