// Measures how snapshots scale with the size of a repository, and a diff with the size of a change.
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { netChanges } from '../../shared/runtime/changes.ts';
import { Sandbox, writeFiles } from '../../test/rig/sandbox.ts';
import { ROOT } from '../root.ts';
import { BARE_NODE, type Figure, type Job, outputOf, peakMegabytes, timeRatio } from './measure.ts';
import type { SnapshotTask } from './snapshot-job.ts';

const PAIRS = 7;
const CHANGED_FILES = 20;
const DIFF_BYTES = 50 * 2 ** 20;

const pathsOf = (count: number): string[] =>
  Array.from({ length: count }, (_, index) => `src/part-${Math.floor(index / 50)}/file-${index}.js`);

class Repository {
  readonly status: Job;
  private readonly box: Sandbox;
  private readonly project: string;
  private readonly home: string;

  constructor(box: Sandbox, name: string) {
    this.box = box;
    this.project = join(box.root, name);
    this.home = join(box.root, `${name}-host`);
    this.status = { argv: ['git', '-C', this.project, 'status', '--porcelain'] };
  }

  writeFiles(count: number, lines: number): void {
    const textOf = (path: string): string => `// ${path}\n${'export const value = 1;\n'.repeat(lines)}`;
    writeFiles(this.project, Object.fromEntries(pathsOf(count).map((path) => [path, textOf(path)])));
  }

  async commitFiles(count: number): Promise<this> {
    this.writeFiles(count, 4);
    const git = (...args: string[]): Promise<string> => this.box.mustRun('git', ['-C', this.project, ...args]);
    await git('init', '--quiet');
    // This puts the files straight into one pack, as in a clone.
    await git('-c', 'core.bigFileThreshold=1', 'add', '--all');
    await this.box.commitAll(this.project);
    outputOf(this.box, this.status);
    return this;
  }

  private jobFor(task: SnapshotTask): Job {
    return { argv: ['node', join(this.box.root, 'job.cjs')], input: JSON.stringify(task) };
  }

  /** The job that edits so many files, and then takes a snapshot. */
  snapshotJob(previous: string | null, edits: number): Job {
    const { home, project } = this;
    return this.jobFor({ kind: 'snapshot', home, project, previous, filesToEdit: pathsOf(edits) });
  }

  diffJob(from: string, to: string): Job {
    return this.jobFor({ kind: 'diff', home: this.home, project: this.project, from, to });
  }

  takeSnapshot(previous: string | null, edits = 0): string {
    return JSON.parse(outputOf(this.box, this.snapshotJob(previous, edits))).id;
  }

  /** The job of a snapshot in the middle of a run. Throws unless such a snapshot sees the edits. */
  laterSnapshotJob(): Job {
    const from = this.takeSnapshot(null);
    const to = this.takeSnapshot(from, CHANGED_FILES);
    if (netChanges(this.home, from, to).length !== CHANGED_FILES) throw new Error('The snapshot missed a change.');
    return this.snapshotJob(to, CHANGED_FILES);
  }
}

async function measureSnapshots(box: Sandbox): Promise<Figure[]> {
  const large = await new Repository(box, 'large').commitFiles(50_000);
  const small = await new Repository(box, 'small').commitFiles(5_000);
  const [inLarge, inSmall] = [large.laterSnapshotJob(), small.laterSnapshotJob()];
  // Starting Node is a cost of the hook, which the calls benchmark measures.
  const overStatus = timeRatio(box, inLarge, large.status, PAIRS) - timeRatio(box, BARE_NODE, large.status, PAIRS);
  return [
    ['50,000 files, 20 changed: time over git status', overStatus, 4],
    ['time for 50,000 files over 5,000', timeRatio(box, inLarge, inSmall, PAIRS), 12],
  ];
}

async function measureDiff(box: Sandbox): Promise<Figure> {
  const repository = await new Repository(box, 'changed').commitFiles(100);
  const from = repository.takeSnapshot(null);
  repository.writeFiles(100, Math.ceil(DIFF_BYTES / 100 / 24));
  const job = repository.diffJob(from, repository.takeSnapshot(from));
  if (!(Number(outputOf(box, job)) >= DIFF_BYTES)) throw new Error('The diff is smaller than the change.');
  return ['a diff of 50 MB: peak MB', peakMegabytes(box, job), 150];
}

export async function snapshotFigures(): Promise<Figure[]> {
  const box = new Sandbox();
  try {
    const entryPoints = [join(ROOT, 'scripts/bench/snapshot-job.ts')];
    buildSync({ entryPoints, bundle: true, platform: 'node', outfile: join(box.root, 'job.cjs') });
    return [...(await measureSnapshots(box)), await measureDiff(box)];
  } finally {
    await box.close();
  }
}
