// Times processes and measures their memory.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { type Sandbox, writeFiles } from '../../test/rig/sandbox.ts';
import { ROOT } from '../root.ts';

/** A row of a benchmark. It misses if its value is above its limit. */
export type Figure = [name: string, value: number, limit?: number];

export interface Job {
  argv: string[];
  env?: Record<string, string>;
  input?: string;
}

export const BARE_NODE: Job = { argv: ['node', '-e', ''] };

export function outputOf(box: Sandbox, { argv: [program = '', ...args], env, input = '' }: Job): string {
  return execFileSync(program, args, {
    cwd: box.project,
    env: { ...box.env, ...env },
    input,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** Runs the jobs one after another in each round, and returns their wall times round by round. */
function stopwatch(box: Sandbox, jobs: Job[], rounds: number): number[][] {
  const outfile = join(box.root, 'stopwatch.cjs');
  buildSync({ entryPoints: [join(ROOT, 'scripts/bench/stopwatch.ts')], bundle: true, platform: 'node', outfile });
  return JSON.parse(outputOf(box, { argv: ['node', outfile], input: JSON.stringify({ jobs, rounds }) }));
}

/** The median wall time of a job. */
export const milliseconds = (box: Sandbox, job: Job, rounds: number): number =>
  median(stopwatch(box, [job], rounds).flat());

/** The median, over alternating pairs, of one job's wall time as a multiple of another's. */
export const timeRatio = (box: Sandbox, job: Job, reference: Job, pairs: number): number =>
  median(stopwatch(box, [job, reference], pairs).map(([time = NaN, referenceTime = NaN]) => time / referenceTime));

/** The peak resident memory of the job's Node process, in MB. */
export function peakMegabytes(box: Sandbox, job: Job): number {
  const [probe, result] = [join(box.root, 'probe.cjs'), join(box.root, 'peak')];
  // Linux hands a child its parent's `maxRSS`, so the process's own high-water mark is read where there is one.
  const peak = `fs.existsSync('/proc/self/status') ? /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status'))[1] : String(process.resourceUsage().maxRSS)`;
  writeFiles(box.root, {
    'probe.cjs': `const fs = require('fs'); process.on('exit', () => fs.writeFileSync(${JSON.stringify(result)}, ${peak}));`,
  });
  rmSync(result, { force: true });
  outputOf(box, { ...job, env: { ...job.env, NODE_OPTIONS: `--require ${probe}` } });
  return Number(readFileSync(result, 'utf8')) / 1024;
}
