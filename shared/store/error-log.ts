// The errors that hooks ran into, kept for the doctor to show.
import { statSync, writeFileSync } from 'node:fs';
import * as z from 'zod/mini';
import { parseJson } from '../system/files.ts';
import { clip } from '../text/display.ts';
import { appendLine, recentLinesOf } from './json-lines.ts';
import { errorFile } from './paths.ts';

const MAX_LOG_BYTES = 64 * 1024;
const KEPT_ERRORS = 20;
const RECENT_MS = 24 * 3600_000;

const errorSchema = z.object({ at: z.number(), session: z.nullable(z.string()), message: z.string() });

type HookError = z.infer<typeof errorSchema>;

/** Returns the errors of the last day, newest first. */
export function recentErrors(home: string): HookError[] {
  return [...recentLinesOf(errorFile(home))]
    .flatMap((line) => errorSchema.safeParse(parseJson(line.toString())).data ?? [])
    .filter(({ at }) => at > Date.now() - RECENT_MS)
    .slice(0, KEPT_ERRORS);
}

/** Logs an error, and returns false if it repeats the last one. A lasting fault is then not shown on every tool call. */
export function recordError(home: string, session: string | null, text: string): boolean {
  const file = errorFile(home);
  const message = clip(text, 500);
  try {
    const earlier = recentErrors(home);
    if (earlier[0]?.message === message && earlier[0].session === session) return false;
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) {
      const keptLines = earlier.toReversed().map((error) => `${JSON.stringify(error)}\n`);
      writeFileSync(file, keptLines.join(''));
    }
    appendLine(file, { at: Date.now(), session, message });
  } catch {
    // The error is often that nothing can be written, and the hook still has to exit cleanly.
  }
  return true;
}
