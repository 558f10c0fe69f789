// A small file per session. That it exists is what wakes the hooks. It holds the part of the session that outlives a
// run, and what a host must know without opening the state file.

import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseJson, readText } from '../files.ts';
import type { Surroundings } from '../machine/session.ts';
import { noteFile } from './paths.ts';
import { openNote } from './record.ts';
import { replaceFile } from './write.ts';

/** Worked out from the session at every write, and never read back by the machine. */
export interface Projection {
  /** The calls that have to be asked about before they run. `writes` matter only if a plan has just been written.
   * The hooks' filter finds it by its text, so it comes first. */
  guard: 'all' | 'web' | 'writes' | null;
  /** What has to be reported: everything, only what may lead to a run, or no tool call at all. */
  hears: 'run' | 'watch' | 'prompts';
  status: string | null;
  /** The model that requests of `agent` must go to. `confirmed` is the name that it has been seen to answer with. */
  pin: {
    model: string;
    effort: string | null;
    token: string;
    agent: string | null;
    confirmed: string | null;
    window: number | null;
  } | null;
  /** Whether a watched turn's changes matter with no plan. Once they no longer do, its end does. */
  counts_files: boolean;
  /** Whether the planner may be asked for a plan. */
  takes_plan: boolean;
  /** How many requests may go unreported before even a read has to be. Null for any number. */
  quiet_requests: number | null;
  /** No call of the pinned executor can get an answer, so the host may go on while one is reported. */
  routine: boolean;
}

export type Note = Projection & Surroundings & { schema_version: number };

/** Returns the note's text, and what it holds. A note that is missing or damaged holds nothing. */
export function readNote(home: string, session: string): { text: string | null; surroundings: Surroundings } {
  const text = readText(noteFile(home, session));
  return { text, surroundings: openNote(parseJson(text)) };
}

export function writeNote(home: string, session: string, text: string | null): void {
  const file = noteFile(home, session);
  if (text === null) {
    rmSync(file, { force: true });
    return;
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, text);
}
