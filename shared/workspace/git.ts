import { dirname } from 'node:path';
import { codeOf, UserError } from '../errors.ts';
import { executable } from '../programs.ts';
import { clip, printable } from '../text/display.ts';
import { isPlainText, nameFrom } from './names.ts';

export class GitFailure extends UserError {}

export type Setting = [key: string, value: string];

const SETTINGS: Setting[] = [
  // Older git would take `false` for a program's name.
  ['core.fsmonitor', ''],
  ['core.hooksPath', '/dev/null'],
  ['core.trustctime', 'true'],
];
/** The user's own configuration, which is where a CI image sets `safe.directory`. */
const CONFIG_VARIABLE = /^GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|PARAMETERS|COUNT|(KEY|VALUE)_\d+)$/i;
const HARMLESS_VARIABLE = /^(?!GIT_)|^GIT_EXEC_PATH$/i;

/** `-c` would cut a key at its `=`. Git before 2.31 refuses `--config-env`, and so runs nothing. */
const optionFor = ([key, value]: Setting, index: number): string[] =>
  key.includes('=') ? [`--config-env=${key}=PREWALK_SETTING_${index}`] : ['-c', `${key}=${value}`];

function run(root: string, args: string[], input?: Buffer | string, settings: Setting[] = []) {
  const all = [...SETTINGS, ...settings];
  if (!all.every(([key]) => isPlainText(key)))
    throw new GitFailure(
      printable(`Git cannot read ${root}: a filter's name is not UTF-8, so it cannot be turned off`),
    );
  const env = Object.fromEntries([
    ...Object.entries(process.env).filter(([name]) => HARMLESS_VARIABLE.test(name) || CONFIG_VARIABLE.test(name)),
    ...all.map(([, value], index) => [`PREWALK_SETTING_${index}`, value]),
    ['GIT_CEILING_DIRECTORIES', dirname(root)],
    // A partial clone would fetch a missing object.
    ['GIT_NO_LAZY_FETCH', '1'],
    ['GIT_ALLOW_PROTOCOL', 'none'],
  ]);
  const options = { env, input, timeout: 20_000, maxBuffer: 1 << 29, windowsHide: true };
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  return spawnSync(
    executable('git'),
    [...all.flatMap(optionFor), '-C', root, '--work-tree=.', '--no-optional-locks', ...args],
    options,
  );
}

export const isGitMissing = (): boolean => codeOf(run('.', ['version']).error) === 'ENOENT';

/** Exit code 1 is git's "nothing matched". */
export function git(root: string, args: string[], input?: Buffer | string, settings?: Setting[]): Buffer {
  const { status, stdout, stderr, error } = run(root, args, input, settings);
  if (status === 0 || status === 1) return stdout;
  const cause = codeOf(error) === 'ENOENT' ? 'git is not installed' : String(stderr ?? '') || error?.message;
  throw new GitFailure(printable(`Git cannot read ${root}: ${clip(cause ?? 'it was stopped')}`));
}

export const fields = (output: Buffer): string[] => nameFrom(output).split('\0').slice(0, -1);

/** A file in a commit: git's mode and the blob's id. */
export type Committed = [mode: string, blob: string];

export const SUBMODULE = '160000';

export const committed = (mode = '', blob = ''): Committed | null => (mode === '000000' ? null : [mode, blob]);

/** With `near`, at least the file at that path. */
export function filesIn(root: string, commit: string | null, near = ''): [string, Committed][] {
  const only = near && isPlainText(near) ? ['--', `:(literal)${near}`] : [];
  return (commit ? fields(git(root, ['ls-tree', '-r', '-z', commit, ...only])) : []).map((line) => {
    const tab = line.indexOf('\t');
    return [line.slice(tab + 1), [line.slice(0, 6), line.slice(line.lastIndexOf(' ', tab) + 1, tab)]];
  });
}

export type Moved = [path: string, before: Committed | null, after: Committed | null];

export function movedBetween(root: string, from: string, to: string): Moved[] {
  const output = fields(git(root, ['diff-tree', '-r', '-z', '--no-renames', '--no-abbrev', from, to]));
  return output.flatMap((line, index): Moved[] => {
    if (index % 2) return [];
    const [oldMode, newMode, oldBlob, newBlob] = line.slice(1).split(' ');
    return [[output[index + 1] ?? '', committed(oldMode, oldBlob), committed(newMode, newBlob)]];
  });
}

/** NaN for a blob that the repository lacks. */
export function blobSizes(root: string, blobs: string[]): number[] {
  if (blobs.length === 0) return [];
  const output = git(root, ['cat-file', '--buffer', '--batch-check=%(objectsize)'], `${blobs.join('\n')}\n`);
  return output.toString().split('\n', blobs.length).map(Number);
}

export function readBlobs(root: string, blobs: string[]): Map<string, Buffer> {
  const output = git(root, ['cat-file', '--buffer', '--batch=%(objectsize)'], `${blobs.join('\n')}\n`);
  const found = new Map<string, Buffer>();
  let at = 0;
  for (const blob of blobs) {
    const start = output.indexOf('\n', at) + 1;
    const size = Number(output.toString('latin1', at, start));
    if (size >= 0) found.set(blob, output.subarray(start, start + size));
    at = size >= 0 ? start + size + 1 : start;
  }
  return found;
}
