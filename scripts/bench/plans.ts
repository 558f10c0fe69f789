// How the machine's work grows with the plan. Each run has a process to itself, so none finds its parsing done.
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { Sandbox } from '../../test/rig/sandbox.ts';
import { ROOT } from '../root.ts';
import { type Figure, median, outputOf } from './measure.ts';

const PAIRS = 7;

export async function planFigures(): Promise<Figure[]> {
  const box = new Sandbox();
  try {
    const outfile = join(box.root, 'plan-job.cjs');
    buildSync({ entryPoints: [join(ROOT, 'scripts/bench/plan-job.ts')], bundle: true, platform: 'node', outfile });
    const time = (items: number): number => Number(outputOf(box, { argv: ['node', outfile, String(items)] }));
    const ratio = (items: number): number => median(Array.from({ length: PAIRS }, () => time(items) / time(12)));
    return [
      ['processor time for 120 items over 12', ratio(120)],
      ['processor time for 240 items over 12', ratio(240), 30],
    ];
  } finally {
    await box.close();
  }
}
