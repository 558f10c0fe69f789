// A session's note is a small file, and the hooks do no work for a session that has none. It holds the part of the
// session that outlives a run, and what an adapter must know without opening the state file.

import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Item } from '../machine/state/job.ts';
import type { SessionNotes } from '../machine/state/session.ts';
import { parseJson, readText } from '../system/files.ts';
import { noteFile } from './paths.ts';
import { openNote } from './record.ts';
import { replaceFile } from './write.ts';

/** The part of the note that is for the adapters. It is worked out at every write. The machine never reads it. */
export interface NoteFacts {
  /**
   * Which calls the adapter must report before they run, in addition to a run's calls that may write. This field comes
   * first because filter.sh reads only the note's first line.
   */
  guard: 'all' | 'web' | null;
  /**
   * Which finished calls the adapter must report: all of them ('run'), those that may have written ('writes', in
   * automatic mode before a plan), or none ('prompts').
   */
  hears: 'run' | 'writes' | 'prompts';
  /** The status line, which the host shows under the prompt. */
  status: string | null;
  /** The model that the executor's requests must go to. `confirmed` is the name that it has answered with. */
  pin: {
    model: string;
    effort: string | null;
    token: string;
    agent: string;
    confirmed: string | null;
    window: number | null;
  } | null;
  /** Whether the planner may be asked for a plan. */
  takes_plan: boolean;
  /** Whether the planner's cache is to be kept alive while the executor works. */
  keeps_cache: boolean;
  items: Pick<Item, 'number' | 'text' | 'check' | 'state'>[];
  /** The model for subagents that only search, where their call names none. */
  explore_model: string | null;
}

export type Note = NoteFacts & SessionNotes & { schema_version: number };

/** Returns the note's text, and what it holds. A note that is missing or damaged holds nothing. */
export function readNote(home: string, session: string): { text: string | null; sessionNotes: SessionNotes } {
  const text = readText(noteFile(home, session));
  return { text, sessionNotes: openNote(parseJson(text)) };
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
