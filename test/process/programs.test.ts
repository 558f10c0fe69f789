// Windows looks in the working folder first. Here a relative folder at the head of the PATH stands in for that.
import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readStartingPoint } from '../../shared/benchmark/compare.ts';
import { runGit, whyGitFails } from '../../shared/git/command.ts';
import { versionOf } from '../../shared/system/programs.ts';
import { projectWith } from '../support/repository.ts';

test("on Windows a project's own programs never run, whether or not the real ones are installed", () => {
  const { root, outer } = projectWith();
  const realGit = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  for (const name of ['git', 'git.exe', 'node', 'node.exe'])
    writeFileSync(join(root, name), `#!/bin/sh\n: > ${outer}/ran`, { mode: 0o755 });
  const { platform } = process;
  onTestFinished(() => {
    Object.defineProperty(process, 'platform', { value: platform });
    vi.unstubAllEnvs();
  });
  Object.defineProperty(process, 'platform', { value: 'win32' });
  vi.stubEnv('PATH', `${relative('.', root)}:.:"${outer}"`);
  expect([whyGitFails(), versionOf('node')]).toEqual(['it is not installed', null]);

  symlinkSync(realGit, join(outer, 'git.exe'));
  symlinkSync(process.execPath, join(outer, 'node.exe'));
  expect(versionOf('node')).toBe(process.versions.node);
  expect(readStartingPoint(root).commit).toMatch(/^[0-9a-f]{40}$/);
  expect(String(runGit(root, ['ls-files']))).toContain('src/a.js');
  expect(existsSync(join(outer, 'ran'))).toBe(false);
});
