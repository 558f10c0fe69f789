// Starts other programs without a shell, on Windows too.

import { existsSync, readFileSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';

const WINDOWS_ENDINGS = ['.exe', '.cmd', '.bat'];

/** Returns the program that a package manager's batch file runs, which is the last quoted path before `%*`. */
function targetOfShim(shim: string): string | null {
  const quoted = [...readFileSync(shim, 'utf8').matchAll(/"([^"\r\n]+)" +%\*/g)].at(-1)?.[1];
  const path = quoted?.replace(/^%(?:~dp0|dp0%)\\?/, '').replaceAll('\\', '/');
  const target = path && resolve(dirname(shim), path);
  return target && existsSync(target) ? target : null;
}

/**
 * Finds the file that Windows should run for a program. It is always a full path, since Windows would first look for a
 * bare name in the working folder, which is the project. A batch file's target is run directly, since cmd.exe would
 * read the arguments as its own syntax.
 */
export function windowsCommandLine(program: string, args: string[], path: string): [file: string, args: string[]] {
  const names = /\.(?:exe|cmd|bat|[cm]?js)$/i.test(program) ? [program] : WINDOWS_ENDINGS.map((end) => program + end);
  const isBare = basename(program) === program;
  const folders = isBare ? path.replaceAll('"', '').split(delimiter).filter(isAbsolute) : [''];
  const found = folders.flatMap((folder) => names.map((name) => resolve(folder, name))).find(existsSync);
  // This path does not exist, so starting it gives the usual error for a missing program.
  if (!found) return [isBare ? join(folders[0] ?? dirname(process.execPath), program) : resolve(program), args];
  const file = (/\.(?:cmd|bat)$/i.test(found) && targetOfShim(found)) || found;
  return /\.[cm]?js$/.test(file) ? [process.execPath, [file, ...args]] : [file, args];
}

/** Returns the first two arguments of `spawn`, for a program as the user would name it. */
export function commandLineFor(program: string, args: string[]): [file: string, args: string[]] {
  return process.platform === 'win32' ? windowsCommandLine(program, args, process.env.PATH ?? '') : [program, args];
}

/** Returns the first argument of `spawn`, for a program that is never a script. */
export const findExecutable = (name: string): string =>
  process.platform === 'win32' ? commandLineFor(`${name}.exe`, [])[0] : name;

/** Runs a program and returns what it printed, or null when it could not be run or failed. */
export function outputOf(program: string, args: string[]): string | null {
  const options = { encoding: 'utf8', timeout: 15_000, maxBuffer: 1 << 26, windowsHide: true } as const;
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, stdout } = spawnSync(...commandLineFor(program, args), options);
  return status === 0 ? stdout : null;
}

export function versionOf(program: string): string | null {
  return outputOf(program, ['--version'])?.match(/\d+\.\d+\.\d+/)?.[0] ?? null;
}
