import { spawnSync } from 'node:child_process';
import { lstatSync, readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import type { Changes } from './verdicts.ts';

const SKIPPED_FOLDERS = new Set(['.git', 'node_modules', '.venv', '__pycache__', '.cache', 'target']);
const MAX_WALKED_ENTRIES = 200_000;

function git(cwd: string, args: string[], settings: [string, string][] = []): string | null {
  const overrides = [['core.fsmonitor', 'false'], ...settings].flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  const env = { ...process.env, ...Object.fromEntries(overrides), GIT_CONFIG_COUNT: String(overrides.length / 2) };
  const options = { cwd, env, encoding: 'utf8', timeout: 20_000, maxBuffer: 1 << 28 } as const;
  const { status, stdout } = spawnSync('git', ['--no-optional-locks', ...args], options);
  return status === 0 ? stdout : null;
}

const fields = (output: string | null): string[] => output?.split('\0').filter(Boolean) ?? [];

/** `git status` would run the repository's filter commands, outside the sandbox that the model wrote them in. */
function filtersOff(root: string): [string, string][] {
  const keys = fields(git(root, ['config', '-z', '--name-only', '--get-regexp', '^filter\\.']));
  return keys.map((key) => [key, key.endsWith('.required') ? 'false' : '']);
}

export function headOf(project: string): string | null {
  return git(project, ['rev-parse', '--verify', '--quiet', 'HEAD'])?.trim() ?? null;
}

/** The paths that git sees as changed since `head`, committed or not. Null where git does not track the project. */
function changedInGit(project: string, head: string | null): string[] | null {
  const climb = git(project, ['rev-parse', '--show-cdup'])?.trim();
  if (climb === undefined || (climb && git(project, ['check-ignore', '--quiet', '.']) !== null)) return null;
  const root = join(project, climb);
  const status = git(root, ['status', '--porcelain', '-z', '--untracked-files=all', '--no-renames'], filtersOff(root));
  if (status === null) return null;
  const committed = head ? ['diff-tree', '-r', '-z', '--name-only', head, 'HEAD'] : ['ls-files', '-z'];
  const paths = [...fields(status).map((entry) => entry.slice(3)), ...fields(git(root, committed))];
  return [...new Set(paths)].map((path) => join(root, path));
}

/** The change time also moves on a rename and cannot be set, which the modification time does not offer. */
function changeTime(path: string): number {
  try {
    return Math.floor(lstatSync(path).ctimeMs);
  } catch {
    // A deletion shows on the folder that held the file.
    return dirname(path) === path ? 0 : changeTime(dirname(path));
  }
}

function entriesOf(path: string): string[] {
  try {
    if (!lstatSync(path).isDirectory()) return [];
    return readdirSync(path).flatMap((name) => (SKIPPED_FOLDERS.has(name) ? [] : join(path, name)));
  } catch {
    return [];
  }
}

/** What changed in the project after `since`, by whatever tool. `hostHome` is skipped: the host writes there itself. */
export function changesSince(project: string, head: string | null, since: number, hostHome: string): Changes {
  const pending = changedInGit(project, head) ?? [project];
  const changes: Changes = { files: [], lastAt: null };
  for (const [visited, path] of pending.entries()) {
    if (visited > MAX_WALKED_ENTRIES) break;
    if (`${path}${sep}`.startsWith(`${hostHome}${sep}`)) continue;
    const children = entriesOf(path);
    for (const child of children) pending.push(child);
    const at = changeTime(path);
    if (at <= since) continue;
    if (children.length === 0) changes.files.push(relative(project, path));
    changes.lastAt = Math.max(changes.lastAt ?? 0, at);
  }
  return changes;
}
