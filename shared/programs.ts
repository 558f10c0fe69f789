import { spawnSync } from 'node:child_process';

/** What a program printed, or null when it could not be run or failed. No shell is involved. */
export function outputOf(program: string, args: string[]): string | null {
  const { status, stdout } = spawnSync(program, args, { encoding: 'utf8', timeout: 15_000, maxBuffer: 1 << 26 });
  return status === 0 ? stdout : null;
}

export function versionOf(program: string): string | null {
  return outputOf(program, ['--version'])?.match(/\d+\.\d+\.\d+/)?.[0] ?? null;
}
