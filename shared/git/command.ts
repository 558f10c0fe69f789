// Starts git. This happens outside the host's sandbox, so no filter, hook or monitor of the project's may ever run.
import { dirname } from 'node:path';
import { codeOf, UserError } from '../system/errors.ts';
import { findExecutable } from '../system/programs.ts';
import { clip, printable } from '../text/display.ts';
import { decodeName, encodeName } from './paths.ts';

export class GitFailure extends UserError {}

/** The monitor is turned off with an empty value, since older git would take `false` for a program's name. */
const SETTINGS = ['core.fsmonitor=', 'core.hooksPath=/dev/null', 'core.trustctime=true', 'core.checkStat=default'];
/** Git's other variables could point it at another repository. A CI image sets `safe.directory` through these. */
const PASSED_ON = /^(?!GIT_)|^GIT_(EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|PARAMETERS|COUNT|(KEY|VALUE)_\d+))$/i;

export interface GitOptions {
  input?: Buffer | string;
  env?: Record<string, string>;
  /** An open file that takes the output, which is then not held in memory. */
  output?: number;
}

/** Runs git in `folder`. In a user's repository, use only commands that never read the contents of working files. */
export function runGit(folder: string, args: string[], options: GitOptions = {}): Buffer {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
    GIT_CEILING_DIRECTORIES: dirname(folder),
    GIT_OPTIONAL_LOCKS: '0',
    // A partial clone would otherwise fetch a missing object.
    GIT_NO_LAZY_FETCH: '1',
    GIT_ALLOW_PROTOCOL: 'none',
    ...options.env,
  };
  const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, stdout, stderr, error } = spawnSync(findExecutable('git'), [...settings, '-C', folder, ...args], {
    env,
    input: options.input,
    stdio: ['pipe', options.output ?? 'pipe', 'pipe'],
    timeout: 20_000,
    maxBuffer: 1 << 29,
    windowsHide: true,
  });
  // Status 1 with no complaint is git's way to say that nothing matched.
  if (status === 0 || (status === 1 && stderr.length === 0)) return stdout;
  const cause = codeOf(error) === 'ENOENT' ? 'it is not installed' : String(stderr ?? '') || error?.message;
  throw new GitFailure(printable(`Git failed in ${folder}: ${clip(cause ?? 'it was stopped')}`), {
    cause: printable(clip(cause ?? 'it was stopped')),
  });
}

/** Runs git, and splits the output of its `-z` option. */
export const listWithGit = (folder: string, args: string[], options?: GitOptions): string[] =>
  decodeName(runGit(folder, args, options))
    .split('\0')
    .slice(0, -1);

/** Joins fields for an option such as `--stdin -z`. */
export const joinFields = (fields: string[]): Buffer => encodeName(fields.map((field) => `${field}\0`).join(''));

/** Gives `otherwise` if git fails. */
export function unlessGitFails<T>(otherwise: T, ask: () => T): T {
  try {
    return ask();
  } catch (error) {
    if (error instanceof GitFailure) return otherwise;
    throw error;
  }
}

/** Says why git cannot be used on this machine, or returns null if it works. */
export function whyGitFails(): string | null {
  try {
    return String(runGit('.', ['version'])).startsWith('git version') ? null : 'it prints no version';
  } catch (error) {
    if (error instanceof GitFailure) return String(error.cause);
    throw error;
  }
}

/** One path in git's raw diff format. Each side is a mode and a blob's id, with a space between them. */
export interface RawChange {
  path: string;
  before: string;
  after: string;
}

export const RAW = ['-z', '--raw', '--no-abbrev', '--no-renames'];

/** Reads the fields that git prints with the options `RAW`. */
export function readRawChanges(fields: string[]): RawChange[] {
  return fields.flatMap((field, index) => {
    if (index % 2) return [];
    const [oldMode, newMode, oldBlob, newBlob] = field.slice(1).split(' ');
    return { path: fields[index + 1] ?? '', before: `${oldMode} ${oldBlob}`, after: `${newMode} ${newBlob}` };
  });
}
