// Takes one snapshot or makes one diff in a process of its own, as a hook does, and prints the result.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withPatches } from '../../shared/git/diff.ts';
import { NO_FILES } from '../../shared/machine/facts/files.ts';
import { netChanges } from '../../shared/runtime/changes.ts';
import { reportSnapshot } from '../../shared/runtime/snapshots.ts';

/** About as much of a diff as a review shows. */
const SHOWN_BYTES = 400_000;

export type SnapshotTask = { home: string; project: string } & (
  | { kind: 'snapshot'; previous: string | null; filesToEdit: string[] }
  | { kind: 'diff'; from: string; to: string }
);

const task: SnapshotTask = JSON.parse(readFileSync(0, 'utf8'));
const { home, project } = task;
if (task.kind === 'snapshot') {
  for (const path of task.filesToEdit) appendFileSync(join(project, path), 'edit\n');
  const files = { ...NO_FILES, base: task.previous, last: task.previous };
  console.log(JSON.stringify(reportSnapshot(home, project, files, project)));
} else {
  const bytes = withPatches(home, netChanges(home, task.from, task.to), (patches) => {
    for (const patch of patches) patch.read(Math.floor(SHOWN_BYTES / patches.length));
    return patches.reduce((sum, { size }) => sum + size, 0);
  });
  console.log(bytes);
}
