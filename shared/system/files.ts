// Small helpers for reading files and JSON, and for finding the home folders.

import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { codeOf } from './errors.ts';

/** Returns the file's text without a byte order mark, or null when there is no such file. */
export function readText(file: string): string | null {
  try {
    return readFileSync(file, 'utf8').replace(/^\uFEFF/, '');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

/** Returns undefined for text that is not JSON, such as the half-written last line of a log. */
export function parseJson(text: string | null): unknown {
  try {
    return text === null ? undefined : JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Returns a text field of a value of unknown shape, such as a tool's input, or null if it has none. */
export function fieldOf(value: unknown, key: string): string | null {
  return isObject(value) && typeof value[key] === 'string' ? value[key] : null;
}

/** Returns the user's home folder. It must match filter.sh and Claude Code's module, which look for notes there. */
export const userHome = (): string => (process.env.HOME ? homedir() : process.env.USERPROFILE || homedir());

/** Returns the folder for prewalk's own files. `doctor --live` names another, to leave the user's files alone. */
export const ownHome = (hostHome: string): string => process.env.PREWALK_LIVE_HOME || hostHome;
