import { lstatSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { changesBetween } from '../../shared/workspace/compare.ts';
import { Sandbox, writeFiles } from '../../test/rig/sandbox.ts';
import { ROOT } from '../root.ts';
import { BARE_NODE, type Figure, type Job, median, outputOf, peakMegabytes, timeRatio } from './measure.ts';
import type { Order } from './workspace-job.ts';

const PAIRS = 21;
const CHANGED = 20;

const pathsOf = (count: number): string[] =>
  Array.from({ length: count }, (_, index) => `src/part-${Math.floor(index / 50)}/file-${index}.js`);

class Repository {
  readonly box: Sandbox;
  readonly project: string;
  readonly home: string;
  readonly status: Job;

  constructor(box: Sandbox, name: string) {
    this.box = box;
    this.project = join(box.root, name);
    this.home = join(box.root, `${name}-host`);
    this.status = { argv: ['git', '-C', this.project, 'status', '--porcelain'] };
  }

  async fill(files: number, lines: number): Promise<this> {
    const text = (path: string): string => `// ${path}\n${'export const value = 1;\n'.repeat(lines)}`;
    writeFiles(this.project, Object.fromEntries(pathsOf(files).map((path) => [path, text(path)])));
    const git = (...args: string[]): Promise<string> => this.box.mustRun('git', ['-C', this.project, ...args]);
    await git('init', '--quiet');
    // Straight into one pack, as in a clone.
    await git('-c', 'core.bigFileThreshold=1', 'add', '--all');
    await this.box.commitAll(this.project);
    outputOf(this.box, this.status);
    return this;
  }

  job(order: Order): Job {
    return { argv: ['node', join(this.box.root, 'job.cjs')], input: JSON.stringify(order) };
  }

  /** Edits so many files, then takes a snapshot. */
  snapshot(previous: string | null, edits: number): Job {
    return this.job({ home: this.home, project: this.project, does: 'snapshot', previous, edits: pathsOf(edits) });
  }

  /** The snapshots before and after so many files change. */
  span(edits: number): { from: string; to: string } {
    const from = outputOf(this.box, this.snapshot(null, 0));
    const to = outputOf(this.box, this.snapshot(from, edits));
    if (changesBetween(this.home, from, to).length !== edits) throw new Error('The snapshot missed a change.');
    return { from, to };
  }
}

async function largeFigures(box: Sandbox): Promise<Figure[]> {
  const large = await new Repository(box, 'large').fill(50_000, 4);
  const tenth = await new Repository(box, 'tenth').fill(5_000, 4);
  const later = (each: Repository): Job => each.snapshot(each.span(CHANGED).to, CHANGED);
  const first = (each: Repository): Job => ({ ...each.snapshot(null, 0), deleteFirst: each.home });
  const start = timeRatio(box, BARE_NODE, large.status, PAIRS);
  const inStatuses = (job: Job, pairs: number): number => timeRatio(box, job, large.status, pairs) - start;
  return [
    ['snapshot, 50,000 files, 20 changed: over git status', inStatuses(later(large), PAIRS), 3],
    ['snapshot: 50,000 files over 5,000', timeRatio(box, later(large), later(tenth), PAIRS), 10],
    ['first snapshot, 50,000 files: over git status', inStatuses(first(large), 7)],
    ['first snapshot: 50,000 files over 5,000', timeRatio(box, first(large), first(tenth), 7), 10],
  ];
}

const bytesIn = (folder: string): number =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).reduce(
    (sum, path) => sum + lstatSync(join(folder, path)).size,
    0,
  );

async function smallFigures(box: Sandbox): Promise<Figure[]> {
  const small = await new Repository(box, 'small').fill(200, 40);
  const { to } = small.span(5);
  const unchanged = timeRatio(box, small.snapshot(to, 0), BARE_NODE, 61);
  const edited = timeRatio(box, small.snapshot(to, 1), BARE_NODE, 61);
  const before = bytesIn(small.home);
  writeFiles(small.project, { 'data.bin': '' });
  truncateSync(join(small.project, 'data.bin'), 2 ** 31);
  const memory = peakMegabytes(box, small.snapshot(to, 0)) / peakMegabytes(box, BARE_NODE);
  return [
    ["snapshot, 200 files, no change: over node -e ''", unchanged],
    ["snapshot, 200 files, one edit: over node -e ''", edited],
    ['snapshot, 2 GB untracked file: MB stored', (bytesIn(small.home) - before) / 2 ** 20, 1],
    ["snapshot, 2 GB untracked file: memory over node -e ''", memory, 1.5],
  ];
}

async function undoFigures(box: Sandbox): Promise<Figure[]> {
  const prepare = async (files: number): Promise<{ time: () => number; undo: Job }> => {
    const repository = await new Repository(box, `undo-${files}`).fill(1000, 400);
    const order = { home: repository.home, project: repository.project, ...repository.span(files) };
    const run = (does: 'undo' | 'redo'): number => {
      const result = JSON.parse(outputOf(box, repository.job({ ...order, does })));
      if (result.files !== files) throw new Error(`The ${does} missed a file.`);
      return result.ms;
    };
    const time = (): number => {
      const ms = run('undo');
      run('redo');
      return ms;
    };
    return { time, undo: repository.job({ ...order, does: 'undo' }) };
  };
  const [few, many] = [await prepare(100), await prepare(1000)];
  const ratios = Array.from({ length: 7 }, () => many.time() / few.time());
  return [
    ['undo: 1,000 files over 100', median(ratios), 12],
    ['undo, 1,000 files: peak MB', peakMegabytes(box, many.undo), 150],
  ];
}

export async function treeFigures(): Promise<Figure[]> {
  const box = new Sandbox();
  try {
    const entryPoints = [join(ROOT, 'scripts/bench/workspace-job.ts')];
    buildSync({ entryPoints, bundle: true, platform: 'node', outfile: join(box.root, 'job.cjs') });
    return [...(await largeFigures(box)), ...(await smallFigures(box)), ...(await undoFigures(box))];
  } finally {
    await box.close();
  }
}
