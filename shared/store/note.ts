import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod/mini';
import { parseJson, readText } from '../files.ts';
import { modelChoiceSchema } from '../machine/settings.ts';
import { noteFile } from './paths.ts';
import { replaceFile } from './write.ts';

const maybeText = z.nullable(z.string());

/**
 * A small file per session. That it exists is what wakes the hooks; it also carries what a host must know without
 * opening the state file, and what is still owed to the user after the run itself has gone.
 */
const noteSchema = z.object({
  status: maybeText,
  /** The model that requests of `agent` must go to. */
  pin: z.nullable(z.object({ model: z.string(), effort: maybeText, token: z.string(), agent: maybeText })),
  swapped: z.nullable(z.object({ own: modelChoiceSchema, from: z.string() })),
  /** Where a host resumes on the model that answered last: requests for one of `from` belong to `own`. */
  comeback: z.nullable(z.object({ own: z.string(), from: z.array(z.string()) })),
  /** Messages and a review that arose where nobody could hear them, kept for the root's next stop. */
  held: z.array(z.string()),
  review: maybeText,
  /** The finished run whose last turn is still going. */
  open_receipt: z.nullable(z.object({ id: z.string(), shown: z.boolean() })),
});

export type Note = z.infer<typeof noteSchema>;

export const EMPTY_NOTE: Note = {
  status: null,
  pin: null,
  swapped: null,
  comeback: null,
  held: [],
  review: null,
  open_receipt: null,
};

export function readNote(home: string, session: string): Note {
  return noteSchema.safeParse(parseJson(readText(noteFile(home, session)))).data ?? EMPTY_NOTE;
}

export function writeNote(home: string, session: string, note: Note): void {
  const file = noteFile(home, session);
  if (JSON.stringify(note) === JSON.stringify(EMPTY_NOTE)) {
    rmSync(file, { force: true });
    return;
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  replaceFile(file, JSON.stringify(note));
}
