import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { codeOf } from './errors.ts';

/** The file's text without a byte order mark, or null when there is no such file. */
export function readText(file: string): string | null {
  try {
    return readFileSync(file, 'utf8').replace(/^\uFEFF/, '');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}

/** Undefined for text that is not JSON, such as the half-written last line of a log. */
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

/** A text field of a tool's input or result, whose shape differs from tool to tool. */
export function fieldOf(value: unknown, key: string): string | null {
  return isObject(value) && typeof value[key] === 'string' ? value[key] : null;
}

/** The same choice as filter.sh and Claude Code's module make, or they would look for a session's note in another place. */
export const userHome = (): string => (process.env.HOME ? homedir() : process.env.USERPROFILE || homedir());

/** Where prewalk keeps its own files. `doctor --live` gives its session another folder, so that the user's stay as they are. */
export const ownHome = (hostHome: string): string => process.env.PREWALK_LIVE_HOME || hostHome;
