// Times the jobs on its standard input. It is a small process of its own, because a large one starts children slowly.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Job } from './measure.ts';

function wallTime({ argv: [program = '', ...args], env, input = '' }: Job): number {
  const options = { env: { ...process.env, ...env }, input: Buffer.from(input) };
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, options);
  const ms = performance.now() - start;
  if (status !== 0) throw new Error(`${program} failed: ${stderr}`);
  return ms;
}

const { jobs, rounds }: { jobs: Job[]; rounds: number } = JSON.parse(readFileSync(0, 'utf8'));
console.log(JSON.stringify(Array.from({ length: rounds }, () => jobs.map(wallTime))));
