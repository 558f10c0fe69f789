// Starts git and reads its output. Git runs outside the host's sandbox, so it must never run one of the project's
// filters, hooks or file system monitors.
import { dirname } from 'node:path';
import { codeOf, UserError } from '../system/errors.ts';
import { findExecutable } from '../system/programs.ts';
import { clip, printable } from '../text/display.ts';
import { decodeName, encodeName } from './paths.ts';

class GitFailure extends UserError {}

/** An empty value turns the monitor off. Older versions of git would take `false` for the name of a program. */
const SETTINGS = ['core.fsmonitor=', 'core.hooksPath=/dev/null', 'core.trustctime=true', 'core.checkStat=default'];
/**
 * The environment variables that git is given. Most `GIT_` variables are dropped, since they could point it at another
 * repository. Those for configuration stay, because CI images use them to set `safe.directory`.
 */
const INHERITED_VARIABLES =
  /^(?!GIT_)|^GIT_(EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|PARAMETERS|COUNT|(KEY|VALUE)_\d+))$/i;

export interface GitOptions {
  input?: Buffer | string;
  env?: Record<string, string>;
  /** A file descriptor that takes the output, so that it is not held in memory. */
  output?: number;
}

/** Runs git in `folder`. In a user's repository, use only commands that never read the contents of working files. */
export function runGit(folder: string, args: string[], options: GitOptions = {}): Buffer {
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED_VARIABLES.test(name))),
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
  const complaint = codeOf(error) === 'ENOENT' ? 'it is not installed' : String(stderr ?? '') || error?.message;
  const cause = clip(complaint ?? 'it was stopped');
  throw new GitFailure(printable(`Git failed in ${folder}: ${cause}`), { cause: printable(cause) });
}

/** Splits what git prints with its `-z` option. */
export const splitFields = (output: string): string[] => output.split('\0').slice(0, -1);

/** Runs git, and splits the output of its `-z` option. */
export const listWithGit = (folder: string, args: string[], options?: GitOptions): string[] =>
  splitFields(decodeName(runGit(folder, args, options)));

/** Joins fields for an option such as `--stdin -z`. */
export const joinFields = (fields: string[]): Buffer => encodeName(fields.map((field) => `${field}\0`).join(''));

/** Calls `ask`, and returns `otherwise` if git fails in it. */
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

/** One path in git's raw diff format. Each side is an entry such as `100644 <blob id>`. */
export interface RawChange {
  path: string;
  before: string;
  after: string;
}

/** The options that make git print a diff which `readRawChanges` can read. */
export const RAW = ['-z', '--raw', '--no-abbrev', '--no-renames'];

/** The blob id in an entry such as `100644 <blob id>`. */
export const blobIn = (entry: string): string => entry.slice(entry.indexOf(' ') + 1);

/**
 * Reads a raw diff. Each change is two fields: `:<old mode> <new mode> <old blob> <new blob> <status>`, and the path.
 */
export function readRawChanges(fields: string[]): RawChange[] {
  return fields.flatMap((field, index) => {
    if (index % 2) return [];
    const [oldMode, newMode, oldBlob, newBlob] = field.slice(1).split(' ');
    return { path: fields[index + 1] ?? '', before: `${oldMode} ${oldBlob}`, after: `${newMode} ${newBlob}` };
  });
}
