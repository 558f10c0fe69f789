// The user's own check, which judges a comparison's runs from outside. No model writes or sees it.
import { spawnSync } from 'node:child_process';
import { UserError } from '../errors.ts';
import { type Exit, withProcess } from '../headless/kept-process.ts';
import { clip } from '../text/display.ts';

/** What a POSIX shell and cmd.exe exit with for a program that they cannot find or run. */
const CANNOT_START = [126, 127, 9009];

async function exitOf(check: string, cwd: string, abort: AbortSignal): Promise<Exit> {
  const job = { program: check, args: [], shell: true, cwd, env: process.env };
  const { exit } = await withProcess(job, abort, async (running) => {
    running.endInput();
    for await (const _line of running.lines);
  });
  return exit;
}

export const passes = async (check: string, cwd: string, abort: AbortSignal): Promise<boolean> =>
  (await exitOf(check, cwd, abort)).code === 0;

/** Whether the check passes before any work. Throws for one that would fail every run without judging it. */
export async function tryCheck(check: string, cwd: string, abort: AbortSignal): Promise<boolean> {
  const syntax = spawnSync('/bin/sh', ['-n', '-c', check], { encoding: 'utf8' });
  if (syntax.status) throw new UserError(`--check is not a shell command: ${clip(syntax.stderr)}`);
  const { code, unstarted, errors } = await exitOf(check, cwd, abort);
  if (unstarted === null && !CANNOT_START.includes(code ?? 0)) return code === 0;
  throw new UserError(
    `--check cannot start in a fresh checkout: ${clip(unstarted ?? (errors || `exit status ${code}`))}\nNo paid run was started. Ignored files are not there, so let it install what it needs, as in "npm ci && npm test".`,
  );
}
