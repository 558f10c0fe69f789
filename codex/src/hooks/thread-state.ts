// Stores what one hook of a thread has to pass to the next, since each is a new process. The run itself is not kept
// here.
import { existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { withLock } from '../../../shared/store/lock.ts';
import { replaceFile } from '../../../shared/store/write.ts';
import { parseJson, readText } from '../../../shared/system/files.ts';

const KEPT_FOR_MS = 7 * 24 * 3_600_000;

const stateSchema = z.partial(
  z.object({
    /** For a subagent that another subagent started, this is the ancestor that the root started. */
    ancestor: z.string(),
    /** The times of the latest request and the latest refused call that have been reported. */
    lastRequestAt: z.number(),
    lastRefusalAt: z.number(),
    /** Text for the model that is waiting for its next call, and how often the model has been asked to make one. */
    held: z.object({ turn: z.string(), text: z.string(), asked: z.number() }),
    /** How many of the thread's calls in a row prewalk has denied. */
    denials: z.number(),
  }),
);

type ThreadState = z.infer<typeof stateSchema>;

const folderIn = (home: string): string => join(home, 'prewalk-threads');
const fileOf = (home: string, thread: string): string => join(folderIn(home), `${encodeURIComponent(thread)}.json`);

export const readThreadState = (home: string, thread: string): ThreadState =>
  stateSchema.safeParse(parseJson(readText(fileOf(home, thread)))).data ?? {};

/**
 * Changes some fields, and returns the state from before. It takes the lock, since parallel calls run hooks at once.
 */
export function updateThreadState(
  home: string,
  thread: string,
  change: (state: ThreadState) => ThreadState,
): ThreadState {
  return withLock(home, () => {
    const before = readThreadState(home, thread);
    const after = JSON.stringify({ ...before, ...change(before) });
    if (after === JSON.stringify(before)) return before;
    mkdirSync(folderIn(home), { recursive: true, mode: 0o700 });
    replaceFile(fileOf(home, thread), after);
    return before;
  });
}

export function removeOldThreadStates(home: string): void {
  for (const name of existsSync(folderIn(home)) ? readdirSync(folderIn(home)) : []) {
    const file = join(folderIn(home), name);
    const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - changedAt > KEPT_FOR_MS) rmSync(file, { force: true });
  }
}
