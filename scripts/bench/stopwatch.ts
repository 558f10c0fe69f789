// A process of its own: starting a child from the large benchmark process takes longer than an idle hook does.
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import type { Job } from './measure.ts';

function wallTime({ argv: [program = '', ...args], env, input = '', deleteFirst }: Job): number {
  if (deleteFirst) rmSync(deleteFirst, { recursive: true, force: true });
  const options = { env: { ...process.env, ...env }, input: Buffer.from(input) };
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, options);
  const ms = performance.now() - start;
  if (status !== 0) throw new Error(`${program} failed: ${stderr}`);
  return ms;
}

const { jobs, rounds }: { jobs: Job[]; rounds: number } = JSON.parse(readFileSync(0, 'utf8'));
console.log(JSON.stringify(Array.from({ length: rounds }, () => jobs.map(wallTime))));
