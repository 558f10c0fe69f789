import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { MAX_TRACKED_PATHS } from '../../shared/limits.ts';
import { takeSnapshot } from '../../shared/workspace/snapshot.ts';
import { Sandbox, writeFiles } from '../rig/sandbox.ts';
import { ROOT } from '../root.ts';
import { workingRun } from './fixtures.ts';
import { type Figure, outputOf, peakMegabytes } from './measure.ts';

const SHAPES: [name: string, files: number, bytes: number][] = [
  ['one file of 50 MB', 1, 50e6],
  ['13 files of 4 MB', 13, 4e6],
  ['5,000 files of 10 kB', 5000, 10e3],
];
const LINE_BYTES = 40;

/** Every line of every test is rewritten, and the work is committed, so that even the largest file can be read. */
async function shapeFigure(box: Sandbox, [name, count, bytes]: (typeof SHAPES)[number]): Promise<Figure> {
  const [project, home] = [join(box.root, `project-${count}`), join(box.root, `host-${count}`)];
  const paths = Array.from({ length: count }, (_, index) => `test/part-${index}.test.js`);
  const commit = async (value: number, previous: string | null): Promise<string> => {
    for (const [file, path] of paths.entries()) {
      const line = (_: unknown, row: number): string =>
        `expect(f(${file}, ${row})).toBe(${value});`.padEnd(LINE_BYTES - 1);
      writeFiles(project, { [path]: `${Array.from({ length: bytes / LINE_BYTES }, line).join('\n')}\n` });
    }
    await box.mustRun('git', ['-C', project, 'init', '--quiet']);
    await box.commitAll(project);
    return takeSnapshot(home, project, [], previous).id;
  };
  const from = await commit(1, null);
  const to = await commit(2, from);
  const run = workingRun('run', '');
  const spans = [{ from, to, after_handoff: true }];
  const changed = paths.slice(0, MAX_TRACKED_PATHS);
  const files = { ...run.files, base: from, handoff: from, last: to, spans, changed, changed_since_handoff: true };
  const job = {
    argv: ['node', join(box.root, 'job.cjs')],
    input: JSON.stringify({ home, run: { ...run, project, files } }),
  };
  const { patch, brief } = JSON.parse(outputOf(box, job));
  if (!(patch > 0 && patch <= 60_000 && brief > 0)) throw new Error(`The patch of ${name} is empty or too long.`);
  return [`inspection, review and brief, ${name}: peak MB`, peakMegabytes(box, job), 150];
}

export async function reviewFigures(): Promise<Figure[]> {
  const box = new Sandbox();
  try {
    const entryPoints = [join(ROOT, 'scripts/bench/review-job.ts')];
    buildSync({ entryPoints, bundle: true, platform: 'node', outfile: join(box.root, 'job.cjs') });
    const figures: Figure[] = [];
    for (const shape of SHAPES) figures.push(await shapeFigure(box, shape));
    return figures;
  } finally {
    await box.close();
  }
}
