import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { UserError } from '../errors.ts';
import { executable } from '../programs.ts';

function git(cwd: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(executable('git'), ['--no-optional-locks', ...args], {
    cwd,
    encoding: 'utf8',
  });
  if (status !== 0)
    throw new UserError(`A comparison needs a git repository with a commit: ${error?.message ?? stderr.trim()}`);
  return stdout.trim();
}

export function startingPoint(project: string): { commit: string; hasUncommittedWork: boolean } {
  return {
    commit: git(project, 'rev-parse', '--verify', 'HEAD'),
    hasUncommittedWork: git(project, 'status', '--porcelain') !== '',
  };
}

/** Runs `work` in a throw-away checkout of `commit`, in the folder that matches `project`. */
export async function inWorktree<T>(project: string, commit: string, work: (folder: string) => Promise<T>): Promise<T> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'prewalk-compare-')));
  try {
    git(project, 'worktree', 'add', '--detach', root, commit);
    const folder = resolve(root, git(project, 'rev-parse', '--show-prefix'));
    mkdirSync(folder, { recursive: true });
    return await work(folder);
  } finally {
    spawnSync(executable('git'), ['worktree', 'remove', '--force', root], { cwd: project });
    rmSync(root, { recursive: true, force: true });
  }
}
